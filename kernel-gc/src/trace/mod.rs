//! [`Trace`]: how a type shows its pointers to the collector and to profilers alike.

#[doc(hidden)]
pub mod derive;
mod impls;
pub(crate) mod leaf;
pub(crate) mod visitor;

use crate::{Description, KeyName, Peek};
use core::mem::{self, ManuallyDrop};
use visitor::Visitor;

/// A type that can live in the heap whose pointers have the brand `'gc`.
///
/// [Derive it](macro@crate::Trace). Write it by hand only for a container that cannot derive it:
///
/// ```
/// use kernel_gc::{Trace, Visitor};
/// use smallvec::SmallVec;
///
/// struct Few<T>(SmallVec<[T; 4]>);
///
/// // SAFETY: every element is visited, `Of` changes only the elements, and `SmallVec` neither
/// // changes behind a shared reference nor looks at its elements when it drops them.
/// unsafe impl<'gc, T: Trace<'gc>> Trace<'gc> for Few<T> {
///     type Of<'a> = Few<T::Of<'a>>;
///     const HAS_EDGES: bool = T::HAS_EDGES;
///
///     fn trace<V: Visitor>(&self, visitor: &mut V) {
///         visitor.elements(&self.0);
///     }
/// }
/// ```
///
/// # Safety
/// 1. `trace` visits every [`Gc`](crate::Gc) that the value owns, and has no other effect. It may
///    run any number of times, on any thread, though never on two at once. What it does not visit is `'static`.
/// 2. Those pointers change only through this crate's cells, and the value shares them with no
///    other value.
/// 3. `Of<'a>` is `Self` with `'gc` replaced by `'a` and nothing else changed, and it is a
///    different type for each different `Self`.
/// 4. Dropping the value follows no `Gc`: its target may be gone by then.
pub unsafe trait Trace<'gc>: Sized {
    /// This type under another brand.
    type Of<'a>: Trace<'a> + 'a;

    /// `false` promises that `trace` visits no pointer, so that it can be skipped.
    const HAS_EDGES: bool = true;

    /// `true` promises that `trace` may run on a collector thread while mutators use the value:
    /// what it reads never changes, or is atomic. Other types are traced in pauses.
    const STEADY: bool = false;

    /// Shows `visitor` what this value owns.
    fn trace<V: Visitor>(&self, visitor: &mut V);

    /// The derive routes this to [`Describe::describe`](crate::Describe::describe).
    #[doc(hidden)]
    #[inline]
    fn __describe(&self, _peek: &Peek<'gc>, _description: &mut Description<'_>) {}

    /// The derive routes this to [`Describe::name_key`](crate::Describe::name_key).
    #[doc(hidden)]
    #[inline]
    fn __name_key(&self, _peek: &Peek<'gc>, _name: &mut KeyName<'_>) {}

    /// The derive routes this and the next two to the methods of [`Describe`](crate::Describe).
    #[doc(hidden)]
    #[inline]
    fn __name_element(&self, _: &Peek<'gc>, _field: &str, _index: usize, _: &mut KeyName<'_>) {}

    #[doc(hidden)]
    #[inline]
    fn __describe_slice(slice: &[Self], _: &Peek<'gc>, description: &mut Description<'_>) {
        description.length(slice.len());
    }

    #[doc(hidden)]
    #[inline]
    fn __name_in_slice(_: &[Self], _: &Peek<'gc>, _index: usize, _: &mut KeyName<'_>) {}
}

/// Changes the brand of a value (I6).
///
/// # Safety
/// `A` and `B` differ in lifetimes only, and the value's pointers stay alive for the new brand.
#[inline(always)]
pub(crate) unsafe fn rebrand<A, B>(value: A) -> B {
    const { assert!(size_of::<A>() == size_of::<B>()) };
    // SAFETY: lifetimes do not affect layout.
    unsafe { mem::transmute_copy(&ManuallyDrop::new(value)) }
}
