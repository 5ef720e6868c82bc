//! What a [`Gc`](crate::Gc) can point to: sized values, slices, strings and trait objects.

use crate::{
    KeyName, Peek, Trace,
    raw::{
        Shape, StaticType,
        typed::{Fixed, Slice, Text},
    },
};
use core::{alloc::Layout, ptr::NonNull};

/// A type that a [`Gc`](crate::Gc) can name. Every sized type, slices and `str` are, and
/// [`trait_object!`](crate::trait_object) adds a `dyn` type.
///
/// # Safety
/// Only this crate and its macro implement it.
pub unsafe trait Pointee {
    #[doc(hidden)]
    type Pointer: Copy + 'static;

    #[doc(hidden)]
    fn __start(pointer: Self::Pointer) -> NonNull<u8>;

    /// # Safety
    /// `pointer` leads to a live object of this type.
    #[doc(hidden)]
    unsafe fn __value(pointer: Self::Pointer) -> *const Self;
}

/// A [`Pointee`] in the heap whose brand is `'gc`: a type that is [`Trace`](trait@Trace), a slice
/// of one, `str`, or a declared trait object.
///
/// # Safety
/// Only this crate and its macro implement it.
pub unsafe trait Object<'gc>: Pointee {
    /// This type under another brand.
    type Rebranded<'a>: ?Sized + Object<'a> + Pointee<Pointer = Self::Pointer> + 'a;

    #[doc(hidden)]
    #[inline]
    fn __name_as_key(&self, _peek: &Peek<'gc>, _name: &mut KeyName<'_>) {}
}

/// An [`Object`] that is not a trait object, so that a pointer to it is one word.
///
/// # Safety
/// Only this crate implements it.
pub unsafe trait Concrete<'gc>: Object<'gc> + Pointee<Pointer = NonNull<u8>> {
    #[doc(hidden)]
    type Erased: StaticType;
}

macro_rules! concrete {
    ($(
        [$($parameter:ident)?] $ty:ty => $of:ty, $erased:ty,
        |$pointer:ident| $value:expr $(, $name_key:item)?;
    )*) => {$(
        // SAFETY: the value is found as `$erased` lays it out.
        unsafe impl<$($parameter)?> Pointee for $ty {
            type Pointer = NonNull<u8>;

            #[inline(always)]
            fn __start(pointer: NonNull<u8>) -> NonNull<u8> {
                pointer
            }

            #[inline(always)]
            unsafe fn __value($pointer: NonNull<u8>) -> *const Self {
                $value
            }
        }

        // SAFETY: only the brand changes, as `Trace` promises.
        unsafe impl<'gc, $($parameter: Trace<'gc>)?> Object<'gc> for $ty {
            type Rebranded<'a> = $of;
            $($name_key)?
        }

        // SAFETY: contexts allocate this type as `$erased`.
        unsafe impl<'gc, $($parameter: Trace<'gc>)?> Concrete<'gc> for $ty {
            type Erased = $erased;
        }
    )*};
}

concrete! {
    [T] T => T::Of<'a>, Fixed<T::Of<'static>>, |pointer| pointer.cast().as_ptr(),
        fn __name_as_key(&self, peek: &Peek<'gc>, name: &mut KeyName<'_>) {
            self.__name_key(peek, name);
        };
    // SAFETY: the caller's promise.
    [T] [T] => [T::Of<'a>], Slice<T::Of<'static>>, |pointer| unsafe { elements(pointer) };
    // SAFETY: the caller's promise.
    [] str => str, Text, |pointer| unsafe { elements::<u8>(pointer) as *const str };
}

/// # Safety
/// `object` is a slice of `T` whose length has been written.
#[inline(always)]
pub(crate) unsafe fn elements<T>(object: NonNull<u8>) -> *mut [T] {
    // SAFETY: a slice is its length, padding, and its elements.
    unsafe {
        let first = object.add(Shape::slice_header(Layout::new::<T>()));
        core::ptr::slice_from_raw_parts_mut(first.cast().as_ptr(), object.cast().read())
    }
}

/// Lets a [`Gc`](crate::Gc) point to `dyn Trait + 'gc`, for a trait of your crate.
/// [`unsize!`](crate::unsize) makes such a pointer.
///
/// ```
/// use kernel_gc::{prelude::*, trait_object, unsize};
///
/// trait Greet<'gc> {
///     fn name(&self) -> Gc<'gc, str>;
/// }
/// trait_object!('gc, Greet<'gc>);
///
/// #[derive(Trace)]
/// struct Guest<'gc>(Gc<'gc, str>);
///
/// impl<'gc> Greet<'gc> for Guest<'gc> {
///     fn name(&self) -> Gc<'gc, str> {
///         self.0
///     }
/// }
///
/// Heap::new().enter(|s| {
///     let guest = unsize!(s.alloc(Guest(s.alloc_str("guest"))) => dyn Greet<'_>);
///     assert_eq!(&*guest.name(), "guest");
/// });
/// ```
#[macro_export]
macro_rules! trait_object {
    ($gc:lifetime, $trait:path) => {
        const _: () = {
            type Dyn<$gc> = dyn $trait + $gc;

            // SAFETY: the pointer is the value's, under a brand that makes no difference (I6).
            unsafe impl<'a> $crate::Pointee for Dyn<'a> {
                type Pointer = $crate::__derive::NonNull<Dyn<'static>>;

                fn __start(pointer: Self::Pointer) -> $crate::__derive::NonNull<u8> {
                    pointer.cast()
                }

                unsafe fn __value(pointer: Self::Pointer) -> *const Self {
                    // SAFETY: as above.
                    unsafe { $crate::__derive::transmute(pointer) }
                }
            }

            // SAFETY: the type has no parameter but its brand.
            unsafe impl<'a> $crate::Object<'a> for Dyn<'a> {
                type Rebranded<'b> = Dyn<'b>;
            }
        };
    };
}

/// Turns a [`Gc`](crate::Gc) into one to a trait object that
/// [`trait_object!`](crate::trait_object) has declared.
#[macro_export]
macro_rules! unsize {
    ($gc:expr => $object:ty) => {
        match ($gc, $crate::__derive::coercion::<_, $object>(|value| value)) {
            // SAFETY: a raw pointer coerces only by unsizing, never by `Deref`.
            (gc, coerce) => unsafe { $crate::Gc::__unsize(gc, coerce) },
        }
    };
}
