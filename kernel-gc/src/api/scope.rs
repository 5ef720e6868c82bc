//! Scopes: contexts whose pointers are all rooted.

use super::{
    Brand,
    context::{keep, sealed, sealed_mode},
};
use crate::{
    Context, Local, Mode, NoGc, Reader, Trace, Writer,
    memory::Address,
    threads::{
        mutator::{Mutator, Status},
        root_stack::Frame,
    },
    trace::rebrand,
};
use core::{cell::Cell, marker::PhantomData, ops::ControlFlow};

/// A context in which a collection can happen at any call depth. Every pointer that it allocates or
/// reads from a cell stays alive until it ends.
///
/// So a plain loop retains all that it touches. Open an inner [`scope`](Self::scope) for each call
/// or turn, or use [`repeat`](Self::repeat).
///
/// ```
/// # use kernel_gc::prelude::*;
/// Heap::new().enter(|s| {
///     let name = s.alloc_str("world");
///     let greeting = s.scope(name, |s, name| {
///         s.alloc_str("this dies with the inner scope");
///         out(s.alloc_str(&format!("hello, {name}")))
///     });
///     s.collect();
///     assert_eq!((&*greeting, s.stats().live_objects), ("hello, world", 2));
/// });
/// ```
pub struct Scope<'s, M: Mode = Local> {
    pub(super) mutator: &'static Mutator,
    pub(super) top: Cell<Address>,
    brand: PhantomData<(Brand<'s>, M)>,
}

/// What an inner context returns to the outer one. [`out`] makes it.
#[must_use]
pub struct Out<'i, R>(R, Brand<'i>);

/// Wraps the result of an inner context, so that its pointers can pass to the outer one.
#[inline(always)]
pub fn out<'i, T: Trace<'i>>(value: T) -> Out<'i, T::Of<'static>> {
    // SAFETY: `Out` keeps the brand, and nothing but the outer scope can open it (I6).
    Out(unsafe { rebrand(value) }, PhantomData)
}

impl<'s, M: Mode> Scope<'s, M> {
    pub(crate) fn outermost(mutator: &'static Mutator) -> Self {
        Self { mutator, top: Cell::new(mutator.roots.bottom()), brand: PhantomData }
    }

    /// A scope whose roots lie above this one's. This one must not be used while it is.
    #[inline(always)]
    fn inner(&mut self) -> Self {
        Self { mutator: self.mutator, top: self.top.clone(), brand: PhantomData }
    }

    /// Takes in what an inner context has just returned.
    #[inline(always)]
    fn receive<R: Trace<'static>>(&self, result: R) -> R::Of<'s> {
        // SAFETY: it was alive in the inner context, and is rooted before any safepoint (I3).
        keep(self, unsafe { rebrand(result) })
    }

    /// Runs `work` in an inner scope, with `args` carried in and its result carried out. Whatever
    /// else it allocates or reads is let go when it returns.
    #[inline(always)]
    pub fn scope<A: Trace<'s>, R: Trace<'static>>(
        &mut self,
        args: A,
        work: impl for<'i> FnOnce(&mut Scope<'i, M>, A::Of<'i>) -> Out<'i, R>,
    ) -> R::Of<'s> {
        // SAFETY: this scope roots `args` for longer than the inner one lasts (I3).
        let Out(result, _) = work(&mut self.inner(), unsafe { rebrand(args) });
        self.receive(result)
    }

    /// Runs `work` where nothing collects, with `args` carried in and its result carried out.
    #[inline(always)]
    pub fn no_gc<A: Trace<'s>, R: Trace<'static>>(
        &mut self,
        args: A,
        work: impl for<'i> FnOnce(&NoGc<'i, M>, A::Of<'i>) -> Out<'i, R>,
    ) -> R::Of<'s> {
        // SAFETY: this scope is borrowed, so the thread reaches no safepoint until `work` ends (I3).
        let Out(result, _) = work(&NoGc::<'s, M>::new(self.mutator), unsafe { rebrand(args) });
        self.receive(result)
    }

    /// Runs `turn` in one inner scope after another, until it breaks. Only the state that it passes
    /// on stays alive between turns, and each turn begins with a safepoint. The first state stays
    /// alive in this scope.
    ///
    /// A bytecode interpreter is `repeat` around [`no_gc`](Self::no_gc).
    ///
    /// ```
    /// # use kernel_gc::prelude::*;
    /// use std::ops::ControlFlow::{Break, Continue};
    ///
    /// Heap::new().enter(|s| {
    ///     let zero = s.alloc(0u32);
    ///     let last = s.repeat(zero, |s, count| {
    ///         out(if *count < 1_000_000 { Continue(s.alloc(*count + 1)) } else { Break(count) })
    ///     });
    ///     assert_eq!(*last, 1_000_000);
    /// });
    /// ```
    #[inline]
    pub fn repeat<A: Trace<'s>, R: Trace<'static>>(
        &mut self,
        mut state: A,
        mut turn: impl for<'i> FnMut(
            &mut Scope<'i, M>,
            A::Of<'i>,
        ) -> Out<'i, ControlFlow<R, A::Of<'static>>>,
    ) -> R::Of<'s> {
        loop {
            let mut inner = self.inner();
            let rooted = keep(&inner, state);
            inner.safepoint();
            // SAFETY: the state is rooted in each turn, with no safepoint between two turns (I3).
            match turn(&mut inner, unsafe { rebrand(rooted) }).0 {
                // SAFETY: as above.
                ControlFlow::Continue(next) => state = unsafe { rebrand(next) },
                ControlFlow::Break(result) => return self.receive(result),
            }
        }
    }

    /// Runs `work`, which may wait for I/O, a lock or another thread, while collections go on
    /// without this thread. The scope's pointers stay readable, and `work` may enter the heap again.
    pub fn blocking<R>(&mut self, work: impl FnOnce() -> R) -> R {
        self.mutator.report_samples();
        self.mutator.roots.publish(self.top.get());
        self.mutator.blocked(Status::Blocked, work)
    }

    /// Collects, or stops for another thread's collection, if one is wanted. Allocation does this
    /// now and then; a long loop that allocates nothing should too.
    #[inline(always)]
    pub fn safepoint(&self) {
        if self.should_yield() {
            self.mutator.safepoint(self.top.get());
        }
    }
}

impl<'s, M: Mode> sealed::Reads<'s> for Scope<'s, M> {
    #[inline(always)]
    fn frame(&self) -> Option<Frame<'_>> {
        Some(Frame { mutator: self.mutator, top: &self.top })
    }
}

impl<'s, M: Mode> sealed::Writes<'s> for Scope<'s, M> {
    const SHARED: bool = M::SHARED;

    #[inline(always)]
    fn mutator(&self) -> &Mutator {
        self.mutator
    }
}

impl<M: Mode> sealed_mode::HasMode<M> for Scope<'_, M> {}
impl<'s, M: Mode> Reader<'s> for Scope<'s, M> {}
impl<'s, M: Mode> Writer<'s> for Scope<'s, M> {}
impl<'s, M: Mode> Context<'s, M> for Scope<'s, M> {}
