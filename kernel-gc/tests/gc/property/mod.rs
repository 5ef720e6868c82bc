//! Random graphs, with every kind of edge, root and container, against a plain model.
//!
//! Every read is compared with the model, whatever collections have run meanwhile. After each round
//! a full collection must leave exactly the model's nodes, edges, roots and finalizer queue, and
//! have run exactly the other nodes' destructors. `GC_SEEDS=500..600` runs other seeds.

mod compare;
mod model;
mod nodes;
mod roots;
mod soak;
mod world;

use compare::{Seen, collect_and_compare, read_everything};
use kernel_gc::{
    Builder, Heap, Local, Shared,
    profiler_api::{Attachment, Interest, Keywords, Level, Scans, testing::Checker},
};
use nodes::Flavor;
use std::{ops::Range, thread, time::Duration};
use world::World;

const ROUNDS: usize = 6;

struct Plan {
    heap: fn(u64) -> Builder,
    worlds: u32,
    steps: usize,
    churn: usize,
}

const DEFAULT: Plan = Plan { heap: |_| Heap::builder(), worlds: 1, steps: 240, churn: 8000 };
const SMALL_NURSERY: Plan =
    Plan { heap: |seed| Heap::builder().nursery(8 << 10 << (seed % 4)), churn: 200, ..DEFAULT };
const STRESSED: Plan = Plan {
    heap: |seed| Heap::builder().stress(1 + seed as u32 % 4 * 3).verify(true),
    worlds: 1,
    steps: 60,
    churn: 3,
};

/// Slices are as short as can be, and the verifier checks what each cycle marked.
const IN_BACKGROUND: Plan = Plan {
    heap: |seed| {
        let heap = Heap::builder().pause_goal(Duration::from_micros(10)).verify(true);
        heap.stress(40).collector_threads(seed as usize % 3)
    },
    churn: 20,
    ..DEFAULT
};

fn seeds() -> Range<u64> {
    let Ok(seeds) = std::env::var("GC_SEEDS") else { return 0..3 };
    let (first, end) = seeds.split_once("..").expect("GC_SEEDS is a range, such as 0..100");
    first.parse().unwrap()..end.parse().unwrap()
}

fn check<M: Flavor>(plan: Plan, round: impl Fn(&Heap<M>, &mut [World], usize)) {
    let mut seen = Seen::default();
    for seed in seeds() {
        println!("seed {seed}");
        let heap = (plan.heap)(seed).build().unwrap();
        if seed % 2 == 1 {
            let everything = Interest::NONE.scans(Scans::All).births().allocations().samples(512);
            let checker = Checker::new(everything.events(Keywords::ALL, Level::Heavy));
            heap.attach(Attachment::new(checker).inline()).unwrap();
        }
        let mut worlds: Vec<_> =
            (0..plan.worlds).map(|n| World::new(n, seed, plan.churn)).collect();
        for _ in 0..ROUNDS {
            round(&heap, &mut worlds, plan.steps);
            collect_and_compare(&heap, &mut worlds, &mut seen);
        }
        for checked in heap.close() {
            checked.unwrap();
        }
        for world in worlds {
            let mut dropped = world.dropped.lock().unwrap();
            dropped.sort();
            assert_eq!(*dropped, Vec::from_iter(world.ids), "closing drops the rest, once");
        }
    }
    let Seen { survivors, finalized, weak_edges, ephemerons } = seen;
    assert!(survivors > 50 && finalized > 0 && weak_edges > 0 && ephemerons > 0, "{seen:?}");
}

fn play<M: Flavor>(heap: &Heap<M>, world: &mut World, steps: usize) {
    heap.enter(|s| world.run(s, steps / 2));
    heap.enter(|s| {
        world.run(s, steps / 2);
        s.collect_young();
        read_everything(s, world);
    });
}

fn on_this_thread(plan: Plan) {
    check::<Local>(plan, |heap, worlds, steps| play(heap, &mut worlds[0], steps));
}

/// Each round has new threads, so a graph passes from one to the next.
fn on_three_threads(plan: Plan) {
    check::<Shared>(Plan { worlds: 3, steps: plan.steps / 2, ..plan }, |heap, worlds, steps| {
        thread::scope(|threads| {
            for world in worlds {
                threads.spawn(move || play(heap, world, steps));
            }
        });
    });
}

#[test]
fn one_thread_with_default_settings() {
    on_this_thread(DEFAULT);
}

#[test]
fn one_thread_with_a_small_nursery() {
    on_this_thread(SMALL_NURSERY);
}

#[test]
fn one_thread_with_full_collections_only() {
    on_this_thread(Plan {
        heap: |_| Heap::builder().nursery(64 << 10).generational(false),
        ..SMALL_NURSERY
    });
}

#[test]
fn one_thread_under_stress_and_the_verifier() {
    on_this_thread(STRESSED);
}

#[test]
fn three_threads_with_default_settings() {
    on_three_threads(DEFAULT);
}

#[test]
fn three_threads_with_a_small_nursery() {
    on_three_threads(SMALL_NURSERY);
}

#[test]
fn three_threads_under_stress_and_the_verifier() {
    on_three_threads(STRESSED);
}

#[test]
fn one_thread_with_background_collections() {
    on_this_thread(IN_BACKGROUND);
}

#[test]
fn three_threads_with_background_collections() {
    on_three_threads(IN_BACKGROUND);
}
