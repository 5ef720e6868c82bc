//! The `unsafe` layer, for JITs, foreign object layouts and other front ends.
//!
//! It shares a heap with the safe API, and takes the same contexts. Objects have no headers, so
//! each needs a type: an [`ObjectType`] says how big it is, where its pointers are, and how to
//! destroy it.
//!
//! ```
//! use kernel_gc::{Visitor, prelude::*, raw::{self, ObjectType, RawGc, Shape, TypeLayout}};
//! use std::{alloc::Layout, ops::Range};
//!
//! /// One nullable pointer.
//! struct Cons;
//!
//! // SAFETY: `trace` visits the one pointer that the layout has room for.
//! unsafe impl ObjectType for Cons {
//!     fn name(&self) -> &str {
//!         "Cons"
//!     }
//!     fn layout(&self) -> TypeLayout {
//!         TypeLayout { shape: Shape::Fixed(Layout::new::<usize>()), has_edges: true, needs_drop: false }
//!     }
//!     unsafe fn trace<V: Visitor>(&self, object: RawGc, _: Range<usize>, visitor: &mut V) {
//!         let slot = object.as_ptr().cast::<Option<RawGc>>().as_ptr();
//!         unsafe { visitor.pointer(Some("rest"), slot, slot.read()) }
//!     }
//! }
//!
//! Heap::new().enter(|s| unsafe {
//!     let cons = raw::define(s, Cons);
//!     let cell = raw::allocate(s, cons, 0)?;
//!     cell.as_ptr().cast().write(None::<RawGc>);
//!     raw::root(s, cell);
//!     s.collect();
//!     assert_eq!(s.stats().live_objects, 1);
//!     Ok::<(), kernel_gc::AllocError>(())
//! })?;
//! # Ok::<(), kernel_gc::AllocError>(())
//! ```

mod edge;
pub(crate) mod erased;
mod hooks;
mod object_type;
mod resident;
pub(crate) mod typed;

pub use edge::{Edge, Slot, inspects};
pub use hooks::{CollectionHook, Marking, Registration, RootProvider, RootRange, Survivors};
pub(crate) use object_type::StaticType;
pub use object_type::{ObjectType, Shape, TypeLayout};
pub use resident::{Numbering, Resident};

use crate::{
    AllocError, AnyGc, Origin, Writer,
    api::context::{keep, top},
    memory::{
        Address, GRANULE, PAGE,
        kind::{KindId, fixed_bytes, fixed_stride},
        pointer,
    },
};
use alloc::{boxed::Box, sync::Arc};
use core::{alloc::Layout, any::TypeId, ptr::NonNull};
use erased::ErasedType;

/// The address of an object, with no type and no brand. Nothing keeps its target alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct RawGc(NonNull<u8>);

// SAFETY: it is only an address; every use of it is `unsafe`.
unsafe impl Send for RawGc {}
// SAFETY: as above.
unsafe impl Sync for RawGc {}

impl RawGc {
    /// Wraps the address of an object's first byte.
    #[inline(always)]
    pub fn from_ptr(object: NonNull<u8>) -> Self {
        Self(object)
    }

    /// The object's first byte.
    #[inline(always)]
    pub fn as_ptr(self) -> NonNull<u8> {
        self.0
    }

    /// # Safety
    /// `address` is not zero.
    #[inline(always)]
    pub(crate) unsafe fn at(address: Address) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { NonNull::new_unchecked(pointer(address)) })
    }

    #[inline(always)]
    pub(crate) fn address(self) -> Address {
        self.0.addr().get()
    }
}

/// An [`ObjectType`] that one heap knows.
#[derive(Clone, Copy, Debug)]
pub struct RawType {
    first: KindId,
    shape: Shape,
}

/// Teaches a heap a type, for good. A heap has room for 65,000 fixed types or 1,700 slices.
///
/// # Panics
/// If it has no more room, or the type is aligned to more than 2048 bytes (a slice's element, 16).
pub fn define<'gc>(cx: &impl Writer<'gc>, ty: impl ObjectType) -> RawType {
    let shape = ObjectType::layout(&ty).shape;
    let aligned = match shape {
        Shape::Fixed(value) => value.align() <= PAGE,
        Shape::Slice(element) => element.align() <= GRANULE,
    };
    assert!(aligned, "an object is aligned to at most 2048 bytes, and an element to 16");
    let ty: Arc<dyn ErasedType> = Arc::new(ty);
    RawType { first: cx.mutator().core.lock().space.define(&ty), shape }
}

/// Allocates an object, or a slice of `len` elements. It is not initialized, and not rooted.
///
/// # Safety
/// `ty` was defined in this heap, and its objects may be on the threads that the heap may. The
/// caller initializes the object before the next call that takes a context.
#[inline]
pub unsafe fn allocate<'gc>(
    cx: &impl Writer<'gc>,
    ty: RawType,
    len: usize,
) -> Result<RawGc, AllocError> {
    let mutator = cx.mutator();
    let lane = mutator.raw_lane(ty.first);
    let slot = match ty.shape {
        Shape::Fixed(value) => mutator.allocate_from(&lane.cursor, value.size(), top(cx)),
        Shape::Slice(element) => mutator.allocate_slice(lane, element, len, top(cx)),
    };
    // SAFETY: a slot lies in a region.
    Ok(unsafe { RawGc::at(slot?) })
}

/// The bytes that an object with a fixed layout takes in the heap.
///
/// # Panics
/// If it is aligned to more than 2048 bytes.
pub const fn slot_bytes(value: Layout) -> usize {
    let bytes = fixed_bytes(value);
    match fixed_stride(bytes) {
        0 => bytes.next_multiple_of(PAGE),
        stride => stride,
    }
}

/// Allocates an object of a fixed size as fast as the safe API does, for a front end whose types
/// have lifetimes. The first allocation under each `id` calls `make`, which must not use the heap.
///
/// # Safety
/// As for [`allocate`]. `id` is that of a type which is private to the caller, it always comes with
/// the same [`ObjectType`], and `bytes` is the [`slot_bytes`] of that.
#[inline(always)]
pub unsafe fn allocate_by_id<'gc, T: ObjectType>(
    cx: &impl Writer<'gc>,
    id: TypeId,
    bytes: usize,
    make: impl Fn() -> T,
) -> Result<RawGc, AllocError> {
    let mutator = cx.mutator();
    let slot = match mutator.lanes.recent_by_id(id).and_then(|lane| lane.cursor.bump(bytes)) {
        Some(slot) => slot,
        None => mutator.allocate_in_lane(id, &|| Arc::new(make()), bytes, top(cx))?,
    };
    // SAFETY: a slot lies in a region.
    Ok(unsafe { RawGc::at(slot) })
}

/// Keeps an object alive for as long as `cx` lasts.
///
/// # Safety
/// `object` is an initialized object of this heap.
#[inline]
pub unsafe fn root<'gc>(cx: &impl Writer<'gc>, object: RawGc) -> AnyGc<'gc> {
    // SAFETY: the caller's promise, and `keep` (I3).
    keep(cx, unsafe { AnyGc::from_raw(object) })
}

/// The write barrier: call it for each store of a pointer into an object, with no safepoint
/// between the two.
///
/// `slot` is any byte of the object if its size is fixed, and of the element if it is a slice. An
/// address outside the heap makes the next collection a full one.
///
/// # Safety
/// `slot` lies in a live object of this heap, or outside the heap's memory.
#[inline(always)]
pub unsafe fn barrier<'gc, C: Writer<'gc>, T>(cx: &C, slot: *const T) {
    cx.mutator().borrow_barrier(C::SHARED, slot.addr());
}

/// Adds a source of roots, which every collection asks until it is [removed](remove).
///
/// # Safety
/// The provider's roots are objects of this heap.
pub unsafe fn add_roots<'gc>(
    cx: &impl Writer<'gc>,
    origin: Origin,
    provider: impl RootProvider,
) -> Registration {
    let references = &mut cx.mutator().core.lock().references;
    let id = references.next_registration();
    references.providers.push((id, origin, Box::new(provider)));
    id
}

/// Adds a hook that every collection calls until it is [removed](remove).
pub fn add_hook<'gc>(cx: &impl Writer<'gc>, hook: impl CollectionHook) -> Registration {
    let references = &mut cx.mutator().core.lock().references;
    let id = references.next_registration();
    references.hooks.push((id, Box::new(hook)));
    id
}

/// Drops a provider or a hook.
///
/// # Safety
/// It was registered in this heap, and nothing rests on it any more.
pub unsafe fn remove<'gc>(cx: &impl Writer<'gc>, id: Registration) {
    let references = &mut cx.mutator().core.lock_for_callbacks().references;
    references.providers.retain(|(other, ..)| *other != id);
    references.hooks.retain(|(other, _)| *other != id);
}
