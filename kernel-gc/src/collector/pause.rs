//! Safepoints, stopping the world, and the work that follows a collection.

use super::{
    State,
    cycle::{Cycle, Outcome},
    verifier::VerifyError,
};
use crate::{
    memory::Address,
    threads::{
        attention::{COLLECT, COLLECT_FULL, SNAPSHOT, STOP},
        lock::Guard,
        mutator::{Mutator, Status},
    },
};
use core::{sync::atomic::Ordering::Relaxed, time::Duration};
use profiler_api::{Event, Generation, Reason};

const ANY_COLLECTION: usize = COLLECT | COLLECT_FULL | SNAPSHOT;

/// What a collection is asked to be. Flags that are up when it starts can only add to this.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    /// `None` leaves it to the pacer.
    pub generation: Option<Generation>,
    /// `None` if only a flag wants it, which someone else may serve first.
    pub reason: Option<Reason>,
    pub verify: bool,
    /// Someone will look at the heap before the world restarts.
    pub inspected: bool,
    /// The time to give to a background collection, which begins if none has.
    pub step: Option<Duration>,
}

impl Request {
    const IF_WANTED: Self =
        Self { generation: None, reason: None, verify: false, inspected: false, step: None };

    pub fn full(reason: Reason) -> Self {
        Self { generation: Some(Generation::Full), reason: Some(reason), ..Self::IF_WANTED }
    }

    pub fn young() -> Self {
        Self { generation: Some(Generation::Young), ..Self::full(Reason::Requested) }
    }
}

/// The world is stopped, and the heap locked, for as long as this lives.
pub(crate) struct Pause<'a> {
    // Declared first, so that the lock is free by the time that the others wake.
    pub state: Guard<'a, State>,
    pub began: Duration,
    restart: Restart<'a>,
}

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        self.state.announce_abandoned();
        let core = self.restart.0.core;
        if core.must_be_full.load(Relaxed) == 0 {
            self.state.post_errand(core);
        }
    }
}

struct Restart<'a>(&'a Mutator);

impl Drop for Restart<'_> {
    fn drop(&mut self) {
        self.0.attention.take(STOP);
        self.0.core.world.restart(self.0.core.host());
    }
}

impl Mutator {
    /// Does whatever the attention word asks.
    #[cold]
    #[inline(never)]
    pub(crate) fn safepoint(&self, top: Address) {
        if self.attention.flags() & ANY_COLLECTION == 0 {
            self.roots.publish(top);
            self.blocked(Status::Blocked, || ());
        } else {
            self.collect(top, Request::IF_WANTED);
        }
    }

    /// Stops the world, after as many pauses of other threads as get in first.
    pub(crate) fn pause(&self, top: Address) -> Pause<'_> {
        self.roots.publish(top);
        loop {
            if let Some(pause) = self.try_pause() {
                return pause;
            }
        }
    }

    /// Stops the world, or else waits out the pause of the thread that has.
    fn try_pause(&self) -> Option<Pause<'_>> {
        let (core, host) = (self.core, self.core.host());
        if !core.world.claim() {
            return self.blocked(Status::Blocked, || None);
        }
        let (restart, began) = (Restart(self), core.now());
        self.attention.raise(STOP);
        if !core.world.is_alone() {
            self.for_each_other_running(|key, _, _| host.request_safepoint(key));
            let patience = core.settings.safepoint_patience;
            if !core.world.wait_until_alone(host, Some(patience)) {
                self.for_each_other_running(|_, id, name| {
                    host.warn(format_args!(
                        "a collection has waited {patience:?} for thread {id} {name:?} to reach a \
                         safepoint; loops need `repeat` or `safepoint`, and waits need `blocking`"
                    ));
                });
                core.world.wait_until_alone(host, None);
            }
        }
        if core.crew.as_ref().is_some_and(|crew| !crew.recall()) {
            // Its panic has been reported. A blocking collection will meet the same `Trace`.
            core.must_be_full.store(1, Relaxed);
        }
        let state = core.lock_for_callbacks();
        state.mutators.iter().for_each(|mutator| mutator.spare_slots.borrow_mut().clear());
        Some(Pause { state, began, restart })
    }

    fn for_each_other_running(
        &self,
        visit: impl Fn(core::num::NonZeroUsize, profiler_api::ThreadId, &str),
    ) {
        for &other in &self.core.lock().mutators {
            if other.status() == Status::Running && !core::ptr::eq(other, self) {
                let thread = other.thread.borrow();
                visit(thread.key, thread.id, &thread.name);
            }
        }
    }

    /// # Panics
    /// If the verifier is on and finds a fault, or if a `Trace`, a hook or a destructor panics.
    pub(crate) fn collect(&self, top: Address, request: Request) {
        if let Err(fault) = self.collect_and(top, request, &mut |_| ()) {
            panic!("{fault}");
        }
    }

    /// Collects, and calls `look` before the world restarts.
    pub(crate) fn collect_and(
        &self,
        top: Address,
        mut request: Request,
        look: &mut dyn FnMut(&mut State),
    ) -> Result<(), VerifyError> {
        self.roots.publish(top);
        let mut pause = loop {
            match self.try_pause() {
                Some(pause) => break pause,
                None if request.reason.is_none() => return Ok(()),
                None => {}
            }
        };
        // Marks made ahead have settled what this collection is, so other wishes wait for the next.
        let served = if pause.state.ahead.is_some() { COLLECT } else { ANY_COLLECTION };
        let flags = self.attention.take(served);
        if flags & (COLLECT_FULL | SNAPSHOT) != 0 {
            request.generation = Some(Generation::Full);
        }
        let reason = request.reason.unwrap_or(match flags {
            _ if flags & SNAPSHOT != 0 => Reason::Snapshot,
            _ if flags & COLLECT_FULL != 0 => Reason::OutOfSpace,
            _ => pause.state.wanted_for,
        });
        let snapshot = flags & SNAPSHOT != 0 || reason == Reason::Snapshot;
        let cycle = Cycle::begin(self, &mut pause.state, request, reason, snapshot, pause.began);
        let mut outcome = cycle.run()?;
        let generation = outcome.generation;
        let goal = self.core.settings.pause_goal.filter(|_| request.generation.is_none());
        // A slice overruns by up to one run, and the program restarts with cold caches.
        if let Some(time) =
            request.step.or(goal.map(|goal| goal / 2)).filter(|_| generation == Generation::Young)
        {
            let start =
                (request.step.is_some() || pause.state.pacer.wants_background()).then_some(reason);
            let deadline = pause.began.saturating_add(time);
            let ended = pause.state.advance(self, start, deadline)?;
            outcome.finalizers_pending |= ended.is_some_and(|ended| ended.finalizers_pending);
        }
        look(&mut pause.state);
        pause
            .state
            .profiling
            .timed(self.core, |time_ns| Event::WorldRestarting { generation, time_ns });
        drop(pause);
        self.after_pause(&outcome);
        Ok(())
    }

    /// The part of a collection that other threads need not wait for.
    fn after_pause(&self, outcome: &Outcome) {
        let (core, generation) = (self.core, outcome.generation);
        let mut state = core.lock_for_callbacks();
        state.profiling.timed(core, |time_ns| Event::WorldRestarted { generation, time_ns });
        state.profiling.report_faults(core.host());
        let blocked = generation == Generation::Full;
        while blocked && state.space.sweep_some() {
            drop(state);
            state = core.lock();
        }
        let doomed = state.space.has_doomed() || state.references.handles.has_retired();
        drop(state);
        if doomed && !core.settings.defer_destructors {
            self.run_destructors();
        }
        while blocked && core.lock().space.decommit_some(core.host()) {}
        let hooks = &self.core.hooks;
        let due = [
            (outcome.finalizers_pending, &hooks.finalizers_pending),
            (outcome.full_is_near, &hooks.full_collection_near),
        ];
        for hook in due.into_iter().filter_map(|(due, hook)| hook.as_ref().filter(|_| due)) {
            self.blocked(Status::Blocked, hook);
        }
    }
}
