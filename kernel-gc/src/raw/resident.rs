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
