//! Stopping and restarting the world.

use crate::harness::{Probe, explore};
use kernel_gc::prelude::*;

/// The outcome is whether the collection found the object, and whether it came before the
/// mutator's safepoint returned.
#[test]
fn a_mutator_stops_at_its_safepoint_with_its_roots_in_view() {
    explore(2, &[(false, false), (false, true), (true, true)], |run| {
        let (collected, ()) = run.race(
            |heap| {
                heap.enter(|s| {
                    let probe = Probe::new();
                    s.alloc(probe.object());
                    s.safepoint();
                    probe.read();
                    s.stats().collections == 1
                })
            },
            |heap| heap.enter(|s| s.collect_young()),
        );
        (run.heap.stats().live_objects == 1, collected)
    });
}

#[test]
fn two_threads_that_both_collect_take_turns() {
    explore(2, &[2], |run| {
        let collect = |heap: &Heap<_>| {
            heap.enter(|s| {
                let probe = Probe::new();
                s.alloc(probe.object());
                s.collect_young();
                probe.read();
            })
        };
        run.race(collect, collect);
        run.heap.stats().collections
    });
}

/// The outcome is whether the collection found the blocked thread's object.
#[test]
fn a_blocked_thread_keeps_its_roots_and_does_not_return_into_a_pause() {
    explore(2, &[false, true], |run| {
        run.race(
            |heap| {
                heap.enter(|s| {
                    let probe = Probe::new();
                    s.alloc(probe.object());
                    s.blocking(|| probe.read());
                    probe.read();
                })
            },
            |heap| heap.collect(),
        );
        run.heap.stats().live_objects == 1
    });
}

/// The outcome is whether the visitor's object was made before the collection.
#[test]
fn a_thread_joins_and_leaves_during_a_collection() {
    explore(2, &[false, true], |run| {
        let visit = |heap: &Heap<_>| {
            let probe = Probe::new();
            heap.enter(|s| _ = s.alloc(probe.object()));
            probe
        };
        run.race(visit, |heap| heap.enter(|s| s.collect_young())).0.is_dead()
    });
}

/// A restart makes the parked thread run, so the next pause waits for it.
#[test]
fn a_thread_gets_through_two_pauses_in_a_row() {
    explore(2, &[2], |run| {
        run.race(
            |heap| heap.enter(|s| s.safepoint()),
            |heap| heap.enter(|s| (0..2).for_each(|_| s.collect_young())),
        );
        run.heap.stats().collections
    });
}
