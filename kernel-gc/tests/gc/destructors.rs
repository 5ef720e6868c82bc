//! Destructors run once, outside the pause, whatever they do.

use crate::support::{Counter, Log, OnDrop, assert_panics, inside, on_drop, strict, strict_heap};
use kernel_gc::{Shared, prelude::*};
use std::{
    rc::Rc,
    sync::{Arc, Mutex},
};

/// Makes a hundred objects that log their drops. The fiftieth panics.
fn hundred_with_a_panic(heap: &Heap) -> Log<u32> {
    let dropped = Log::default();
    heap.enter(|s| {
        for n in 1..=100 {
            let dropped = dropped.clone();
            s.alloc(on_drop(move || {
                dropped.push(n);
                assert!(n != 50, "the fiftieth");
            }));
        }
    });
    dropped
}

fn assert_each_ran_once(dropped: &Log<u32>) {
    let mut dropped = dropped.take();
    dropped.sort();
    assert_eq!(dropped, Vec::from_iter(1..=100));
}

#[test]
fn after_a_destructor_panics_the_rest_run_and_none_runs_twice() {
    let heap = strict_heap();
    let dropped = hundred_with_a_panic(&heap);
    assert_panics("the fiftieth", || heap.collect());
    heap.collect();
    assert_each_ran_once(&dropped);
    heap.enter(|s| assert_eq!(*s.alloc(1), 1));
    drop(heap);
    assert!(dropped.is_empty());
}

#[test]
fn closing_goes_on_after_a_destructor_panics() {
    let heap = strict_heap();
    let dropped = hundred_with_a_panic(&heap);
    assert_panics("the fiftieth", || drop(heap));
    assert_each_ran_once(&dropped);
}

#[test]
fn closing_drops_the_young_the_old_the_large_and_the_deferred() {
    let heap: Heap = strict().defer_destructors(true).build().unwrap();
    let drops = Counter::default();
    heap.enter(|s| {
        s.alloc(drops.witness());
        inside(s, (), |s, ()| _ = s.alloc(drops.witness()));
        s.collect();
        s.alloc_with(1000, |_| drops.witness());
    });
    assert_eq!(drops.get(), 0);
    drop(heap);
    assert_eq!(drops.get(), 1002);
}

#[test]
fn deferred_destructors_do_not_deadlock_on_a_lock_that_the_mutator_holds() {
    let heap: Heap = Heap::builder().defer_destructors(true).nursery(4096).build().unwrap();
    let drops = Arc::new(Mutex::new(0));
    heap.enter(|s| {
        let held = drops.lock().unwrap();
        for _ in 0..1000 {
            let drops = Arc::clone(&drops);
            inside(s, (), |s, ()| _ = s.alloc(on_drop(move || *drops.try_lock().unwrap() += 1)));
        }
        s.collect();
        drop(held);
        s.run_destructors();
    });
    assert_eq!(*drops.lock().unwrap(), 1000);
}

#[test]
fn a_destructor_may_enter_the_heap_and_change_the_container_that_is_growing() {
    let heap: Rc<Heap> = Rc::new(strict().stress(1).build().unwrap());
    let list = heap.enter(|s| Handle::new(s, s.alloc(GcVec::<Gc<u32>>::new())));
    heap.enter(|s| {
        for _ in 0..30 {
            let (heap, handle) = (Rc::downgrade(&heap), list.clone());
            let push = move || heap.upgrade().unwrap().enter(|s| handle.get(s).push(s, s.alloc(1)));
            let value = s.alloc(0);
            inside(s, (), |s, ()| _ = s.alloc(Leaf(OnDrop(push))));
            list.get(s).push(s, value);
        }
        s.collect();
        let list = list.get(s);
        assert_eq!((list.len(), list.iter(s).map(|value| *value).sum()), (60, 30));
    });
}

#[test]
fn collections_go_on_while_a_destructor_waits() {
    let heap: Arc<Heap<Shared>> = Arc::new(strict().build().unwrap());
    let (drops, again) = (Counter::default(), Arc::downgrade(&heap));
    let neighbour = heap.enter(|s| {
        let neighbour = Mutex::new(Some(Handle::new(s, s.alloc(drops.witness()))));
        s.alloc(on_drop(move || {
            neighbour.lock().unwrap().take();
            let heap = again.upgrade().unwrap();
            std::thread::spawn(move || heap.collect()).join().unwrap();
        }));
        Handle::new(s, s.alloc(drops.witness()))
    });
    heap.collect();
    assert_eq!((drops.get(), heap.stats().collections), (1, 2));
    drop(neighbour);
}
