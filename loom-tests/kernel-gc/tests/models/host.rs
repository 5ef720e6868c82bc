//! A host whose threads and sleeping are loom's.

use kernel_gc::host::{Host, Memory};
use loom::sync::{Condvar, Mutex};
use std::{
    alloc::{Layout, alloc, dealloc},
    cell::Cell,
    fmt,
    num::NonZeroUsize,
    ptr::NonNull,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

/// Small, since each word of a region's bitmaps becomes one of loom's atomics.
pub const REGION: usize = 48 << 10;

/// It sleeps and wakes as `StdHost` does.
#[derive(Default)]
pub struct LoomHost {
    sleepers: Mutex<()>,
    wake: Condvar,
}

loom::thread_local!(static IS_COLLECTOR: Cell<bool> = Cell::new(false));

pub fn on_collector_thread() -> bool {
    IS_COLLECTOR.with(Cell::get)
}

fn layout(len: usize) -> Layout {
    Layout::from_size_align(len, 2048).unwrap()
}

// SAFETY: each block is an allocation of its own, and `wait_until` returns only once `ready` has.
unsafe impl Host for LoomHost {
    fn reserve(&self, at_least: usize) -> Option<Memory> {
        let len = at_least.max(REGION);
        // SAFETY: the length is not zero.
        Some(Memory { start: NonNull::new(unsafe { alloc(layout(len)) })?, len, zeroed: false })
    }

    unsafe fn release(&self, memory: Memory) {
        // SAFETY: `reserve` made it with this layout.
        unsafe { dealloc(memory.start.as_ptr(), layout(memory.len)) }
    }

    fn current_thread(&self) -> NonZeroUsize {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        loom::thread_local!(static KEY: usize = THREADS.fetch_add(1, Relaxed));
        KEY.with(|&key| NonZeroUsize::MIN.saturating_add(key))
    }

    fn wait_until(&self, ready: &dyn Fn() -> bool, _timeout: Option<Duration>) -> bool {
        let mut sleeper = self.sleepers.lock().unwrap();
        while !ready() {
            sleeper = self.wake.wait(sleeper).unwrap();
        }
        true
    }

    fn wake_all(&self) {
        drop(self.sleepers.lock());
        self.wake.notify_all();
    }

    fn spawn(&self, work: Box<dyn FnOnce() + Send>) -> bool {
        crate::harness::spawn(|| {
            IS_COLLECTOR.with(|flag| flag.set(true));
            work();
        });
        true
    }

    fn fatal(&self, message: fmt::Arguments<'_>) -> ! {
        panic!("{message}")
    }
}
