//! The host for programs with an operating system.

use super::{Host, Memory, spare_blocks, virtual_memory};
use core::{
    cell::Cell,
    fmt,
    num::NonZeroUsize,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Duration,
};
use std::{
    boxed::Box,
    io::{Write, stderr},
    string::String,
    sync::{Condvar, Mutex, OnceLock, PoisonError},
    thread,
    time::Instant,
};

/// The default [`Host`]: virtual memory, `std`'s threads and clock, and messages on stderr.
///
/// The process keeps the memory of up to four dropped heaps of 4 MiB or less, for the next ones.
///
/// Each heap reserves 4 GiB of address space on a 64-bit system. That is free, except on a Linux with
/// `vm.overcommit_memory=2`, which charges for it: use a [`FixedHost`](super::FixedHost) there.
#[derive(Debug)]
pub struct StdHost {
    born: Instant,
    sleepers: Mutex<()>,
    wake: Condvar,
}

impl Default for StdHost {
    fn default() -> Self {
        Self { born: Instant::now(), sleepers: Mutex::new(()), wake: Condvar::new() }
    }
}

// SAFETY: each block is a mapping of its own, and `wait_until` returns what `ready` last did.
unsafe impl Host for StdHost {
    fn reserve(&self, at_least: usize) -> Option<Memory> {
        if let Some(spare) = spare_blocks::take(at_least) {
            return Some(spare);
        }
        // A limit on address space may refuse the usual size.
        let smaller = |&len: &usize| (len > at_least).then(|| at_least.max(len / 4));
        core::iter::successors(Some(at_least.max(virtual_memory::BLOCK)), smaller).find_map(|len| {
            Some(Memory { start: virtual_memory::reserve(len)?, len, zeroed: true })
        })
    }

    unsafe fn release(&self, memory: Memory) {
        // SAFETY: the caller's promise.
        unsafe { virtual_memory::release(memory.start.as_ptr(), memory.len) }
    }

    unsafe fn recycle(&self, memory: Memory, scrub: &dyn Fn()) {
        if !spare_blocks::keep(memory, scrub) {
            // SAFETY: the caller's promise.
            unsafe { self.release(memory) }
        }
    }

    unsafe fn commit(&self, start: *mut u8, len: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { virtual_memory::commit(start, len) }
    }

    unsafe fn decommit(&self, start: *mut u8, len: usize) {
        // SAFETY: the caller's promise.
        unsafe { virtual_memory::decommit(start, len) }
    }

    #[cfg(target_os = "linux")]
    unsafe fn expect_dense(&self, start: *mut u8, len: usize) {
        // SAFETY: the caller's promise.
        unsafe { virtual_memory::use_huge_pages(start, len) }
    }

    #[cfg(target_os = "linux")]
    unsafe fn prefault(&self, start: *mut u8, len: usize) {
        // SAFETY: the caller's promise.
        unsafe { virtual_memory::prefault(start, len) }
    }

    fn now(&self) -> Duration {
        self.born.elapsed()
    }

    fn current_thread(&self) -> NonZeroUsize {
        // `ThreadId` has no number on stable, and `thread::current` clones an `Arc`.
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        std::thread_local!(static KEY: Cell<Option<NonZeroUsize>> = const { Cell::new(None) });
        KEY.get().unwrap_or_else(|| {
            let key = NonZeroUsize::MIN.saturating_add(THREADS.fetch_add(1, Relaxed));
            KEY.set(Some(key));
            key
        })
    }

    fn thread_name(&self) -> Option<String> {
        thread::current().name().map(String::from)
    }

    fn wait_until(&self, ready: &dyn Fn() -> bool, timeout: Option<Duration>) -> bool {
        let sleeper = self.sleepers.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(timeout) = timeout else {
            drop(self.wake.wait_while(sleeper, |()| !ready()));
            return true;
        };
        let woken = self.wake.wait_timeout_while(sleeper, timeout, |()| !ready());
        !woken.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    fn spare_cpus(&self) -> usize {
        // Asking reads several files, which would be most of the cost of a new heap.
        static CPUS: OnceLock<usize> = OnceLock::new();
        *CPUS.get_or_init(|| thread::available_parallelism().map_or(0, |cpus| cpus.get() - 1))
    }

    fn spawn(&self, work: Box<dyn FnOnce() + Send>) -> bool {
        thread::Builder::new().name("kernel-gc".into()).spawn(work).is_ok()
    }

    fn wake_all(&self) {
        // A waiter holds this from its last look at `ready` until it sleeps.
        drop(self.sleepers.lock());
        self.wake.notify_all();
    }

    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    fn native_stack(&self, frame: &mut dyn FnMut(profiler_api::Frame<'_>)) {
        super::native_stack::walk(frame);
    }

    fn warn(&self, message: fmt::Arguments<'_>) {
        // `eprintln!` would panic on a closed stream.
        let _ = writeln!(stderr(), "kernel-gc: {message}");
    }

    fn fatal(&self, message: fmt::Arguments<'_>) -> ! {
        self.warn(message);
        std::process::abort()
    }
}
