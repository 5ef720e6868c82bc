//! What a `trace` talks to.
//!
//! `Collect::trace` cannot be generic over the visitor. So for the marker, pointers gather in a
//! buffer that is emptied with one call. For profilers and the verifier each goes by itself, with
//! the name that the fields and containers around it have given it.

use crate::{Collect, heap::Shared, metrics::Metrics};
use kernel_gc::{
    Visitor,
    raw::{self, Edge, RawGc, Slot},
};
use std::{
    cell::{Cell, UnsafeCell},
    mem::{self, MaybeUninit, needs_drop},
    ptr::{self, NonNull},
};

const BUFFER: usize = 64;
/// A length that sends every pointer down the slow path.
const INSPECTING: usize = usize::MAX;

/// Passed down through [`Collect::trace`].
pub struct Collection {
    /// How much of the buffer is filled, or [`INSPECTING`].
    len: Cell<usize>,
    shared: NonNull<Shared>,
    sink: NonNull<dyn Sink>,
    slot: Cell<Slot>,
    /// The buffers that are being traced belong to this object alone.
    owner: Cell<bool>,
    buffer: UnsafeCell<[MaybeUninit<RawGc>; BUFFER]>,
}

/// A [`Visitor`], without its type.
///
/// # Safety
/// For each method, the targets are objects of the heap that is being traced.
trait Sink {
    unsafe fn mark(&mut self, targets: &[RawGc]);
    unsafe fn show(&mut self, edge: Edge);
    fn owns_buffer(&mut self, bytes: usize);
}

impl<V: Visitor> Sink for V {
    #[inline(always)]
    unsafe fn mark(&mut self, targets: &[RawGc]) {
        for &target in targets {
            // SAFETY: the caller's promise.
            unsafe { self.pointer(None, ptr::null::<RawGc>(), Some(target)) };
        }
    }

    unsafe fn show(&mut self, edge: Edge) {
        // SAFETY: the caller's promise.
        unsafe { edge.show(self) }
    }

    fn owns_buffer(&mut self, bytes: usize) {
        self.external(bytes);
    }
}

impl Collection {
    /// Shows `visitor` what `trace` finds.
    ///
    /// # Safety
    /// `trace` traces an object of the heap that `shared` and `visitor` belong to.
    #[inline(always)]
    pub(crate) unsafe fn visit<V: Visitor>(
        shared: &Shared,
        visitor: &mut V,
        trace: impl FnOnce(&Self),
    ) {
        let sink: NonNull<dyn Sink + '_> = NonNull::from(&mut *visitor);
        let cc = Self {
            len: Cell::new(if raw::inspects::<V>() { INSPECTING } else { 0 }),
            shared: shared.into(),
            // SAFETY: only the lifetime changes, and `cc` does not outlive this call.
            sink: unsafe { mem::transmute::<NonNull<dyn Sink + '_>, NonNull<dyn Sink>>(sink) },
            slot: Cell::new(Slot::Unnamed),
            owner: Cell::new(true),
            buffer: UnsafeCell::new([const { MaybeUninit::uninit() }; BUFFER]),
        };
        trace(&cc);
        if !raw::inspects::<V>() {
            shared.metrics.count_work(cc.len.get());
            // SAFETY: the caller's promise, and F2.
            unsafe { Sink::mark(visitor, cc.gathered()) };
        }
    }

    /// The arena's counters and pacing.
    #[inline]
    pub fn metrics(&self) -> &Metrics {
        &self.arena().metrics
    }

    #[inline]
    fn arena(&self) -> &Shared {
        // SAFETY: `visit` borrows it for longer than `self` lives.
        unsafe { self.shared.as_ref() }
    }

    #[inline(always)]
    fn inspects(&self) -> bool {
        self.len.get() == INSPECTING
    }

    /// # Safety
    /// This is not inspecting, and gathers nothing while the result is in use.
    #[inline(always)]
    unsafe fn gathered(&self) -> &[RawGc] {
        // SAFETY: the caller's promise, and `strong` has filled that much.
        unsafe { std::slice::from_raw_parts(self.buffer.get().cast(), self.len.get()) }
    }

    #[inline(always)]
    pub(crate) fn strong(&self, address: usize, target: RawGc) {
        let len = self.len.get();
        if len < BUFFER {
            // SAFETY: nothing borrows the buffer.
            unsafe { (*self.buffer.get())[len].write(target) };
            self.len.set(len + 1);
        } else {
            self.strong_slowly(address, target);
        }
    }

    #[cold]
    #[inline(never)]
    fn strong_slowly(&self, address: usize, target: RawGc) {
        if self.inspects() {
            return self.show(address, target, false);
        }
        self.metrics().count_work(BUFFER + 1);
        // SAFETY: the sink is borrowed by `visit` and calls no `trace`; the targets are F2's.
        unsafe {
            (*self.sink.as_ptr()).mark(self.gathered());
            (*self.sink.as_ptr()).mark(&[target]);
        }
        self.len.set(0);
    }

    #[inline]
    pub(crate) fn weak(&self, address: usize, target: RawGc) {
        if self.inspects() {
            self.show(address, target, true);
        } else {
            self.metrics().count_work(1);
            self.arena().weak.note(target);
        }
    }

    #[cold]
    fn show(&self, address: usize, target: RawGc, weak: bool) {
        // SAFETY: the sink is borrowed by `visit` and calls no `trace`; the target is F2's.
        unsafe { (*self.sink.as_ptr()).show(Edge { slot: self.slot.get(), address, target, weak }) }
    }

    #[inline]
    pub(crate) fn is_tombstone(&self, object: RawGc) -> bool {
        self.arena().weak.is_tombstone(object)
    }

    /// Tells profilers of memory outside the heap.
    #[inline(always)]
    pub(crate) fn owns(&self, bytes: usize) {
        if self.inspects() && self.owner.get() {
            // SAFETY: the sink is borrowed by `visit`, and calls no `trace`.
            unsafe { (*self.sink.as_ptr()).owns_buffer(bytes) }
        }
    }

    /// Traces a named field, for the derive.
    #[doc(hidden)]
    #[inline(always)]
    pub fn __field<T: Collect>(&self, name: &'static str, value: &T) {
        if !self.inspects() {
            value.trace(self);
        } else if matters::<T>() {
            self.inspect(Slot::Field(name), value);
        }
    }

    /// A pointer is named after the outermost and the innermost field around it. Only if there is
    /// none does it go by its outermost index or entry.
    #[cold]
    #[inline(never)]
    fn inspect(&self, part: Slot, value: &dyn Collect) {
        let around = self.slot.get();
        self.slot.set(match (around, part) {
            (Slot::Unnamed, _) => part,
            (Slot::Field(outer) | Slot::Nested(outer, _), Slot::Field(inner)) => {
                Slot::Nested(outer, inner)
            }
            _ => around,
        });
        value.trace(self);
        self.slot.set(around);
    }

    #[inline]
    pub(crate) fn boxed<T: Collect + ?Sized>(&self, value: &T) {
        self.owns(size_of_val(value));
        value.trace(self);
    }

    /// Traces a value that has other owners too, so that its memory counts for none.
    #[inline]
    pub(crate) fn shared<T: Collect + ?Sized>(&self, value: &T) {
        let owner = self.owner.replace(false);
        value.trace(self);
        self.owner.set(owner);
    }

    /// Traces a sequence or a set, whose buffer has room for `capacity` elements.
    #[inline]
    pub(crate) fn elements<'a, T: Collect + 'a>(
        &self,
        capacity: usize,
        values: impl IntoIterator<Item = &'a T>,
    ) {
        if self.inspects() {
            self.owns(capacity * size_of::<T>());
            if matters::<T>() {
                for (index, value) in values.into_iter().enumerate() {
                    self.inspect(Slot::Index(index), value);
                }
            }
        } else if T::needs_trace() {
            values.into_iter().for_each(|value| value.trace(self));
        }
    }

    /// Traces a map, whose buffer has room for `capacity` entries.
    #[inline]
    pub(crate) fn entries<'a, K: Collect + 'a, V: Collect + 'a>(
        &self,
        capacity: usize,
        entries: impl IntoIterator<Item = (&'a K, &'a V)>,
    ) {
        if self.inspects() {
            self.owns(capacity * size_of::<(K, V)>());
            if matters::<(K, V)>() {
                for (key, value) in entries {
                    self.inspect(Slot::Key, key);
                    self.inspect(Slot::Entry, value);
                }
            }
        } else if <(K, V)>::needs_trace() {
            for (key, value) in entries {
                key.trace(self);
                value.trace(self);
            }
        }
    }
}

/// Whether a `T` can have a pointer or a buffer.
#[inline(always)]
fn matters<T: Collect>() -> bool {
    T::needs_trace() || needs_drop::<T>()
}
