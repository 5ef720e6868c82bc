//! A heap that a front end drives itself.

use super::{RawGc, Survivors};
use crate::{
    Heap, NoGc, Scope,
    collector::pause::Request,
    memory::{GRANULE, region::Regions},
    threads::{attention::SNAPSHOT, mutator::Mutator},
};
use profiler_api::{Generation, Reason};

/// A heap that its thread stays in until it is dropped, for a front end that has no one call to
/// run inside [`Heap::enter`], and that decides itself when to collect.
pub struct Resident {
    mutator: &'static Mutator,
    _heap: Heap,
}

impl Resident {
    /// Enters `heap` for good.
    ///
    /// # Safety
    /// The heap is new, has no collector threads, and will hold only objects of
    /// [`ObjectType`](super::ObjectType)s, rooted by [providers](super::add_roots). Its contexts,
    /// and what its methods return, are not used after it is dropped.
    pub unsafe fn new(heap: Heap) -> Self {
        Self { mutator: Mutator::begin(heap.core()), _heap: heap }
    }

    /// A context that never collects.
    pub fn no_gc(&self) -> NoGc<'static> {
        NoGc::new(self.mutator)
    }

    /// A context for snapshots, destructors and profilers.
    pub fn scope(&self) -> Scope<'static> {
        Scope::outermost(self.mutator)
    }

    /// Numbers the heap's objects.
    pub fn numbering(&self) -> Numbering {
        Numbering(self.mutator.core.regions)
    }

    /// Whether a profiler's host is waiting for a snapshot.
    #[inline]
    pub fn wants_snapshot(&self) -> bool {
        self.mutator.attention.flags() & SNAPSHOT != 0
    }

    /// Tells profilers how many bytes the objects own outside the heap, if their `trace` does not.
    pub fn declare_external(&self, bytes: usize) {
        self.mutator.core.lock().declared_external = bytes;
    }

    /// Marks what the roots reach, frees nothing, and calls no hook. The heap can be used as usual
    /// afterwards, and the answer holds until the next call or collection.
    ///
    /// Both of those go on from these marks, at the cost of what has changed. So they keep all that
    /// has been marked, and have the generation of the first call. A panic in a `trace` discards
    /// the marks, and makes the next marking a full one.
    pub fn mark(&self, generation: Generation) -> Survivors {
        Survivors(self.mutator.mark_ahead(generation))
    }

    /// Collects. Unless it follows [`mark`](Self::mark), a young collection turns full if the last
    /// one panicked or a snapshot is wanted.
    pub fn collect(&self, generation: Generation, reason: Reason) {
        let request = Request { generation: Some(generation), ..Request::full(reason) };
        self.mutator.collect(self.mutator.roots.bottom(), request);
    }

    /// Runs an object's destructor now, unless it has run. The slot stays taken for as long as the
    /// object is marked, which makes it a tombstone.
    ///
    /// # Safety
    /// The object has survived a collection and has not been freed. From now on nothing uses its
    /// value, and its type's `trace` and `describe` do not read it.
    pub unsafe fn destroy(&self, object: RawGc) {
        let (core, object) = (self.mutator.core, object.address());
        let region = core.regions.of(object);
        if region.initialized.get(region.granule(object)) {
            region.initialized.clear(region.granule(object));
            let ty = core.lock().space.kind(region.kind_at(object)).ty.clone();
            // SAFETY: the caller's promise, and the bit said that it was initialized.
            unsafe { ty.destroy(object) };
        }
    }
}

impl Drop for Resident {
    fn drop(&mut self) {
        self.mutator.exit();
    }
}

/// Gives each object of a heap a small number, for side tables.
#[derive(Clone, Copy)]
pub struct Numbering(Regions);

impl Numbering {
    /// No other slot has this number. It is less than a sixteenth of the heap's greatest size.
    ///
    /// # Panics
    /// If `object` is not in the heap.
    #[inline]
    pub fn of(self, object: RawGc) -> usize {
        (self.0.of(object.address()).offset(object.address()) / GRANULE as u64) as usize
    }
}

#[cfg(all(test, feature = "std"))]
mod tests {
    use super::*;
    use crate::{
        Visitor,
        raw::{self, ObjectType, RootRange, Shape, TypeLayout},
    };
    use alloc::sync::Arc;
    use core::{
        alloc::Layout,
        any::TypeId,
        cell::Cell,
        ops::Range,
        ptr::NonNull,
        sync::atomic::{AtomicUsize, Ordering::Relaxed},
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
                    let (id, bytes) =
                        (TypeId::of::<Cons>(), raw::slot_bytes(Layout::new::<Link>()));
                    let new =
                        raw::allocate_by_id(&cx, id, bytes, || Cons(destroyed.clone())).unwrap();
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
}
