//! The weak pointer.

use crate::{Collect, Collection, Finalization, Gc, Mutation};
use std::{fmt, ptr};

/// A pointer that does not keep its value alive. The value is dropped when it dies, but its address
/// is not reused until a full collection finds no weak pointer to it.
pub struct GcWeak<'gc, T: ?Sized + 'gc>(
    /// It may lead to a tombstone, so it is not dereferenced or given out unchecked.
    pub(crate) Gc<'gc, T>,
);

impl<'gc, T: ?Sized + 'gc> GcWeak<'gc, T> {
    /// A strong pointer, unless a collection has given the value up.
    #[inline]
    pub fn upgrade(self, mc: &Mutation<'gc>) -> Option<Gc<'gc, T>> {
        (!mc.heap.is_tombstone(Gc::object(self.0))).then_some(self.0)
    }

    /// Whether a collection has given the value up. A `trace` can ask this to prune a table.
    #[inline]
    pub fn is_dropped(self, cc: &Collection) -> bool {
        cc.is_tombstone(Gc::object(self.0))
    }

    /// Whether the value has been given up, or will be unless it is resurrected or stored.
    #[inline]
    pub fn is_dead(self, fc: &Finalization<'gc>) -> bool {
        self.upgrade(fc).is_none_or(|gc| Gc::is_dead(fc, gc))
    }

    /// [Upgrades](Self::upgrade), and then [resurrects](Gc::resurrect).
    #[inline]
    pub fn resurrect(self, fc: &Finalization<'gc>) -> Option<Gc<'gc, T>> {
        self.upgrade(fc).inspect(|&gc| Gc::resurrect(fc, gc))
    }

    /// Whether both lead to one object, whatever their vtables or lengths.
    #[inline]
    pub fn ptr_eq(this: GcWeak<'gc, T>, other: GcWeak<'gc, T>) -> bool {
        Gc::ptr_eq(this.0, other.0)
    }

    /// The address where the value is, or was.
    #[inline]
    pub fn as_ptr(self) -> *const T {
        Gc::as_ptr(self.0)
    }
}

impl<'gc, T: 'gc> GcWeak<'gc, T> {
    /// Changes the pointer's type.
    ///
    /// # Safety
    /// As for [`Gc::cast`].
    #[inline]
    pub unsafe fn cast<U: 'gc>(this: GcWeak<'gc, T>) -> GcWeak<'gc, U> {
        // SAFETY: the caller's promise.
        GcWeak(unsafe { Gc::cast(this.0) })
    }

    /// Undoes [`as_ptr`](Self::as_ptr) or [`Gc::as_ptr`].
    ///
    /// # Safety
    /// `ptr` came from one of those, and a strong or weak pointer to its object in this arena has
    /// been reachable ever since.
    #[inline]
    pub unsafe fn from_ptr(ptr: *const T) -> GcWeak<'gc, T> {
        // SAFETY: the caller's promise.
        Self(unsafe { Gc::at(ptr) })
    }
}

// SAFETY: it shows its one pointer.
unsafe impl<'gc, T: ?Sized + 'gc> Collect for GcWeak<'gc, T> {
    #[inline]
    fn trace(&self, cc: &Collection) {
        cc.weak(ptr::from_ref(self).addr(), Gc::object(self.0));
    }
}

impl<T: ?Sized> Clone for GcWeak<'_, T> {
    #[inline]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for GcWeak<'_, T> {}

impl<T: ?Sized> fmt::Debug for GcWeak<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(GcWeak)")
    }
}
