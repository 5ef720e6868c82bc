//! Cells that anyone can read, and that can be written only after the barrier.

use crate::{Collect, Collection, Gc, Mutation, barrier::Unlock};
use std::{
    cell::{BorrowError, BorrowMutError, Cell, Ref, RefCell, RefMut},
    cmp::Ordering,
    fmt,
};

/// An object that is one [`Lock`].
pub type GcLock<'gc, T> = Gc<'gc, Lock<T>>;
/// An object that is one [`RefLock`].
pub type GcRefLock<'gc, T> = Gc<'gc, RefLock<T>>;

/// A [`Cell`] that can hold pointers.
#[derive(Default)]
#[repr(transparent)]
pub struct Lock<T: ?Sized>(Cell<T>);

/// A [`RefCell`] that can hold pointers.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct RefLock<T: ?Sized>(RefCell<T>);

macro_rules! lock {
    ($lock:ident, $cell:ident, $as_cell:ident) => {
        impl<T> $lock<T> {
            /// A lock that holds `t`.
            #[inline]
            pub fn new(t: T) -> $lock<T> {
                Self($cell::new(t))
            }

            /// Gives the value back.
            #[inline]
            pub fn into_inner(self) -> T {
                self.0.into_inner()
            }

            /// Leaves the default, which can have no pointer and so needs no barrier.
            #[inline]
            pub fn take(&self) -> T
            where
                T: Default,
            {
                self.0.take()
            }
        }

        impl<T: ?Sized> $lock<T> {
            /// The value's address.
            #[inline]
            pub fn as_ptr(&self) -> *mut T {
                self.0.as_ptr()
            }

            /// Opens the lock without the barrier.
            ///
            /// # Safety
            /// As for [`Write::assume`](crate::barrier::Write::assume).
            #[inline]
            pub unsafe fn $as_cell(&self) -> &$cell<T> {
                &self.0
            }

            /// Borrows the value of a lock that nobody else can see.
            #[inline]
            pub fn get_mut(&mut self) -> &mut T {
                self.0.get_mut()
            }
        }

        impl<T: ?Sized> Unlock for $lock<T> {
            type Unlocked = $cell<T>;

            #[inline]
            unsafe fn unlock_unchecked(&self) -> &$cell<T> {
                &self.0
            }
        }

        impl<T> From<T> for $lock<T> {
            #[inline]
            fn from(t: T) -> Self {
                Self::new(t)
            }
        }

        impl<T> From<$cell<T>> for $lock<T> {
            #[inline]
            fn from(cell: $cell<T>) -> Self {
                Self(cell)
            }
        }
    };
}

lock!(Lock, Cell, as_cell);
lock!(RefLock, RefCell, as_ref_cell);

impl<T: Copy> Lock<T> {
    /// Copies the value out.
    #[inline]
    pub fn get(&self) -> T {
        self.0.get()
    }
}

impl<'gc, T: Copy + 'gc> Gc<'gc, Lock<T>> {
    /// Copies the value out.
    #[inline]
    pub fn get(self) -> T {
        Lock::get(&self)
    }

    /// Runs the barrier, and stores `t`.
    #[inline]
    pub fn set(self, mc: &Mutation<'gc>, t: T) {
        self.unlock(mc).set(t);
    }
}

// SAFETY: it shows its value, which changes only after the barrier (F3).
unsafe impl<T: Collect + Copy> Collect for Lock<T> {
    #[inline]
    fn needs_trace() -> bool {
        T::needs_trace()
    }

    #[inline]
    fn trace(&self, cc: &Collection) {
        // SAFETY: no callback runs, so nothing writes to the lock (F1). In place, its pointers
        // have their own addresses for profilers.
        unsafe { &*self.as_ptr() }.trace(cc);
    }
}

impl<T: Copy> Clone for Lock<T> {
    fn clone(&self) -> Self {
        Self::new(self.get())
    }
}

impl<T: Copy + fmt::Debug> fmt::Debug for Lock<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Lock").field(&self.get()).finish()
    }
}

impl<T: Copy + PartialEq> PartialEq for Lock<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T: Copy + Eq> Eq for Lock<T> {}

impl<T: Copy + PartialOrd> PartialOrd for Lock<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.0.partial_cmp(&other.0)
    }
}

impl<T: Copy + Ord> Ord for Lock<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

impl<T: ?Sized> RefLock<T> {
    /// Borrows the value.
    ///
    /// # Panics
    /// If it is borrowed mutably.
    #[inline]
    #[track_caller]
    pub fn borrow(&self) -> Ref<'_, T> {
        self.0.borrow()
    }

    /// Borrows the value, unless it is borrowed mutably.
    #[inline]
    pub fn try_borrow(&self) -> Result<Ref<'_, T>, BorrowError> {
        self.0.try_borrow()
    }
}

impl<'gc, T: ?Sized + 'gc> Gc<'gc, RefLock<T>> {
    /// [`RefLock::borrow`], for the rest of the callback.
    #[inline]
    #[track_caller]
    pub fn borrow(self) -> Ref<'gc, T> {
        RefLock::borrow(self.as_ref())
    }

    /// [`RefLock::try_borrow`], for the rest of the callback.
    #[inline]
    pub fn try_borrow(self) -> Result<Ref<'gc, T>, BorrowError> {
        self.as_ref().try_borrow()
    }

    /// Runs the barrier, and borrows the value mutably.
    ///
    /// # Panics
    /// If it is borrowed.
    #[inline]
    #[track_caller]
    pub fn borrow_mut(self, mc: &Mutation<'gc>) -> RefMut<'gc, T> {
        self.unlock(mc).borrow_mut()
    }

    /// Runs the barrier, and borrows the value mutably unless it is borrowed.
    #[inline]
    pub fn try_borrow_mut(self, mc: &Mutation<'gc>) -> Result<RefMut<'gc, T>, BorrowMutError> {
        self.unlock(mc).try_borrow_mut()
    }
}

// SAFETY: it shows its value, which changes only after the barrier (F3).
unsafe impl<T: Collect> Collect for RefLock<T> {
    #[inline]
    fn needs_trace() -> bool {
        T::needs_trace()
    }

    #[inline]
    fn trace(&self, cc: &Collection) {
        self.borrow().trace(cc);
    }
}

impl<T: fmt::Debug + ?Sized> fmt::Debug for RefLock<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lock = f.debug_tuple("RefLock");
        match self.try_borrow() {
            Ok(value) => lock.field(&value),
            Err(_) => lock.field(&format_args!("<borrowed>")),
        }
        .finish()
    }
}
