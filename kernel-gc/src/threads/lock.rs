//! The heap's lock, which sleeps through the [`Host`].

use crate::{
    host::Host,
    sync::{AtomicUsize, MutPtr, UnsafeCell, spin_loop},
};
use core::{
    ops::{Deref, DerefMut},
    sync::atomic::Ordering::{Acquire, Relaxed, Release},
};

const FREE: usize = 0;
const HELD: usize = 1;
const CONTENDED: usize = 2;
/// Most holders leave within this many turns, which is cheaper than a sleep.
const SPINS: usize = if cfg!(gc_loom) { 0 } else { 100 };

pub(crate) struct Lock<T> {
    word: AtomicUsize,
    /// The thread that runs foreign code under the lock, or 0. Only the holder writes it, and a
    /// thread only looks for its own key, so `Relaxed` is enough.
    calling_out: AtomicUsize,
    /// The threads that wait for it. Only a hint, so `Relaxed`.
    waiting: AtomicUsize,
    value: UnsafeCell<T>,
}

impl<T> Lock<T> {
    pub fn new(value: T) -> Self {
        let (word, calling_out) = (AtomicUsize::new(FREE), AtomicUsize::new(0));
        Self { word, calling_out, waiting: AtomicUsize::new(0), value: UnsafeCell::new(value) }
    }

    /// # Panics
    /// If this thread holds the lock already, for a callback.
    #[inline]
    pub fn lock<'a>(&'a self, host: &'a dyn Host) -> Guard<'a, T> {
        if !self.try_take() {
            self.wait(host);
        }
        self.guard(host)
    }

    pub fn try_lock<'a>(&'a self, host: &'a dyn Host) -> Option<Guard<'a, T>> {
        self.try_take().then(|| self.guard(host))
    }

    /// Locks if nobody holds the lock or waits for it.
    pub fn lock_if_unwanted<'a>(&'a self, host: &'a dyn Host) -> Option<Guard<'a, T>> {
        (self.waiting.load(Relaxed) == 0).then(|| self.try_lock(host))?
    }

    #[inline]
    fn guard<'a>(&'a self, host: &'a dyn Host) -> Guard<'a, T> {
        Guard {
            value: self.value.get_mut(),
            release: Unlock { lock: self, host, called_out: false },
        }
    }

    /// # Safety
    /// No guard is in use meanwhile.
    #[inline]
    pub unsafe fn inspect(&self, look: impl FnOnce(&T)) {
        // SAFETY: the caller's promise.
        self.value.with(|value| look(unsafe { &*value }));
    }

    /// Locks for work that calls profilers or the embedder, who must be refused, not left to
    /// deadlock, if they turn back to the heap.
    pub fn lock_for_callbacks<'a>(&'a self, host: &'a dyn Host) -> Guard<'a, T> {
        let mut guard = self.lock(host);
        self.calling_out.store(host.current_thread().get(), Relaxed);
        guard.release.called_out = true;
        guard
    }

    #[inline]
    fn try_take(&self) -> bool {
        // ORDERING: Acquire, here and in `wait`, pairs with the Release in `Unlock`.
        self.word.compare_exchange(FREE, HELD, Acquire, Relaxed).is_ok()
    }

    #[cold]
    fn wait(&self, host: &dyn Host) {
        assert!(
            self.calling_out.load(Relaxed) != host.current_thread().get(),
            "a profiler or a collection's callback tried to use the heap that called it"
        );
        self.waiting.fetch_add(1, Relaxed);
        let spun = (0..SPINS).any(|_| {
            spin_loop();
            self.word.load(Relaxed) == FREE && self.try_take()
        });
        if !spun {
            host.wait_until(&|| self.word.swap(CONTENDED, Acquire) == FREE, None);
        }
        self.waiting.fetch_sub(1, Relaxed);
    }
}

pub(crate) struct Guard<'a, T> {
    // Declared first, so that the access ends before the lock is released.
    value: MutPtr<T>,
    release: Unlock<'a, T>,
}

struct Unlock<'a, T> {
    lock: &'a Lock<T>,
    host: &'a dyn Host,
    called_out: bool,
}

impl<T> Drop for Unlock<'_, T> {
    #[inline]
    fn drop(&mut self) {
        if self.called_out {
            self.lock.calling_out.store(0, Relaxed);
        }
        if self.lock.word.swap(FREE, Release) == CONTENDED {
            self.host.wake_all();
        }
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the guard holds the lock. The pointer is copied so that no `&mut` is made.
        unsafe { &*self.value.with(|value| value) }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the guard holds the lock, and is borrowed mutably.
        unsafe { self.value.deref() }
    }
}
