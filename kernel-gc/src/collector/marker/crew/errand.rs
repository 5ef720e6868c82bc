//! What a helper does between pauses.
//!
//! It runs an *errand*, step by step, until that is done or is recalled. It breaks off to *prefault*
//! pages, which no pause waits for.

use super::{Board, Crew};
use crate::{
    memory::{Address, pointer},
    sync::spin_loop,
};
use alloc::{boxed::Box, sync::Arc};
use core::{mem, ops::Range, sync::atomic::Ordering::Relaxed, time::Duration};

/// The bytes in one call of [`Host::prefault`], which may hold up the process's other mappings.
const PREFAULT_STEP: usize = 256 << 10;

/// Does one step, and tells whether more remain.
pub(super) type Errand = Box<dyn FnMut() -> bool>;

impl Crew {
    /// Leaves an errand for a helper. None is posted or running.
    ///
    /// # Safety
    /// The errand may run on another thread until `recall` returns.
    pub unsafe fn post(self: &Arc<Self>, errand: Errand) {
        let mut board = self.board();
        board.errand = Some(errand);
        self.halted.store(0, Relaxed);
        self.rouse(&mut board);
    }

    /// Ends the errand after its current step. False if one has panicked.
    pub fn recall(&self) -> bool {
        self.halted.store(1, Relaxed);
        self.wait_for(|board| {
            board.errand = None;
            (!board.on_errand).then(|| !mem::take(&mut board.failed))
        })
    }

    pub(super) fn run_errand(&self, mut errand: Errand) {
        struct Return<'a>(&'a Crew, bool, Duration);
        impl Drop for Return<'_> {
            fn drop(&mut self) {
                let mut board = self.0.board();
                (board.on_errand, board.failed) = (false, self.1);
                board.errand_time += self.0.now().saturating_sub(self.2);
                self.0.ring(&mut board);
            }
        }
        let mut failed = Return(self, true, self.now());
        let mut broken_off = false;
        while !broken_off && !self.is_halted() && errand() {
            broken_off = self.board().can_prefault();
            spin_loop();
        }
        // `recall` takes it from there, as it waits for this thread.
        let rest = Some(errand).filter(|_| broken_off);
        self.board().errand = rest;
        failed.1 = false;
    }

    /// Leaves memory for a helper to prefault, in place of what it has not got to.
    ///
    /// # Safety
    /// The range lies in one of the host's blocks until `close` returns.
    pub unsafe fn prefault(self: &Arc<Self>, mut range: Range<Address>) {
        let mut board = self.board();
        if range.contains(&board.cold.start) {
            range.start = board.cold.start;
        }
        board.cold = range;
        self.rouse(&mut board);
    }

    /// Drops what is still to prefault, as the heap may hand it back.
    pub fn forget_cold(&self) {
        self.board().cold = 0..0;
    }

    pub(super) fn run_prefault(&self, range: Range<Address>) {
        // SAFETY: the promise of `prefault`'s caller; `close` waits for this.
        unsafe { self.host.prefault(pointer(range.start), range.len()) };
        let mut board = self.board();
        board.prefaulting = false;
        self.ring(&mut board);
    }
}

impl Board {
    pub(super) fn can_prefault(&self) -> bool {
        !self.prefaulting && !self.cold.is_empty()
    }

    pub(super) fn take_cold(&mut self) -> Range<Address> {
        let start = self.cold.start;
        (self.cold.start, self.prefaulting) = (self.cold.end.min(start + PREFAULT_STEP), true);
        start..self.cold.start
    }
}
