//! A global allocator that can refuse, and that measures, for each thread by itself.

use std::alloc::{GlobalAlloc, Layout, System};
use std::{cell::Cell, ptr, thread};

thread_local! {
    /// The requests refused so far, while refusing.
    static REFUSED: Cell<Option<usize>> = const { Cell::new(None) };
    static HELD: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
}

struct Watched;

#[global_allocator]
static ALLOCATOR: Watched = Watched;

// SAFETY: every block is the system allocator's.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // A failed assertion needs memory for its message.
        if let Some(refused) = REFUSED.get().filter(|_| !thread::panicking()) {
            REFUSED.set(Some(refused + 1));
            return ptr::null_mut();
        }
        HELD.set(HELD.get() + layout.size() as isize);
        PEAK.set(PEAK.get().max(HELD.get()));
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HELD.set(HELD.get() - layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Runs `work` with no memory to be had, and counts its requests. One that cannot fail aborts the
/// tests.
pub fn refusing<R>(work: impl FnOnce() -> R) -> (R, usize) {
    REFUSED.set(Some(0));
    (work(), REFUSED.take().expect("calls do not nest"))
}

/// The most bytes that `work` held at once.
pub fn peak_of(work: impl FnOnce()) -> usize {
    let before = HELD.get();
    PEAK.set(before);
    work();
    (PEAK.get() - before) as usize
}
