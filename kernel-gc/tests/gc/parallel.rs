//! Marking on collector threads, with the world stopped.

use crate::support::{ALL_EVENTS, Counter, Spy, assert_panics, in_region, inside, record};
use kernel_gc::{Builder, Ephemeron, prelude::*};
use std::{
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
};

/// Enough for a marker to call for help.
const NODES: usize = 150_000;
/// A helper joins only if it wakes in time, so a test that needs one collects until it has.
const TRIES: usize = 200;

#[derive(Trace)]
struct Node<'gc, T>(T, [GcCell<Option<Gc<'gc, Self>>>; 2]);

/// A random graph that is all reachable from its last node.
fn graph<'s, T: Trace<'s> + Copy>(s: &Scope<'s>, payload: T) -> Gc<'s, Node<'s, T>> {
    let mut random = fastrand::Rng::with_seed(7);
    let nodes = Vec::from_iter((0..NODES).map(|_| s.alloc(Node(payload, Default::default()))));
    for pair in nodes.windows(2) {
        pair[1].1[0].set(s, Some(pair[0]));
        pair[1].1[1].set(s, Some(nodes[random.usize(..NODES)]));
    }
    nodes[NODES - 1]
}

fn with_helpers(threads: usize) -> Builder {
    Heap::builder().nursery(64 << 20).collector_threads(threads)
}

#[test]
fn helpers_find_exactly_what_one_marker_does() {
    for threads in [1, 3] {
        let heap: Heap = with_helpers(threads).build().unwrap();
        let (log, dropped) = (record(&heap, ALL_EVENTS), Counter::default());
        heap.enter(|s| {
            let (root, pairs) = s.scope((), |s, ()| {
                let root = graph(s, ());
                let keys =
                    Vec::from_iter(std::iter::successors(Some(root), |node| node.1[0].get(s)));
                // Every other key is garbage.
                let key = |index: usize| {
                    [Gc::erase(keys[index * 100]), Gc::erase(s.alloc(0u8))][index % 2]
                };
                out((
                    root,
                    s.alloc_with(1000, |index| {
                        Ephemeron::new(s, key(index), s.alloc(dropped.witness()))
                    }),
                ))
            });
            let helped = (0..TRIES).any(|_| {
                s.collect();
                assert_eq!((s.stats().live_objects, dropped.get()), (NODES + 1 + 1000 + 500, 500));
                log.take().iter().any(|event| event.starts_with("Joined { worker: 1"))
            });
            assert!(helped && root.1[0].get(s).is_some());
            assert_eq!(pairs.iter().filter(|pair| pair.is_cleared()).count(), 500);
        });
        drop(heap);
        assert!(log.take().contains(&"WorkerEnded { worker: 1 }".into()));
    }
}

#[test]
fn a_small_heap_starts_no_thread() {
    let heap = Heap::new();
    let log = record(&heap, ALL_EVENTS);
    heap.enter(|s| {
        s.alloc_with(10_000, |index| s.alloc(index));
        s.collect();
    });
    assert!(!log.take().iter().any(|event| event.starts_with("WorkerStarted")));
}

#[test]
fn a_trace_that_panics_on_a_collector_thread_frees_nothing() {
    static ARMED: AtomicBool = AtomicBool::new(false);
    let spy = Spy(
        &|| assert!(thread::current().name() != Some("kernel-gc") || !ARMED.swap(false, SeqCst)),
        (),
    );
    with_helpers(1).build().unwrap().enter(|s| {
        s.scope((), |s, ()| out(graph(s, spy)));
        ARMED.store(true, SeqCst);
        assert_panics("on a collector thread", || (0..TRIES).for_each(|_| s.collect()));
        s.collect();
        assert_eq!(s.stats().live_objects, NODES);
    });
}

#[test]
fn a_host_that_starts_no_thread_collects_alone() {
    let heap: Heap = in_region(16 << 20).0.collector_threads(2).build().unwrap();
    heap.enter(|s| {
        inside(s, (), |s, ()| _ = graph(s, ()));
        s.scope((), |s, ()| out(graph(s, ())));
        s.collect();
        assert_eq!(s.stats().live_objects, NODES);
    });
}
