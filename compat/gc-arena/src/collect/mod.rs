//! [`Collect`]: how a type shows its pointers.

pub(crate) mod collection;
mod containers;
pub(crate) mod statics;

use crate::Collection;

/// A type that can live in an arena. [Derive it](macro@crate::Collect) where you can.
///
/// # Safety
/// 1. `trace` calls `trace` on every [`Gc`](crate::Gc) and [`GcWeak`](crate::GcWeak) that the value
///    holds. It may run any number of times in a collection, or not at all, on the arena's thread.
/// 2. Dropping the value follows none of them.
/// 3. The value gains one only in a callback that calls [`Gc::write`](crate::Gc::write) on its
///    object, whatever the [phase](crate::CollectionPhase).
pub unsafe trait Collect {
    /// `false` promises that the type holds no pointer.
    #[inline]
    fn needs_trace() -> bool
    where
        Self: Sized,
    {
        true
    }

    /// Shows `cc` the value's pointers.
    #[inline]
    fn trace(&self, _cc: &Collection) {}
}
