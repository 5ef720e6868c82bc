//! What a scope can ask of the collector and of profilers.

use crate::{
    AllocError, AnyGc, Concrete, Mode, Refused, Scope, Stats, VerifyError,
    collector::{pause::Request, verifier},
    error::Refusal,
    raw::StaticType,
    threads::mutator::Status,
};
use alloc::sync::Arc;
use core::{sync::atomic::Ordering::Relaxed, time::Duration};
use profiler_api::{
    Attachment, Detached, Error, Profilable, ProfilerId, Reason, SnapshotRequester,
};

impl<'s, M: Mode> Scope<'s, M> {
    /// Runs a full collection, in one pause whatever the pause goal.
    pub fn collect(&self) {
        self.mutator.collect(self.top.get(), Request::full(Reason::Requested));
    }

    /// Runs a minor collection, which frees only objects made since the last collection. It turns
    /// full if the heap is not generational, or a barrier could not tell what changed.
    pub fn collect_young(&self) {
        self.mutator.collect(self.top.get(), Request::young());
    }

    /// Runs a minor collection, and gives the rest of `time` to a full one, which begins if none
    /// has. Tells whether that has ended. For the end of a frame, or an idle loop.
    ///
    /// ```
    /// # use kernel_gc::prelude::*;
    /// Heap::new().enter(|s| {
    ///     while !s.collect_for(std::time::Duration::from_micros(200)) {}
    ///     assert_eq!(s.stats().full_collections, 1);
    /// });
    /// ```
    pub fn collect_for(&self, time: Duration) -> bool {
        let before = self.stats().full_collections;
        self.mutator.collect(self.top.get(), Request { step: Some(time), ..Request::young() });
        self.stats().full_collections > before
    }

    /// Runs a full collection, and hands every free page back to the host.
    pub fn release_memory(&self) {
        self.mutator.collect(self.top.get(), Request::full(Reason::LowMemory));
    }

    /// Runs a full collection that profilers may scan.
    pub fn snapshot(&self) {
        self.mutator.collect(self.top.get(), Request::full(Reason::Snapshot));
    }

    /// Collects, so that an allocation which a [`NoGc`](crate::NoGc) refused can be tried again. It
    /// fails if there is still no room for that and the reserve: then the heap is out of memory.
    ///
    /// ```
    /// # use kernel_gc::{prelude::*, Refused};
    /// let heap: Heap = Heap::builder().limit(1 << 20).build()?;
    /// heap.enter(|s| {
    ///     let refused = s.no_gc((), |cx, ()| loop {
    ///         if let Err(error) = cx.try_alloc([0u8; 100]) {
    ///             break out(error.without_value());
    ///         }
    ///     });
    ///     assert_eq!(refused.cause(), Refused::CollectFirst);
    ///     assert!(s.make_room(&refused).is_ok());
    /// });
    /// # Ok::<(), kernel_gc::BuildError>(())
    /// ```
    pub fn make_room<T>(&self, refused: &AllocError<T>) -> Result<(), AllocError> {
        let (core, refusal) = (self.mutator.core, refused.refusal);
        if refusal.cause != Refused::CollectFirst {
            return Err(refusal.into());
        }
        self.mutator.collect(self.top.get(), Request::full(Reason::OutOfSpace));
        let room =
            core.lock().space.has_room(core.host(), refusal.pages as usize, refusal.external_bytes);
        if room { Ok(()) } else { Err(Refusal { cause: Refused::OutOfMemory, ..refusal }.into()) }
    }

    /// Runs the destructors that [`defer_destructors`](crate::Builder::defer_destructors) put off,
    /// and those that a collection in slices has left to later pauses.
    pub fn run_destructors(&self) {
        while self.mutator.core.lock().space.sweep_some() {}
        self.mutator.roots.publish(self.top.get());
        self.mutator.run_destructors();
    }

    /// Queues every object that has a finalizer, reachable or not, as a runtime does before it ends.
    pub fn finalize_all(&self) {
        let core = self.mutator.core;
        core.lock().references.finalization.queue_all();
        // Minor collections take the queue to be old.
        core.must_be_full.store(1, Relaxed);
    }

    /// Runs a minor collection under the verifier, which checks every edge that the roots reach.
    /// After a fault, nothing has been freed.
    pub fn verify(&self) -> Result<(), VerifyError> {
        self.mutator.collect_and(
            self.top.get(),
            Request { verify: true, ..Request::young() },
            &mut |_| (),
        )
    }

    /// Checks that a pointer which came through `unsafe` code leads to an object. The answer is
    /// certain in a heap built with [`stress`](crate::Builder::stress).
    pub fn check(&self, pointer: impl Into<AnyGc<'s>>) -> Result<(), VerifyError> {
        let object = pointer.into().object.address();
        let state = &mut *self.mutator.pause(self.top.get()).state;
        state.for_each_mutator(|mutator, state| mutator.close_runs(state));
        verifier::check(&state.space, None, object, || "a checked pointer".into())
    }

    /// Gives profilers another name for the type `T`. It is for types that cannot implement
    /// [`Describe`](crate::Describe), such as `str` and slices.
    ///
    /// ```
    /// # use kernel_gc::prelude::*;
    /// Heap::new().enter(|s| {
    ///     s.name_type::<[u8]>("Bytes");
    ///     s.alloc_slice(&[0u8; 100]);
    ///     let mut classes = Vec::new();
    ///     s.walk_heap(|object| {
    ///         classes.push(object.class.to_owned());
    ///         std::ops::ControlFlow::Continue(())
    ///     });
    ///     assert_eq!(classes, ["Bytes"]);
    /// });
    /// ```
    pub fn name_type<T: ?Sized + Concrete<'s>>(&self, name: &str) {
        self.name_erased::<T::Erased>(name);
    }

    pub(crate) fn name_erased<T: StaticType>(&self, name: &str) {
        let first = self.mutator.lane::<T>().cursor.kind;
        let state = &mut *self.mutator.core.lock();
        state.profiling.rename(&mut state.space, first, name);
    }

    /// The heap's counters.
    pub fn stats(&self) -> Stats {
        self.mutator.core.stats()
    }

    /// Attaches a profiler, at any time. It is told of the threads and memory that it missed.
    pub fn attach(&self, profiler: impl Into<Attachment>) -> Result<ProfilerId, Error> {
        let attachment = profiler.into();
        self.mutator.pause(self.top.get()).state.attach(attachment)
    }

    /// Detaches a profiler, and gives it back with its report, or gives its fault.
    pub fn detach(&self, id: ProfilerId) -> Result<Detached, Error> {
        let detaching = self.mutator.pause(self.top.get()).state.detach(id)?;
        Ok(self.mutator.blocked(Status::Blocked, || detaching.finish())?)
    }
}

impl<M: Mode> Profilable for Scope<'_, M> {
    fn attach(&mut self, attachment: Attachment) -> Result<ProfilerId, Error> {
        Scope::attach(self, attachment)
    }

    fn detach(&mut self, id: ProfilerId) -> Result<Detached, Error> {
        Scope::detach(self, id)
    }

    fn snapshot(&mut self) -> Result<(), Error> {
        Scope::snapshot(self);
        Ok(())
    }

    fn snapshot_requester(&self) -> Arc<dyn SnapshotRequester> {
        self.mutator.core.remote.clone()
    }
}
