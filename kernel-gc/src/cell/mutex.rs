//! The cell that threads borrow in turn.

use crate::{
    Mode, NoGc, Peek, Trace, Visitor,
    api::{Brand, context::sealed::Writes},
    threads::lock::{Guard, Lock},
    trace::visitor::address_of,
};
use core::{
    fmt,
    marker::PhantomData,
    ops::{Deref, DerefMut},
};

/// A [`GcRefCell`](crate::GcRefCell) for a [`Shared`](crate::Shared) heap. Its holder is in a
/// [`NoGc`], so it cannot deadlock with a collection. A panic does not poison it.
///
/// ```
/// # use kernel_gc::{prelude::*, GcMutex};
/// Heap::shared().enter(|s| {
///     let total = s.alloc(GcMutex::new(40));
///     let now = s.no_gc(total, |cx, total| {
///         *total.lock(cx) += 2;
///         out(*total.lock(cx))
///     });
///     assert_eq!(now, 42);
/// });
/// ```
pub struct GcMutex<'gc, T> {
    lock: Lock<T>,
    brand: Brand<'gc>,
}

// SAFETY: no context has the brand `'static` (I6), so these only admit it to a heap, where the
// lock hands the value from thread to thread.
unsafe impl<T: Send> Send for GcMutex<'static, T> {}
// SAFETY: as above.
unsafe impl<T: Send> Sync for GcMutex<'static, T> {}

/// A locked [`GcMutex`].
pub struct GcMutexGuard<'a, T>(Guard<'a, T>);

impl<'gc, T: Trace<'gc>> GcMutex<'gc, T> {
    /// A mutex that holds `value`.
    pub fn new(value: T) -> Self {
        Self { lock: Lock::new(value), brand: PhantomData }
    }

    /// Waits for the lock. Locking it again on the same thread never returns.
    #[inline]
    pub fn lock<'a, M: Mode>(&'a self, cx: &'a NoGc<'gc, M>) -> GcMutexGuard<'a, T> {
        let mutator = cx.mutator();
        if T::HAS_EDGES {
            mutator.borrow_barrier(M::SHARED, address_of(self));
        }
        GcMutexGuard(self.lock.lock(mutator.core.host()))
    }

    /// Borrows the value to describe it, unless it is locked.
    pub fn peek<'a>(&'a self, peek: &'a Peek<'gc>) -> Option<impl Deref<Target = T> + 'a> {
        self.lock.try_lock(peek.host)
    }
}

// SAFETY: it visits its value, which changes only with the barrier.
unsafe impl<'gc, T: Trace<'gc>> Trace<'gc> for GcMutex<'gc, T> {
    type Of<'a> = GcMutex<'a, T::Of<'a>>;
    const HAS_EDGES: bool = T::HAS_EDGES;

    #[inline]
    fn trace<V: Visitor>(&self, visitor: &mut V) {
        // SAFETY: no guard outlasts its `NoGc`, and so none is used in a pause.
        unsafe { self.lock.inspect(|value| value.trace(visitor)) }
    }
}

impl<'gc, T: Trace<'gc> + Default> Default for GcMutex<'gc, T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> fmt::Debug for GcMutex<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GcMutex").finish_non_exhaustive()
    }
}

impl<T> Deref for GcMutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for GcMutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
