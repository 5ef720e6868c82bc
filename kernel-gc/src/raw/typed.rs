//! The [`ObjectType`]s of the safe API. Each `T` here has the brand `'static` (I6).

use super::{ObjectType, RawGc, Shape, StaticType, TypeLayout};
use crate::{
    Description, KeyName, Peek, Trace, Visitor, api::pointee::elements, trace::visitor::matters,
};
use core::{alloc::Layout, any::type_name, marker::PhantomData, mem::needs_drop, ops::Range};

/// A sized value.
pub struct Fixed<T>(PhantomData<fn() -> T>);

/// A slice, which goes by the name of `Name`. One that is a `HELPER` is a container's storage.
pub struct Slice<T, Name: ?Sized = [T], const HELPER: bool = false>(PhantomData<fn(&Name) -> T>);

/// A slice of bytes that are UTF-8.
pub type Text = Slice<u8, str>;

// SAFETY: `layout` returns the constant.
unsafe impl<T: Trace<'static> + 'static> StaticType for Fixed<T> {
    const INSTANCE: Self = Self(PhantomData);
    const LAYOUT: TypeLayout = TypeLayout {
        shape: Shape::Fixed(Layout::new::<T>()),
        has_edges: T::HAS_EDGES,
        needs_drop: needs_drop::<T>(),
    };
}

// SAFETY: `Trace` promises the same.
unsafe impl<T: Trace<'static> + 'static> ObjectType for Fixed<T> {
    fn name(&self) -> &str {
        type_name::<T>()
    }

    fn is_steady(&self) -> bool {
        T::STEADY
    }

    #[inline(always)]
    fn layout(&self) -> TypeLayout {
        Self::LAYOUT
    }

    #[inline(always)]
    unsafe fn trace<V: Visitor>(&self, object: RawGc, _: Range<usize>, visitor: &mut V) {
        if matters::<V, T>() {
            // SAFETY: the caller's promise.
            unsafe { object.as_ptr().cast::<T>().as_ref() }.trace(visitor);
        }
    }

    #[inline(always)]
    unsafe fn describe(&self, object: RawGc, peek: &Peek<'static>, to: &mut Description<'_>) {
        // SAFETY: the caller's promise.
        unsafe { object.as_ptr().cast::<T>().as_ref() }.__describe(peek, to);
    }

    #[inline(always)]
    unsafe fn name_element(
        &self,
        object: RawGc,
        peek: &Peek<'static>,
        field: &str,
        index: usize,
        name: &mut KeyName<'_>,
    ) {
        // SAFETY: the caller's promise.
        unsafe { object.as_ptr().cast::<T>().as_ref() }.__name_element(peek, field, index, name);
    }

    unsafe fn destroy(&self, object: RawGc) {
        // SAFETY: the caller's promise.
        unsafe { object.as_ptr().cast::<T>().drop_in_place() }
    }
}

// SAFETY: `layout` returns the constant.
unsafe impl<T: Trace<'static> + 'static, Name: ?Sized + 'static, const HELPER: bool> StaticType
    for Slice<T, Name, HELPER>
{
    const INSTANCE: Self = Self(PhantomData);
    const LAYOUT: TypeLayout =
        TypeLayout { shape: Shape::Slice(Layout::new::<T>()), ..Fixed::<T>::LAYOUT };
}

// SAFETY: `Trace` promises the same of each element.
unsafe impl<T: Trace<'static> + 'static, Name: ?Sized + 'static, const HELPER: bool> ObjectType
    for Slice<T, Name, HELPER>
{
    fn name(&self) -> &str {
        type_name::<Name>()
    }

    #[inline(always)]
    fn layout(&self) -> TypeLayout {
        Self::LAYOUT
    }

    #[inline(always)]
    unsafe fn trace<V: Visitor>(&self, object: RawGc, part: Range<usize>, visitor: &mut V) {
        if matters::<V, T>() {
            // SAFETY: the caller's promise.
            let first = unsafe { elements::<T>(object.as_ptr()) }.cast::<T>();
            // SAFETY: the caller's promise.
            part.for_each(|index| visitor.element(index, unsafe { &*first.add(index) }));
        }
    }

    #[inline(always)]
    unsafe fn describe(&self, object: RawGc, peek: &Peek<'static>, to: &mut Description<'_>) {
        if HELPER {
            to.helper();
        } else {
            // SAFETY: the caller's promise.
            let slice = unsafe { &*elements::<T>(object.as_ptr()) };
            T::__describe_slice(slice, peek, to);
        }
    }

    #[inline(always)]
    unsafe fn name_element(
        &self,
        object: RawGc,
        peek: &Peek<'static>,
        _: &str,
        index: usize,
        name: &mut KeyName<'_>,
    ) {
        // SAFETY: the caller's promise.
        T::__name_in_slice(unsafe { &*elements(object.as_ptr()) }, peek, index, name);
    }

    unsafe fn destroy(&self, object: RawGc) {
        // SAFETY: the caller's promise.
        unsafe { elements::<T>(object.as_ptr()).drop_in_place() }
    }
}
