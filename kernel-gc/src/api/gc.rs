//! Pointers into a heap.

use super::{
    Brand,
    pointee::{Concrete, Object, Pointee},
};
use crate::{
    KeyName, Peek, Trace, Visitor, Writer,
    memory::Address,
    raw::RawGc,
    trace::{rebrand, visitor::address_of},
};
use core::{
    borrow::Borrow,
    cmp::Ordering,
    fmt,
    hash::{Hash, Hasher},
    marker::PhantomData,
    ops::Deref,
    ptr::NonNull,
};

/// A pointer to an object, valid in the context whose brand is `'gc`.
///
/// It is `Copy`, and one word even for slices and strings. Objects never move. Like an `Rc`, it
/// compares, hashes and prints as its value; [`Gc::ptr_eq`] and [`ById`] go by identity.
///
/// ```
/// # use kernel_gc::prelude::*;
/// Heap::new().enter(|s| {
///     let (one, other) = (s.alloc_str("text"), s.alloc_str("text"));
///     assert!(one == other && !Gc::ptr_eq(one, other));
/// });
/// ```
#[repr(transparent)]
pub struct Gc<'gc, T: ?Sized + Pointee> {
    pub(crate) pointer: T::Pointer,
    brand: PhantomData<(Brand<'gc>, *mut T)>,
}

// SAFETY: no context has the brand `'static` (I6), so no such pointer can be had. These only say
// that a pointer does not stop a type from being admitted to a heap.
unsafe impl<T: ?Sized + Pointee> Send for Gc<'static, T> {}
// SAFETY: as above.
unsafe impl<T: ?Sized + Pointee> Sync for Gc<'static, T> {}

static_assertions::assert_eq_size!(Option<Gc<'static, [u64]>>, Gc<'static, str>, usize);

impl<'gc, T: ?Sized + Pointee> Gc<'gc, T> {
    /// # Safety
    /// `pointer` leads to a `T` in the heap of `'gc`, which stays alive for that brand (I3).
    #[inline(always)]
    pub(crate) unsafe fn from_pointer(pointer: T::Pointer) -> Self {
        Self { pointer, brand: PhantomData }
    }

    /// Borrows the object for as long as the context lasts.
    #[inline(always)]
    pub fn into_ref(this: Self) -> &'gc T {
        // SAFETY: the object is alive for the brand (I3), and changes only inside cells.
        unsafe { &*T::__value(this.pointer) }
    }

    /// Whether both point to the same object.
    #[inline]
    pub fn ptr_eq<U: ?Sized + Pointee>(this: Self, other: Gc<'gc, U>) -> bool {
        Self::erase(this) == Gc::erase(other)
    }

    /// Forgets the object's type.
    #[inline(always)]
    pub fn erase(this: Self) -> AnyGc<'gc> {
        AnyGc { object: RawGc::from_ptr(T::__start(this.pointer)), brand: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn address(this: Self) -> Address {
        Self::erase(this).object.address()
    }
}

impl<'gc, T: Trace<'gc>> Gc<'gc, T> {
    /// # Safety
    /// `coerce` only unsizes.
    #[doc(hidden)]
    pub unsafe fn __unsize<U>(this: Self, coerce: fn(*const T) -> *const U) -> Gc<'gc, U>
    where
        U: ?Sized + Object<'gc> + Pointee<Pointer = NonNull<U::Rebranded<'static>>>,
    {
        // SAFETY: the bound says that a pointer to `U` is kept whole, and only its brand changes.
        unsafe { Gc::from_pointer(rebrand(coerce(&raw const *this))) }
    }
}

// SAFETY: it visits its one edge.
unsafe impl<'gc, T: ?Sized + Object<'gc>> Trace<'gc> for Gc<'gc, T> {
    type Of<'a> = Gc<'a, T::Rebranded<'a>>;
    const STEADY: bool = true;

    #[inline(always)]
    fn trace<V: Visitor>(&self, visitor: &mut V) {
        visitor.edge(address_of(self), Self::address(*self));
    }

    fn __name_key(&self, peek: &Peek<'gc>, name: &mut KeyName<'_>) {
        T::__name_as_key(self, peek, name);
    }
}

impl<T: ?Sized + Pointee> Clone for Gc<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized + Pointee> Copy for Gc<'_, T> {}

impl<T: ?Sized + Pointee> Deref for Gc<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: as in `into_ref`.
        unsafe { &*T::__value(self.pointer) }
    }
}

impl<T: ?Sized + Pointee> Borrow<T> for Gc<'_, T> {
    fn borrow(&self) -> &T {
        self
    }
}

impl<T: ?Sized + Pointee + PartialEq> PartialEq for Gc<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        T::eq(self, other)
    }
}

impl<T: ?Sized + Pointee + Eq> Eq for Gc<'_, T> {}

impl<T: ?Sized + Pointee + PartialOrd> PartialOrd for Gc<'_, T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        T::partial_cmp(self, other)
    }
}

impl<T: ?Sized + Pointee + Ord> Ord for Gc<'_, T> {
    fn cmp(&self, other: &Self) -> Ordering {
        T::cmp(self, other)
    }
}

impl<T: ?Sized + Pointee + Hash> Hash for Gc<'_, T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        T::hash(self, hasher);
    }
}

impl<T: ?Sized + Pointee + fmt::Debug> fmt::Debug for Gc<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T: ?Sized + Pointee + fmt::Display> fmt::Display for Gc<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

/// A pointer to an object of any type. It compares and hashes by identity.
///
/// ```
/// # use kernel_gc::prelude::*;
/// Heap::new().enter(|s| {
///     let any = Gc::erase(s.alloc(7u32));
///     assert_eq!(any.downcast::<u32>(s).as_deref(), Some(&7));
///     assert!(any.downcast::<str>(s).is_none());
/// });
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct AnyGc<'gc> {
    pub(crate) object: RawGc,
    brand: Brand<'gc>,
}

// SAFETY: as for `Gc<'static, T>`.
unsafe impl Send for AnyGc<'static> {}
// SAFETY: as for `Gc<'static, T>`.
unsafe impl Sync for AnyGc<'static> {}

impl<'gc> AnyGc<'gc> {
    /// The pointer with its type, if the object is a `T`.
    #[inline]
    pub fn downcast<T: ?Sized + Concrete<'gc>>(self, cx: &impl Writer<'gc>) -> Option<Gc<'gc, T>> {
        let (mutator, object) = (cx.mutator(), self.object.address());
        let kind = mutator.core.regions.of(object).kind_at(object);
        // SAFETY: only objects of type `T` have its kinds, and this one has the same brand.
        mutator
            .lane::<T::Erased>()
            .has_kind(kind)
            .then(|| unsafe { Gc::from_pointer(self.object.as_ptr()) })
    }

    /// The pointer for the [`raw`](crate::raw) layer.
    pub fn into_raw(self) -> RawGc {
        self.object
    }

    /// # Safety
    /// `object` is in the heap of `'gc`, and stays alive for that brand.
    pub unsafe fn from_raw(object: RawGc) -> Self {
        Self { object, brand: PhantomData }
    }
}

impl<'gc, T: ?Sized + Pointee> From<Gc<'gc, T>> for AnyGc<'gc> {
    fn from(gc: Gc<'gc, T>) -> Self {
        Gc::erase(gc)
    }
}

// SAFETY: it visits its one edge.
unsafe impl<'gc> Trace<'gc> for AnyGc<'gc> {
    type Of<'a> = AnyGc<'a>;
    const STEADY: bool = true;

    #[inline(always)]
    fn trace<V: Visitor>(&self, visitor: &mut V) {
        visitor.edge(address_of(self), self.object.address());
    }
}

/// A pointer that compares and hashes by identity, for the keys of maps.
pub struct ById<'gc, T: ?Sized + Pointee>(pub Gc<'gc, T>);

// SAFETY: it is its pointer.
unsafe impl<'gc, T: ?Sized + Object<'gc>> Trace<'gc> for ById<'gc, T> {
    type Of<'a> = ById<'a, T::Rebranded<'a>>;
    const STEADY: bool = true;

    #[inline(always)]
    fn trace<V: Visitor>(&self, visitor: &mut V) {
        self.0.trace(visitor);
    }

    fn __name_key(&self, peek: &Peek<'gc>, name: &mut KeyName<'_>) {
        Trace::__name_key(&self.0, peek, name);
    }
}

impl<T: ?Sized + Pointee> Clone for ById<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized + Pointee> Copy for ById<'_, T> {}

impl<T: ?Sized + Pointee> PartialEq for ById<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        Gc::ptr_eq(self.0, other.0)
    }
}

impl<T: ?Sized + Pointee> Eq for ById<'_, T> {}

impl<T: ?Sized + Pointee> Hash for ById<'_, T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        Gc::erase(self.0).hash(hasher);
    }
}

impl<T: ?Sized + Pointee> fmt::Debug for ById<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Gc::erase(self.0).fmt(f)
    }
}
