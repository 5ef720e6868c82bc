//! Several heaps, heaps that move, and handles that outlive them.

use crate::support::{Counter, assert_panics, link, strict, strict_heap};
use kernel_gc::{Movable, WeakHandle, Weakness, prelude::*};
use std::{cell::RefCell, thread};

#[test]
fn heaps_collect_apart_even_inside_each_other() {
    let (one, other) = (strict_heap(), strict_heap());
    one.enter(|a| {
        let first = link(a, 1, None);
        other.enter(|b| {
            let second = b.alloc(first.value + 1);
            a.collect();
            a.collect();
            b.collect();
            assert_eq!((first.value, *second), (1, 2));
        });
    });
    assert_eq!([one.stats().collections, other.stats().collections], [2, 1]);
}

#[test]
fn a_process_can_have_a_thousand_heaps() {
    let heaps = Vec::from_iter((0..1000).map(|_| Heap::new()));
    let handles = Vec::from_iter((0..1000).map(|n| heaps[n].enter(|s| Handle::new(s, s.alloc(n)))));
    assert!((0..1000).all(|n| heaps[n].enter(|s| *handles[n].get(s)) == n));
}

#[test]
fn a_handle_is_refused_by_another_heap_even_at_the_same_address() {
    const REFUSAL: &str = "a heap that it does not belong to";
    let heap = Heap::new();
    let (strong, weak) = heap
        .enter(|s| (Handle::new(s, s.alloc(1)), WeakHandle::new(s, s.alloc(2), Weakness::Short)));
    let try_another = || {
        Heap::new().enter(|s| {
            assert!(!strong.belongs_to(s));
            assert_panics(REFUSAL, || strong.get(s));
            assert_panics(REFUSAL, || weak.upgrade(s));
        })
    };
    try_another();
    drop(heap);
    try_another();
}

#[test]
fn a_thread_local_handle_and_its_heap_can_go_in_either_order() {
    type Kept = (Option<Heap>, Option<Handle<crate::support::Witness>>);
    thread_local!(static FIRST: RefCell<Kept> = RefCell::default());
    thread_local!(static SECOND: RefCell<Kept> = RefCell::default());
    for keys in [[&FIRST, &SECOND], [&SECOND, &FIRST]] {
        let (drops, counter) = (Counter::default(), Counter::default());
        let witness = (drops.witness(), counter.witness());
        let work = move || {
            FIRST.with(|_| SECOND.with(|_| ()));
            let heap = Heap::new();
            let handle = heap.enter(|s| (s.alloc(witness.1), Handle::new(s, s.alloc(witness.0))).1);
            keys[0].set((Some(heap), None));
            keys[1].set((None, Some(handle)));
        };
        thread::spawn(work).join().unwrap();
        assert_eq!((drops.get(), counter.get()), (1, 1));
    }
}

#[test]
fn a_handle_inside_the_heap_is_dropped_with_its_owner() {
    let (heap, drops) = (strict_heap(), Counter::default());
    heap.enter(|s| _ = s.alloc(Leaf(Handle::new(s, s.alloc(drops.witness())))));
    heap.collect();
    assert_eq!(drops.get(), 0);
    heap.collect();
    assert_eq!(drops.get(), 1);
}

#[test]
fn a_movable_heap_goes_from_thread_to_thread_with_its_cells() {
    let mut heap: Heap<Movable> = strict().build().unwrap();
    let list = heap.enter(|s| Handle::new(s, s.alloc(GcVec::<Gc<GcCell<u32>>>::new())));
    // More threads than the heap keeps idle records for.
    for n in 0..40 {
        let list = list.clone();
        let visit = move || {
            heap.enter(|s| {
                list.get(s).push(s, s.alloc(GcCell::new(n)));
                if n % 7 == 0 {
                    s.collect_young();
                }
            });
            heap
        };
        heap = thread::spawn(visit).join().unwrap();
    }
    heap.collect();
    assert!(heap.enter(|s| list.get(s).iter(s).map(|cell| cell.get(s)).eq(0..40)));
}

#[test]
fn entering_twice_is_refused_except_from_a_blocking_region() {
    fn check<M: kernel_gc::Mode>(heap: Heap<M>) {
        heap.enter(|s| {
            let kept = s.alloc_str("outer");
            assert_panics("entered a heap that it is in already", || heap.collect());
            s.blocking(|| heap.collect());
            assert_eq!((&*kept, s.stats().live_objects), ("outer", 1));
        });
    }
    check(Heap::new());
    check(Heap::movable());
    check(Heap::shared());
}

#[test]
fn a_heap_finds_nothing_of_those_that_had_its_memory() {
    let drops = Counter::default();
    for round in 1..=20 {
        Heap::new().enter(|s| {
            // Each round lays other types over the old, marked and dirty objects of the last.
            s.alloc_filled(round * 3000, 0xFFu8, |_| ());
            let cells = s.alloc_with(200, |_| GcCell::new(s.alloc(drops.witness())));
            s.collect();
            assert_eq!((s.stats().live_objects, drops.get()), (202, (round - 1) * 400));
            cells.iter().for_each(|cell| cell.set(s, s.alloc(drops.witness())));
            s.verify().unwrap();
        });
    }
}
