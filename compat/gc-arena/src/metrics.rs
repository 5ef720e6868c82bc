//! An arena's size, and the debt that tells its program when to collect.
//!
//! A collection is not spread out here, so debt says only that one is due. [`Pacing`] sets how far
//! the arena may grow between full collections, and minor ones come in between.

use kernel_gc::profiler_api::Generation;
use std::{cell::Cell, rc::Rc};

/// The least debt while work waits that no allocation has caused. Programs ignore small debts.
const URGENT_DEBT: usize = 1 << 20;
/// The bytes allocated between minor collections, for each pointer that the last one traced.
const NURSERY_PER_POINTER: usize = 8;
/// Old garbage goes, at the latest, when this many times the arena has been allocated.
const MAX_TURNOVER: usize = 32;

/// When an arena collects.
///
/// After a full collection it may grow by the mean of the two factors, times what survived.
#[derive(Clone, Copy, Debug)]
pub struct Pacing {
    pause_factor: f64,
    timing_factor: f64,
    min_sleep: usize,
}

impl Default for Pacing {
    fn default() -> Self {
        Self { pause_factor: 0.5, timing_factor: 1.5, min_sleep: 256 << 10 }
    }
}

impl Pacing {
    /// Sets the first factor. The default is 0.5.
    ///
    /// # Panics
    /// If it is negative or not a number.
    pub fn with_pause_factor(self, pause_factor: f64) -> Pacing {
        assert!(pause_factor >= 0.0, "the pause factor must be at least 0, not {pause_factor}");
        Self { pause_factor, ..self }
    }

    /// Sets the second factor. The default is 1.5.
    ///
    /// # Panics
    /// If it is negative or not a number.
    pub fn with_timing_factor(self, timing_factor: f64) -> Pacing {
        assert!(timing_factor >= 0.0, "the timing factor must be at least 0, not {timing_factor}");
        Self { timing_factor, ..self }
    }

    /// Sets the fewest bytes that are allocated between collections. The default is 256 KiB.
    pub fn with_min_sleep(self, min_sleep: usize) -> Pacing {
        Self { min_sleep, ..self }
    }

    /// How far the arena may grow from `alive` bytes before a full collection.
    fn headroom(self, alive: usize) -> usize {
        let growth = alive as f64 * self.pause_factor.midpoint(self.timing_factor);
        (growth as usize).max(self.min_sleep)
    }
}

/// A shared handle to an arena's counters. It may outlive the arena.
#[derive(Clone)]
pub struct Metrics(Rc<Counters>);

#[derive(Default)]
struct Counters {
    in_heap: Cell<usize>,
    external: Cell<usize>,
    /// The total above which there is debt.
    due_at: Cell<usize>,
    urgent: Cell<bool>,
    pacing: Cell<Pacing>,
    /// The pointers traced since the last collection ended.
    work: Cell<usize>,
    history: Cell<History>,
}

#[derive(Clone, Copy, Default)]
struct History {
    /// The total after the last full collection, and that without its tombstones.
    retained: usize,
    alive: usize,
    /// The total after the last collection of any kind, the part of it in the heap, and the
    /// tombstones that it marked.
    old: usize,
    old_in_heap: usize,
    tombstones: usize,
    /// The pointers that the last minor collection traced.
    minor_work: usize,
    /// Most of the nursery survived it, so more would only add to the next full one's work.
    minors_futile: bool,
    /// The bytes allocated since the last full collection.
    turnover: usize,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let metrics = Self(Rc::default());
        metrics.set_pacing(Pacing::default());
        metrics
    }

    /// Changes the pacing, at once.
    pub fn set_pacing(&self, pacing: Pacing) {
        self.0.pacing.set(pacing);
        let History { retained, alive, old, minor_work, minors_futile, .. } = self.0.history.get();
        let room = retained.saturating_add(pacing.headroom(alive)).saturating_sub(old);
        let repaid = minor_work.saturating_mul(NURSERY_PER_POINTER);
        let nursery = if minors_futile { room } else { repaid.min(room) };
        self.0.due_at.set(old.saturating_add(nursery.max(pacing.min_sleep)));
    }

    /// The bytes that objects take in the heap, dead or alive.
    #[inline]
    pub fn total_gc_allocation(&self) -> usize {
        self.0.in_heap.get()
    }

    /// The bytes that have been [marked](Self::mark_external_allocation) as held outside it.
    #[inline]
    pub fn total_external_allocation(&self) -> usize {
        self.0.external.get()
    }

    /// The sum of both.
    #[inline]
    pub fn total_allocation(&self) -> usize {
        self.total_gc_allocation().saturating_add(self.total_external_allocation())
    }

    /// The bytes by which the arena has grown past its next collection. While destructors or a
    /// profiler's snapshot are waiting, it is at least 1 MiB.
    #[inline]
    pub fn allocation_debt(&self) -> f64 {
        self.debt() as f64
    }

    /// Counts memory that objects hold outside the heap. It brings collections nearer.
    #[inline]
    pub fn mark_external_allocation(&self, bytes: usize) {
        self.0.external.update(|external| external.saturating_add(bytes));
    }

    /// Takes that back.
    #[inline]
    pub fn mark_external_deallocation(&self, bytes: usize) {
        self.0.external.update(|external| external.saturating_sub(bytes));
    }

    #[inline]
    fn debt(&self) -> usize {
        let least = if self.0.urgent.get() { URGENT_DEBT } else { 0 };
        self.total_allocation().saturating_sub(self.0.due_at.get()).max(least)
    }

    #[inline]
    pub(crate) fn is_in_debt(&self) -> bool {
        self.debt() > 0
    }

    #[inline(always)]
    pub(crate) fn count_object(&self, bytes: usize) {
        self.0.in_heap.update(|in_heap| in_heap + bytes);
    }

    #[inline(always)]
    pub(crate) fn count_work(&self, pointers: usize) {
        self.0.work.update(|work| work.wrapping_add(pointers));
    }

    /// Makes debt until the end of the next collection.
    pub(crate) fn urge(&self) {
        self.0.urgent.set(true);
    }

    pub(crate) fn count_tombstones(&self, tombstones: usize) {
        self.0.history.update(|history| History { tombstones, ..history });
    }

    pub(crate) fn next_generation(&self) -> Generation {
        let History { retained, alive, old, turnover, minors_futile, .. } = self.0.history.get();
        let headroom = self.0.pacing.get().headroom(alive);
        let crowded = old.saturating_sub(retained) >= headroom / 3 * 2;
        let stale = turnover / MAX_TURNOVER >= retained.saturating_add(headroom);
        if crowded || stale || minors_futile { Generation::Full } else { Generation::Young }
    }

    /// Records a sweep that has left `live` bytes in the heap.
    pub(crate) fn swept(&self, live: usize) {
        let last = self.0.history.get();
        let allocated = self.total_allocation().saturating_sub(last.old);
        let young = self.0.in_heap.replace(live).saturating_sub(last.old_in_heap);
        let survived = live.saturating_sub(last.old_in_heap + last.tombstones);
        self.0.history.set(History {
            old_in_heap: live,
            minors_futile: survived > young / 4 * 3,
            turnover: last.turnover.saturating_add(allocated),
            ..last
        });
    }

    /// Plans the next collection, once the destructors of this one have freed what they will.
    pub(crate) fn settle(&self, generation: Generation) {
        let (old, minor_work) = (self.total_allocation(), self.0.work.take());
        self.0.history.update(|last| match generation {
            Generation::Full => {
                let alive = old.saturating_sub(last.tombstones);
                History { retained: old, alive, old, turnover: 0, minors_futile: false, ..last }
            }
            _ => History { old, minor_work, ..last },
        });
        self.0.urgent.set(false);
        self.set_pacing(self.0.pacing.get());
    }

    /// Records that the arena and its objects are gone.
    pub(crate) fn close(&self) {
        self.0.in_heap.set(0);
    }
}
