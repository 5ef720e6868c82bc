//! What every context can do. Each trait adds to the last: read, write, allocate.

use super::{Brand, allocate};
use crate::{
    Admits, AllocError, AnyGc, Finalizer, Gc, Local, Mode, SampleStack, Trace,
    error::or_panic,
    memory::Address,
    raw::typed::{Slice, Text},
    threads::{mutator::Mutator, root_stack::Frame},
    trace::visitor::EachEdge,
};
use core::marker::PhantomData;
use profiler_api::{Event, ObjectId};
use smallvec::SmallVec;

/// The results are opaque, as a bound makes these callable from outside.
pub(crate) mod sealed {
    use super::{Frame, Mutator};

    pub trait Reads<'gc> {
        /// The root stack, if this context can collect.
        #[inline(always)]
        fn frame(&self) -> Option<Frame<'_>> {
            None
        }
    }

    pub trait Writes<'gc> {
        const SHARED: bool;

        fn mutator(&self) -> &Mutator;
    }
}

/// Anything that can read cells of the brand `'gc`: a [`Scope`](crate::Scope), a [`NoGc`] or a
/// [`Peek`](crate::Peek).
pub trait Reader<'gc>: sealed::Reads<'gc> {}

/// Keeps the edges of `value` alive for `cx`'s brand (I3).
#[inline(always)]
pub(crate) fn keep<'gc, T: Trace<'gc>>(cx: &(impl Reader<'gc> + ?Sized), value: T) -> T {
    if let Some(frame) = cx.frame().filter(|_| T::HAS_EDGES) {
        value.trace(&mut EachEdge(|target| frame.push(target)));
    }
    value
}

/// The top of the root stack, if `cx` can collect.
#[inline(always)]
pub(crate) fn top<'gc>(cx: &(impl Reader<'gc> + ?Sized)) -> Option<Address> {
    cx.frame().map(|frame| frame.top.get())
}

/// A [`Scope`](crate::Scope) or a [`NoGc`] of any mode. It can write cells and make handles.
pub trait Writer<'gc>: Reader<'gc> + sealed::Writes<'gc> {
    /// Whether a collection, or another thread, is waiting for this one. Leave a [`NoGc`] soon
    /// after this turns `true`. Under a limit it does so while a sixteenth of the heap, up to
    /// 1 MiB, is still free.
    #[inline(always)]
    fn should_yield(&self) -> bool {
        self.mutator().attention.flags() != 0
    }

    /// Declares that an object has come to own `bytes` more outside the heap, as when a `Vec` in a
    /// [`GcRefCell`](crate::GcRefCell) grows. It may collect. Full collections measure such memory
    /// afresh, so there is nothing to declare when it shrinks.
    fn note_external(&self, bytes: usize) -> Result<(), AllocError> {
        let mutator = self.mutator();
        mutator.charge_external(bytes, top(self))?;
        mutator.external_growth.set(mutator.external_growth.get().saturating_add(bytes));
        Ok(())
    }

    /// Queues `object` for [`next_finalizable`](Self::next_finalizable) when it becomes
    /// unreachable, instead of freeing it. An object is registered at most once at a time.
    ///
    /// ```
    /// # use kernel_gc::{prelude::*, Finalizer};
    /// let heap = Heap::new();
    /// heap.enter(|s| s.register_finalizer(s.alloc_str("report.txt"), Finalizer::Ordinary))?;
    /// heap.enter(|s| {
    ///     s.collect();
    ///     let name = s.next_finalizable().and_then(|dead| dead.downcast::<str>(s));
    ///     assert_eq!(name.as_deref(), Some("report.txt"));
    /// });
    /// # Ok::<(), kernel_gc::AllocError>(())
    /// ```
    fn register_finalizer(
        &self,
        object: impl Into<AnyGc<'gc>>,
        kind: Finalizer,
    ) -> Result<(), AllocError> {
        let object = object.into().object.address();
        Ok(self.mutator().core.lock().references.finalization.register(object, kind)?)
    }

    /// Cancels `object`'s finalizer, even if it is in the queue. Registering it again undoes this.
    fn suppress_finalizer(&self, object: impl Into<AnyGc<'gc>>) {
        let object = object.into().object.address();
        self.mutator().core.lock().references.finalization.suppress(object);
    }

    /// Takes an object from the finalizer queue. It is an ordinary object again: storing it
    /// resurrects it, and it can be registered anew. Critical ones come only when no others wait.
    fn next_finalizable(&self) -> Option<AnyGc<'gc>> {
        let object = self.mutator().core.lock().references.finalization.pop()?;
        // SAFETY: the queue kept it alive until now, and `keep` does from now on (I3).
        Some(keep(self, unsafe { AnyGc::from_raw(crate::raw::RawGc::at(object)) }))
    }

    /// Gives the runtime's own call stack to the allocations that have been sampled since the last
    /// call. Call it after whatever allocates, such as a bytecode instruction. It is one test
    /// unless there is such a sample, and only then calls `describe`.
    ///
    /// A runtime that never calls it gets native frames.
    #[inline(always)]
    fn describe_sample(&self, describe: impl FnOnce(&mut SampleStack)) {
        let mutator = self.mutator();
        if mutator.sampler.is_pending() {
            mutator.describe_samples(describe);
        }
    }

    /// Tells profilers of a moment, such as "request 17 begins". This thread's earlier allocations
    /// are reported before it.
    fn marker(&self, text: &str) {
        self.mutator().marker(text);
    }

    /// Sends an event of your own to the profilers that want
    /// [`DYNAMIC`](profiler_api::Keywords::DYNAMIC) ones.
    fn dynamic_event(&self, name: &str, payload: &[u8]) {
        self.mutator()
            .core
            .lock_for_callbacks()
            .profiling
            .base
            .event(&Event::Dynamic { name, payload });
    }

    /// What profilers and heap walks call `object`.
    fn object_id(&self, object: impl Into<AnyGc<'gc>>) -> ObjectId {
        self.mutator().core.regions.id(object.into().object.address())
    }
}

/// A [`Scope`](crate::Scope) or a [`NoGc`] of a heap of mode `M`. It can allocate.
///
/// In a scope, any allocation may collect. Each method panics if the heap is out of memory, and has
/// a `try_` form that returns an error instead.
///
/// ```
/// # use kernel_gc::prelude::*;
/// fn pair<'gc>(cx: &impl Context<'gc>, text: &str) -> Gc<'gc, [Gc<'gc, str>]> {
///     cx.alloc_slice(&[cx.alloc_str(text); 2])
/// }
/// Heap::new().enter(|s| {
///     assert_eq!(pair(s, "in a scope").len(), 2);
///     assert_eq!(s.no_gc((), |cx, ()| out(pair(cx, "or not"))).len(), 2);
/// });
/// ```
pub trait Context<'gc, M: Mode = Local>: Writer<'gc> + sealed_mode::HasMode<M> {
    /// Moves a value into the heap.
    #[inline(always)]
    #[track_caller]
    fn alloc<T: Trace<'gc>>(&self, value: T) -> Gc<'gc, T>
    where
        M: Admits<T::Of<'static>>,
    {
        or_panic(self.try_alloc(value))
    }

    /// Moves a value into the heap, or hands it back.
    #[inline(always)]
    fn try_alloc<T: Trace<'gc>>(&self, value: T) -> Result<Gc<'gc, T>, AllocError<T>>
    where
        M: Admits<T::Of<'static>>,
    {
        // SAFETY: the mode admits it.
        unsafe { allocate::value(self, value) }
    }

    /// Copies a string into the heap.
    #[inline]
    #[track_caller]
    fn alloc_str(&self, text: &str) -> Gc<'gc, str> {
        or_panic(self.try_alloc_str(text))
    }

    /// Copies a string into the heap, if there is room.
    #[inline]
    fn try_alloc_str(&self, text: &str) -> Result<Gc<'gc, str>, AllocError> {
        // SAFETY: a `Text` is a slice of bytes that are UTF-8, and every mode admits it.
        unsafe {
            Ok(keep(self, Gc::from_pointer(allocate::copy::<Text, u8>(self, text.as_bytes())?)))
        }
    }

    /// Copies strings into the heap as one, if there is room. No buffer is needed outside it.
    ///
    /// ```
    /// # use kernel_gc::prelude::*;
    /// Heap::new().enter(|s| {
    ///     let name = s.alloc_str("world");
    ///     assert_eq!(s.try_alloc_concat(&["hello, ", "", &name]).as_deref(), Ok("hello, world"));
    /// });
    /// ```
    #[inline]
    fn try_alloc_concat(&self, parts: &[&str]) -> Result<Gc<'gc, str>, AllocError> {
        // SAFETY: every mode admits a string.
        Ok(unsafe { allocate::concat(self, parts) }?)
    }

    /// Copies a slice into the heap.
    #[inline]
    #[track_caller]
    fn alloc_slice<T: Trace<'gc> + Copy>(&self, values: &[T]) -> Gc<'gc, [T]>
    where
        M: Admits<T::Of<'static>>,
    {
        or_panic(self.try_alloc_slice(values))
    }

    /// Copies a slice into the heap, if there is room.
    #[inline]
    fn try_alloc_slice<T: Trace<'gc> + Copy>(
        &self,
        values: &[T],
    ) -> Result<Gc<'gc, [T]>, AllocError>
    where
        M: Admits<T::Of<'static>>,
    {
        // SAFETY: this is the type of a `[T]`, and the mode admits it.
        unsafe {
            Ok(keep(
                self,
                Gc::from_pointer(allocate::copy::<Slice<T::Of<'static>>, T>(self, values)?),
            ))
        }
    }

    /// Makes a slice of `len` copies of `value`, and lets `edit` change them in place: the way to
    /// read or format straight into the heap.
    #[inline]
    #[track_caller]
    fn alloc_filled<T>(&self, len: usize, value: T, edit: impl FnOnce(&mut [T])) -> Gc<'gc, [T]>
    where
        T: Trace<'gc> + Copy + 'static,
        M: Admits<T::Of<'static>>,
    {
        or_panic(self.try_alloc_filled(len, value, edit))
    }

    /// Makes a slice of `len` copies of `value` for `edit` to change, if there is room.
    #[inline]
    fn try_alloc_filled<T>(
        &self,
        len: usize,
        value: T,
        edit: impl FnOnce(&mut [T]),
    ) -> Result<Gc<'gc, [T]>, AllocError>
    where
        T: Trace<'gc> + Copy + 'static,
        M: Admits<T::Of<'static>>,
    {
        // SAFETY: the mode admits it.
        Ok(unsafe { allocate::edited(self, len, value, edit) }?)
    }

    /// Makes a slice whose element `i` is `element(i)`. That may allocate.
    ///
    /// A slice of cells is the way to a huge array: a minor collection looks only at the elements
    /// that have been written.
    #[inline]
    #[track_caller]
    fn alloc_with<T: Trace<'gc>>(&self, len: usize, element: impl FnMut(usize) -> T) -> Gc<'gc, [T]>
    where
        M: Admits<T::Of<'static>>,
    {
        or_panic(self.try_alloc_with(len, element))
    }

    /// Makes a slice whose element `i` is `element(i)`, if there is room.
    #[inline]
    fn try_alloc_with<T: Trace<'gc>>(
        &self,
        len: usize,
        element: impl FnMut(usize) -> T,
    ) -> Result<Gc<'gc, [T]>, AllocError>
    where
        M: Admits<T::Of<'static>>,
    {
        // SAFETY: the mode admits it.
        Ok(unsafe { allocate::filled(self, len, element) }?)
    }

    /// Collects an iterator into a slice.
    #[track_caller]
    fn alloc_from_iter<T: Trace<'gc>>(&self, values: impl IntoIterator<Item = T>) -> Gc<'gc, [T]>
    where
        M: Admits<T::Of<'static>>,
    {
        let mut values = values.into_iter().collect::<SmallVec<[T; 8]>>().into_iter();
        self.alloc_with(values.len(), |_| values.next().expect("a `SmallVec` knows its length"))
    }
}

pub(crate) mod sealed_mode {
    pub trait HasMode<M> {}
}

/// A context in which nothing collects, so nothing needs rooting: for bytecode loops, and for
/// borrowing the contents of a [`GcRefCell`](crate::GcRefCell). [`Scope::no_gc`](crate::Scope::no_gc)
/// opens one. Leave it when [`should_yield`](Writer::should_yield) says so.
pub struct NoGc<'gc, M: Mode = Local> {
    mutator: &'static Mutator,
    brand: PhantomData<(Brand<'gc>, M)>,
}

impl<M: Mode> NoGc<'_, M> {
    #[inline(always)]
    pub(crate) fn new(mutator: &'static Mutator) -> Self {
        Self { mutator, brand: PhantomData }
    }
}

impl<'gc, M: Mode> sealed::Reads<'gc> for NoGc<'gc, M> {}

impl<'gc, M: Mode> sealed::Writes<'gc> for NoGc<'gc, M> {
    const SHARED: bool = M::SHARED;

    #[inline(always)]
    fn mutator(&self) -> &Mutator {
        self.mutator
    }
}

impl<M: Mode> sealed_mode::HasMode<M> for NoGc<'_, M> {}
impl<'gc, M: Mode> Reader<'gc> for NoGc<'gc, M> {}
impl<'gc, M: Mode> Writer<'gc> for NoGc<'gc, M> {}
impl<'gc, M: Mode> Context<'gc, M> for NoGc<'gc, M> {}
