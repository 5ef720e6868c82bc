//! Wrappers for data that has no pointers into the heap.

use super::{Trace, visitor::Visitor};
use core::ops::{Deref, DerefMut};

/// Lets any `'static` value into the heap. It may have a destructor, which runs once, soon after
/// the collection that finds it dead.
///
/// ```
/// # use kernel_gc::prelude::*;
/// Heap::new().enter(|s| {
///     let started = s.alloc(Leaf(std::time::Instant::now()));
///     assert!(started.elapsed().as_secs() < 3600);
/// });
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Leaf<T>(pub T);

// SAFETY: a `'static` value holds no branded pointer.
unsafe impl<T: 'static> Trace<'_> for Leaf<T> {
    type Of<'a> = Self;
    const HAS_EDGES: bool = false;
    const STEADY: bool = true;

    #[inline]
    fn trace<V: Visitor>(&self, _: &mut V) {}
}

impl<T> Deref for Leaf<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Leaf<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// A [`Leaf`] that owns memory which the collector cannot see, such as a texture or a C object.
/// Those bytes count in pacing, in the heap's limit and in profiles.
///
/// The buffers of `Vec`, `String`, `Box` and the other containers count without this.
#[derive(Debug)]
pub struct External<T> {
    value: T,
    bytes: usize,
}

impl<T> External<T> {
    /// Wraps a value that owns `bytes` outside the heap.
    pub fn new(value: T, bytes: usize) -> Self {
        Self { value, bytes }
    }
}

// SAFETY: a `'static` value holds no branded pointer.
unsafe impl<T: 'static> Trace<'_> for External<T> {
    type Of<'a> = Self;
    const HAS_EDGES: bool = false;
    const STEADY: bool = true;

    #[inline]
    fn trace<V: Visitor>(&self, visitor: &mut V) {
        visitor.external(self.bytes);
    }
}

/// Only types that need dropping are asked what they own.
impl<T> Drop for External<T> {
    fn drop(&mut self) {}
}

impl<T> Deref for External<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}
