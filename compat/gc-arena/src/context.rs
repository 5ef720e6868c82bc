//! What callbacks are given.

use crate::{Brand, heap::Heap, metrics::Metrics};
use std::{ops::Deref, ptr};

/// The right to allocate in an arena, and to write to its objects.
#[repr(transparent)]
pub struct Mutation<'gc> {
    pub(crate) heap: Heap,
    brand: Brand<'gc>,
}

impl<'gc> Mutation<'gc> {
    /// The caller passes the result only to a `for<'gc>` callback (F1).
    #[inline]
    pub(crate) fn of(heap: &'gc Heap) -> &'gc Self {
        // SAFETY: the type is transparent.
        unsafe { &*ptr::from_ref(heap).cast() }
    }

    /// The arena's counters and pacing.
    #[inline]
    pub fn metrics(&self) -> &Metrics {
        self.heap.metrics()
    }
}

/// A [`Mutation`] of an arena that has been marked, which can also tell what is dead.
#[repr(transparent)]
pub struct Finalization<'gc>(Mutation<'gc>);

impl<'gc> Finalization<'gc> {
    /// As for [`Mutation::of`].
    pub(crate) fn of(heap: &'gc Heap) -> &'gc Self {
        // SAFETY: the type is transparent.
        unsafe { &*ptr::from_ref(Mutation::of(heap)).cast() }
    }
}

impl<'gc> Deref for Finalization<'gc> {
    type Target = Mutation<'gc>;

    #[inline]
    fn deref(&self) -> &Mutation<'gc> {
        &self.0
    }
}
