//! All that the heap's thread and a profiler's share, so that loom can stand in for it.

// The models put a crate of their own under this name.
pub(super) use crossbeam_channel::{Receiver, Sender, unbounded as channel};
#[cfg(gc_loom)]
pub(super) use {
    loom::sync::atomic::{AtomicBool, AtomicUsize},
    loom::sync::{Condvar, Mutex, MutexGuard},
    loom::thread,
};
#[cfg(not(gc_loom))]
pub(super) use {
    std::sync::atomic::{AtomicBool, AtomicUsize},
    std::sync::{Condvar, Mutex, MutexGuard},
    std::thread,
};

/// Locks a mutex under which no profiler's code runs, and nothing else panics.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
