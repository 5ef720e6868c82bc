//! The heap as its owner sees it.

use super::mode::{Local, Mode, Movable, Shared};
use crate::{
    AllocError, Refused, Scope, collector::Core, error::Refusal, threads::mutator::Mutator,
};
use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::{fmt, marker::PhantomData, ptr::NonNull, time::Duration};
use profiler_api::{
    Attachment, Detached, Detaching, Error, Fault, Profilable, ProfilerId, SnapshotRequester,
};

/// A garbage-collected heap. Heaps share nothing, and a process can have many.
///
/// ```
/// use kernel_gc::prelude::*;
///
/// let heap = Heap::new();
/// let greeting = heap.enter(|s| Handle::new(s, s.alloc_str("hello")));
/// heap.collect();
/// heap.enter(|s| assert_eq!(&*greeting.get(s), "hello"));
/// ```
///
/// Dropping it shuts its profilers down and runs every object's destructor, once. It runs no
/// finalizers: to have them run, call [`Scope::finalize_all`] and drain the queue first.
pub struct Heap<M: Mode = Local> {
    core: NonNull<Core>,
    mode: PhantomData<M>,
}

// SAFETY: these modes admit only objects that are `Send`, hooks and profilers are `Send`, and a
// heap cannot move while a scope borrows it.
unsafe impl Send for Heap<Movable> {}
// SAFETY: as above.
unsafe impl Send for Heap<Shared> {}
// SAFETY: its objects are `Sync` too, and the lock and the handshake guard the rest (I5).
unsafe impl Sync for Heap<Shared> {}

static_assertions::assert_not_impl_any!(Heap<Local>: Send, Sync);
static_assertions::assert_not_impl_any!(Heap<Movable>: Sync);

/// A heap's counters, as of its last collection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Collections of both kinds.
    pub collections: u64,
    /// Full collections.
    pub full_collections: u64,
    /// All that has been allocated.
    pub allocated_bytes: u64,
    /// The old objects. After a full collection, these are exactly the reachable ones.
    pub live_objects: usize,
    /// The bytes that they take in the heap.
    pub live_bytes: usize,
    /// The bytes that they own outside it.
    pub external_bytes: usize,
    /// The bytes of pages that hold objects and roots, now.
    pub used_bytes: usize,
    /// The bytes of pages that the heap has not handed back to its host, now.
    pub committed_bytes: usize,
    /// How long the last collection stopped the world, without the time that profilers took.
    pub last_pause: Duration,
    /// The sum of all pauses.
    pub total_pause: Duration,
    /// The longest of them.
    pub longest_pause: Duration,
}

impl Stats {
    pub(crate) fn add_to_pause(&mut self, time: Duration) {
        self.last_pause += time;
        self.total_pause += time;
        self.longest_pause = self.longest_pause.max(self.last_pause);
    }
}

#[cfg(feature = "std")]
impl Heap {
    /// A heap for this thread, with the default settings.
    ///
    /// # Panics
    /// If the system has no address space left. [`Builder::build`](crate::Builder::build) does not.
    pub fn new() -> Self {
        Self::default()
    }

    /// A heap that can move between threads, with the default settings.
    pub fn movable() -> Heap<Movable> {
        Heap::default()
    }

    /// A heap for many threads, with the default settings.
    pub fn shared() -> Heap<Shared> {
        Heap::default()
    }

    /// Starts to build a heap of any mode on the [`StdHost`](crate::host::StdHost).
    pub fn builder() -> crate::Builder {
        crate::Builder::new(crate::host::StdHost::default())
    }
}

#[cfg(feature = "std")]
impl<M: Mode> Default for Heap<M> {
    fn default() -> Self {
        Heap::builder().build().unwrap_or_else(|error| panic!("{error}"))
    }
}

impl<M: Mode> Heap<M> {
    pub(crate) fn from_core(core: Box<Core>) -> Self {
        Self { core: Box::leak(core).into(), mode: PhantomData }
    }

    pub(crate) fn core(&self) -> &'static Core {
        // SAFETY: the core lives until `drop` (I1).
        unsafe { self.core.as_ref() }
    }

    /// Runs `work` in the heap. Its pointers end with it, except those in a
    /// [`Handle`](crate::Handle).
    ///
    /// A thread that is in two shared heaps holds up the outer one's collections while it waits for
    /// the inner one's. So, as with locks, every thread nests them in the same order, or enters the
    /// second inside [`Scope::blocking`].
    ///
    /// # Panics
    /// If this thread is in the heap already, other than in [`Scope::blocking`]. That includes
    /// profilers and callbacks that the heap is running. The methods below enter the heap too, and
    /// [`Scope`] has each of them.
    pub fn enter<R>(&self, work: impl for<'s> FnOnce(&mut Scope<'s, M>) -> R) -> R {
        Mutator::enter(self.core(), |mutator| work(&mut Scope::outermost(mutator)))
    }

    /// Like [`enter`](Self::enter), but fails if this is the thread's first entry and no page is
    /// left for its roots, where that panics.
    pub fn try_enter<R>(
        &self,
        work: impl for<'s> FnOnce(&mut Scope<'s, M>) -> R,
    ) -> Result<R, AllocError> {
        let mutator = Mutator::try_begin(self.core());
        let mutator = mutator.ok_or(Refusal::new(Refused::OutOfMemory, 1, 0))?;
        Ok(mutator.run(|mutator| work(&mut Scope::outermost(mutator))))
    }

    /// Runs a full collection.
    pub fn collect(&self) {
        self.enter(|s| s.collect());
    }

    /// Runs a full collection that profilers may scan.
    pub fn snapshot(&self) {
        self.enter(|s| Scope::snapshot(s));
    }

    /// Attaches a profiler, at any time. It is told of the threads and memory that it missed.
    pub fn attach(&self, profiler: impl Into<Attachment>) -> Result<ProfilerId, Error> {
        self.enter(|s| Scope::attach(s, profiler))
    }

    /// Detaches a profiler, and gives it back with its report, or gives its fault.
    pub fn detach(&self, id: ProfilerId) -> Result<Detached, Error> {
        self.enter(|s| Scope::detach(s, id))
    }

    /// The heap's counters. It does not enter the heap.
    pub fn stats(&self) -> Stats {
        self.core().stats()
    }

    /// Drops the heap, and gives back the profilers that were still attached, in order.
    pub fn close(self) -> Vec<Result<Detached, Fault>> {
        self.core().dismiss_profilers().into_iter().map(Detaching::finish).collect()
    }
}

impl<M: Mode> Drop for Heap<M> {
    fn drop(&mut self) {
        struct Free(NonNull<Core>);
        impl Drop for Free {
            fn drop(&mut self) {
                // SAFETY: the core is a leaked box, and has been closed.
                drop(unsafe { Box::from_raw(self.0.as_ptr()) });
            }
        }
        let _free = Free(self.core);
        // SAFETY: no scope borrows the heap, and it is not used again.
        unsafe { self.core().close() };
    }
}

impl<M: Mode> fmt::Debug for Heap<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Heap").field(&self.stats()).finish()
    }
}

macro_rules! profilable {
    ($($heap:ty),*) => {$(
        impl<M: Mode> Profilable for $heap {
            fn attach(&mut self, attachment: Attachment) -> Result<ProfilerId, Error> {
                Heap::attach(self, attachment)
            }

            fn detach(&mut self, id: ProfilerId) -> Result<Detached, Error> {
                Heap::detach(self, id)
            }

            fn snapshot(&mut self) -> Result<(), Error> {
                Heap::snapshot(self);
                Ok(())
            }

            fn snapshot_requester(&self) -> Arc<dyn SnapshotRequester> {
                self.core().remote.clone()
            }
        }
    )*};
}

profilable!(Heap<M>, &Heap<M>);
