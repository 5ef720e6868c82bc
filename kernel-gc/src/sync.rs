//! The one place that chooses between the real atomics and cells, and loom's.

#[cfg(not(gc_loom))]
pub(crate) use alloc::sync::Arc;
#[cfg(not(gc_loom))]
pub(crate) use core::{
    hint::spin_loop,
    sync::atomic::{AtomicPtr, AtomicUsize, fence},
};
#[cfg(gc_loom)]
pub(crate) use loom::{
    cell::{MutPtr, UnsafeCell},
    hint::spin_loop,
    sync::{
        Arc,
        atomic::{AtomicPtr, AtomicUsize, fence},
    },
};
#[cfg(not(gc_loom))]
pub(crate) use real::{MutPtr, UnsafeCell};

/// The part of loom's cell that the collector uses. Under loom an access lasts while its
/// `MutPtr` does, and two that are not ordered fail the model.
#[cfg(not(gc_loom))]
mod real {
    pub struct UnsafeCell<T>(core::cell::UnsafeCell<T>);

    impl<T> UnsafeCell<T> {
        pub fn new(value: T) -> Self {
            Self(value.into())
        }

        #[inline]
        pub fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
            read(self.0.get())
        }

        #[inline]
        pub fn get_mut(&self) -> MutPtr<T> {
            MutPtr(self.0.get())
        }
    }

    pub struct MutPtr<T>(*mut T);

    impl<T> MutPtr<T> {
        #[inline]
        pub fn with<R>(&self, access: impl FnOnce(*mut T) -> R) -> R {
            access(self.0)
        }

        /// # Safety
        /// The cell is alive, and nothing else uses it while the result does.
        #[inline]
        #[expect(clippy::mut_from_ref, reason = "loom's signature")]
        pub unsafe fn deref(&self) -> &mut T {
            // SAFETY: the caller's promise.
            unsafe { &mut *self.0 }
        }
    }
}
