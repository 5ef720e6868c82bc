//! A container's buffer: a slice in the heap whose length is the number of elements in use.
//!
//! The buffer is not rooted, so that a scope does not retain every one that a container outgrows.
//! Its container keeps it alive, and no reference to it lasts over a safepoint. An allocation can
//! run a destructor that enters the heap and changes the container, so all is read again after it.

use crate::{
    AnyGc, GcCell, Mode, Scope, Trace, Writer,
    api::{allocate, context::keep, pointee::elements},
    error::Refusal,
    raw::{RawGc, typed::Slice},
    trace::visitor::address_of,
};
use core::{cell::Cell, marker::PhantomData, ptr::NonNull};

/// What profilers call a buffer.
struct Buffer<T>(PhantomData<T>);

type BufferType<T> = Slice<GcCell<T>, Buffer<T>, true>;

#[derive(Trace)]
pub(super) struct Storage<'gc, T>(GcCell<Option<AnyGc<'gc>>>, Cell<usize>, PhantomData<GcCell<T>>);

impl<T> Storage<'_, T> {
    pub const fn new() -> Self {
        Self(GcCell::new(None), Cell::new(0), PhantomData)
    }

    #[inline(always)]
    pub fn capacity(&self) -> usize {
        self.1.get()
    }

    #[inline(always)]
    fn buffer(&self) -> Option<NonNull<u8>> {
        self.0.unrooted().map(|buffer| buffer.object.as_ptr())
    }

    /// The elements, for a caller who is done with them before its next safepoint.
    #[inline(always)]
    pub fn cells(&self) -> &[GcCell<T>] {
        // SAFETY: the container keeps its buffer alive, and `reallocate` made that of this type.
        self.buffer().map_or(&[], |buffer| unsafe { &*elements(buffer) })
    }
}

impl<'gc, T: Trace<'gc> + Copy> Storage<'gc, T> {
    pub fn name<M: Mode>(s: &Scope<'gc, M>, name: &str) {
        s.name_erased::<BufferType<T::Of<'static>>>(name);
    }

    /// Appends `value` if there is room.
    #[inline(always)]
    pub fn push<C: Writer<'gc>>(&self, cx: &C, value: T) -> bool {
        let len = self.cells().len();
        let Some(buffer) = self.buffer().filter(|_| len < self.capacity()) else { return false };
        // SAFETY: the buffer was allocated for `capacity` elements.
        unsafe {
            let slot = elements::<T>(buffer).cast::<T>().add(len);
            cx.mutator().store_barrier(C::SHARED, slot.addr(), &value);
            slot.write(value);
            buffer.cast().write(len + 1);
        }
        true
    }

    #[inline(always)]
    pub fn truncate(&self, _cx: &impl Writer<'gc>, len: usize) {
        if let Some(buffer) = self.buffer().filter(|_| len < self.cells().len()) {
            // SAFETY: a buffer begins with its length, and its elements need no dropping.
            unsafe { buffer.cast().write(len) };
        }
    }

    /// Lets go of the buffer.
    pub fn release(&self, cx: &impl Writer<'gc>) {
        self.0.set(cx, None);
        self.1.set(0);
    }

    /// Moves to a new buffer, unless `fill` returns `false`. That gets the old elements and an empty
    /// storage, and reaches no safepoint.
    ///
    /// # Safety
    /// The heap's mode admits `T`.
    pub unsafe fn reallocate(
        &self,
        cx: &impl Writer<'gc>,
        capacity: usize,
        fill: impl FnOnce(&[GcCell<T>], &Fresh<T>) -> bool,
    ) -> Result<(), Refusal> {
        // SAFETY: only this container reaches the buffer, so its cells need not be `Sync`. It is
        // emptied at once (I2).
        let buffer = unsafe {
            let buffer = allocate::uninitialized::<BufferType<T::Of<'static>>, T>(cx, capacity)?;
            buffer.cast().write(0usize);
            buffer
        };
        if fill(self.cells(), &Fresh { buffer, capacity, element: PhantomData }) {
            // SAFETY: no safepoint has come since it was allocated.
            let buffer = Some(unsafe { AnyGc::from_raw(RawGc::from_ptr(buffer)) });
            if cx.mutator().core.regions.find(address_of(self)).is_none() {
                // A container on the native stack has no owner to keep its buffer alive (I3).
                keep(cx, buffer);
            }
            self.0.set(cx, buffer);
            self.1.set(capacity);
        }
        Ok(())
    }
}

/// A buffer that is young, and so is written without barriers.
pub(super) struct Fresh<T> {
    buffer: NonNull<u8>,
    capacity: usize,
    element: PhantomData<T>,
}

impl<T: Copy> Fresh<T> {
    /// Fills the buffer with as many of `values` as fit, and lends them.
    #[inline]
    pub fn fill(&self, values: impl Iterator<Item = T>) -> &[Cell<T>] {
        // SAFETY: the buffer has room for `capacity` elements, which are only lent as cells.
        unsafe {
            let first = elements::<T>(self.buffer).cast::<T>();
            let written = values
                .take(self.capacity)
                .enumerate()
                .map(|(at, value)| first.add(at).write(value));
            self.buffer.cast().write(written.count());
            &*elements(self.buffer)
        }
    }
}
