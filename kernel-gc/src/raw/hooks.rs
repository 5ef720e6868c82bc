//! The embedder's own roots and weak tables.

use super::RawGc;
use crate::{
    collector::marker::{Liveness, Marker},
    memory::kind::Kind,
};
use core::ptr::NonNull;
use profiler_api::RootSource;

/// Names a provider or a hook, for [`remove`](super::remove).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registration(pub(crate) u64);

/// Roots that the embedder keeps itself, such as a JIT's stack maps. They need no barrier.
///
/// # Safety
/// Every root is a live object, and the roots do not change while the world is stopped.
pub unsafe trait RootProvider: Send + 'static {
    /// Shows `visit` each root. The world is stopped, and the heap must not be used.
    fn roots(&mut self, visit: &mut dyn FnMut(RawGc));
}

/// An array of nullable pointers, as a [`RootProvider`].
#[derive(Debug)]
pub struct RootRange(NonNull<[Option<RawGc>]>);

impl RootRange {
    /// # Safety
    /// Until the range is removed or its heap is dropped, any thread may read the array, and it
    /// changes only while its writer is in the heap and not blocked.
    pub unsafe fn new(slots: NonNull<[Option<RawGc>]>) -> Self {
        Self(slots)
    }
}

// SAFETY: the promise of `new`.
unsafe impl Send for RootRange {}

// SAFETY: the promises of `new` and of `add_roots`.
unsafe impl RootProvider for RootRange {
    fn roots(&mut self, visit: &mut dyn FnMut(RawGc)) {
        // SAFETY: the promise of `new`, as the world is stopped.
        unsafe { self.0.as_ref() }.iter().flatten().for_each(|&root| visit(root));
    }
}

/// Code that runs inside each collection. The world is stopped, and the heap must not be used.
pub trait CollectionHook: Send + 'static {
    /// Runs when all that is reachable has been marked, and before any weak reference is cleared.
    fn after_marking(&mut self, _marking: &mut Marking<'_>) {}

    /// Runs when the survivors are final, and nothing has been freed yet: the moment to sweep a
    /// weak table.
    fn before_sweep(&mut self, _survivors: &Survivors) {}
}

/// Which objects a collection has found. In a minor one, every old object counts.
pub struct Survivors(pub(crate) Liveness);

impl Survivors {
    /// Whether the collection is a full one.
    pub fn is_full(&self) -> bool {
        self.0.full
    }

    /// Whether it has found `object`.
    ///
    /// # Safety
    /// `object` is an object of this heap that no earlier collection has freed.
    pub unsafe fn contains(&self, object: RawGc) -> bool {
        self.0.has(object.address())
    }
}

/// A collection that can still be told to keep more.
pub struct Marking<'a> {
    pub(crate) marker: &'a mut Marker,
    pub(crate) kinds: &'a [Kind],
}

impl Marking<'_> {
    /// What has been found so far.
    pub fn survivors(&self) -> Survivors {
        Survivors(self.marker.live())
    }

    /// The bytes of the objects that this collection has marked so far.
    pub fn marked_bytes(&self) -> usize {
        self.marker.found.bytes
    }

    /// Keeps `object`, and all that it reaches.
    ///
    /// # Safety
    /// As for [`Survivors::contains`].
    pub unsafe fn resurrect(&mut self, object: RawGc) {
        // SAFETY: the caller's promise.
        unsafe { self.resurrect_all(&[object]) }
    }

    /// Keeps many objects, faster than one by one.
    ///
    /// # Safety
    /// As for [`Survivors::contains`].
    pub unsafe fn resurrect_all(&mut self, objects: &[RawGc]) {
        for object in objects {
            self.marker.mark_root(RootSource::External, object.address());
        }
        self.marker.drain(self.kinds);
    }
}
