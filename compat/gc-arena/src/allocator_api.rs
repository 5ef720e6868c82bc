//! An allocator whose memory counts as the arena's.

use crate::{Brand, Collect, Mutation, metrics::Metrics};
use allocator_api2::alloc::{AllocError, Allocator, Global, Layout};
use std::{marker::PhantomData, ptr::NonNull};

/// Wraps an allocator, and tells an arena's [`Metrics`] of all that it allocates and frees.
#[derive(Clone)]
pub struct MetricsAlloc<'gc, A = Global> {
    metrics: Metrics,
    inner: A,
    brand: Brand<'gc>,
}

impl<'gc> MetricsAlloc<'gc> {
    /// Wraps the global allocator.
    #[inline]
    pub fn new(mc: &Mutation<'gc>) -> Self {
        Self::new_in(mc, Global)
    }
}

impl<'gc, A> MetricsAlloc<'gc, A> {
    /// Wraps `allocator`.
    #[inline]
    pub fn new_in(mc: &Mutation<'gc>, allocator: A) -> Self {
        Self { metrics: mc.metrics().clone(), inner: allocator, brand: PhantomData }
    }

    #[inline]
    fn count(&self, freed: usize, new: Layout, block: Block) -> Block {
        block.inspect(|_| {
            self.metrics.mark_external_deallocation(freed);
            self.metrics.mark_external_allocation(new.size());
        })
    }
}

type Block = Result<NonNull<[u8]>, AllocError>;

// SAFETY: every call goes to the inner allocator unchanged.
unsafe impl<A: Allocator> Allocator for MetricsAlloc<'_, A> {
    #[inline]
    fn allocate(&self, layout: Layout) -> Block {
        self.count(0, layout, self.inner.allocate(layout))
    }

    #[inline]
    fn allocate_zeroed(&self, layout: Layout) -> Block {
        self.count(0, layout, self.inner.allocate_zeroed(layout))
    }

    #[inline]
    unsafe fn deallocate(&self, ptr: NonNull<u8>, layout: Layout) {
        self.metrics.mark_external_deallocation(layout.size());
        // SAFETY: the caller's promise.
        unsafe { self.inner.deallocate(ptr, layout) }
    }

    #[inline]
    unsafe fn grow(&self, ptr: NonNull<u8>, old: Layout, new: Layout) -> Block {
        // SAFETY: the caller's promise.
        self.count(old.size(), new, unsafe { self.inner.grow(ptr, old, new) })
    }

    #[inline]
    unsafe fn grow_zeroed(&self, ptr: NonNull<u8>, old: Layout, new: Layout) -> Block {
        // SAFETY: the caller's promise.
        self.count(old.size(), new, unsafe { self.inner.grow_zeroed(ptr, old, new) })
    }

    #[inline]
    unsafe fn shrink(&self, ptr: NonNull<u8>, old: Layout, new: Layout) -> Block {
        // SAFETY: the caller's promise.
        self.count(old.size(), new, unsafe { self.inner.shrink(ptr, old, new) })
    }
}

// SAFETY: a `'static` allocator has no pointer.
unsafe impl<A: 'static> Collect for MetricsAlloc<'_, A> {
    #[inline]
    fn needs_trace() -> bool {
        false
    }
}

crate::static_collect!(Global);
