//! The pointer that threads share without a lock.

use crate::{
    Concrete, Gc, Object, Reader, Trace, Visitor, Writer,
    api::{Brand, context::keep},
    sync::AtomicPtr,
    trace::visitor::address_of,
};
use core::{
    fmt,
    marker::PhantomData,
    ptr::{self, NonNull},
    sync::atomic::Ordering::{AcqRel, Acquire, Release},
};

/// A nullable pointer that the threads of a [`Shared`](crate::Shared) heap can change at once. A
/// store releases and a load acquires. As no object is reused while anyone can see it, there is no
/// ABA problem.
///
/// ```
/// # use kernel_gc::{prelude::*, GcAtomic};
/// Heap::shared().enter(|s| {
///     let winner = s.alloc(GcAtomic::new(None));
///     assert!(winner.compare_exchange(s, None, Some(s.alloc_str("first"))).is_ok());
///     assert!(winner.compare_exchange(s, None, Some(s.alloc_str("second"))).is_err());
///     assert_eq!(winner.load(s).as_deref(), Some("first"));
/// });
/// ```
pub struct GcAtomic<'gc, T: ?Sized> {
    pointer: AtomicPtr<u8>,
    target: PhantomData<(Brand<'gc>, *mut T)>,
}

// SAFETY: as for `Gc<'static, T>`.
unsafe impl<T: ?Sized> Send for GcAtomic<'static, T> {}
// SAFETY: as for `Gc<'static, T>`; and every access is atomic.
unsafe impl<T: ?Sized> Sync for GcAtomic<'static, T> {}

impl<'gc, T: ?Sized + Concrete<'gc>> GcAtomic<'gc, T> {
    /// A cell that holds `target`.
    #[inline]
    pub fn new(target: Option<Gc<'gc, T>>) -> Self {
        Self { pointer: AtomicPtr::new(Self::encode(target)), target: PhantomData }
    }

    /// The target, which stays alive for as long as `cx` does.
    #[inline]
    pub fn load(&self, cx: &impl Reader<'gc>) -> Option<Gc<'gc, T>> {
        Self::decode(cx, self.pointer.load(Acquire))
    }

    /// Stores a target.
    #[inline]
    pub fn store(&self, cx: &impl Writer<'gc>, target: Option<Gc<'gc, T>>) {
        self.pointer.store(self.announce(cx, target), Release);
    }

    /// Stores a target, and returns the one before.
    #[inline]
    pub fn swap(&self, cx: &impl Writer<'gc>, target: Option<Gc<'gc, T>>) -> Option<Gc<'gc, T>> {
        Self::decode(cx, self.pointer.swap(self.announce(cx, target), AcqRel))
    }

    /// Stores `new` if the cell holds the very object `expected`. Otherwise returns what it holds.
    #[inline]
    pub fn compare_exchange(
        &self,
        cx: &impl Writer<'gc>,
        expected: Option<Gc<'gc, T>>,
        new: Option<Gc<'gc, T>>,
    ) -> Result<(), Option<Gc<'gc, T>>> {
        let (expected, new) = (Self::encode(expected), self.announce(cx, new));
        let outcome = self.pointer.compare_exchange(expected, new, AcqRel, Acquire);
        outcome.map(drop).map_err(|found| Self::decode(cx, found))
    }

    #[inline(always)]
    fn announce<C: Writer<'gc>>(&self, cx: &C, target: Option<Gc<'gc, T>>) -> *mut u8 {
        cx.mutator().store_barrier(C::SHARED, address_of(self), &target);
        Self::encode(target)
    }

    #[inline(always)]
    fn encode(target: Option<Gc<'gc, T>>) -> *mut u8 {
        target.map_or(ptr::null_mut(), |target| target.pointer.as_ptr())
    }

    #[inline(always)]
    fn decode(cx: &impl Reader<'gc>, pointer: *mut u8) -> Option<Gc<'gc, T>> {
        // SAFETY: the cell held it since the last safepoint, and it is rooted before the next (I3).
        keep(cx, NonNull::new(pointer).map(|pointer| unsafe { Gc::from_pointer(pointer) }))
    }
}

// SAFETY: it visits its one edge, which changes only with the barrier.
unsafe impl<'gc, T: ?Sized + Object<'gc>> Trace<'gc> for GcAtomic<'gc, T> {
    type Of<'a> = GcAtomic<'a, T::Rebranded<'a>>;
    const STEADY: bool = true;

    #[inline(always)]
    fn trace<V: Visitor>(&self, visitor: &mut V) {
        match self.pointer.load(Acquire).addr() {
            0 => visitor.null(address_of(self)),
            target => visitor.edge(address_of(self), target),
        }
    }
}

impl<'gc, T: ?Sized + Concrete<'gc>> Default for GcAtomic<'gc, T> {
    fn default() -> Self {
        Self::new(None)
    }
}

impl<T: ?Sized> fmt::Debug for GcAtomic<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("GcAtomic").field(&self.pointer.load(Acquire)).finish()
    }
}
