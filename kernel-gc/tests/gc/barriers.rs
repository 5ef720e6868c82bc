//! An old object keeps a young one, however it came by it, and a minor collection costs what changed.

use crate::support::{Counter, Link, Spy, inside, link, strict_heap};
use kernel_gc::{Ephemeron, Finalizer, GcMutex, Weak, WeakHandle, Weakness, prelude::*};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

type Next<'gc> = GcCell<Option<Gc<'gc, Link<'gc>>>>;

#[test]
fn a_write_through_another_object_remembers_the_one_that_was_written() {
    strict_heap().enter(|s| {
        let old = link(s, 0, None);
        s.collect();
        inside(s, old, |s, old| {
            let through_deref: &Next<'_> = &s.alloc(s.alloc(old)).next;
            through_deref.set(s, Some(link(s, 1, None)));
        });
        s.collect_young();
        assert_eq!(old.next.get(s).unwrap().value, 1);
    });
}

#[test]
fn cells_that_move_into_an_old_object_bring_their_young_targets() {
    strict_heap().enter(|s| {
        let old = s.alloc(GcRefCell::new((Vec::<Next>::new(), GcVec::<Gc<Link>>::new())));
        s.collect();
        s.no_gc(old, |cx, old| {
            let (cells, vec) = (vec![GcCell::new(Some(link(cx, 1, None)))], GcVec::new());
            vec.push(cx, link(cx, 2, None));
            *old.borrow_mut(cx) = (cells, vec);
            out(())
        });
        s.collect_young();
        assert_eq!((s.stats().live_objects, s.stats().full_collections), (4, 1));
    });
}

#[test]
fn every_element_of_an_old_array_is_remembered_whatever_its_size() {
    fn check<const PAD: usize>() {
        strict_heap().enter(|s| {
            let array = s.alloc_with(700, |_| ([0u64; PAD], Next::new(None), [0u8; PAD]));
            s.collect();
            for stride in [1, 2, 7, 699] {
                inside(s, array, |s, array| {
                    let store = |n: usize| array[n].1.set(s, Some(link(s, n as u64, None)));
                    (0..700).step_by(stride).for_each(store);
                });
                s.collect_young();
            }
            assert!((0..700).all(|n| array[n].1.get(s).unwrap().value == n as u64));
        });
    }
    check::<0>();
    check::<1>();
    check::<2>();
    check::<5>();
}

#[test]
fn a_cell_at_the_end_of_a_large_object_is_remembered() {
    #[derive(Trace)]
    #[repr(C)]
    struct Large<'gc>([u64; 3000], Next<'gc>);
    strict_heap().enter(|s| {
        let large = s.alloc(Large([0; 3000], Next::new(None)));
        s.collect();
        inside(s, large, |s, large| large.1.set(s, Some(link(s, 1, None))));
        s.collect_young();
        assert_eq!(large.1.get(s).unwrap().value, 1);
    });
}

#[test]
fn a_forgotten_borrow_does_not_stop_tracing() {
    strict_heap().enter(|s| {
        let cells = s.alloc((GcRefCell::new(None::<Gc<u8>>), GcMutex::new(None::<Gc<u8>>)));
        s.collect();
        s.no_gc(cells, |cx, cells| {
            let (mut borrow, mut lock) = (cells.0.borrow_mut(cx), cells.1.lock(cx));
            (*borrow, *lock) = (Some(cx.alloc(1)), Some(cx.alloc(2)));
            std::mem::forget((borrow, lock));
            out(())
        });
        s.collect_young();
        s.collect();
        assert_eq!(s.stats().live_objects, 3);
    });
}

#[test]
fn one_store_into_a_huge_list_or_map_retraces_only_its_neighbours() {
    static TRACED: AtomicUsize = AtomicUsize::new(0);
    let spy = |n: u32| Spy(&|| _ = TRACED.fetch_add(1, Relaxed), n);
    Heap::new().enter(|s| {
        let (list, map) = (s.alloc(GcVec::new()), s.alloc(GcMap::new()));
        for n in 0..50_000 {
            list.push(s, (spy(n), list.capacity(), Gc::erase(map)));
            map.insert(s, n, (spy(n), Gc::erase(list)));
        }
        s.collect();
        let young = Gc::erase(s.alloc(0));
        list.set(s, 25_000, (spy(0), 0, young));
        list.push(s, (spy(0), 0, young));
        map.insert(s, 7, (spy(0), young));
        TRACED.store(0, Relaxed);
        s.collect_young();
        assert!(matches!(TRACED.load(Relaxed), 3..=9), "{TRACED:?}");
    });
}

#[test]
fn a_minor_collection_leaves_old_roots_weak_entries_and_finalizers_alone() {
    static TRACED: AtomicUsize = AtomicUsize::new(0);
    let spy = Spy(&|| _ = TRACED.fetch_add(1, Relaxed), ());
    let (heap, asked) = (Heap::new(), Counter::default());
    heap.enter(|s| {
        let make = |_| {
            let (object, asked) = (s.alloc(spy), asked.clone());
            s.register_finalizer(object, Finalizer::Ordinary).unwrap();
            s.alloc((Weak::new(s, object), Ephemeron::new(s, object, spy)));
            let decide = move || (asked.add(), kernel_gc::Toggle::Strong).1;
            let toggle = kernel_gc::ToggleRef::new(s, object, "", decide);
            (Handle::new(s, object), WeakHandle::new(s, object, Weakness::Short), toggle)
        };
        let _handles = Vec::from_iter((0..2000).map(make));
        s.collect_young();
        assert_eq!(asked.take(), 2000);
        TRACED.store(0, Relaxed);
        s.collect_young();
        assert_eq!((TRACED.load(Relaxed), asked.get()), (0, 0));
    });
}
