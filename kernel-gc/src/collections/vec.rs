//! The growable array.

use super::storage::Storage;
use crate::{
    Admits, AllocError, Context, Describe, Description, GcCell, Mode, Peek, Reader, Scope, Trace,
    Writer,
    error::{Refusal, or_panic},
};
use core::fmt;

const LEAST_CAPACITY: usize = 4;

/// A growable array of values that are `Copy`. Put it in a field, or allocate it by itself.
///
/// ```
/// # use kernel_gc::prelude::*;
/// Heap::new().enter(|s| {
///     let words = s.alloc(GcVec::new());
///     words.push(s, s.alloc_str("one"));
///     words.push(s, s.alloc_str("two"));
///     assert_eq!(words.iter(s).map(|word| word.len()).sum::<usize>(), 6);
/// });
/// ```
#[derive(Trace)]
#[trace(describe)]
pub struct GcVec<'gc, T>(Storage<'gc, T>);

impl<'gc, T: Trace<'gc> + Copy> GcVec<'gc, T> {
    /// An empty array. It allocates nothing.
    pub const fn new() -> Self {
        Self(Storage::new())
    }

    /// Gives profilers a name for the storage of all arrays of this type. A snapshot counts storage
    /// with its owner, but an allocation is reported before it has one.
    pub fn name_storage<M: Mode>(s: &Scope<'gc, M>, name: &str) {
        Storage::<T>::name(s, name);
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.cells().len()
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements that it has room for.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.0.capacity()
    }

    /// The element at `index`.
    #[inline]
    pub fn get(&self, cx: &impl Reader<'gc>, index: usize) -> Option<T> {
        self.0.cells().get(index).map(|cell| cell.get(cx))
    }

    /// Replaces the element at `index`.
    ///
    /// # Panics
    /// If there is none.
    #[inline]
    #[track_caller]
    pub fn set(&self, cx: &impl Writer<'gc>, index: usize, value: T) {
        self.0.cells()[index].set(cx, value);
    }

    /// Appends an element.
    #[inline]
    #[track_caller]
    pub fn push<M: Admits<T::Of<'static>>>(&self, cx: &impl Context<'gc, M>, value: T) {
        or_panic(self.try_push(cx, value));
    }

    /// Appends an element, if there is memory for it.
    #[inline]
    pub fn try_push<M: Admits<T::Of<'static>>>(
        &self,
        cx: &impl Context<'gc, M>,
        value: T,
    ) -> Result<(), AllocError> {
        while !self.0.push(cx, value) {
            self.try_reserve(cx, 1)?;
        }
        Ok(())
    }

    /// Makes room for `more` elements, if there is memory for them.
    #[inline(never)]
    pub fn try_reserve<M: Admits<T::Of<'static>>>(
        &self,
        cx: &impl Context<'gc, M>,
        more: usize,
    ) -> Result<(), AllocError> {
        self.reserve(cx, more, self.capacity().saturating_mul(2).max(LEAST_CAPACITY))
    }

    /// Makes room for `more` elements and none to spare, if there is memory for them.
    ///
    /// ```
    /// # use kernel_gc::prelude::*;
    /// Heap::new().enter(|s| {
    ///     let fields = s.alloc(GcVec::<u64>::new());
    ///     fields.try_reserve_exact(s, 2).map(|()| assert_eq!(fields.capacity(), 2))
    /// })?;
    /// # Ok::<(), kernel_gc::AllocError>(())
    /// ```
    #[inline]
    pub fn try_reserve_exact<M: Admits<T::Of<'static>>>(
        &self,
        cx: &impl Context<'gc, M>,
        more: usize,
    ) -> Result<(), AllocError> {
        self.reserve(cx, more, 0)
    }

    #[inline(always)]
    fn reserve<M: Admits<T::Of<'static>>>(
        &self,
        cx: &impl Context<'gc, M>,
        more: usize,
        least: usize,
    ) -> Result<(), AllocError> {
        while self.capacity() - self.len() < more {
            let capacity = self.len().checked_add(more).ok_or(Refusal::TOO_LARGE)?.max(least);
            // SAFETY: the bound on `M`.
            unsafe {
                self.0.reallocate(cx, capacity, |old, new| {
                    new.fill(old.iter().map(GcCell::unrooted)).len() == old.len()
                })?;
            }
        }
        Ok(())
    }

    /// Removes the last element.
    #[inline]
    pub fn pop(&self, cx: &impl Writer<'gc>) -> Option<T> {
        let last = self.0.cells().last()?.get(cx);
        self.truncate(cx, self.len() - 1);
        Some(last)
    }

    /// Removes the element at `index`, and moves those after it down.
    pub fn remove(&self, cx: &impl Writer<'gc>, index: usize) -> Option<T> {
        let removed = self.get(cx, index)?;
        self.0.cells()[index..].windows(2).for_each(|pair| pair[0].set(cx, pair[1].unrooted()));
        self.truncate(cx, self.len() - 1);
        Some(removed)
    }

    /// Removes the element at `index`, and puts the last in its place.
    pub fn swap_remove(&self, cx: &impl Writer<'gc>, index: usize) -> Option<T> {
        let cells = self.0.cells();
        let removed = cells.get(index)?.replace(cx, cells.last()?.unrooted());
        self.truncate(cx, self.len() - 1);
        Some(removed)
    }

    /// Keeps only the first `len` elements.
    #[inline]
    pub fn truncate(&self, cx: &impl Writer<'gc>, len: usize) {
        self.0.truncate(cx, len);
    }

    /// Removes every element, and lets go of the storage.
    pub fn clear(&self, cx: &impl Writer<'gc>) {
        self.0.release(cx);
    }

    /// The elements, in order. The array may change meanwhile.
    #[inline]
    pub fn iter(&self, cx: &impl Reader<'gc>) -> impl Iterator<Item = T> {
        (0..).map_while(|index| self.get(cx, index))
    }
}

impl<'gc, T: Trace<'gc>> Describe<'gc> for GcVec<'gc, T> {
    fn describe(&self, _: &Peek<'gc>, description: &mut Description<'_>) {
        description.length(self.0.cells().len()).capacity(self.0.capacity());
    }
}

impl<'gc, T: Trace<'gc> + Copy> Default for GcVec<'gc, T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> fmt::Debug for GcVec<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GcVec").field("len", &self.0.cells().len()).finish_non_exhaustive()
    }
}
