//! When to collect, and how much of the heap. It reads no clock, so a program's collections are
//! the same on every run, with and without profilers.

use crate::{
    api::builder::Settings,
    memory::{PAGE, space::Space},
};
use profiler_api::{Generation, Reason};

const MIB: usize = 1 << 20;
/// The nursery starts here, where it stays in the cache.
const MIN_NURSERY: usize = 2 * MIB;
/// It grows while much survives, which gives objects more time to die.
const MAX_NURSERY: usize = 64 * MIB;
/// The old generation may grow by this much, or else double, between full collections.
const MIN_GROWTH: usize = 8 * MIB;
/// Old garbage goes, at the latest, when this many times the heap has been allocated.
const MAX_TURNOVER: u64 = 32;

pub(crate) struct Pacer {
    /// The bytes to hand out before the next collection.
    pub budget: usize,
    nursery: usize,
    fixed_nursery: Option<usize>,
    generational: bool,
    /// The size of the old generation: now, after the last full collection, and at the next.
    old: usize,
    settled: usize,
    pub full_at: usize,
    allocated_since_full: u64,
    minors_since_full: u32,
    warned: bool,
}

impl Pacer {
    pub fn new(settings: &Settings, space: &Space) -> Self {
        let nursery = settings.nursery.unwrap_or(MIN_NURSERY);
        let mut pacer = Self {
            budget: nursery,
            nursery,
            fixed_nursery: settings.nursery,
            generational: settings.generational,
            old: 0,
            settled: 0,
            full_at: MIN_GROWTH,
            allocated_since_full: 0,
            minors_since_full: 0,
            warned: false,
        };
        pacer.fit(space, 0);
        pacer
    }

    pub fn choose(&self, reason: Reason) -> Generation {
        let stressed = reason == Reason::Stress && self.minors_since_full >= 3;
        if stressed || self.progress() >= 4 { Generation::Full } else { Generation::Young }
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
        marked: usize,
        old: usize,
    ) -> bool {
        self.old = old;
        if generation == Generation::Full {
            (self.settled, self.allocated_since_full, self.minors_since_full) = (old, 0, 0);
            self.full_at = old.saturating_add(old.max(MIN_GROWTH));
            self.warned = false;
        } else {
            self.allocated_since_full += allocated as u64;
            self.minors_since_full += 1;
            if marked > allocated / 16 {
                self.nursery = self.nursery.saturating_mul(2);
            } else if marked < allocated / 128 {
                self.nursery -= self.nursery / 4;
            }
        }
        let most = (self.settled / 2).clamp(4 * MIN_NURSERY, MAX_NURSERY);
        self.nursery = self.fixed_nursery.unwrap_or(self.nursery.clamp(MIN_NURSERY, most));
        self.budget = match self.fixed_nursery {
            None if !self.generational => self.full_at - old,
            _ => self.nursery,
        };
        let warns = !self.warned && self.progress() >= 3;
        self.warned |= warns;
        warns
    }

    /// Shrinks the budgets to the memory that is left.
    pub fn fit(&mut self, space: &Space, old: usize) {
        let room = space.used_bytes().saturating_add(space.headroom()).saturating_sub(old);
        self.budget = self.budget.min(room / 2).max(PAGE);
        self.full_at = self.full_at.min(old.saturating_add(room / 2).max(self.settled));
    }

    /// The free pages that the heap will want again before its next full collection.
    pub fn pages_to_keep(&self) -> usize {
        (self.full_at.saturating_sub(self.old)).saturating_add(self.budget) / PAGE
    }
}
