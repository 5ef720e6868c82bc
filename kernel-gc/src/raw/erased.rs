//! An [`ObjectType`] behind a vtable. Each call covers many objects, so that the type's own code
//! inlines into the loop.

use super::{ObjectType, RawGc, Shape, TypeLayout};
use crate::{
    Description, Peek, Visitor,
    collector::marker::Marker,
    memory::{Address, pointer},
    profiling::{
        slots::{Found, Slots},
        source::SpanScan,
    },
};
use core::ops::Range;

/// # Safety
/// For each `unsafe` method, the objects are initialized and of this type (I2).
pub(crate) trait ErasedType: Send + Sync + 'static {
    fn name(&self) -> &str;

    fn layout(&self) -> TypeLayout;

    fn is_steady(&self) -> bool;

    /// Lists the edges of each object.
    unsafe fn mark(&self, objects: &[Address], marker: &mut Marker);

    /// Lists the edges of the elements that start in `bytes`, and tells whether more follow. An
    /// object of a fixed size is one element.
    unsafe fn mark_part(&self, object: Address, bytes: Range<usize>, marker: &mut Marker) -> bool;

    /// Reports the live objects of one span to profilers.
    unsafe fn scan(&self, span: SpanScan<'_, '_>);

    /// Shows `visit` every slot, null or not.
    unsafe fn inspect(&self, object: Address, visit: &mut dyn FnMut(Found));

    unsafe fn describe(&self, object: Address, peek: &Peek<'static>, to: &mut Description<'_>);

    unsafe fn destroy(&self, object: Address);
}

/// # Safety
/// `object` is an initialized object of type `ty`.
#[inline(always)]
pub(crate) unsafe fn trace_whole(
    ty: &impl ObjectType,
    object: Address,
    visitor: &mut impl Visitor,
) {
    // SAFETY: the caller's promise; a slice begins with its length.
    unsafe {
        let len = match ty.layout().shape {
            Shape::Fixed(_) => 0,
            Shape::Slice(_) => pointer::<usize>(object).read(),
        };
        ty.trace(RawGc::at(object), 0..len, visitor);
    }
}

impl<T: ObjectType> ErasedType for T {
    fn name(&self) -> &str {
        ObjectType::name(self)
    }

    fn layout(&self) -> TypeLayout {
        ObjectType::layout(self)
    }

    fn is_steady(&self) -> bool {
        ObjectType::is_steady(self)
    }

    unsafe fn mark(&self, objects: &[Address], marker: &mut Marker) {
        // SAFETY: the caller's promise.
        marker.list(|edges| objects.iter().for_each(|&at| unsafe { trace_whole(self, at, edges) }));
    }

    unsafe fn mark_part(&self, object: Address, bytes: Range<usize>, marker: &mut Marker) -> bool {
        let Shape::Slice(element) = ObjectType::layout(self).shape else {
            if bytes.start == 0 {
                // SAFETY: the caller's promise.
                unsafe { self.mark(&[object], marker) };
            }
            return false;
        };
        // SAFETY: the caller's promise.
        let len = unsafe { pointer::<usize>(object).read() };
        let index = |offset: usize| match offset.saturating_sub(Shape::slice_header(element)) {
            0 => 0,
            _ if element.size() == 0 => len,
            offset => offset.div_ceil(element.size()).min(len),
        };
        let (first, end) = (index(bytes.start), index(bytes.end));
        // SAFETY: the caller's promise, and the indices are within the length.
        marker.list(|edges| unsafe { self.trace(RawGc::at(object), first..end, edges) });
        end < len
    }

    unsafe fn scan(&self, span: SpanScan<'_, '_>) {
        // SAFETY: the caller's promise.
        unsafe { span.run(self) }
    }

    unsafe fn inspect(&self, object: Address, visit: &mut dyn FnMut(Found)) {
        // SAFETY: the caller's promise.
        unsafe { trace_whole(self, object, &mut Slots::new(visit)) }
    }

    unsafe fn describe(&self, object: Address, peek: &Peek<'static>, to: &mut Description<'_>) {
        // SAFETY: the caller's promise.
        unsafe { ObjectType::describe(self, RawGc::at(object), peek, to) }
    }

    unsafe fn destroy(&self, object: Address) {
        // SAFETY: the caller's promise.
        unsafe { ObjectType::destroy(self, RawGc::at(object)) }
    }
}
