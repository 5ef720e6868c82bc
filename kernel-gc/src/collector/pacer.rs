//! When to collect, and how much of the heap. Without a pause goal it reads no clock, so a
//! program's collections are the same on every run, with and without profilers.

use super::{
    marker::Findings,
    nursery::{MAX_NURSERY, MIN_NURSERY, Nursery},
};
use crate::{
    api::builder::Settings,
    memory::{
        PAGE,
        space::{HandedOut, Space},
    },
};
use core::time::Duration;
use profiler_api::{Generation, Reason};

const MIB: usize = 1 << 20;
/// The heap may grow by this much, or else double, between full collections. Old objects may take
/// three quarters of that, and the nursery whatever they have not.
const MIN_GROWTH: usize = 12 * MIB;
/// Old garbage goes, at the latest, when this many times the heap has been allocated.
const MAX_TURNOVER: u64 = 32;

/// The least nursery for each of several threads, as all of them wait for the survivors of each.
const PER_THREAD: usize = 16 * MIB;
/// What an object with a destructor counts for in the nursery, beside its slot. It is likely to own a
/// block of the global allocator, which is quick only while few blocks go round.
const PER_DESTRUCTOR: usize = 512;

/// What marking is taken to cost on a host that has no clock.
pub(super) const ASSUMED_PER_OBJECT: Duration = Duration::from_nanos(40);
/// A pause goal does not shrink the nursery below this.
const LEAST_FOR_GOAL: usize = 16 << 10;

pub(crate) struct Pacer {
    /// The bytes to hand out before the next collection.
    pub budget: usize,
    nursery: usize,
    sizing: Nursery,
    fixed_nursery: Option<usize>,
    generational: bool,
    goal: Option<Duration>,
    /// The size of the old generation: now, after the last full collection, and at the next.
    old: usize,
    settled: usize,
    pub full_at: usize,
    /// The size of the whole heap by then.
    peak: usize,
    allocated_since_full: u64,
    minors_since_full: u32,
    warned: bool,
    /// The threads that allocated since the last collection.
    pub threads: usize,
    stress: bool,
}

impl Pacer {
    pub fn new(settings: &Settings, space: &Space) -> Self {
        let nursery = settings.nursery.unwrap_or(
            settings.pause_goal.map_or(MIN_NURSERY, |goal| most_for(goal) / 4).min(MIN_NURSERY),
        );
        let mut pacer = Self {
            budget: nursery,
            nursery,
            sizing: Nursery::default(),
            fixed_nursery: settings.nursery,
            generational: settings.generational,
            goal: settings.pause_goal,
            old: 0,
            settled: 0,
            full_at: MIN_GROWTH / 4 * 3,
            peak: MIN_GROWTH,
            allocated_since_full: 0,
            minors_since_full: 0,
            warned: false,
            threads: 1,
            stress: settings.stress.is_some(),
        };
        pacer.fit(space, 0);
        pacer
    }

    pub fn choose(&self, reason: Reason) -> Generation {
        let stressed = reason == Reason::Stress && self.stressed();
        if self.goal.is_none() && (stressed || self.progress() >= 4) {
            Generation::Full
        } else {
            Generation::Young
        }
    }

    pub fn wants_background(&self) -> bool {
        self.progress() >= 3 || self.stressed()
    }

    /// Whether the mutators are so far ahead that a background collection must end at once.
    pub fn is_overrun(&self) -> bool {
        self.progress() >= 8
    }

    fn stressed(&self) -> bool {
        self.stress && self.minors_since_full >= 3
    }

    /// How near the next full collection is, in quarters.
    fn progress(&self) -> u64 {
        let growth = self.full_at.saturating_sub(self.settled).max(1) as u64;
        let turnover = MAX_TURNOVER
            .saturating_mul(self.old.max(MIN_GROWTH).saturating_add(self.nursery) as u64);
        let grown = (self.old.saturating_sub(self.settled) as u64).saturating_mul(4);
        (grown / growth).max(self.allocated_since_full / (turnover / 4))
    }

    /// Sets the budgets after a collection. Tells, once, that a full collection is near.
    pub fn plan(
        &mut self,
        generation: Generation,
        allocated: usize,
        handed_out: HandedOut,
        found: &Findings,
        pause: Duration,
        old: usize,
    ) -> bool {
        self.old = old;
        let extra = handed_out.with_destructors.saturating_mul(PER_DESTRUCTOR);
        let weight = 1 + extra / handed_out.bytes.max(1);
        let crowd = if self.threads > 1 { self.threads.min(8) * PER_THREAD } else { 0 };
        let least_growth = MIN_GROWTH.max(crowd / 2 * 3);
        if generation == Generation::Full {
            (self.settled, self.allocated_since_full, self.minors_since_full) = (old, 0, 0);
            self.full_at = old.saturating_add(old.max(least_growth) / 4 * 3);
            self.warned = false;
        } else {
            self.allocated_since_full += allocated as u64;
            self.minors_since_full += 1;
            if let Some(goal) = self.goal {
                self.aim_at(
                    goal,
                    if pause.is_zero() { ASSUMED_PER_OBJECT * found.objects as u32 } else { pause },
                );
            } else {
                let too_big = self.nursery >= self.room().saturating_mul(weight).min(MAX_NURSERY);
                // Roots and dirty cells are work too, even if they lead to old objects.
                let work = found.bytes.max(found.edges.saturating_mul(size_of::<usize>()));
                self.nursery = self.sizing.next(self.nursery, too_big, work / weight, allocated);
            }
        }
        self.peak = self.settled.saturating_add(self.settled.max(least_growth));
        let least_nursery = crowd.clamp(self.sizing.least(), MAX_NURSERY);
        let (least, most) =
            self.goal.map_or((least_nursery, MAX_NURSERY), |goal| (LEAST_FOR_GOAL, most_for(goal)));
        self.nursery = self.fixed_nursery.unwrap_or(self.nursery.clamp(least, most));
        self.budget = match self.fixed_nursery {
            Some(fixed) => fixed,
            None if !self.generational => self.peak.saturating_sub(old),
            None => {
                // Each type in use holds a span with room to spare. Hundreds would take a whole nursery.
                let unused = handed_out.bytes.saturating_sub(allocated);
                (self.nursery / weight).min(self.room()).saturating_add(unused)
            }
        };
        let warns = !self.warned && self.progress() >= 3;
        self.warned |= warns;
        warns
    }

    /// What the old objects leave for the nursery.
    fn room(&self) -> usize {
        self.peak.saturating_sub(self.old).max(MIN_NURSERY)
    }

    /// Sizes the nursery so that a minor collection leaves room in the pause for a slice, and more
    /// room when the background collection is late.
    fn aim_at(&mut self, goal: Duration, took: Duration) {
        let target = goal / if self.progress() >= 4 { 8 } else { 4 };
        let ideal = self.nursery as u128 * target.as_nanos() / took.as_nanos().max(1);
        self.nursery = ideal.clamp(self.nursery as u128 / 2, self.nursery as u128 / 8 * 9) as usize;
    }

    /// Shrinks the budgets to the memory that is left.
    pub fn fit(&mut self, space: &Space, old: usize) {
        let room = space.used_bytes().saturating_add(space.headroom()).saturating_sub(old);
        self.budget = self.budget.min(room / 2).max(PAGE);
        self.full_at = self.full_at.min(old.saturating_add(room / 2).max(self.settled));
    }

    /// What the heap will grow to if the program goes on. A background collection does not stop it.
    pub fn expected_peak(&self) -> usize {
        if self.goal.is_some() { usize::MAX } else { self.peak }
    }

    /// The free pages that the heap will want again before its next full collection.
    pub fn pages_to_keep(&self) -> usize {
        (self.full_at.saturating_sub(self.old) / 3 * 4).max(self.budget) / PAGE
    }
}

/// The nursery that could be marked within `goal` even if all of it survived.
fn most_for(goal: Duration) -> usize {
    (2 * goal.as_nanos()).clamp(4 * LEAST_FOR_GOAL as u128, MAX_NURSERY as u128) as usize
}
