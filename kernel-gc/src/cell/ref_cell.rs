//! The cell whose contents are borrowed in place.

use crate::{
    Mode, NoGc, Peek, Trace, Visitor,
    api::{Brand, context::sealed::Writes},
    trace::visitor::address_of,
};
use core::{
    cell::{Ref, RefCell, RefMut},
    fmt,
    marker::PhantomData,
};

/// A mutable field that is borrowed, for a `Vec`, a `HashMap` or a VM's state.
///
/// Borrowing needs a [`NoGc`], since what is read through a borrow is not rooted. The next minor
/// collection traces all that was borrowed mutably, so prefer [`GcVec`](crate::GcVec) and
/// [`GcMap`](crate::GcMap) for big collections. Keep the cell directly in its object: borrowing
/// one that lies in a `Box` or a `Vec` mutably makes the next collection a full one.
///
/// ```
/// # use kernel_gc::prelude::*;
/// Heap::new().enter(|s| {
///     let names = s.alloc(GcRefCell::new(Vec::<Gc<str>>::new()));
///     let count = s.no_gc(names, |cx, names| {
///         names.borrow_mut(cx).push(cx.alloc_str("first"));
///         out(names.borrow(cx).len())
///     });
///     assert_eq!(count, 1);
/// });
/// ```
pub struct GcRefCell<'gc, T> {
    value: RefCell<T>,
    /// Stops another heap's context from borrowing it while its own heap collects.
    brand: Brand<'gc>,
}

// SAFETY: no context has the brand `'static` (I6), so this only admits it to a movable heap.
unsafe impl<T: Send> Send for GcRefCell<'static, T> {}

impl<'gc, T: Trace<'gc>> GcRefCell<'gc, T> {
    /// A cell that holds `value`.
    #[inline]
    pub const fn new(value: T) -> Self {
        Self { value: RefCell::new(value), brand: PhantomData }
    }

    /// Borrows the value.
    ///
    /// # Panics
    /// If it is borrowed mutably.
    #[inline]
    #[track_caller]
    pub fn borrow<'a, M: Mode>(&'a self, _cx: &'a NoGc<'gc, M>) -> Ref<'a, T> {
        self.value.borrow()
    }

    /// Borrows the value mutably.
    ///
    /// # Panics
    /// If it is borrowed.
    #[inline]
    #[track_caller]
    pub fn borrow_mut<'a, M: Mode>(&'a self, cx: &'a NoGc<'gc, M>) -> RefMut<'a, T> {
        if T::HAS_EDGES {
            cx.mutator().borrow_barrier(M::SHARED, address_of(self));
        }
        self.value.borrow_mut()
    }

    /// Borrows the value to describe it, unless it is borrowed mutably.
    pub fn peek<'a>(&'a self, _peek: &'a Peek<'gc>) -> Option<Ref<'a, T>> {
        self.value.try_borrow().ok()
    }
}

// SAFETY: it visits its value, which changes only with the barrier.
unsafe impl<'gc, T: Trace<'gc>> Trace<'gc> for GcRefCell<'gc, T> {
    type Of<'a> = GcRefCell<'a, T::Of<'a>>;
    const HAS_EDGES: bool = T::HAS_EDGES;

    #[inline]
    fn trace<V: Visitor>(&self, visitor: &mut V) {
        // SAFETY: no borrow outlasts its `NoGc`, where only a value that is being moved is traced.
        unsafe { &*self.value.as_ptr() }.trace(visitor);
    }
}

impl<'gc, T: Trace<'gc> + Default> Default for GcRefCell<'gc, T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> fmt::Debug for GcRefCell<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GcRefCell").finish_non_exhaustive()
    }
}
