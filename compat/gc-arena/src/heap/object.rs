//! A `Collect` type, described to the collector.

use super::{OnOwnThread, Shared};
use crate::{Collect, Collection};
use kernel_gc::{
    Description, Peek, Visitor,
    raw::{self, ObjectType, RawGc, Shape, TypeLayout},
};
use std::{alloc::Layout, any::TypeId, marker::PhantomData, mem::needs_drop, ops::Range, rc::Rc};

/// The type may have lifetimes, so it is held as function pointers (F1).
pub(super) struct CollectType {
    name: &'static str,
    value: Layout,
    has_edges: bool,
    needs_drop: bool,
    trace: unsafe fn(RawGc, &Collection),
    destroy: unsafe fn(RawGc),
    shared: OnOwnThread<Rc<Shared>>,
}

impl CollectType {
    /// The same for types that differ only in lifetimes.
    #[inline(always)]
    pub fn id<T>() -> TypeId {
        struct Private<T>(PhantomData<T>);
        typeid::of::<Private<T>>()
    }

    pub fn of<T: Collect>(name: &'static str, shared: &Rc<Shared>) -> Self {
        Self {
            name,
            value: Layout::new::<T>(),
            has_edges: T::needs_trace(),
            needs_drop: needs_drop::<T>(),
            // SAFETY: `ObjectType::trace` is given a `T`.
            trace: |object, cc| unsafe { object.as_ptr().cast::<T>().as_ref() }.trace(cc),
            // SAFETY: `ObjectType::destroy` is given a `T`, once.
            destroy: |object| unsafe { object.as_ptr().cast::<T>().drop_in_place() },
            shared: OnOwnThread(Rc::clone(shared)),
        }
    }
}

// SAFETY: `Collect` promises the same, and F3 the barriers. A `trace` that prunes its own table
// has an effect, which is harmless on one thread (F4).
unsafe impl ObjectType for CollectType {
    fn name(&self) -> &str {
        self.name
    }

    #[inline(always)]
    fn layout(&self) -> TypeLayout {
        let Self { value, has_edges, needs_drop, .. } = *self;
        TypeLayout { shape: Shape::Fixed(value), has_edges, needs_drop }
    }

    #[inline(always)]
    unsafe fn trace<V: Visitor>(&self, object: RawGc, _: Range<usize>, visitor: &mut V) {
        let shared = &self.shared.0;
        if (self.has_edges || raw::inspects::<V>()) && !shared.weak.is_tombstone(object) {
            // SAFETY: the caller's promise, and the value has not been dropped.
            unsafe { Collection::visit(shared, visitor, |cc| (self.trace)(object, cc)) }
        }
    }

    unsafe fn describe(&self, object: RawGc, _: &Peek<'static>, to: &mut Description<'_>) {
        if self.shared.0.weak.is_tombstone(object) {
            to.class("(tombstone)");
        }
    }

    #[inline]
    unsafe fn destroy(&self, object: RawGc) {
        // SAFETY: the caller's promise.
        unsafe { (self.destroy)(object) }
    }
}
