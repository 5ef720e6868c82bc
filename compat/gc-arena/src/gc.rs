//! The strong pointer.

use crate::{
    Brand, Collect, Collection, Finalization, GcWeak, Mutation,
    barrier::{Unlock, Write},
};
use kernel_gc::raw::RawGc;
use std::{
    cmp::Ordering,
    fmt,
    hash::{Hash, Hasher},
    marker::PhantomData,
    ops::Deref,
    ptr::{self, NonNull},
};

/// A pointer to a value in the arena whose brand is `'gc`. It is the value's plain address.
pub struct Gc<'gc, T: ?Sized + 'gc> {
    pub(crate) value: NonNull<T>,
    brand: Brand<'gc>,
}

impl<'gc, T: Collect + 'gc> Gc<'gc, T> {
    /// Moves `t` into the arena. A type aligned to more than 2048 bytes does not compile.
    ///
    /// # Panics
    /// If the system has no memory left.
    #[inline(always)]
    pub fn new(mc: &Mutation<'gc>, t: T) -> Gc<'gc, T> {
        Self { value: mc.heap.allocate(t, std::any::type_name::<T>), brand: PhantomData }
    }
}

impl<'gc, T: 'gc> Gc<'gc, T> {
    /// Changes the pointer's type. The object is still traced and dropped as what it was made as.
    ///
    /// # Safety
    /// The object can be read as a `U`.
    #[inline]
    pub unsafe fn cast<U: 'gc>(this: Gc<'gc, T>) -> Gc<'gc, U> {
        Gc { value: this.value.cast(), brand: PhantomData }
    }

    /// Undoes [`as_ptr`](Self::as_ptr).
    ///
    /// # Safety
    /// `ptr` came from there, and its object is in this arena and has not been collected.
    #[inline]
    pub unsafe fn from_ptr(ptr: *const T) -> Gc<'gc, T> {
        // SAFETY: the caller's promise.
        unsafe { Self::at(ptr) }
    }
}

impl<'gc, T: Unlock + ?Sized + 'gc> Gc<'gc, T> {
    /// Runs the barrier, and opens the lock that the object is.
    #[inline]
    pub fn unlock(self, mc: &Mutation<'gc>) -> &'gc T::Unlocked {
        Gc::write(mc, self).unlock()
    }
}

impl<'gc, T: ?Sized + 'gc> Gc<'gc, T> {
    /// # Safety
    /// `value` is the start of an object of this arena.
    #[inline]
    pub(crate) unsafe fn at(value: *const T) -> Self {
        // SAFETY: no object is at null.
        Self { value: unsafe { NonNull::new_unchecked(value.cast_mut()) }, brand: PhantomData }
    }

    /// Not a method, which would hide one of `T`.
    #[inline(always)]
    pub(crate) fn object(this: Self) -> RawGc {
        RawGc::from_ptr(this.value.cast())
    }

    /// Borrows the value for the rest of the callback.
    #[inline]
    #[expect(clippy::should_implement_trait, reason = "it does, with a shorter lifetime")]
    pub fn as_ref(self: Gc<'gc, T>) -> &'gc T {
        // SAFETY: F1 and F2.
        unsafe { self.value.as_ref() }
    }

    /// A pointer to the same object that does not keep it alive.
    #[inline]
    pub fn downgrade(this: Gc<'gc, T>) -> GcWeak<'gc, T> {
        GcWeak(this)
    }

    /// Runs the barrier, after which the object's locks can be opened.
    #[inline]
    pub fn write(mc: &Mutation<'gc>, gc: Self) -> &'gc Write<T> {
        mc.heap.barrier(Gc::object(gc));
        // SAFETY: the barrier has run, and the brand ends with this callback (F3).
        unsafe { Write::assume(gc.as_ref()) }
    }

    /// Whether both lead to one object, whatever their vtables or lengths.
    #[inline]
    pub fn ptr_eq(this: Gc<'gc, T>, other: Gc<'gc, T>) -> bool {
        Gc::object(this) == Gc::object(other)
    }

    /// The value's address, which never changes.
    #[inline]
    pub fn as_ptr(gc: Gc<'gc, T>) -> *const T {
        gc.value.as_ptr()
    }

    /// Whether marking missed the object, and it has not been resurrected itself since.
    #[inline]
    pub fn is_dead(fc: &Finalization<'gc>, gc: Gc<'gc, T>) -> bool {
        // SAFETY: F2.
        unsafe { fc.heap.is_dead(Gc::object(gc)) }
    }

    /// Keeps the object, and all that it reaches, through the current collection.
    #[inline]
    pub fn resurrect(fc: &Finalization<'gc>, gc: Gc<'gc, T>) {
        // SAFETY: F2.
        unsafe { fc.heap.resurrect(Gc::object(gc)) }
    }
}

// SAFETY: it shows its one pointer.
unsafe impl<'gc, T: ?Sized + 'gc> Collect for Gc<'gc, T> {
    #[inline(always)]
    fn trace(&self, cc: &Collection) {
        cc.strong(ptr::from_ref(self).addr(), Gc::object(*self));
    }
}

impl<T: ?Sized> Clone for Gc<'_, T> {
    #[inline]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Gc<'_, T> {}

impl<T: ?Sized> Deref for Gc<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        Gc::as_ref(*self)
    }
}

impl<T: ?Sized> AsRef<T> for Gc<'_, T> {
    #[inline]
    fn as_ref(&self) -> &T {
        self
    }
}

impl<T: fmt::Debug + ?Sized> fmt::Debug for Gc<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T: fmt::Display + ?Sized> fmt::Display for Gc<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T: ?Sized> fmt::Pointer for Gc<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Pointer::fmt(&self.value, f)
    }
}

impl<T: PartialEq + ?Sized> PartialEq for Gc<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        T::eq(self, other)
    }
}

impl<T: Eq + ?Sized> Eq for Gc<'_, T> {}

impl<T: PartialOrd + ?Sized> PartialOrd for Gc<'_, T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        T::partial_cmp(self, other)
    }
}

impl<T: Ord + ?Sized> Ord for Gc<'_, T> {
    fn cmp(&self, other: &Self) -> Ordering {
        T::cmp(self, other)
    }
}

impl<T: Hash + ?Sized> Hash for Gc<'_, T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        T::hash(self, state);
    }
}
