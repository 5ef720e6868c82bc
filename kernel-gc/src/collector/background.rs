//! Full collections that run between the mutators' steps, in slices and on a collector thread.
//!
//! Such a collection has a marker of its own, and shares the barrier with minor collections. Each
//! of those *hands over* what has changed: new roots, and the edges in dirty cells of marked
//! objects. A slice follows in the same pause, when every object is old. If it leaves the marker
//! with nothing to do, all that is reachable is marked, and the collection ends as a blocking one
//! does. So weak references need no read barrier, and allocation needs no colour.
//!
//! Between pauses a collector thread traces the types that [allow it](crate::Trace::STEADY). It
//! passes over edges to young objects: they are in dirty cells, and will be handed over.

use super::{
    Core, State,
    cycle::{Cycle, Outcome},
    marker::{Liveness, Marker},
    pacer::ASSUMED_PER_OBJECT,
    verifier::VerifyError,
};
use crate::{
    memory::kind::Kind,
    threads::{mutator::Mutator, root_stack::Extent},
};
use alloc::{boxed::Box, sync::Arc};
use core::{sync::atomic::Ordering::Relaxed, time::Duration};
use profiler_api::{Collection, Event, Generation, Reason, event::Phase};

pub(crate) struct Background {
    pub marker: Box<Marker>,
    pub gc: Collection,
    /// A copy for the collector thread, as mutators add to the heap's own.
    kinds: Option<Arc<[Kind]>>,
}

/// The time that a slice may take. Without a clock it is reckoned from the work done.
struct Allowance<'a> {
    core: &'a Core,
    deadline: Duration,
    objects: usize,
}

impl Allowance<'_> {
    /// Counts a step that traced `objects`, and tells whether time is left.
    fn spend(&mut self, objects: usize) -> bool {
        self.objects += objects.max(256);
        let assumed =
            ASSUMED_PER_OBJECT.saturating_mul(self.objects.try_into().unwrap_or(u32::MAX));
        Some(self.core.now()).filter(|now| !now.is_zero()).unwrap_or(assumed) < self.deadline
    }
}

impl State {
    /// Works on the background collection until `deadline`, and begins one if `start` has a reason.
    /// A minor collection has just ended, in this pause. Returns the outcome if it ends too.
    pub(super) fn advance(
        &mut self,
        me: &Mutator,
        start: Option<Reason>,
        deadline: Duration,
    ) -> Result<Option<Outcome>, VerifyError> {
        let (core, began) = (me.core, me.core.now());
        let overrun = self.pacer.is_overrun();
        let mut allowance = Allowance {
            core,
            deadline: if overrun { Duration::MAX } else { deadline },
            objects: 0,
        };
        let starts = start.filter(|_| self.background.is_none());
        if let Some(crew) = &core.crew {
            let errand = if self.background.is_some() {
                Phase::BackgroundMark
            } else {
                Phase::BackgroundSweep
            };
            let time_ns = self.profiling.nanos(began);
            crew.report(&mut self.profiling.base, errand, time_ns);
        }
        if self.background.is_none() && (starts.is_some() || !self.has_help(core)) {
            self.tidy(&mut allowance);
        }
        let phase = match starts.filter(|_| self.space.is_tidy()) {
            Some(reason) => self.begin_background(core, reason, began),
            None => Phase::BackgroundMark,
        };
        let thread = me.thread_id(self);
        let Self { background: Some(background), space, profiling, stats, .. } = self else {
            self.stats.add_to_pause(core.now().saturating_sub(began));
            return Ok(None);
        };
        let (collection, time_ns, marker) =
            (background.gc.number, profiling.nanos(began), &mut background.marker);
        if overrun {
            profiling.base.event(&Event::AllocationWaitBegin { thread, time_ns });
        }
        profiling.base.event(&Event::PhaseBegin { collection, phase, time_ns });

        // If a `Trace` panics, the next collection abandons this one.
        core.must_be_full.store(1, Relaxed);
        marker.take_back_deferred();
        let drained = loop {
            let before = marker.found.objects;
            let drained = marker.run(&space.kinds);
            if drained || !allowance.spend(marker.found.objects - before) {
                break drained;
            }
        };
        core.must_be_full.store(0, Relaxed);

        let (ended, objects) = (core.now(), marker.found.objects as u64);
        let time_ns = profiling.nanos(ended);
        profiling.base.event(&Event::PhaseEnd { collection, phase, time_ns });
        if overrun {
            profiling.base.event(&Event::AllocationWaitEnd { thread, time_ns });
        }
        let slice = ended.saturating_sub(began);
        stats.add_to_pause(slice);
        background.gc.pause_ns += slice.as_nanos() as u64;
        background.gc.phases.mark_ns += slice.as_nanos() as u64;
        let Some(background) = self.background.take_if(|_| drained) else { return Ok(None) };
        self.profiling.base.event(&Event::Drained { objects, time_ns });
        Cycle::resume(core, self, background, ended).run().map(Some)
    }

    /// Goes on with what the last full collection left to do.
    fn tidy(&mut self, allowance: &mut Allowance<'_>) {
        if self.space.is_tidy() {
            return;
        }
        let (core, collection, phase) =
            (allowance.core, self.stats.collections as u32, Phase::BackgroundSweep);
        self.profiling.timed(core, |time_ns| Event::PhaseBegin { collection, phase, time_ns });
        while self.space.tidy_some(core.host()) && allowance.spend(0) {}
        self.profiling.timed(core, |time_ns| Event::PhaseEnd { collection, phase, time_ns });
    }

    fn begin_background(&mut self, core: &'static Core, reason: Reason, now: Duration) -> Phase {
        self.stats.collections += 1;
        let gc = Collection {
            number: self.stats.collections as u32,
            generation: Generation::Full,
            reason,
            background: true,
            start_ns: self.profiling.nanos(now),
            before: self.usage(),
            ..Collection::default()
        };
        self.announce_begin(&gc, gc.start_ns);
        self.space.clear_marks();
        let mut marker =
            self.spare_marker.take().unwrap_or_else(|| Marker::new(core.regions, None));
        marker.reset(Liveness { regions: core.regions, full: true });
        let marker = &mut self.background.insert(Background { marker, gc, kinds: None }).marker;
        core.must_be_full.store(1, Relaxed);
        // Or a handle that was dropped long ago would hold its object through this cycle.
        self.references.handles.ask_toggles(marker.live(), &mut self.profiling.base);
        let mark =
            &mut |holder: &super::roots::Holder<'_>, root| marker.mark_root(holder.source, root);
        self.references.for_each_root(&self.mutators, Extent::Inspect, mark);
        Phase::FirstPause
    }

    /// Gives up the background collection, for a blocking one or because the heap closes.
    pub(super) fn abandon_background(&mut self) {
        if let Some(background) = self.background.take() {
            self.announce_cut_short(&background.gc);
            self.spare_marker = Some(background.marker);
        }
    }

    /// Whether a collector thread works between pauses. By default a small heap has none.
    fn has_help(&self, core: &Core) -> bool {
        let wanted = core.settings.pause_goal.is_some() || self.background.is_some();
        let pays = core.settings.collector_threads.is_some() || self.stats.live_bytes >= 1 << 20;
        wanted && pays && core.crew.is_some() && self.ahead.is_none()
    }

    /// Leaves a collector thread something to do until the next pause recalls it.
    pub(super) fn post_errand(&mut self, core: &'static Core) {
        let Some(crew) = core.crew.as_ref().filter(|_| self.has_help(core)) else { return };
        if let Some(background) = &mut self.background {
            background.kinds.take_if(|kinds| kinds.len() != self.space.kinds.len());
            let kinds = Arc::clone(
                background.kinds.get_or_insert_with(|| self.space.kinds.as_slice().into()),
            );
            let marker = &raw mut *background.marker;
            // SAFETY: the marker is used again only in a pause, and dropped only in one or when the
            // heap closes, all of which recall the errand first. It reads only steady objects.
            unsafe { crew.post(Box::new(move || (*marker).run_beside_mutators(&kinds))) };
        } else if !self.space.is_tidy() {
            // It would starve the mutators if it took its turn as they do.
            let step = move || {
                core.lock_if_unwanted().is_none_or(|mut state| state.space.tidy_some(core.host()))
            };
            // SAFETY: the core outlives the errand, as closing recalls it, and the lock guards the rest.
            unsafe { crew.post(Box::new(step)) };
        }
    }
}
