//! The host for programs that have memory and nothing else.

use super::{Host, Memory, OneThread, Platform};
use crate::threads::lock::Lock;
use alloc::{string::String, sync::Arc, vec::Vec};
use core::{fmt, mem::MaybeUninit, num::NonZeroUsize, ptr::NonNull, time::Duration};

/// A [`Host`] over regions of plain memory. It needs no operating system, virtual memory, threads
/// or clock.
///
/// A heap takes the largest region that is free, and more when it runs short. It trims each to
/// whole pages, and gives them back when it is dropped. Clones of a host share its regions.
///
/// ```
/// use kernel_gc::{Builder, host::FixedHost, prelude::*};
/// # let region = |bytes| Box::leak(Box::new_uninit_slice(bytes));
///
/// let host = FixedHost::new(region(128 << 10));
/// let heap: Heap = Builder::new(host.clone()).build()?;
/// let fits = || heap.enter(|s| s.try_alloc_with(1 << 20, |_| 0u8).is_ok());
/// assert!(!fits());
/// host.add_region(region(2 << 20));
/// assert!(fits());
/// # Ok::<(), kernel_gc::BuildError>(())
/// ```
pub struct FixedHost<P = OneThread>(Arc<Shared<P>>);

struct Shared<P> {
    platform: P,
    regions: Regions,
}

struct Regions(Lock<Vec<Region>>);

// SAFETY: each region was a `&'static mut` of bytes, which any thread may have.
unsafe impl Send for Regions {}
// SAFETY: as above, and the lock guards the list.
unsafe impl Sync for Regions {}

/// A lent region keeps its entry, so that taking it back allocates nothing.
struct Region {
    memory: Memory,
    lent: bool,
}

impl FixedHost {
    /// A host for heaps that one thread uses at a time.
    pub fn new(region: &'static mut [MaybeUninit<u8>]) -> Self {
        Self::with_platform(region, OneThread)
    }
}

impl<P: Platform> FixedHost<P> {
    /// A host with the threads, clock and console of `platform`.
    pub fn with_platform(region: &'static mut [MaybeUninit<u8>], platform: P) -> Self {
        let host = Self(Arc::new(Shared { platform, regions: Regions(Lock::new(Vec::new())) }));
        host.add_region(region);
        host
    }

    /// Offers one more region, at any time. No object spans two.
    pub fn add_region(&self, region: &'static mut [MaybeUninit<u8>]) {
        let memory =
            Memory { len: region.len(), start: NonNull::from(region).cast(), zeroed: false };
        self.0.regions.0.lock(self).push(Region { memory, lent: false });
    }

    /// Calls the platform, which is safe code and so cannot be trusted not to unwind.
    fn ask<R>(&self, question: impl FnOnce(&P) -> R) -> R {
        abort_on_unwind(|| question(&self.0.platform))
    }
}

/// A panic cannot leave a function of this ABI.
extern "C" fn abort_on_unwind<R>(work: impl FnOnce() -> R) -> R {
    work()
}

// SAFETY: each region was borrowed for ever, and is lent to one heap at a time. `wait_until` returns
// what `ready` last did unless its timeout has passed. All foreign code is in `abort_on_unwind`.
unsafe impl<P: Platform> Host for FixedHost<P> {
    fn reserve(&self, at_least: usize) -> Option<Memory> {
        let mut regions = self.0.regions.0.lock(self);
        let fitting = regions.iter_mut().filter(|it| !it.lent && it.memory.len >= at_least);
        let largest = fitting.max_by_key(|region| region.memory.len)?;
        largest.lent = true;
        Some(largest.memory)
    }

    unsafe fn release(&self, memory: Memory) {
        let mut regions = self.0.regions.0.lock(self);
        let is_it = |it: &Memory| (it.start, it.len) == (memory.start, memory.len);
        regions.iter_mut().filter(|it| is_it(&it.memory)).for_each(|region| region.lent = false);
    }

    fn now(&self) -> Duration {
        self.ask(P::now)
    }

    fn current_thread(&self) -> NonZeroUsize {
        NonZeroUsize::MIN.saturating_add(self.ask(P::current_thread) as usize)
    }

    fn thread_name(&self) -> Option<String> {
        self.ask(P::thread_name)
    }

    fn wait_until(&self, ready: &dyn Fn() -> bool, timeout: Option<Duration>) -> bool {
        super::poll_until(self, ready, timeout, || self.ask(P::relax))
    }

    fn request_safepoint(&self, thread: NonZeroUsize) {
        self.ask(|platform| platform.request_safepoint((thread.get() - 1) as u32));
    }

    fn warn(&self, message: fmt::Arguments<'_>) {
        self.ask(|platform| platform.warn(message));
    }

    fn fatal(&self, message: fmt::Arguments<'_>) -> ! {
        abort_on_unwind(|| panic!("kernel-gc: {message}"))
    }
}

impl<P> Clone for FixedHost<P> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<P> fmt::Debug for FixedHost<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FixedHost").finish_non_exhaustive()
    }
}
