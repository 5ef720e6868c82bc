//! The cell for values that are `Copy`.

use crate::{Reader, Trace, Visitor, Writer, api::context::keep, trace::visitor::address_of};
use core::{cell::Cell, fmt};

/// A mutable field, for a value that is `Copy`. It is as big as the value.
///
/// ```
/// # use kernel_gc::prelude::*;
/// Heap::new().enter(|s| {
///     let name = s.alloc(GcCell::new(s.alloc_str("before")));
///     name.set(s, s.alloc_str("after"));
///     assert_eq!(&*name.get(s), "after");
/// });
/// ```
#[repr(transparent)]
pub struct GcCell<T>(Cell<T>);

impl<T: Copy> GcCell<T> {
    /// A cell that holds `value`.
    #[inline(always)]
    pub const fn new(value: T) -> Self {
        Self(Cell::new(value))
    }

    /// The value, whose pointers stay alive for as long as `cx` does.
    #[inline(always)]
    pub fn get<'gc>(&self, cx: &impl Reader<'gc>) -> T
    where
        T: Trace<'gc>,
    {
        keep(cx, self.0.get())
    }

    /// Stores a value.
    #[inline(always)]
    pub fn set<'gc, C: Writer<'gc>>(&self, cx: &C, value: T)
    where
        T: Trace<'gc>,
    {
        cx.mutator().store_barrier(C::SHARED, address_of(self), &value);
        self.0.set(value);
    }

    /// Stores a value, and returns the one before.
    #[inline(always)]
    pub fn replace<'gc>(&self, cx: &impl Writer<'gc>, value: T) -> T
    where
        T: Trace<'gc>,
    {
        let before = self.get(cx);
        self.set(cx, value);
        before
    }

    /// The value, for a caller who roots it or is done with it before the next safepoint (I3).
    #[inline(always)]
    pub(crate) fn unrooted(&self) -> T {
        self.0.get()
    }
}

// SAFETY: it visits its value, which changes only with the barrier.
unsafe impl<'gc, T: Trace<'gc>> Trace<'gc> for GcCell<T> {
    type Of<'a> = GcCell<T::Of<'a>>;
    const HAS_EDGES: bool = T::HAS_EDGES;
    const STEADY: bool = !T::HAS_EDGES;

    #[inline(always)]
    fn trace<V: Visitor>(&self, visitor: &mut V) {
        if T::HAS_EDGES {
            // SAFETY: a visitor has no context, so it cannot write the cell.
            unsafe { &*self.0.as_ptr() }.trace(visitor);
        }
    }
}

impl<T> fmt::Debug for GcCell<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GcCell").finish_non_exhaustive()
    }
}

impl<T: Copy + Default> Default for GcCell<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}
