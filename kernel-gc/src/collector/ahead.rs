//! Marking ahead of a collection, for front ends whose programs look at the dead, and change the
//! heap, between marking and sweeping.
//!
//! I4 holds with "marked" for "old", so the marks are brought up to date as a minor collection
//! brings the old bits: from the roots and the dirty cells. That can be repeated, and the next
//! collection does it once more. Profilers hear of that collection only.

use super::{State, marker::Liveness};
use crate::threads::{mutator::Mutator, root_stack::Extent};
use core::{sync::atomic::Ordering::Relaxed, time::Duration};
use profiler_api::Generation;

#[derive(Clone, Copy)]
pub(crate) struct Ahead {
    pub generation: Generation,
    pub took: Duration,
}

impl Mutator {
    /// Marks all that the roots reach. The top of the root stack is its bottom.
    pub(crate) fn mark_ahead(&self, requested: Generation) -> Liveness {
        let (core, mut pause) = (self.core, self.pause(self.roots.bottom()));
        // A panic leaves this set, and so discards the marks.
        let forced = core.must_be_full.swap(1, Relaxed) != 0 || !core.settings.generational;
        let earlier = pause.state.ahead.take().filter(|_| !forced);
        let generation = if forced { Generation::Full } else { requested };
        let mut ahead = earlier.unwrap_or(Ahead { generation, took: Duration::ZERO });
        let live = Liveness { regions: core.regions, full: ahead.generation == Generation::Full };
        pause.state.abandon_background();
        // A run tells its own objects from older ones by the bits that are about to change.
        pause.state.for_each_mutator(|mutator, state| mutator.close_runs(state));
        let began = pause.began;
        pause.state.prepare_marking(live, earlier.is_some(), began);
        let State { space, marker, references, mutators, .. } = &mut *pause.state;
        references.for_each_root(mutators, Extent::Inspect, &mut |holder, object| {
            marker.mark_root(holder.source, object);
        });
        marker.drain(&space.kinds);
        ahead.took += core.now().saturating_sub(pause.began);
        pause.state.ahead = Some(ahead);
        core.must_be_full.store(0, Relaxed);
        live
    }
}
