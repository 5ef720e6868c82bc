//! Keeps a profiler's panics, in hooks and in its destructor, from reaching the heap.

use alloc::boxed::Box;
use alloc::string::String;
use core::any::Any;
use core::ops::{Deref, DerefMut};

/// What a panic carried.
pub(crate) type Panic = Guarded<dyn Any + Send>;

/// Runs `work`, and catches its panic where panics can be caught.
#[inline]
pub(crate) fn catch<R>(work: impl FnOnce() -> R) -> Result<R, Panic> {
    #[cfg(feature = "std")]
    return std::panic::catch_unwind(core::panic::AssertUnwindSafe(work)).map_err(Guarded::new);
    #[cfg(not(feature = "std"))]
    Ok(work())
}

impl Panic {
    pub fn message(&self) -> String {
        let text = self.downcast_ref::<&str>().copied();
        text.or(self.downcast_ref::<String>().map(String::as_str)).unwrap_or("no message").into()
    }

    /// Lets the panic go on.
    pub fn resume(self) {
        #[cfg(feature = "std")]
        std::panic::resume_unwind(self.into_inner());
    }
}

/// A box whose contents may panic when dropped, without harm to whoever drops it.
pub(crate) struct Guarded<T: ?Sized>(Option<Box<T>>);

const PRESENT: &str = "only taking the guard apart empties it";

impl<T: ?Sized> Guarded<T> {
    pub fn new(contents: Box<T>) -> Self {
        Self(Some(contents))
    }

    pub fn into_inner(mut self) -> Box<T> {
        self.0.take().expect(PRESENT)
    }
}

impl<T: ?Sized> Deref for Guarded<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect(PRESENT)
    }
}

impl<T: ?Sized> DerefMut for Guarded<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().expect(PRESENT)
    }
}

impl<T: ?Sized> Drop for Guarded<T> {
    fn drop(&mut self) {
        // The panic's payload could panic in its own destructor, and so on for ever.
        core::mem::forget(catch(|| drop(self.0.take())));
    }
}
