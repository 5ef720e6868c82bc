//! Unsizing, which stable Rust does only for its own pointers.

use crate::{Gc, GcWeak};

/// Turns a [`Gc`] or a [`GcWeak`] into one to a slice or a trait object.
///
/// ```
/// # use gc_arena::{Gc, unsize};
/// gc_arena::rootless_arena(|mc| {
///     let answer = unsize!(Gc::new(mc, 42) => dyn ToString);
///     assert_eq!(answer.to_string(), "42");
/// });
/// ```
#[macro_export]
macro_rules! unsize {
    ($gc:expr => $ty:ty) => {{
        let sized = $gc;
        // SAFETY: the closure compiles only if it is a coercion.
        unsafe { $crate::__private::Unsize::unsize(sized, |value| -> *const $ty { value }) }
    }};
}

/// A pointer that [`unsize!`] takes.
pub trait Unsize<U: ?Sized> {
    /// What it points to.
    type Target: ?Sized;
    /// The same kind of pointer, to a `U`.
    type Output;

    /// # Safety
    /// `coerce` is a coercion.
    unsafe fn unsize(self, coerce: fn(*const Self::Target) -> *const U) -> Self::Output;
}

impl<'gc, T: ?Sized, U: ?Sized + 'gc> Unsize<U> for Gc<'gc, T> {
    type Target = T;
    type Output = Gc<'gc, U>;

    #[inline]
    unsafe fn unsize(self, coerce: fn(*const T) -> *const U) -> Gc<'gc, U> {
        // SAFETY: a coercion keeps the address.
        unsafe { Gc::at(coerce(Gc::as_ptr(self))) }
    }
}

impl<'gc, T: ?Sized, U: ?Sized + 'gc> Unsize<U> for GcWeak<'gc, T> {
    type Target = T;
    type Output = GcWeak<'gc, U>;

    #[inline]
    unsafe fn unsize(self, coerce: fn(*const T) -> *const U) -> GcWeak<'gc, U> {
        // SAFETY: the caller's promise, and the value is not read.
        GcWeak(unsafe { self.0.unsize(coerce) })
    }
}
