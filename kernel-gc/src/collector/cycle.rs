//! One collection, with the world stopped. The crate's overview numbers its steps.
//!
//! Nothing is freed before `reclaim`. Until then a panic or a fault abandons the collection: the
//! heap is as good as before, and the next collection is a full one.

use super::{
    Core, State,
    ahead::Ahead,
    background::Background,
    marker::{Liveness, Marker},
    pause::Request,
    verifier::{self, VerifyError},
};
use crate::{
    memory::PAGE,
    raw::Marking,
    references::Weakness,
    threads::{mutator::Mutator, root_stack::Extent},
};
use core::{sync::atomic::Ordering::Relaxed, time::Duration};
use profiler_api::{Collection, Event, Generation, Reason, RootSource, Usage, event::Phase};

pub(crate) struct Outcome {
    pub generation: Generation,
    pub finalizers_pending: bool,
    pub full_is_near: bool,
}

pub(crate) struct Cycle<'a> {
    core: &'static Core,
    state: &'a mut State,
    request: Request,
    gc: Collection,
    live: Liveness,
    ahead: Option<Ahead>,
    allocated: usize,
    began: Duration,
    /// When the last phase ended.
    lap: Duration,
    /// It is the end of a background collection.
    resumed: bool,
}

impl<'a> Cycle<'a> {
    pub fn begin(
        me: &'a Mutator,
        state: &'a mut State,
        request: Request,
        reason: Reason,
        snapshot: bool,
        began: Duration,
    ) -> Self {
        let core = me.core;
        let mut allocated = 0;
        state.report_allocations();
        state.pacer.threads =
            state.mutators.iter().filter(|mutator| mutator.allocated.get() > 0).count();
        state.for_each_mutator(|mutator, state| {
            mutator.lanes.abandon_spans();
            mutator.roots.trim(&mut state.space);
            state.space.add_external(mutator.external_debt.take());
            allocated += mutator.allocated.take();
            // A minor collection does not measure old objects again.
            state.stats.external_bytes =
                state.stats.external_bytes.saturating_add(mutator.external_growth.take());
            mutator.pauses.update(|pauses| pauses.wrapping_add(1));
        });
        let requested = request.generation.unwrap_or_else(|| state.pacer.choose(reason));
        let forced = core.must_be_full.swap(1, Relaxed) != 0 || !core.settings.generational;
        let ahead = state.ahead.take().filter(|_| !forced);
        let afresh = if forced { Generation::Full } else { requested };
        let generation = ahead.map_or(afresh, |ahead| ahead.generation);
        if generation == Generation::Full {
            state.abandon_background();
        }
        state.stats.last_pause = Duration::ZERO;
        state.stats.collections += 1;
        state.stats.allocated_bytes += allocated as u64;
        let lap = core.now();
        let mut gc = Collection {
            number: state.stats.collections as u32,
            generation,
            reason,
            snapshot,
            start_ns: state.profiling.nanos(began),
            before: Usage {
                objects: 0,
                bytes: (state.stats.live_bytes + allocated) as u64,
                ..state.usage()
            },
            ..Collection::default()
        };
        // A scan must be exact, and marks made ahead may cover what has been let go since.
        gc.background = ahead.is_some() && state.profiling.base.interest().scans.includes(&gc);
        let thread = me.thread_id(state);
        state.announce_start(&gc, requested, thread, lap);
        gc.phases.suspend_ns = lap.saturating_sub(began).as_nanos() as u64;
        let live = Liveness { regions: core.regions, full: generation == Generation::Full };
        Self { core, state, request, gc, live, ahead, allocated, began, lap, resumed: false }
    }

    /// The end of a background collection, whose marker has just run out of work.
    pub fn resume(
        core: &'static Core,
        state: &'a mut State,
        mut background: Background,
        began: Duration,
    ) -> Self {
        let (gc, live) = (background.gc, background.marker.live());
        core.must_be_full.store(1, Relaxed);
        state.expect_end(&gc);
        state.marker.reset(live);
        state.marker.found.absorb(&mut background.marker.found);
        state.spare_marker = Some(background.marker);
        let request = Request::full(gc.reason);
        Self {
            core,
            state,
            request,
            gc,
            live,
            ahead: None,
            allocated: 0,
            began,
            lap: began,
            resumed: true,
        }
    }

    pub fn run(mut self) -> Result<Outcome, VerifyError> {
        if !self.resumed {
            return self.steps().map(|()| self.finish());
        }
        let (collection, phase) = (self.gc.number, Phase::FinalPause);
        let time_ns = self.state.profiling.nanos(self.lap);
        self.state.profiling.base.event(&Event::PhaseBegin { collection, phase, time_ns });
        self.steps()?;
        let time_ns = self.state.profiling.nanos(self.lap);
        self.state.profiling.base.event(&Event::PhaseEnd { collection, phase, time_ns });
        Ok(self.finish())
    }

    fn steps(&mut self) -> Result<(), VerifyError> {
        let verify = self.request.verify || self.core.settings.verify;
        if verify {
            verifier::verify(self.state, None)?;
        }
        self.gc.phases.roots_ns += self.phase(Phase::Roots, Self::prepare);
        self.gc.phases.mark_ns += self.phase(Phase::Mark, Self::mark);
        self.gc.phases.weak_ns += self.phase(Phase::Weak, Self::resurrect);
        if verify {
            verifier::verify(self.state, Some(self.live))?;
        }
        self.gc.phases.sweep_ns = self.phase(Phase::Sweep, Self::reclaim);
        Ok(())
    }

    fn phase(&mut self, phase: Phase, work: fn(&mut Self)) -> u64 {
        let (collection, began) = (self.gc.number, self.lap);
        let time_ns = self.state.profiling.nanos(began);
        self.state.profiling.base.event(&Event::PhaseBegin { collection, phase, time_ns });
        work(self);
        #[cfg(feature = "heavy-protocol")]
        self.state.report_marking(self.live);
        self.lap = self.core.now();
        let time_ns = self.state.profiling.nanos(self.lap);
        if let Some(crew) = self.core.crew.as_ref().filter(|_| phase == Phase::Mark) {
            crew.report(&mut self.state.profiling.base, phase, time_ns);
        }
        self.state.profiling.base.event(&Event::PhaseEnd { collection, phase, time_ns });
        self.lap.saturating_sub(began).as_nanos() as u64
    }

    fn prepare(&mut self) {
        self.state.prepare_marking(self.live, self.ahead.is_some() || self.resumed, self.lap);
    }

    /// Marks all that the roots reach. An object counts for the first source that reaches it.
    fn mark(&mut self) {
        let State { space, marker, references, profiling, mutators, background, .. } =
            &mut *self.state;
        let mut source: Option<RootSource> = None;
        let mut counted = 0;
        let mut by_source = crate::profiling::events::MarkedBytes::default();
        let mut drain = |marker: &mut Marker, source| {
            marker.drain(&space.kinds);
            by_source.add(source, marker.found.bytes - counted);
            counted = marker.found.bytes;
        };
        let extent = if self.live.full { Extent::All } else { Extent::New };
        references.for_each_root(mutators, extent, &mut |holder, object| {
            if source != Some(holder.source) {
                drain(marker, source.replace(holder.source));
            }
            marker.mark_root(holder.source, object);
            if let Some(background) = background {
                background.marker.mark_root(holder.source, object);
            }
        });
        drain(marker, source);
        by_source.report(&mut profiling.base);
        if let blocks @ 1.. = marker.work.overflows as u64 {
            profiling.base.event(&Event::Overflowed { blocks, time_ns: profiling.nanos(self.lap) });
        }
    }

    /// Ephemerons, short weak references and finalizers, in the order that users can observe.
    fn resurrect(&mut self) {
        let State { space, marker, references, profiling, .. } = &mut *self.state;
        marker.resolve_ephemerons(&space.kinds);
        for (_, hook) in &mut references.hooks {
            hook.after_marking(&mut Marking { marker, kinds: &space.kinds });
            marker.drain(&space.kinds);
        }
        references.clear_weak(Weakness::Short, self.live, &mut profiling.base);
        references.finalization.queue_dead(self.live, &mut |object, critical| {
            profiling.announce_finalizable(space, object, critical);
        });
        references
            .finalization
            .newly_queued()
            .for_each(|object| marker.mark_root(RootSource::FinalizerQueue, object));
        marker.drain(&space.kinds);
    }

    fn reclaim(&mut self) {
        self.state.announce_deaths(self.live, self.gc.background);
        let State { space, marker, references, profiling, stats, .. } = &mut *self.state;
        marker.found.ephemerons.clear_dead_keys();
        references.clear_weak(Weakness::Long, self.live, &mut profiling.base);
        for (_, hook) in &mut references.hooks {
            hook.before_sweep(&crate::raw::Survivors(self.live));
        }
        references.prune(self.live);

        // From here on nothing can panic until the heap is consistent again.
        space.frugal = self.gc.reason == Reason::OutOfSpace;
        space.young_bytes = 0;
        if self.live.full {
            stats.full_collections += 1;
            (stats.live_objects, stats.live_bytes, stats.external_bytes) = (0, 0, 0);
            space.flip();
        } else {
            space.sweep_young();
        }
        stats.live_objects += marker.found.objects;
        stats.live_bytes += marker.found.bytes;
        stats.external_bytes = stats.external_bytes.saturating_add(marker.found.external_bytes);
        space.external_bytes = stats.external_bytes;
        self.core.must_be_full.store(0, Relaxed);
        if self.request.inspected || profiling.base.interest().wants_heap(&self.gc) {
            space.finish_sweep();
        }
    }

    fn finish(self) -> Outcome {
        let Self { core, state, mut gc, allocated, ahead, .. } = self;
        let State { space, marker, pacer, stats, .. } = &mut *state;
        let old = stats.live_bytes.saturating_add(stats.external_bytes);
        let marked_ahead = ahead.map_or(Duration::ZERO, |ahead| ahead.took);
        let pause = self.lap.saturating_sub(self.began) + marked_ahead;
        let full_is_near = pacer.plan(
            gc.generation,
            allocated,
            core::mem::take(&mut space.handed_out),
            &marker.found,
            pause,
            old,
        );
        if space.pages.free()
            < pacer.budget.saturating_mul(2).min(space.limit.saturating_sub(space.used_bytes()))
                / PAGE
        {
            space.pages.grow(core.host(), pacer.budget / PAGE);
        }
        pacer.fit(space, old);
        if gc.generation == Generation::Full {
            let keep = if gc.reason == Reason::LowMemory { 0 } else { pacer.pages_to_keep() };
            core.crew.iter().for_each(|crew| crew.forget_cold());
            space.surplus = Some(space.pages.surplus_over(keep));
        }
        stats.add_to_pause(pause);
        gc.phases.mark_ns += marked_ahead.as_nanos() as u64;
        gc.pause_ns += pause.as_nanos() as u64;
        gc.duration_ns =
            state.profiling.nanos(self.lap).saturating_sub(gc.start_ns).max(gc.pause_ns);
        gc.after = state.usage();
        state.announce_end(core, &gc, self.request.generation, full_is_near);
        let finalizers_pending = state.references.finalization.newly_queued().next().is_some();
        Outcome { generation: gc.generation, finalizers_pending, full_is_near }
    }
}

impl State {
    /// Asks the togglerefs, and turns what the barriers recorded into work for the marker.
    pub(super) fn prepare_marking(&mut self, live: Liveness, resumed: bool, now: Duration) {
        let Self { space, marker, references, profiling, background, .. } = self;
        references.handles.ask_toggles(live, &mut profiling.base);
        if !resumed {
            marker.reset(live);
        }
        #[cfg(feature = "heavy-protocol")]
        marker.start_log(&profiling.base);
        if live.full && !resumed {
            space.finish_sweep();
            space.clear_marks();
            for region in live.regions.iter() {
                region.dirty.clear(0..region.frontier.get());
                region.gray.clear(0..region.frontier.get());
            }
        } else if let Some(Background { marker: background, .. }) = background {
            background.take_back_deferred();
            let dirty = marker.take_remembered(&space.kinds, Some(background)) as u64;
            let (objects, time_ns) = (background.found.objects as u64, profiling.nanos(now));
            profiling.base.event(&Event::Revisited { dirty, objects, time_ns });
        } else {
            marker.take_remembered(&space.kinds, None);
        }
    }

    pub(super) fn usage(&self) -> Usage {
        Usage {
            objects: self.stats.live_objects as u64,
            bytes: self.stats.live_bytes as u64,
            external_bytes: self.space.external_bytes.saturating_add(self.declared_external) as u64,
            committed_bytes: self.space.pages.committed as u64 * PAGE as u64,
        }
    }
}
