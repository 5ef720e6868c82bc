//! Arenas: a heap and its root.

use crate::{Collect, Finalization, Mutation, heap::Heap, metrics::Metrics};
use kernel_gc::profiler_api::Generation;
use std::{convert::Infallible, marker::PhantomData};

/// Names a root type under every brand. [`Rootable!`](macro@crate::Rootable) writes one.
pub trait Rootable<'a>: 'static {
    /// The type under the brand `'a`.
    type Root: Collect + 'a;
}

/// The root type that `R` names, under the brand `'a`.
pub type Root<'a, R> = <R as Rootable<'a>>::Root;

/// Makes a sized type of a `dyn Rootable`.
#[doc(hidden)]
pub struct RootedBy<R: ?Sized>(PhantomData<R>);

impl<'a, R: Rootable<'a> + ?Sized> Rootable<'a> for RootedBy<R> {
    type Root = R::Root;
}

/// A type that implements [`Rootable`](trait@Rootable): `Rootable![State<'_>]`, or with a name for
/// the brand, `Rootable!['gc => State<'gc>]`.
#[macro_export]
macro_rules! Rootable {
    ($gc:lifetime => $root:ty) => {
        $crate::__private::RootedBy::<dyn for<$gc> $crate::Rootable<$gc, Root = $root>>
    };
    ($root:ty) => {
        $crate::Rootable!['__gc => $crate::__private::brand!($root)]
    };
}

/// How far a collection has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CollectionPhase {
    /// None is under way.
    Sleeping,
    /// The arena has been marked, and written to or told to resurrect something since.
    Marking,
    /// All that the root reaches is marked.
    Marked,
    /// The dead are known for good, and their destructors have still to run.
    Collecting,
}

/// A heap of [`Gc`](crate::Gc) objects, and the root that keeps them alive. It collects only when
/// asked to, between callbacks.
///
/// If `GCPROF` names a file, the arena records to it, and takes a last snapshot when it is dropped.
pub struct Arena<R: for<'a> Rootable<'a>> {
    /// Its root is a `Root<'_, R>`.
    heap: Heap,
    root: PhantomData<*mut R>,
}

impl<R: for<'a> Rootable<'a>> Arena<R> {
    /// An arena whose root `f` makes.
    ///
    /// # Panics
    /// If the system has no address space left.
    pub fn new<F>(f: F) -> Arena<R>
    where
        F: for<'gc> FnOnce(&'gc Mutation<'gc>) -> Root<'gc, R>,
    {
        let Ok(arena) = Self::try_new(|mc| Ok::<_, Infallible>(f(mc)));
        arena
    }

    /// An arena whose root `f` makes, unless it fails.
    pub fn try_new<F, E>(f: F) -> Result<Arena<R>, E>
    where
        F: for<'gc> FnOnce(&'gc Mutation<'gc>) -> Result<Root<'gc, R>, E>,
    {
        let heap = Heap::new();
        heap.set_root(f(Mutation::of(&heap))?);
        Ok(Self { heap, root: PhantomData })
    }

    fn root(&self) -> &Root<'_, R> {
        // SAFETY: that is the root's type (F1), and it changes only under `&mut self`.
        unsafe { self.heap.root() }
    }

    /// Lets `f` read, allocate and write. Nothing is collected meanwhile.
    #[inline]
    pub fn mutate<F, T>(&self, f: F) -> T
    where
        F: for<'gc> FnOnce(&'gc Mutation<'gc>, &'gc Root<'gc, R>) -> T,
    {
        self.heap.poll();
        f(Mutation::of(&self.heap), self.root())
    }

    /// Like [`mutate`](Self::mutate), but `f` may change the root itself.
    #[inline]
    pub fn mutate_root<F, T>(&mut self, f: F) -> T
    where
        F: for<'gc> FnOnce(&'gc Mutation<'gc>, &'gc mut Root<'gc, R>) -> T,
    {
        self.heap.poll();
        // SAFETY: that is the root's type (F1), and `self` is borrowed.
        f(Mutation::of(&self.heap), unsafe { self.heap.root_mut() })
    }

    /// Exchanges the root for one of another type.
    pub fn map_root<R2: for<'a> Rootable<'a>>(
        self,
        f: impl for<'gc> FnOnce(&'gc Mutation<'gc>, Root<'gc, R>) -> Root<'gc, R2>,
    ) -> Arena<R2> {
        let Ok(arena) = self.try_map_root(|mc, root| Ok::<_, Infallible>(f(mc, root)));
        arena
    }

    /// Exchanges the root for one of another type, or drops the arena if `f` fails.
    pub fn try_map_root<R2: for<'a> Rootable<'a>, E>(
        self,
        f: impl for<'gc> FnOnce(&'gc Mutation<'gc>, Root<'gc, R>) -> Result<Root<'gc, R2>, E>,
    ) -> Result<Arena<R2>, E> {
        let Self { heap, .. } = self;
        // SAFETY: that is the root's type (F1).
        heap.set_root(f(Mutation::of(&heap), unsafe { heap.take_root() })?);
        Ok(Arena { heap, root: PhantomData })
    }

    /// The arena's counters and pacing.
    #[inline]
    pub fn metrics(&self) -> &Metrics {
        self.heap.metrics()
    }

    /// How far the current collection has got.
    #[inline]
    pub fn collection_phase(&self) -> CollectionPhase {
        self.heap.phase()
    }

    /// If there is any debt, finishes the current collection or runs a new one. Most of those are
    /// minor: they leave objects that have survived a collection before.
    #[inline]
    pub fn collect_debt(&mut self) {
        if self.metrics().is_in_debt() {
            self.heap.finish_cycle(self.metrics().next_generation());
        }
    }

    /// If there is any debt, marks. Returns the arena if it is then [`Marked`](CollectionPhase).
    #[inline]
    pub fn mark_debt(&mut self) -> Option<MarkedArena<'_, R>> {
        if self.metrics().is_in_debt() {
            self.heap.mark(self.metrics().next_generation());
        }
        self.marked()
    }

    /// Finishes the current collection. If there is none, it runs a full one.
    pub fn collect_all(&mut self) {
        self.heap.finish_cycle(Generation::Full);
    }

    /// Finishes the marking of the current collection, or of a new full one. Returns `None` if that
    /// is past marking.
    pub fn mark_all(&mut self) -> Option<MarkedArena<'_, R>> {
        self.heap.mark(Generation::Full);
        self.marked()
    }

    fn marked(&mut self) -> Option<MarkedArena<'_, R>> {
        (self.heap.phase() == CollectionPhase::Marked).then_some(MarkedArena(self))
    }
}

/// An arena that knows its dead, and has not yet given them up.
pub struct MarkedArena<'a, R: for<'b> Rootable<'b>>(&'a mut Arena<R>);

impl<R: for<'b> Rootable<'b>> MarkedArena<'_, R> {
    /// Lets `f` ask what is dead, resurrect it, and do all that [`Arena::mutate`] allows.
    pub fn finalize<F, T>(self, f: F) -> T
    where
        F: for<'gc> FnOnce(&'gc Finalization<'gc>, &'gc Root<'gc, R>) -> T,
    {
        f(Finalization::of(&self.0.heap), self.0.root())
    }

    /// Gives the dead up. Their destructors run in the next call that collects.
    pub fn start_collecting(self) {
        self.0.heap.sweep(self.0.metrics().next_generation());
    }
}

/// Runs `f` in an arena that has no root, and then drops all that it allocated.
pub fn rootless_arena<F, R>(f: F) -> R
where
    F: for<'gc> FnOnce(&'gc Mutation<'gc>) -> R,
{
    f(Mutation::of(&Heap::new()))
}
