//! All that a heap needs from outside: pages, a clock, parking, threads and a way to fail.
//!
//! `StdHost` takes them from an operating system. [`FixedHost`] needs only a region of memory.

mod fixed_host;
#[cfg(all(feature = "std", target_os = "linux", target_env = "gnu"))]
mod native_stack;
mod platform;
#[cfg(feature = "std")]
mod spare_blocks;
#[cfg(feature = "std")]
mod std_host;
#[cfg(feature = "std")]
mod virtual_memory;

pub use fixed_host::FixedHost;
pub use platform::{OneThread, Platform};
#[cfg(feature = "std")]
pub use std_host::StdHost;

use alloc::{boxed::Box, string::String};
use core::{fmt, num::NonZeroUsize, ptr::NonNull, time::Duration};
use profiler_api::Frame;

/// A block of address space that a [`Host`] hands to a heap.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    /// Its first byte. Any alignment will do: the heap trims it.
    pub start: NonNull<u8>,
    /// Its length in bytes.
    pub len: usize,
    /// Every byte reads as zero when it is first committed, so the heap need not touch it.
    pub zeroed: bool,
}

/// The system under a heap. `StdHost` is the default, and [`FixedHost`] suits most kernels.
///
/// The heap calls these with its lock held, and some with the world stopped, so none of them may
/// use the heap or wait for a thread that does.
///
/// # Safety
/// - Memory from [`reserve`](Self::reserve) is the heap's alone until it is released, and what
///   has been committed can be read and written from every thread.
/// - [`wait_until`](Self::wait_until) returns `true` only once `ready` has, and returns `false`
///   only if it was given a timeout.
/// - [`recycle`](Self::recycle) calls `scrub` at most once, while it still has the block.
/// - No method unwinds.
pub unsafe trait Host: Send + Sync + 'static {
    /// Gives a new block of at least `at_least` bytes, or `None` if there is no more. The bigger
    /// the first block, the better: only what is committed gets used, and objects in later blocks
    /// take a little longer to look up.
    fn reserve(&self, at_least: usize) -> Option<Memory>;

    /// Takes a block back.
    ///
    /// # Safety
    /// `memory` came from this host's `reserve`, and is not used again.
    unsafe fn release(&self, memory: Memory);

    /// Takes back a zeroed block of which little was used. A host that wants to give it to another
    /// heap calls `scrub`, which makes all of it zero again.
    ///
    /// # Safety
    /// As for [`release`](Self::release).
    unsafe fn recycle(&self, memory: Memory, _scrub: &dyn Fn()) {
        // SAFETY: the caller's promise.
        unsafe { self.release(memory) }
    }

    /// Makes a range usable, and tells whether that worked. The range need not be aligned, and
    /// bytes around it that are committed already must keep their contents.
    ///
    /// # Safety
    /// The range lies in a reserved block.
    unsafe fn commit(&self, _start: *mut u8, _len: usize) -> bool {
        true
    }

    /// Hears that a range is idle until it is committed again. Its contents may be lost; those of
    /// the bytes around it may not.
    ///
    /// # Safety
    /// The range lies in a reserved block, and nothing in it is in use.
    unsafe fn decommit(&self, _start: *mut u8, _len: usize) {}

    /// Hears that a range will fill from its start, so that large pages would pay.
    ///
    /// # Safety
    /// The range lies in a reserved block.
    unsafe fn expect_dense(&self, _start: *mut u8, _len: usize) {}

    /// Hears, on a collector thread, that a committed range will soon be written, so that its page
    /// faults can be taken now. It must change no contents: the heap may have begun to use the
    /// range, or have decommitted it again.
    ///
    /// # Safety
    /// The range lies in a reserved block.
    unsafe fn prefault(&self, _start: *mut u8, _len: usize) {}

    /// The time since some fixed moment. With no clock, every duration in a profile is zero.
    fn now(&self) -> Duration {
        Duration::ZERO
    }

    /// A key for the calling thread, task or CPU, which no other live one has.
    fn current_thread(&self) -> NonZeroUsize;

    /// The name of the calling thread, for profiles and messages.
    fn thread_name(&self) -> Option<String> {
        None
    }

    /// Waits until `ready` returns `true`, and does not call it after that. It must be called
    /// again after each [`wake_all`](Self::wake_all). Returns `false` if the timeout passed first.
    ///
    /// The default spins, which suits CPUs that have nothing else to run.
    fn wait_until(&self, ready: &dyn Fn() -> bool, timeout: Option<Duration>) -> bool {
        poll_until(self, ready, timeout, crate::sync::spin_loop)
    }

    /// Wakes every thread in [`wait_until`](Self::wait_until).
    fn wake_all(&self) {}

    /// The CPUs that could help one that collects.
    fn spare_cpus(&self) -> usize {
        0
    }

    /// Runs `work` on a new thread, and tells whether that started. It sleeps in
    /// [`wait_until`](Self::wait_until) when it is idle, and ends soon after the heap is dropped.
    fn spawn(&self, _work: Box<dyn FnOnce() + Send>) -> bool {
        false
    }

    /// Hears that a collection is waiting for `thread`. A kernel can interrupt that CPU, or run
    /// that task, so that it comes to its next safepoint sooner.
    fn request_safepoint(&self, _thread: NonZeroUsize) {}

    /// Lists the calling thread's native frames, innermost first, for an allocation sample that
    /// its runtime does not describe.
    fn native_stack(&self, _frame: &mut dyn FnMut(Frame<'_>)) {}

    /// Reports trouble that the heap outlives: a thread that does not stop, or a profiler that
    /// had to be detached.
    fn warn(&self, _message: fmt::Arguments<'_>) {}

    /// Ends the program, because going on could corrupt memory. Running out of memory is not such
    /// a case.
    fn fatal(&self, message: fmt::Arguments<'_>) -> !;
}

/// [`Host::wait_until`] for hosts that cannot sleep.
fn poll_until(
    host: &(impl Host + ?Sized),
    ready: &dyn Fn() -> bool,
    timeout: Option<Duration>,
    relax: impl Fn(),
) -> bool {
    let deadline = timeout.map(|timeout| host.now().saturating_add(timeout));
    while !ready() {
        if deadline.is_some_and(|deadline| host.now() > deadline) {
            return false;
        }
        relax();
    }
    true
}
