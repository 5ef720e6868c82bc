//! The safe API: heaps, contexts and pointers.

pub(crate) mod allocate;
pub(crate) mod builder;
pub(crate) mod context;
pub(crate) mod control;
pub(crate) mod describe;
pub(crate) mod gc;
pub(crate) mod heap;
pub(crate) mod mode;
pub(crate) mod pointee;
pub(crate) mod scope;
pub(crate) mod walk;

/// Makes a type invariant in `'gc`, and neither `Send` nor `Sync`.
pub(crate) type Brand<'gc> = core::marker::PhantomData<*mut &'gc ()>;
