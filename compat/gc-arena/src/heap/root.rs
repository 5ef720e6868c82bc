//! The root. It is an object like any other, so it has a barrier and its fields have names.

use super::Heap;
use crate::{Collect, Collection};
use kernel_gc::raw::RawGc;
use std::any::type_name;

/// Empty once `map_root` has taken the value.
struct RootSlot<T>(Option<T>);

// SAFETY: it shows its value, which changes only after the barrier in `root_mut`.
unsafe impl<T: Collect> Collect for RootSlot<T> {
    fn trace(&self, cc: &Collection) {
        self.0.trace(cc);
    }
}

impl Heap {
    pub fn set_root<T: Collect>(&self, root: T) {
        let slot = self.allocate(RootSlot(Some(root)), type_name::<T>);
        self.shared.root.set(Some(RawGc::from_ptr(slot.cast())));
        self.changed.set(true);
    }

    #[inline]
    fn root_object(&self) -> RawGc {
        self.shared.root.get().expect("an arena has a root")
    }

    /// # Safety
    /// The root is a `T`.
    #[inline]
    pub unsafe fn root<T>(&self) -> &T {
        // SAFETY: the caller's promise, and only `take_root` empties the slot, which it lets go of.
        unsafe {
            self.root_object().as_ptr().cast::<RootSlot<T>>().as_ref().0.as_ref().unwrap_unchecked()
        }
    }

    /// Runs the barrier on the root.
    ///
    /// # Safety
    /// The root is a `T`, and nothing else refers to it while the result does.
    #[inline]
    #[expect(clippy::mut_from_ref, reason = "the callback needs the heap beside its root")]
    pub unsafe fn root_mut<T>(&self) -> &mut T {
        self.barrier(self.root_object());
        // SAFETY: as for `root`.
        unsafe {
            self.root_object().as_ptr().cast::<RootSlot<T>>().as_mut().0.as_mut().unwrap_unchecked()
        }
    }

    /// # Safety
    /// The root is a `T`, and nothing refers to it.
    pub unsafe fn take_root<T>(&self) -> T {
        let mut slot = self.root_object().as_ptr().cast::<RootSlot<T>>();
        self.shared.root.set(None);
        // SAFETY: as for `root`.
        unsafe { slot.as_mut().0.take().unwrap_unchecked() }
    }
}
