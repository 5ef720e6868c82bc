//! One collection, with the world stopped. The crate's overview numbers its steps.
//!
//! Nothing is freed before `reclaim`. Until then a panic or a fault abandons the collection: the
//! heap is as good as before, and the next collection is a full one.

use super::{
    Core, State,
    ahead::Ahead,
    marker::Liveness,
    pause::Request,
    verifier::{self, VerifyError},
};
use crate::{
    memory::{PAGE, PAGE_GRANULES, bitmap::words},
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
        Self { core, state, request, gc, live, ahead, allocated, began, lap }
    }

    pub fn run(mut self) -> Result<Outcome, VerifyError> {
        let verify = self.request.verify || self.core.settings.verify;
        if verify {
            verifier::verify(self.state, None)?;
        }
        self.gc.phases.roots_ns = self.phase(Phase::Roots, Self::prepare);
        self.gc.phases.mark_ns = self.phase(Phase::Mark, Self::mark);
        self.gc.phases.weak_ns = self.phase(Phase::Weak, Self::resurrect);
        if verify {
            verifier::verify(self.state, Some(self.live))?;
        }
        self.gc.phases.sweep_ns = self.phase(Phase::Sweep, Self::reclaim);
        Ok(self.finish())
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
        self.state.profiling.base.event(&Event::PhaseEnd { collection, phase, time_ns });
        self.lap.saturating_sub(began).as_nanos() as u64
    }

    fn prepare(&mut self) {
        self.state.prepare_marking(self.live, self.ahead.is_some());
    }

    /// Marks all that the roots reach. An object counts for the first source that reaches it.
    fn mark(&mut self) {
        let State { space, marker, references, profiling, mutators, .. } = &mut *self.state;
        let mut source: Option<RootSource> = None;
        let mut counted = 0;
        let mut by_source = crate::profiling::events::MarkedBytes::default();
        let mut drain = |marker: &mut super::marker::Marker, source| {
            marker.drain(&space.kinds);
            by_source.add(source, marker.bytes - counted);
            counted = marker.bytes;
        };
        let extent = if self.live.full { Extent::All } else { Extent::New };
        references.for_each_root(mutators, extent, &mut |holder, object| {
            if source != Some(holder.source) {
                drain(marker, source.replace(holder.source));
            }
            marker.mark_root(holder.source, object);
        });
        drain(marker, source);
        by_source.report(&mut profiling.base);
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
        self.state.announce_deaths(self.live);
        let State { space, marker, references, profiling, stats, .. } = &mut *self.state;
        marker.ephemerons.clear_dead_keys();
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
        stats.live_objects += marker.objects;
        stats.live_bytes += marker.bytes;
        stats.external_bytes = stats.external_bytes.saturating_add(marker.external_bytes);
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
        let full_is_near = pacer.plan(gc.generation, allocated, marker.bytes, old);
        if space.pages.free()
            < pacer.budget.saturating_mul(2).min(space.limit.saturating_sub(space.used_bytes()))
                / PAGE
        {
            space.pages.grow(core.host(), pacer.budget / PAGE);
        }
        pacer.fit(space, old);
        let marked_ahead = ahead.map_or(Duration::ZERO, |ahead| ahead.took);
        let pause = self.lap.saturating_sub(self.began) + marked_ahead;
        gc.phases.mark_ns += marked_ahead.as_nanos() as u64;
        stats.last_pause = pause;
        stats.total_pause += pause;
        stats.longest_pause = stats.longest_pause.max(pause);
        gc.pause_ns = pause.as_nanos() as u64;
        gc.duration_ns = gc.pause_ns;
        gc.after = state.usage();
        state.announce_end(core, &gc, self.request.generation, full_is_near);
        let finalizers_pending = state.references.finalization.newly_queued().next().is_some();
        Outcome { generation: gc.generation, finalizers_pending, full_is_near }
    }
}

impl State {
    /// Asks the togglerefs, and turns what the barriers recorded into work for the marker.
    pub(super) fn prepare_marking(&mut self, live: Liveness, resumed: bool) {
        let Self { space, marker, references, profiling, .. } = self;
        references.handles.ask_toggles(live, &mut profiling.base);
        if !resumed {
            marker.reset(live);
        }
        #[cfg(feature = "heavy-protocol")]
        marker.start_log(&profiling.base);
        if live.full && !resumed {
            space.finish_sweep();
            for region in live.regions.iter() {
                let pages = region.frontier.get();
                region.mark.get().clear_words(words(0..pages * PAGE_GRANULES));
                region.dirty.clear(pages);
                region.gray.clear(pages);
            }
        } else {
            marker.take_remembered(&space.kinds);
        }
    }

    fn usage(&self) -> Usage {
        Usage {
            objects: self.stats.live_objects as u64,
            bytes: self.stats.live_bytes as u64,
            external_bytes: self.space.external_bytes.saturating_add(self.declared_external) as u64,
            committed_bytes: self.space.pages.committed as u64 * PAGE as u64,
        }
    }
}
