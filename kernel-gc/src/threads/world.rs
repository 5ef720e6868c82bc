//! The safepoint handshake: who may touch the heap, and who has stopped everyone else.
//!
//! One word counts the running threads and those parked until the next restart. A restart turns
//! the parked into running ones itself, so a thread that collects in a loop starves nobody.

use crate::{
    host::Host,
    sync::{AtomicUsize, spin_loop},
};
use core::{
    sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release},
    time::Duration,
};

const STOP: usize = 1;
/// Flips at each restart. It cannot flip twice behind a parked thread's back, because the next
/// stop waits for that thread.
const TURN: usize = 2;
const COUNT_BITS: u32 = usize::BITS / 2 - 1;
const RUNNING: usize = 4;
const PARKED: usize = RUNNING << COUNT_BITS;

/// The most mutators that one word can count on every target.
pub(crate) const MAX_MUTATORS: usize = (1 << 15) - 1;

/// Most stops, and most minor pauses, end within this many turns, and a sleep would double them.
const SPINS: usize = if cfg!(gc_loom) { 0 } else { 2000 };

fn wait(host: &dyn Host, ready: &dyn Fn() -> bool, timeout: Option<Duration>) -> bool {
    let spins = if host.spare_cpus() > 0 { SPINS } else { 0 };
    (0..spins).inspect(|_| spin_loop()).any(|_| ready()) || host.wait_until(ready, timeout)
}

fn running(word: usize) -> usize {
    word % PARKED / RUNNING
}

pub(crate) struct World(AtomicUsize);

impl World {
    pub fn new() -> Self {
        Self(AtomicUsize::new(0))
    }

    /// Starts running, after the current pause if there is one. Tells whether anyone else was
    /// running.
    pub fn join(&self, host: &dyn Host) -> bool {
        // ORDERING: Acquire, here and in the wait, sees all that the last pause did (`restart`).
        let before = self.update(|word| word + if word & STOP == 0 { RUNNING } else { PARKED });
        if before & STOP != 0 {
            wait(host, &|| (self.0.load(Acquire) ^ before) & TURN != 0, None);
        }
        running(before) > 0
    }

    /// Stops running: collections no longer wait for this thread.
    pub fn leave(&self, host: &dyn Host) {
        // ORDERING: Release hands this thread's writes to the Acquire in `is_alone`.
        if self.0.fetch_sub(RUNNING, Release) & STOP != 0 {
            host.wake_all();
        }
    }

    /// Claims the next pause for a running thread. Fails if another thread has.
    pub fn claim(&self) -> bool {
        // ORDERING: Relaxed, as `is_alone` follows before the heap is touched.
        self.0.fetch_or(STOP, Relaxed) & STOP == 0
    }

    /// Whether, after `claim`, the other threads have stopped.
    pub fn is_alone(&self) -> bool {
        running(self.0.load(Acquire)) == 1
    }

    /// False if the time ran out first.
    pub fn wait_until_alone(&self, host: &dyn Host, patience: Option<Duration>) -> bool {
        wait(host, &|| self.is_alone(), patience)
    }

    /// Ends the pause that this thread claimed.
    pub fn restart(&self, host: &dyn Host) {
        // ORDERING: Release publishes the pause's work to `join`.
        let before = self.update(|word| ((word % PARKED) ^ STOP ^ TURN) + word / PARKED * RUNNING);
        if before >= PARKED {
            host.wake_all();
        }
    }

    fn update(&self, change: impl Fn(usize) -> usize) -> usize {
        let (Ok(before) | Err(before)) = self.0.fetch_update(AcqRel, Relaxed, |w| Some(change(w)));
        before
    }
}
