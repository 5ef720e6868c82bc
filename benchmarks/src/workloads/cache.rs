//! A cache: objects of many sizes, a quarter of which replace old ones.

use crate::{
    measure::{Outcome, Random, ms, quantile, timed},
    setup::Setup,
};
use kernel_gc::{Local, prelude::*};
use std::time::Instant;

const RING: usize = 64;

#[derive(Trace)]
struct Entry<'gc> {
    key: u32,
    payload: Gc<'gc, [u8]>,
}

#[inline]
fn entry<'s>(s: &Scope<'s>, random: &mut Random, key: u32) -> Gc<'s, Entry<'s>> {
    let len = 16 + random.below(112);
    let payload = s
        .alloc_filled(len, 0u8, |bytes| [bytes[0], bytes[len - 1]] = [key as u8, (key >> 8) as u8]);
    s.alloc(Entry { key, payload })
}

#[inline]
fn fold(sum: u32, Entry { key, payload }: &Entry<'_>) -> u32 {
    let ends = u32::from(payload[0]) + u32::from(payload[payload.len() - 1]);
    sum.wrapping_add(*key).wrapping_add(payload.len() as u32 + ends)
}

/// Calls `tick` with the number of each operation before it, and once after the last.
fn churn(s: &mut Scope<'_>, count: u32, operations: u32, mut tick: impl FnMut(u32)) -> u32 {
    let empty = |len| s.alloc_with(len, |_| GcCell::new(None::<Gc<Entry>>));
    let (slots, ring) = (empty(count as usize), empty(RING));
    let (mut random, mut sum, mut parked) = (Random::new(), 0, 0);
    for key in 0..count {
        s.scope(slots, |s, slots| {
            slots[key as usize].set(s, Some(entry(s, &mut random, key)));
            out(())
        });
    }
    for key in 0..operations {
        tick(key);
        s.scope((slots, ring), |s, (slots, ring)| {
            let slot = random.below(count);
            let entry = entry(s, &mut random, key);
            if key % 4 == 0 {
                slots[slot].set(s, Some(entry));
            } else {
                ring[parked % RING].set(s, Some(entry));
                parked += 1;
                sum = fold(sum, &entry);
            }
            out(())
        });
    }
    tick(operations);
    s.no_gc((slots, ring), |cx, (slots, ring)| {
        let entries = slots.iter().chain(&*ring).filter_map(|slot| slot.get(cx));
        out(entries.fold(sum, |sum, entry| fold(sum, &entry)))
    })
}

pub fn run(setup: &Setup, slots: u32, operations: u32) -> Outcome {
    let work = |heap: &Heap<Local>| heap.enter(|s| timed(|| churn(s, slots, operations, |_| ())));
    Outcome::new("cache", setup.with_heap(work))
}

pub fn stalls(setup: &Setup, slots: u32, operations: u32) -> Outcome {
    let (mut stalls, mut last) = (Vec::with_capacity(operations as usize / 100), None);
    let tick = |operation| {
        if operation % 100 == 0 {
            let now = Instant::now();
            stalls.extend(last.replace(now).map(|before| now - before));
        }
    };
    let work = |heap: &Heap<Local>| heap.enter(|s| timed(|| churn(s, slots, operations, tick)));
    Outcome::new("stalls", setup.with_heap(work))
        .with("worst_ms", ms(quantile(&mut stalls, 1.0)))
        .with("p9999_ms", ms(quantile(&mut stalls, 0.9999)))
}
