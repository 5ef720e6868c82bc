//! The word that mutators poll: the reasons to come to a safepoint.

use crate::sync::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

/// Another thread is stopping the world.
pub(crate) const STOP: usize = 1;
/// The nursery's budget is spent.
pub(crate) const COLLECT: usize = 2;
/// An allocation that could not collect was refused.
pub(crate) const COLLECT_FULL: usize = 4;
/// Someone outside the heap wants a snapshot.
pub(crate) const SNAPSHOT: usize = 8;

/// ORDERING: all `Relaxed`. A flag only sends a thread to the handshake or the lock, which order
/// what it then reads.
pub(crate) struct Attention(AtomicUsize);

impl Attention {
    pub fn new() -> Self {
        Self(AtomicUsize::new(0))
    }

    #[inline]
    pub fn flags(&self) -> usize {
        self.0.load(Relaxed)
    }

    pub fn raise(&self, flags: usize) {
        self.0.fetch_or(flags, Relaxed);
    }

    /// Lowers `flags`, and returns those of them that were up.
    pub fn take(&self, flags: usize) -> usize {
        self.0.fetch_and(!flags, Relaxed) & flags
    }
}
