//! What a [`Trace`] implementation talks to.

use super::Trace;
use crate::{memory::Address, raw::RawGc, references::ephemeron::Link};
use core::{mem::needs_drop, ptr};

/// The collector's side of [`Trace::trace`]. Only an `unsafe impl` ever gets one, and only this
/// crate implements it.
///
/// The names and indices are for profilers. The marker compiles them away.
pub trait Visitor: Visit {
    /// Visits a part that has a name.
    #[inline(always)]
    fn field<'gc, T: Trace<'gc>>(&mut self, name: &'static str, value: &T) {
        if matters::<Self, T>() {
            self.within(
                Part::Field(name),
                #[cfg_attr(feature = "std", inline(always))]
                |visitor| value.trace(visitor),
            );
        }
    }

    /// Visits a part that has an index.
    #[inline(always)]
    fn element<'gc, T: Trace<'gc>>(&mut self, index: usize, value: &T) {
        self.within(
            Part::Index(index),
            #[cfg_attr(feature = "std", inline(always))]
            |visitor| value.trace(visitor),
        );
    }

    /// Visits the parts of a sequence or a set.
    #[inline]
    fn elements<'a, 'gc, T: Trace<'gc> + 'a>(&mut self, values: impl IntoIterator<Item = &'a T>) {
        if matters::<Self, T>() {
            values.into_iter().enumerate().for_each(|(index, value)| self.element(index, value));
        }
    }

    /// Visits the entries of a map.
    #[inline]
    fn entries<'a, 'gc, K: Trace<'gc> + 'a, T: Trace<'gc> + 'a>(
        &mut self,
        entries: impl IntoIterator<Item = (&'a K, &'a T)>,
    ) {
        if matters::<Self, K>() || matters::<Self, T>() {
            for (key, value) in entries {
                self.within(Part::Key, |visitor| key.trace(visitor));
                self.under_key(key, |visitor| value.trace(visitor));
            }
        }
    }

    /// Declares memory that the value owns outside the heap, such as a vector's buffer.
    #[inline(always)]
    fn external(&mut self, bytes: usize) {
        self.owns(bytes);
    }

    /// Visits a slot that holds an untyped pointer, for [`ObjectType`](crate::raw::ObjectType)s
    /// and foreign front ends. `slot` is only measured, never read.
    ///
    /// # Safety
    /// `target` is a live object of the heap that is being traced.
    #[inline(always)]
    unsafe fn pointer<S>(
        &mut self,
        name: Option<&'static str>,
        slot: *const S,
        target: Option<RawGc>,
    ) {
        let visit = |visitor: &mut Self| match target {
            Some(target) => visitor.edge(slot.addr(), target.address()),
            None => visitor.null(slot.addr()),
        };
        match name {
            Some(name) => self.within(Part::Field(name), visit),
            None => visit(self),
        }
    }
}

impl<V: Visit> Visitor for V {}

/// Whether tracing a `T` can tell a `V` anything.
#[inline(always)]
pub(crate) fn matters<'gc, V: Visit, T: Trace<'gc>>() -> bool {
    T::HAS_EDGES || (V::MEASURES && needs_drop::<T>())
}

pub(crate) fn address_of<T>(part: &T) -> Address {
    ptr::from_ref(part).addr()
}

#[derive(Clone, Copy)]
pub enum Part {
    Field(&'static str),
    Index(usize),
    /// A key of a map, as opposed to the value under it.
    Key,
    /// The value under a key that has no name, or whose name is in the scan's scratch.
    UnnamedEntry,
    Entry,
    Property,
}

/// What differs between visitors. It cannot be named outside the crate, which seals [`Visitor`].
pub trait Visit: Sized {
    /// It wants to hear of memory outside the heap.
    const MEASURES: bool = false;
    /// It describes objects, for profilers or the verifier, and keeps nothing alive.
    const INSPECTS: bool = false;

    fn edge(&mut self, slot: Address, target: Address);

    #[inline(always)]
    fn null(&mut self, _slot: Address) {}

    #[inline(always)]
    fn owns(&mut self, _bytes: usize) {}

    /// An edge that keeps nothing alive.
    #[inline(always)]
    fn weak(&mut self, _slot: Address, _target: Address) {}

    /// The edges in `value` keep their targets alive while the key in `link` is.
    #[inline(always)]
    fn ephemeron(&mut self, _link: &Link, _value: impl FnOnce(&mut Self)) {}

    #[inline(always)]
    fn within(&mut self, _part: Part, edges: impl FnOnce(&mut Self)) {
        edges(self);
    }

    #[inline(always)]
    fn under_key<'gc, K: Trace<'gc>>(&mut self, _key: &K, edges: impl FnOnce(&mut Self)) {
        edges(self);
    }
}

/// Calls a closure with the target of each edge.
pub(crate) struct EachEdge<F>(pub F);

impl<F: FnMut(Address)> Visit for EachEdge<F> {
    #[inline(always)]
    fn edge(&mut self, _slot: Address, target: Address) {
        self.0(target);
    }
}

/// Adds up what a value owns outside the heap.
#[derive(Default)]
pub(crate) struct ExternalBytes(pub usize);

impl ExternalBytes {
    #[inline]
    pub fn of<'gc, T: Trace<'gc>>(values: &[T]) -> usize {
        let mut sum = Self(0);
        if needs_drop::<T>() {
            sum.elements(values);
        }
        sum.0
    }
}

impl Visit for ExternalBytes {
    const MEASURES: bool = true;
    const INSPECTS: bool = true;

    #[inline(always)]
    fn edge(&mut self, _slot: Address, _target: Address) {}

    #[inline(always)]
    fn owns(&mut self, bytes: usize) {
        self.0 = self.0.saturating_add(bytes);
    }
}
