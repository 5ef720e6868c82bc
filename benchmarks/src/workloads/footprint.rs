//! What a heap costs before it holds much.

use crate::{
    measure::{Outcome, resident_kib, timed},
    setup::Setup,
};
use kernel_gc::{Heap, Mode, Shared, prelude::*};
use std::sync::Barrier;

/// `work` returns the resident memory at its peak.
fn footprint<M: Mode>(
    name: &'static str,
    setup: &Setup,
    work: impl FnOnce(&Heap<M>) -> f64,
) -> Outcome {
    let before = resident_kib();
    setup.with_heap(|heap| {
        let (peak, time) = timed(|| work(heap));
        Outcome::new(name, (heap.stats().live_objects as u32, time))
            .with("resident_kib", peak - before)
    })
}

pub fn idle(setup: &Setup) -> Outcome {
    footprint("idle", setup, |heap: &Heap| {
        heap.enter(|s| {
            s.alloc(0u32);
            s.collect();
            resident_kib()
        })
    })
}

#[derive(Trace)]
struct Numbered<const A: u8, const B: u8>(u64);

fn one_of_each(s: &Scope<'_, Shared>) {
    fn row<const A: u8>(s: &Scope<'_, Shared>) {
        macro_rules! each { ($($b:literal)*) => { $(s.alloc(Numbered::<A, $b>(0));)* }; }
        each!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19);
    }
    macro_rules! each { ($($a:literal)*) => { $(row::<$a>(s);)* }; }
    each!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24);
}

pub fn types(setup: &Setup) -> Outcome {
    const THREADS: usize = 4;
    footprint("types", setup, |heap: &Heap<Shared>| {
        let meeting = Barrier::new(THREADS + 1);
        let hold = |s: &mut Scope<'_, Shared>| {
            one_of_each(s);
            s.blocking(|| (meeting.wait(), meeting.wait()));
        };
        std::thread::scope(|scope| {
            (0..THREADS).for_each(|_| _ = scope.spawn(|| heap.enter(hold)));
            meeting.wait();
            heap.collect();
            let peak = resident_kib();
            meeting.wait();
            peak
        })
    })
}
