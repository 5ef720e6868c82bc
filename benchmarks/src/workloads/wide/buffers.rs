//! Large buffers of every size, with random lifetimes.

use super::Link;
use crate::measure::Random;
use kernel_gc::{Admits, prelude::*};

const SLOTS: u32 = 64;

pub fn run<M: Admits<u8> + Admits<Link<'static, [u8]>>>(s: &mut Scope<'_, M>, size: u32) -> u32 {
    let slots = s.alloc_with(SLOTS as usize, |_| Link::<[u8]>::default());
    let (mut random, mut sum) = (Random::new(), 0u32);
    for step in 0..size {
        let (slot, len) = (random.below(SLOTS), 4096 + random.below(1 << 20));
        s.scope(slots, |s, slots| {
            if let Some(old) = slots[slot].load(s) {
                sum = sum.wrapping_add(old.len() as u32 + u32::from(old[old.len() / 2]));
            }
            slots[slot].store(s, Some(s.alloc_filled(len, step as u8, |_| ())));
            out(())
        });
    }
    sum
}
