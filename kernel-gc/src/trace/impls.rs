//! `Trace` for the types of `core`, `alloc` and `std`. This is an allowlist: a type that can
//! change or share its contents behind a shared reference qualifies only with `'static` ones.

use super::{
    Trace,
    visitor::{Visitor, address_of},
};
use alloc::{
    borrow::{Cow, ToOwned},
    boxed::Box,
    collections::{BTreeMap, BTreeSet, BinaryHeap, LinkedList, VecDeque},
    ffi::CString,
    rc::{self, Rc},
    string::String,
    sync::{self, Arc},
    vec::Vec,
};
use core::{
    cell::{Cell, LazyCell, OnceCell, RefCell},
    cmp::Reverse,
    marker::PhantomData,
    num::{self, Saturating, Wrapping},
    ops::{Bound, ControlFlow, Range, RangeInclusive},
    sync::atomic,
};

/// Types without edges, each with its parameters and what it owns outside the heap.
macro_rules! leaves {
    ($([$($parameter:tt)*] $ty:ty $(=> $external:expr)?;)*) => {$(
        // SAFETY: a `'static` value holds no branded pointer.
        unsafe impl<$($parameter)*> Trace<'_> for $ty where Self: 'static {
            type Of<'a> = Self;
            const HAS_EDGES: bool = false;
            const STEADY: bool = true;

            #[inline]
            fn trace<V: Visitor>(&self, _visitor: &mut V) {
                $(let external: fn(&Self) -> usize = $external;
                _visitor.external(external(self));)?
            }
        }
    )*};
}

/// Leaves without parameters.
macro_rules! plain {
    ($($ty:ty),* $(,)?) => { leaves! { $([] $ty;)* } };
}

plain! {
    (), bool, char, f32, f64, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize,
    num::NonZeroU8, num::NonZeroU16, num::NonZeroU32, num::NonZeroU64, num::NonZeroU128,
    num::NonZeroUsize, num::NonZeroI8, num::NonZeroI16, num::NonZeroI32, num::NonZeroI64,
    num::NonZeroI128, num::NonZeroIsize,
    atomic::AtomicBool, atomic::AtomicU8, atomic::AtomicU16, atomic::AtomicU32, atomic::AtomicUsize,
    atomic::AtomicI8, atomic::AtomicI16, atomic::AtomicI32, atomic::AtomicIsize,
    core::any::TypeId, core::cmp::Ordering, core::convert::Infallible, core::time::Duration,
}
#[cfg(target_has_atomic = "64")]
plain!(atomic::AtomicU64, atomic::AtomicI64);

leaves! {
    [] String => String::capacity;
    [] Box<str> => |text| text.len();
    [] CString => |text| text.as_bytes_with_nul().len();
    [T: ?Sized] &'static T;
    [T: ToOwned + ?Sized] Cow<'static, T>;
    [T: ?Sized] Rc<T>;
    [T: ?Sized] rc::Weak<T>;
    [T: ?Sized] Arc<T>;
    [T: ?Sized] sync::Weak<T>;
    [T] Cell<T>;
    [T] RefCell<T>;
    [T] OnceCell<T>;
    [T, F] LazyCell<T, F>;
    [R] fn() -> R;
    [A, R] fn(A) -> R;
    [A, B, R] fn(A, B) -> R;
    [A, B, C, R] fn(A, B, C) -> R;
}

/// Containers: `[traced parameters; others] type => rebranded type, body`. Those with a buffer are
/// never steady, as asking their contents would be a cycle in a recursive type.
macro_rules! containers {
    ($(
        [$($traced:ident),* $(; $($other:tt)*)?] $ty:ty => $of:ty $(, steady if $steady:expr)?,
        |$this:ident, $visitor:ident| $body:expr;
    )*) => {$(
        // SAFETY: the body visits every value of a traced parameter, and the others are
        // `'static`. The container owns them, changes only through `&mut`, and drops them without
        // a look. Iterating calls no `Hash`, `Eq` or `Ord`.
        unsafe impl<'gc, $($traced: Trace<'gc>,)* $($($other)*)?> Trace<'gc> for $ty {
            type Of<'a> = $of;
            const HAS_EDGES: bool = $($traced::HAS_EDGES)||*;
            $(const STEADY: bool = $steady;)?

            // Inlined, each edge's name and offset are constants in a scan. Kernels prefer less code.
            #[cfg_attr(feature = "std", inline(always))]
            #[cfg_attr(not(feature = "std"), inline)]
            fn trace<V: Visitor>(&self, $visitor: &mut V) {
                let $this = self;
                $body
            }
        }
    )*};
}

/// Visits a container's elements, which lie in a buffer with room for `capacity`.
#[inline]
fn buffer<'a, 'gc, T: Trace<'gc> + 'a>(
    visitor: &mut impl Visitor,
    capacity: usize,
    elements: impl IntoIterator<Item = &'a T>,
) {
    visitor.external(capacity * size_of::<T>());
    visitor.elements(elements);
}

#[inline]
fn table<'a, 'gc, K: Trace<'gc> + 'a, T: Trace<'gc> + 'a>(
    visitor: &mut impl Visitor,
    capacity: usize,
    entries: impl IntoIterator<Item = (&'a K, &'a T)>,
) {
    visitor.external(capacity * size_of::<(K, T)>());
    visitor.entries(entries);
}

containers! {
    [T] Option<T> => Option<T::Of<'a>>, steady if T::STEADY, |option, visitor| match option {
        Some(value) => value.trace(visitor),
        None if T::HAS_EDGES => visitor.null(address_of(option)),
        None => {}
    };
    [T, E] Result<T, E> => Result<T::Of<'a>, E::Of<'a>>, steady if T::STEADY && E::STEADY, |result, visitor| match result {
        Ok(value) => value.trace(visitor),
        Err(error) => error.trace(visitor),
    };
    [B, C] ControlFlow<B, C> => ControlFlow<B::Of<'a>, C::Of<'a>>, |flow, visitor| match flow {
        ControlFlow::Break(value) => value.trace(visitor),
        ControlFlow::Continue(value) => value.trace(visitor),
    };
    [T] Bound<T> => Bound<T::Of<'a>>, |bound, visitor| match bound {
        Bound::Included(value) | Bound::Excluded(value) => value.trace(visitor),
        Bound::Unbounded => {}
    };
    [T] Range<T> => Range<T::Of<'a>>, |range, visitor| visitor.elements([&range.start, &range.end]);
    [T] RangeInclusive<T> => RangeInclusive<T::Of<'a>>,
        |range, visitor| visitor.elements([range.start(), range.end()]);
    [T] Reverse<T> => Reverse<T::Of<'a>>, |wrapper, visitor| wrapper.0.trace(visitor);
    [T] Wrapping<T> => Wrapping<T::Of<'a>>, |wrapper, visitor| wrapper.0.trace(visitor);
    [T] Saturating<T> => Saturating<T::Of<'a>>, |wrapper, visitor| wrapper.0.trace(visitor);
    [T] PhantomData<T> => PhantomData<T::Of<'a>>, steady if true, |_nothing, _visitor| {};
    [T; const N: usize] [T; N] => [T::Of<'a>; N], steady if T::STEADY, |array, visitor| visitor.elements(array);
    [T] Box<T> => Box<T::Of<'a>>, |boxed, visitor| {
        visitor.external(size_of::<T>());
        T::trace(boxed, visitor);
    };
    [T] Box<[T]> => Box<[T::Of<'a>]>, |slice, visitor| buffer(visitor, slice.len(), slice);
    [T] Vec<T> => Vec<T::Of<'a>>, |vec, visitor| buffer(visitor, vec.capacity(), vec);
    [T] VecDeque<T> => VecDeque<T::Of<'a>>, |deque, visitor| buffer(visitor, deque.capacity(), deque);
    [T] LinkedList<T> => LinkedList<T::Of<'a>>, |list, visitor| buffer(visitor, list.len(), list);
    [T] BinaryHeap<T> => BinaryHeap<T::Of<'a>>, |heap, visitor| buffer(visitor, heap.capacity(), heap);
    [T] BTreeSet<T> => BTreeSet<T::Of<'a>>, |set, visitor| buffer(visitor, set.len(), set);
    [K, T] BTreeMap<K, T> => BTreeMap<K::Of<'a>, T::Of<'a>>, |map, visitor| table(visitor, map.len(), map);
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),+))*) => { containers! {$(
        [$($part),+] ($($part,)+) => ($($part::Of<'a>,)+), steady if $($part::STEADY)&&+, |tuple, visitor| {
            $(tuple.$index.trace(visitor);)+
        };
    )*}};
}

tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}

#[cfg(feature = "std")]
mod with_std {
    use super::{Trace, Visitor, buffer, table};
    use std::{
        collections::{HashMap, HashSet},
        ffi::OsString,
        path::PathBuf,
        sync::{LazyLock, Mutex, OnceLock, RwLock},
        time::{Instant, SystemTime},
    };

    plain!(Instant, SystemTime);

    leaves! {
        [] OsString => OsString::capacity;
        [] PathBuf => PathBuf::capacity;
        [T] Mutex<T>;
        [T] RwLock<T>;
        [T] OnceLock<T>;
        [T, F] LazyLock<T, F>;
    }

    containers! {
        [T; S: 'static] HashSet<T, S> => HashSet<T::Of<'a>, S>,
            |set, visitor| buffer(visitor, set.capacity(), set);
        [K, T; S: 'static] HashMap<K, T, S> => HashMap<K::Of<'a>, T::Of<'a>, S>,
            |map, visitor| table(visitor, map.capacity(), map);
    }
}
