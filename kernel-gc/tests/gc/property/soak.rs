//! Eight mutators in every mode, with profilers coming and going. `.ci/full soak` runs it.

use super::{DEFAULT, Plan, check, play};
use kernel_gc::{
    Heap, Shared,
    prelude::*,
    profiler_api::{Attachment, Interest, Keywords, Level, Scans, testing::Checker},
};
use std::{thread, time::Duration};

/// Holds enough for markers to call for help, and attaches profilers until `done`.
fn visit(heap: &Heap<Shared>, done: impl Fn() -> bool) {
    let _ballast =
        heap.enter(|s| Handle::new(s, s.alloc_with(60_000, |index| s.alloc(s.alloc(index)))));
    for turn in (0..).take_while(|_| !done()) {
        let some = Interest::NONE.scans(Scans::Snapshots).events(Keywords::ALL, Level::Verbose);
        let interest = [some, some.births().samples(256), some.allocations()][turn % 3];
        let checker = Attachment::new(Checker::new(interest));
        let id = heap.attach(if turn % 2 == 0 { checker.inline() } else { checker }).unwrap();
        match turn % 7 {
            0 => heap.snapshot(),
            _ => heap.enter(|s| _ = s.collect_for(Duration::from_micros(100))),
        }
        thread::sleep(Duration::from_millis(2));
        heap.detach(id).unwrap();
    }
}

#[test]
#[ignore = "slow"]
fn eight_mutators_with_profilers_coming_and_going() {
    let heap = |seed| {
        let heap = Heap::builder().collector_threads(seed as usize % 4).verify(seed % 5 == 0);
        if seed % 3 == 0 {
            heap.nursery(256 << 10)
        } else {
            heap.pause_goal(Duration::from_micros(50))
        }
    };
    check::<Shared>(Plan { heap, worlds: 8, churn: 1000, ..DEFAULT }, |heap, worlds, steps| {
        thread::scope(|threads| {
            let mutators = Vec::from_iter(
                worlds.iter_mut().map(|world| threads.spawn(move || play(heap, world, steps))),
            );
            visit(heap, || mutators.iter().all(|mutator| mutator.is_finished()));
        });
    });
}
