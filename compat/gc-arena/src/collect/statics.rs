//! Types that hold no pointer.

use crate::Collect;
use std::{
    any::TypeId,
    borrow::{Borrow, BorrowMut},
    cell::{Cell, RefCell},
    ffi::{CStr, CString, OsStr, OsString},
    marker::PhantomData,
    ops::{Deref, DerefMut},
    path::{Path, PathBuf},
};

/// Implements [`Collect`] for a `'static` type, which can hold no pointer.
#[macro_export]
macro_rules! static_collect {
    ($type:ty) => {
        // SAFETY: a `'static` type has no brand, and so no pointer.
        unsafe impl $crate::Collect for $type
        where
            $type: 'static,
        {
            #[inline]
            fn needs_trace() -> bool {
                false
            }
        }
    };
}

/// Implements [`Collect`] for a type that you know to hold no pointer.
#[macro_export]
macro_rules! unsafe_empty_collect {
    ($type:ty) => {
        // SAFETY: the user's promise.
        unsafe impl $crate::Collect for $type {
            #[inline]
            fn needs_trace() -> bool {
                false
            }
        }
    };
}

macro_rules! pointer_free {
    (sized: $($type:ty),*) => { $(static_collect!($type);)* };
    (unsized: $($type:ty),*) => {$(
        // SAFETY: the type is `'static`.
        unsafe impl Collect for $type {}
    )*};
    (generic: $([$($parameter:tt)*] $type:ty),*) => {$(
        // SAFETY: the type is `'static`, or holds nothing.
        unsafe impl<$($parameter)*> Collect for $type {
            #[inline]
            fn needs_trace() -> bool {
                false
            }
        }
    )*};
}

pointer_free!(sized: (), bool, char, f32, f64, TypeId, CString, OsString, PathBuf);
pointer_free!(sized: u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
pointer_free!(unsized: str, CStr, OsStr, Path);
pointer_free!(generic: [T: 'static] Cell<T>, [T: 'static] RefCell<T>, [T: 'static] StaticCollect<T>);
pointer_free!(generic: [T: ?Sized + 'static] &'static T, [T: ?Sized] PhantomData<T>);

/// Lets any `'static` value live in an arena.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct StaticCollect<T>(pub T);

impl<T> From<T> for StaticCollect<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

impl<T> Deref for StaticCollect<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for StaticCollect<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T> AsRef<T> for StaticCollect<T> {
    fn as_ref(&self) -> &T {
        self
    }
}

impl<T> AsMut<T> for StaticCollect<T> {
    fn as_mut(&mut self) -> &mut T {
        self
    }
}

impl<T> Borrow<T> for StaticCollect<T> {
    fn borrow(&self) -> &T {
        self
    }
}

impl<T> BorrowMut<T> for StaticCollect<T> {
    fn borrow_mut(&mut self) -> &mut T {
        self
    }
}
