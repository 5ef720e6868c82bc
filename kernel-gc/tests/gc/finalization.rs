//! The finalizer queue: resurrection, suppression, critical finalizers and the end of the heap.

use crate::support::{Counter, Link, inside, link, strict, strict_heap};
use kernel_gc::{
    Finalizer::{self, Critical, Ordinary},
    WeakHandle, Weakness,
    prelude::*,
};

fn abandon(heap: &Heap, value: u64, kind: Finalizer) -> WeakHandle<u64> {
    heap.enter(|s| {
        let object = s.alloc(value);
        s.register_finalizer(object, kind).unwrap();
        WeakHandle::new(s, object, Weakness::Long)
    })
}

fn next(heap: &Heap) -> Option<u64> {
    heap.enter(|s| Some(*s.next_finalizable()?.downcast::<u64>(s).unwrap()))
}

fn drain(heap: &Heap) -> Vec<u64> {
    std::iter::from_fn(|| next(heap)).collect()
}

#[test]
fn a_resurrected_object_and_its_child_are_intact_and_are_finalized_once() {
    strict_heap().enter(|s| {
        let root = link(s, 0, None);
        s.collect();
        inside(s, (), |s, ()| {
            s.register_finalizer(link(s, 1, Some(link(s, 2, None))), Ordinary).unwrap()
        });
        s.collect_young();
        inside(s, root, |s, root| {
            root.next.set(s, s.next_finalizable().unwrap().downcast::<Link>(s))
        });
        s.collect_young();
        s.collect();
        inside(s, root, |s, root| {
            let object = root.next.replace(s, None).unwrap();
            assert_eq!((object.value, object.next.get(s).unwrap().value), (1, 2));
        });
        s.collect();
        assert!(s.next_finalizable().is_none() && s.stats().live_objects == 1);
    });
}

#[test]
fn a_critical_finalizer_waits_even_for_ordinary_ones_that_come_later() {
    let heap = strict_heap();
    for (value, kind) in [(10, Critical), (1, Ordinary), (10, Critical)] {
        abandon(&heap, value, kind);
    }
    heap.collect();
    assert_eq!([next(&heap), next(&heap)], [Some(1), Some(10)]);
    abandon(&heap, 2, Ordinary);
    heap.collect();
    assert_eq!(drain(&heap), [2, 10]);
}

#[test]
fn a_suppressed_finalizer_does_not_run_even_from_the_queue() {
    for queued in [false, true] {
        let heap = strict_heap();
        let object = abandon(&heap, 1, Ordinary);
        if queued {
            heap.collect();
        }
        heap.enter(|s| s.suppress_finalizer(object.upgrade(s).unwrap()));
        assert_eq!(next(&heap), None);
        heap.collect();
        assert_eq!((drain(&heap), heap.stats().live_objects), (vec![], 0));
    }
}

#[test]
fn registering_again_makes_one_registration() {
    for (queued, suppressed) in [(false, false), (false, true), (true, false), (true, true)] {
        let heap = strict_heap();
        let object = abandon(&heap, 1, Ordinary);
        if queued {
            heap.collect();
        }
        heap.enter(|s| {
            let object = object.upgrade(s).unwrap();
            if suppressed {
                s.suppress_finalizer(object);
            }
            s.register_finalizer(object, Ordinary).unwrap();
        });
        heap.collect();
        assert_eq!(drain(&heap), [1]);
        heap.collect();
        assert_eq!(next(&heap), None);
    }
}

#[test]
fn a_finalizer_can_register_its_object_anew() {
    let heap = strict_heap();
    abandon(&heap, 1, Ordinary);
    heap.collect();
    heap.enter(|s| s.register_finalizer(s.next_finalizable().unwrap(), Critical)).unwrap();
    heap.collect();
    assert_eq!(drain(&heap), [1]);
}

#[test]
fn the_pending_hook_runs_after_each_collection_that_queues_something() {
    let calls = Counter::default();
    let counter = calls.clone();
    let heap: Heap = strict().on_finalizers_pending(move || _ = counter.add()).build().unwrap();
    heap.collect();
    assert_eq!(calls.get(), 0);
    abandon(&heap, 1, Ordinary);
    heap.collect();
    heap.collect();
    assert_eq!(calls.get(), 1);
}

#[test]
fn finalize_all_queues_the_living_and_keeps_them_until_they_are_taken() {
    let heap = strict_heap();
    abandon(&heap, 2, Critical);
    heap.enter(|s| {
        s.register_finalizer(s.alloc(1u64), Ordinary).unwrap();
        s.finalize_all();
    });
    heap.enter(|s| s.collect_young());
    assert_eq!(drain(&heap), [1, 2]);
}
