//! gc-arena's phases, on kernel-gc's collections.
//!
//! | Step | The collector | Leaves the phase |
//! |---|---|---|
//! | `mark`, any number of times | marks ahead, from where the last call ended | `Marked` |
//! | `sweep` | collects, from those marks if there are any | `Collecting` |
//! | `finish_cycle` | runs the destructors, and takes a snapshot if one is wanted | `Sleeping` |
//!
//! A panic in a `trace` leaves the arena `Sleeping`, and one in a destructor `Collecting`.

use super::Heap;
use crate::CollectionPhase;
use kernel_gc::{
    profiler_api::{Generation, Reason},
    raw::RawGc,
};

impl Heap {
    #[inline]
    pub fn phase(&self) -> CollectionPhase {
        match *self.marks.borrow() {
            _ if self.collecting.get() => CollectionPhase::Collecting,
            None => CollectionPhase::Sleeping,
            Some(_) if self.changed.get() => CollectionPhase::Marking,
            Some(_) => CollectionPhase::Marked,
        }
    }

    /// Turns a profiler's wish for a snapshot into debt, so that the program comes to collect. Under
    /// stress, every callback makes debt.
    #[inline]
    pub fn poll(&self) {
        if self.stress || self.resident.wants_snapshot() {
            self.metrics.urge();
        }
    }

    /// Gets ready to trace, and gives the generation of a collection that starts now.
    fn begin_marking(&self, wanted: Generation) -> Generation {
        self.marks.take();
        self.written.clear();
        // Only a collection that panicked leaves any.
        self.shared.weak.kept.borrow_mut().clear();
        self.shared.weak.spare.set(false);
        let stressed = self.stress && self.resident.scope().stats().collections % 4 == 3;
        if stressed || self.resident.wants_snapshot() { Generation::Full } else { wanted }
    }

    /// No callback may be running (F1), here and below.
    pub fn mark(&self, wanted: Generation) {
        if matches!(self.phase(), CollectionPhase::Sleeping | CollectionPhase::Marking) {
            let marks = self.resident.mark(self.begin_marking(wanted));
            self.marks.replace(Some(marks));
            self.changed.set(false);
        }
    }

    pub fn sweep(&self, wanted: Generation) {
        let reason = if self.metrics.is_in_debt() { Reason::Allocation } else { Reason::Requested };
        self.collect(self.begin_marking(wanted), reason);
    }

    fn collect(&self, generation: Generation, reason: Reason) {
        self.resident.declare_external(self.metrics.total_external_allocation());
        self.resident.collect(generation, reason);
        self.collecting.set(true);
        self.shared.resurrected.borrow_mut().clear();
        self.metrics.swept(self.resident.scope().stats().live_bytes);
        self.metrics.urge();
    }

    fn run_destructors(&self) {
        let weak = &self.shared.weak;
        // A destructor may panic, so each is off the list before it runs.
        while let Some(object) = { weak.kept.borrow_mut().pop() } {
            if weak.is_tombstone(object) {
                // SAFETY: it has just survived, and nothing reads a tombstone.
                unsafe { self.resident.destroy(object) };
            }
        }
        weak.kept.take();
        self.resident.scope().run_destructors();
        self.collecting.set(false);
        self.metrics.settle(self.shared.generation.get());
        #[cfg(feature = "tracing")]
        tracing::debug!(
            target: "gc_arena",
            generation = %self.shared.generation.get(),
            total_allocation = self.metrics.total_allocation(),
            "collected",
        );
    }

    pub fn finish_cycle(&self, wanted: Generation) {
        if !self.collecting.get() {
            self.sweep(wanted);
        }
        self.run_destructors();
        // After a minor collection, old garbage would show as held by its weak pointers.
        if self.resident.wants_snapshot() && self.shared.generation.get() == Generation::Full {
            self.snapshot(true);
        }
    }

    /// A collection of its own, as one that follows finalization cannot be exact.
    pub(super) fn snapshot(&self, spare_weak_targets: bool) {
        self.begin_marking(Generation::Full);
        self.shared.weak.spare.set(spare_weak_targets);
        self.collect(Generation::Full, Reason::Snapshot);
        self.run_destructors();
    }

    /// # Safety
    /// `object` is a value of this heap that has not been given up.
    #[inline]
    pub unsafe fn is_dead(&self, object: RawGc) -> bool {
        let marks = self.marks.borrow();
        // SAFETY: the caller's promise.
        let missed = marks.as_ref().is_some_and(|marks| !unsafe { marks.contains(object) });
        missed && !self.shared.resurrected.borrow().contains(&object)
    }

    /// # Safety
    /// As for `is_dead`.
    pub unsafe fn resurrect(&self, object: RawGc) {
        // SAFETY: the caller's promise.
        if unsafe { self.is_dead(object) } {
            self.shared.resurrected.borrow_mut().insert(object);
            self.changed.set(true);
        }
    }
}
