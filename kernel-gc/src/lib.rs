//! A precise, non-moving, generational garbage collector with a safe API, for runtimes and kernels.
//!
//! ```
//! use kernel_gc::prelude::*;
//!
//! #[derive(Trace)]
//! struct Node<'gc> {
//!     value: i64,
//!     next: GcCell<Option<Gc<'gc, Node<'gc>>>>,
//! }
//!
//! Heap::new().enter(|s| {
//!     let first = s.alloc(Node { value: 1, next: GcCell::new(None) });
//!     let second = s.alloc(Node { value: 2, next: GcCell::new(Some(first)) });
//!     first.next.set(s, Some(second)); // a cycle
//!     s.collect();
//!     assert_eq!(first.next.get(s).map(|node| node.value), Some(2));
//! });
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Make a heap, and enter it | [`Heap`], [`Builder`], [`Scope`], [`NoGc`] |
//! | Allocate | [`Context`], [`Gc`], [`Trace`](macro@Trace) |
//! | Change an object | [`GcCell`], [`GcRefCell`], [`GcAtomic`], [`GcMutex`], [`GcVec`], [`GcMap`] |
//! | Hold one from outside | [`Handle`], [`WeakHandle`], [`ToggleRef`] |
//! | Hear of one's death | [`Weak`], [`WeakMap`], [`Interner`], [`Writer::register_finalizer`] |
//! | Profile | [`Heap::attach`], [`Describe`], [`Writer::describe_sample`] |
//! | Run without an operating system | [`host`] |
//! | Build a JIT or another front end | [`raw`] |
//!
//! # How a collection goes
//!
//! Objects have no headers: a span of pages holds one type, and bitmaps beside it say which
//! objects are *old*, that is, have survived a collection. Allocation bumps a pointer through the
//! slots that are not old. A *minor* collection traces only young objects, and a *full* one all.
//!
//! 1. A thread stops the others at their safepoints (`collector::pause`).
//! 2. Togglerefs are asked. In a minor collection, the cells of old objects that barriers have
//!    marked dirty are traced again (`collector::marker::remembered`).
//! 3. All that the roots reach is marked (`collector::marker`).
//! 4. Ephemerons reach their fixpoint, and short weak references to the unmarked are cleared.
//! 5. Unmarked objects with finalizers are queued and marked, and ephemerons settle again.
//! 6. Long weak references are cleared, and the marks become the old bits (`collector::cycle`).
//! 7. Profilers hear of it and may scan (`profiling`), and the world restarts.
//! 8. Spans are sorted by their bits (`memory::sweep`), and destructors run.
//!
//! # The invariants that `unsafe` blocks cite
//!
//! - **I1.** A heap's regions, core and mutator records stay in place until the heap is dropped,
//!   and nothing that refers to them outlives that. Inside the crate, their `'static` means this.
//! - **I2.** At a safepoint, every root, and every edge of a reachable object, is the address of an
//!   initialized object of the kind that its page has.
//! - **I3.** Every `Gc<'s>` of a [`Scope`] is on its root stack, or is reached from there by edges
//!   that cannot change. Under a [`NoGc`] or a [`Peek`] no collection runs. Code that is given only
//!   `'gc` values has no context, and so reaches no safepoint.
//! - **I4.** An old object refers to a young one only from a dirty cell, or if the young one is in
//!   a gray set, or if the next collection must be full.
//! - **I5.** A mutator record belongs to its thread while that runs, and otherwise to the holder of
//!   the heap's lock in a pause.
//! - **I6.** A brand comes only from a `for<'i>` closure, and names one context of one heap. Types
//!   that differ only in their brand have the same layout and the same code.

#![no_std]

extern crate alloc;
extern crate self as kernel_gc;
#[cfg(feature = "std")]
extern crate std;

mod api;
mod cell;
mod collections;
mod collector;
mod error;
pub mod host;
mod memory;
mod profiling;
pub mod raw;
mod references;
mod sync;
mod threads;
mod trace;

pub use api::{
    builder::Builder,
    context::{Context, NoGc, Reader, Writer},
    describe::{Describe, Description, KeyName, Keyed, Peek, Shown},
    gc::{AnyGc, ById, Gc},
    heap::{Heap, Stats},
    mode::{Admits, Local, Mode, Movable, Shared},
    pointee::{Concrete, Object, Pointee},
    scope::{Out, Scope, out},
    walk::WalkedObject,
};
pub use cell::{GcAtomic, GcCell, GcMutex, GcMutexGuard, GcRefCell};
pub use collections::{GcMap, GcVec, Interner, WeakMap};
pub use collector::verifier::{EdgeFault, VerifyError};
pub use error::{AllocError, BuildError, Refused};
pub use profiler_api::{self, RootSource, event::Toggle};
pub use profiling::samples::SampleStack;
pub use references::{
    Weakness,
    ephemeron::Ephemeron,
    finalization::Finalizer,
    handle::{Handle, PinnedHandle, ToggleRef, WeakHandle},
    roots::Origin,
    weak::{AnyWeak, Weak},
};
#[doc(hidden)]
pub use trace::derive as __derive;
pub use trace::{
    Trace,
    leaf::{External, Leaf},
    visitor::Visitor,
};

/// Implements [`Trace`](trait@Trace) for a struct or an enum.
///
/// The type has at most one lifetime, which is the brand of its pointers, and must not implement
/// `Drop`: put what needs dropping in a field of its own. Each type parameter is traced, unless it
/// is bounded by `'static`.
///
/// | Attribute | On | Effect |
/// |---|---|---|
/// | `#[trace(describe)]` | the type | Profilers use its [`Describe`] |
/// | `#[trace(crate = path)]` | the type | Names this crate, if it has been renamed |
/// | `#[trace(skip)]` | a field | Leaves out a field, whose type must be `'static` |
/// | `#[trace(name = "…")]` | a field | Gives its edges another name in profiles |
///
/// ```
/// # use kernel_gc::prelude::*;
/// #[derive(Trace)]
/// enum Tree<'gc, T> {
///     Leaf(T),
///     Branch { left: Gc<'gc, Self>, right: Gc<'gc, Self> },
///     Unread(#[trace(skip)] std::fs::File),
/// }
/// Heap::new().enter(|s| {
///     let leaf = s.alloc(Tree::Leaf(7));
///     assert!(matches!(*s.alloc(Tree::Branch { left: leaf, right: leaf }), Tree::Branch { .. }));
/// });
/// ```
pub use kernel_gc_derive::Trace;

/// What nearly every user of a heap needs.
pub mod prelude {
    pub use crate::{
        Context, Gc, GcCell, GcMap, GcRefCell, GcVec, Handle, Heap, Leaf, NoGc, Reader, Scope,
        Trace, Writer, out,
    };
}
