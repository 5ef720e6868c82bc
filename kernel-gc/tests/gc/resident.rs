//! Front ends that stay in their heap, mark ahead and destroy objects early.

use kernel_gc::{
    Heap, Visitor,
    profiler_api::{Generation, Reason},
    raw::{self, ObjectType, RawGc, Resident, RootRange, Shape, TypeLayout},
};
use std::{
    alloc::Layout,
    any::TypeId,
    cell::Cell,
    ops::Range,
    ptr::NonNull,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

type Link = Option<RawGc>;

/// One nullable pointer. It counts its destructor's runs.
struct Cons(Arc<AtomicUsize>);

// SAFETY: `trace` visits the one pointer, which stays readable after `destroy`.
unsafe impl ObjectType for Cons {
    fn name(&self) -> &str {
        "Cons"
    }

    fn layout(&self) -> TypeLayout {
        let shape = Shape::Fixed(Layout::new::<Link>());
        TypeLayout { shape, has_edges: true, needs_drop: true }
    }

    unsafe fn trace<V: Visitor>(&self, object: RawGc, _: Range<usize>, visitor: &mut V) {
        let slot = object.as_ptr().cast::<Link>().as_ptr();
        // SAFETY: the caller's promise.
        unsafe { visitor.pointer(None, slot, slot.read()) }
    }

    unsafe fn destroy(&self, _: RawGc) {
        self.0.fetch_add(1, Relaxed);
    }
}

#[test]
fn allocating_around_a_tombstone_does_not_destroy_it_again() {
    let (root, destroyed) = (Cell::new([None]), Arc::new(AtomicUsize::new(0)));
    // SAFETY: the objects are `Cons`es, and `root` outlives the heap.
    unsafe {
        let heap = Resident::new(Heap::new());
        let (cx, range) = (heap.no_gc(), NonNull::from(&root).cast::<[Link; 1]>());
        raw::add_roots(&cx, "root".into(), RootRange::new(range));
        let ty = raw::define(&cx, Cons(destroyed.clone()));
        let cons = |_| {
            let new = raw::allocate(&cx, ty, 0).unwrap();
            new.as_ptr().cast::<Link>().write(None);
            new
        };
        let [_, _, tombstone, _] = core::array::from_fn(cons);
        root.set([Some(tombstone)]);
        heap.collect(Generation::Full, Reason::Requested);
        heap.destroy(tombstone);
        let _: [_; 4] = core::array::from_fn(cons);
    }
    assert_eq!(destroyed.load(Relaxed), 8);
}

#[test]
fn a_collection_goes_on_from_marks_made_ahead() {
    for generation in [Generation::Young, Generation::Full] {
        let (root, destroyed) = (Cell::new([None]), Arc::new(AtomicUsize::new(0)));
        // SAFETY: the objects are `Cons`es, stores have barriers, and `root` outlives the heap.
        unsafe {
            let heap = Resident::new(Heap::builder().verify(true).build().unwrap());
            let cx = heap.no_gc();
            raw::add_roots(
                &cx,
                "root".into(),
                RootRange::new(NonNull::from(&root).cast::<[Link; 1]>()),
            );
            let cons = |rest: Link| {
                let (id, bytes) = (TypeId::of::<Cons>(), raw::slot_bytes(Layout::new::<Link>()));
                let new = raw::allocate_by_id(&cx, id, bytes, || Cons(destroyed.clone())).unwrap();
                new.as_ptr().cast().write(rest);
                new
            };
            let (first, dead, revived) = (cons(None), cons(None), cons(None));
            root.set([Some(first)]);
            let marks = heap.mark(generation);
            assert_eq!([first, revived, dead].map(|o| marks.contains(o)), [true, false, false]);

            first.as_ptr().cast().write(Some(cons(Some(revived))));
            raw::barrier(&cx, first.as_ptr().as_ptr());
            assert!(heap.mark(Generation::Young).contains(revived));
            assert_eq!(destroyed.load(Relaxed), 0);

            heap.collect(Generation::Young, Reason::Requested);
            let stats = heap.scope().stats();
            assert_eq!((stats.live_objects, destroyed.load(Relaxed)), (3, 1));
            assert_eq!(stats.full_collections, u64::from(generation == Generation::Full));

            heap.destroy(revived);
            heap.destroy(revived);
            assert_eq!(destroyed.load(Relaxed), 2);

            // Allocating around a tombstone does not bring its destructor back.
            (0..10).for_each(|_| _ = cons(None));
        }
        assert_eq!(destroyed.load(Relaxed), 14);
    }
}
