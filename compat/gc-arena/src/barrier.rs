//! Proof that the write barrier has run.

use std::{
    ops::{Deref, DerefMut},
    ptr,
};

#[doc(inline)]
pub use crate::{__field as field, __unlock as unlock};

/// A value whose locks may be opened, because the barrier has run on the object that it is in.
/// [`Gc::write`](crate::Gc::write) gives one, and [`field!`] narrows it.
#[repr(transparent)]
pub struct Write<T: ?Sized>(T);

impl<T: ?Sized> Write<T> {
    /// Claims the proof.
    ///
    /// # Safety
    /// If `v` gains a pointer, this callback calls [`Gc::write`](crate::Gc::write) on its object.
    #[inline]
    pub unsafe fn assume(v: &T) -> &Self {
        // SAFETY: the type is transparent.
        unsafe { &*(ptr::from_ref(v) as *const Self) }
    }

    /// A `'static` value needs no barrier.
    #[inline]
    pub fn from_static(v: &T) -> &Self
    where
        T: 'static,
    {
        // SAFETY: it can hold no brand, and so no pointer (F1).
        unsafe { Self::assume(v) }
    }

    /// Whoever has a `&mut` can write already.
    #[inline]
    pub fn from_mut(v: &mut T) -> &mut Self {
        // SAFETY: the type is transparent, and a `&mut` into an object came by a barrier (F3).
        unsafe { &mut *(ptr::from_mut(v) as *mut Self) }
    }

    /// Opens the lock.
    #[inline]
    pub fn unlock(&self) -> &T::Unlocked
    where
        T: Unlock,
    {
        // SAFETY: F3.
        unsafe { self.0.unlock_unchecked() }
    }

    /// Unlike `*`, this takes nothing but a `Write`.
    #[doc(hidden)]
    #[inline]
    pub fn __value(this: &Self) -> &T {
        &this.0
    }
}

impl<T> Write<Option<T>> {
    /// Narrows the proof to what the option holds.
    #[inline]
    pub fn as_write(&self) -> Option<&Write<T>> {
        // SAFETY: the part is in the same object.
        self.0.as_ref().map(|part| unsafe { Write::assume(part) })
    }
}

impl<T, E> Write<Result<T, E>> {
    /// Narrows the proof to what the result holds.
    #[inline]
    pub fn as_write(&self) -> Result<&Write<T>, &Write<E>> {
        // SAFETY: the part is in the same object.
        unsafe { self.0.as_ref().map(|ok| Write::assume(ok)).map_err(|error| Write::assume(error)) }
    }
}

impl<T: ?Sized> Deref for Write<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: ?Sized> DerefMut for Write<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// A type that can be changed once the barrier has run.
pub trait Unlock {
    /// The cell inside it.
    type Unlocked: ?Sized;

    /// Opens it without the proof.
    ///
    /// # Safety
    /// As for [`Write::assume`].
    unsafe fn unlock_unchecked(&self) -> &Self::Unlocked;
}

/// Narrows a `&Write<Struct>` to a named field: `field!(write, Struct, name)`.
///
/// It does not look through a reference or a `Deref`, which could lead into another object.
#[doc(hidden)]
#[macro_export]
macro_rules! __field {
    ($value:expr, $type:path, $field:ident) => {
        // Since the 2024 edition, a `ref` does not compile if the pattern has skipped a reference.
        match *$crate::barrier::Write::__value($value) {
            // SAFETY: the field is in the same object.
            $type { $field: ref part, .. } => unsafe { $crate::barrier::Write::assume(part) },
        }
    };
}

/// Opens the lock in a named field: `unlock!(write, Struct, name)`.
#[doc(hidden)]
#[macro_export]
macro_rules! __unlock {
    ($value:expr, $type:path, $field:ident) => {
        $crate::barrier::field!($value, $type, $field).unlock()
    };
}
