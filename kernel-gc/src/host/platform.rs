//! What a kernel tells a [`FixedHost`](super::FixedHost) about its CPUs.

use alloc::string::String;
use core::{fmt, time::Duration};

/// The CPUs, clock and console under a [`FixedHost`](super::FixedHost).
///
/// A *thread* is whatever enters the heap and stays until it leaves: a CPU if nothing is preempted,
/// and otherwise a task. The heap calls these methods with its lock held, so they must not use it.
/// A panic in one aborts.
pub trait Platform: Send + Sync + 'static {
    /// The number of the calling thread, which no other live one has.
    fn current_thread(&self) -> u32;

    /// The name of the calling thread, for profiles and messages.
    fn thread_name(&self) -> Option<String> {
        None
    }

    /// The time since some fixed moment. With no clock, every duration in a profile is zero, and a
    /// thread that never reaches a safepoint is not reported.
    fn now(&self) -> Duration {
        Duration::ZERO
    }

    /// Passes a little time while the caller waits for another thread. The default spins, so a
    /// kernel that preempts must yield here.
    fn relax(&self) {
        crate::sync::spin_loop();
    }

    /// Hears that a collection is waiting for `thread`, which is worth running or waking now.
    fn request_safepoint(&self, _thread: u32) {}

    /// Reports trouble that the heap outlives: a thread that does not stop, or a profiler that
    /// had to be detached.
    fn warn(&self, _message: fmt::Arguments<'_>) {}
}

/// The platform of a heap that one thread uses at a time. It has no clock and no console.
#[derive(Clone, Copy, Debug, Default)]
pub struct OneThread;

impl Platform for OneThread {
    fn current_thread(&self) -> u32 {
        0
    }
}
