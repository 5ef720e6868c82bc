//! How a type of object is described to a heap.

use super::RawGc;
use crate::{Description, KeyName, Peek, Visitor};
use core::{alloc::Layout, ops::Range};

/// How an object is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// One value with this layout.
    Fixed(Layout),
    /// A `usize` length, and then, from [`slice_header`](Self::slice_header) on, elements with
    /// this layout. The length may shrink, and grow back to what was allocated.
    Slice(Layout),
}

impl Shape {
    /// The offset of a slice's first element.
    #[inline(always)]
    pub const fn slice_header(element: Layout) -> usize {
        size_of::<usize>().next_multiple_of(element.align())
    }
}

/// What the allocator needs to know of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeLayout {
    /// How its objects are laid out.
    pub shape: Shape,
    /// They can point to objects.
    pub has_edges: bool,
    /// They need [`destroy`](ObjectType::destroy), or own memory outside the heap.
    pub needs_drop: bool,
}

/// A type of object.
///
/// # Safety
/// `layout` always gives the same answer, and a shape's size is a multiple of its alignment.
/// `trace` and `destroy` keep rules 1 and 4 of [`Trace`](trait@crate::Trace), and each store of a
/// pointer into an object comes with the [`barrier`](super::barrier).
pub unsafe trait ObjectType: Send + Sync + 'static {
    /// What profilers call the type. Module paths in it are left out where that is unambiguous.
    fn name(&self) -> &str;

    /// Its size and needs.
    fn layout(&self) -> TypeLayout;

    /// `true` makes the promise of [`Trace::STEADY`](crate::Trace::STEADY), and that a slice's length
    /// never changes.
    fn is_steady(&self) -> bool {
        false
    }

    /// Visits the pointers of an object, or of some `elements` of a slice.
    ///
    /// # Safety
    /// `object` is an initialized object of this type, and has those elements.
    unsafe fn trace<V: Visitor>(&self, object: RawGc, elements: Range<usize>, visitor: &mut V);

    /// Tells profilers more about an object.
    ///
    /// # Safety
    /// `object` is an initialized object of this type. `peek` does not outlive the call.
    #[inline]
    unsafe fn describe(&self, _object: RawGc, _peek: &Peek<'static>, _to: &mut Description<'_>) {}

    /// Names the edges under [`Visitor::element`] `index`, in an object's `field` or in none.
    ///
    /// # Safety
    /// As for [`describe`](Self::describe).
    #[inline]
    unsafe fn name_element(
        &self,
        _object: RawGc,
        _peek: &Peek<'static>,
        _field: &str,
        _index: usize,
        _name: &mut KeyName<'_>,
    ) {
    }

    /// Runs a dead object's destructor.
    ///
    /// # Safety
    /// `object` is an initialized object of this type, and is never used again.
    #[inline]
    unsafe fn destroy(&self, _object: RawGc) {}
}

/// An [`ObjectType`] that is known when the program is compiled.
///
/// # Safety
/// `LAYOUT` is what `INSTANCE.layout()` gives.
pub unsafe trait StaticType: ObjectType + Sized {
    /// The one value of the type.
    const INSTANCE: Self;
    /// Its layout.
    const LAYOUT: TypeLayout;
}
