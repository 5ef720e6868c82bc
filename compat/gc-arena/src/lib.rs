//! The API of gc-arena 0.5, on kernel-gc. A program that uses that crate gets this collector and its
//! profilers from a `[patch.crates-io]` entry. This package is independent of the gc-arena project.
//!
//! ```
//! use gc_arena::{Arena, Collect, Gc, Rootable, lock::GcLock};
//!
//! #[derive(Clone, Copy, Collect)]
//! #[collect(no_drop)]
//! struct Game<'gc> {
//!     best: GcLock<'gc, Option<Gc<'gc, u32>>>,
//! }
//!
//! let mut arena = Arena::<Rootable![Game<'_>]>::new(|mc| Game { best: Gc::new(mc, None.into()) });
//! arena.mutate(|mc, game| game.best.set(mc, Some(Gc::new(mc, 9000))));
//! arena.collect_all();
//! assert_eq!(arena.mutate(|_, game| game.best.get().map(|best| *best)), Some(9000));
//! ```
//!
//! The public modules are the API. `heap` maps it on [`kernel_gc::raw`].
//!
//! # The invariants that `unsafe` blocks cite
//!
//! - **F1.** A brand `'gc` comes only from a `for<'gc>` callback of one arena, which neither marks
//!   nor frees while the callback runs. Types that differ only in lifetimes have the same code.
//! - **F2.** Every `Gc` that a callback can reach leads to a value that has not been dropped, and
//!   every `GcWeak` to such a value or to a tombstone.
//! - **F3.** An object gains a pointer only in the callback that made it, or in one that calls the
//!   barrier on it. A `&Write<T>` stands for that.
//! - **F4.** An arena is traced by its own thread only, as a `trace` may change what it traces.

#[cfg(feature = "allocator-api2")]
pub mod allocator_api;
pub mod arena;
pub mod barrier;
mod collect;
mod context;
mod dynamic_roots;
mod gc;
mod gc_weak;
mod heap;
pub mod lock;
pub mod metrics;
mod unsize;

pub use arena::{Arena, CollectionPhase, Root, Rootable, rootless_arena};
pub use collect::{Collect, collection::Collection, statics::StaticCollect};
pub use context::{Finalization, Mutation};
pub use dynamic_roots::{DynamicRoot, DynamicRootSet, MismatchedRootSet};
pub use gc::Gc;
pub use gc_arena_derive::Collect;
pub use gc_weak::GcWeak;

/// Makes a type invariant in its brand, and keeps it on its thread.
type Brand<'gc> = std::marker::PhantomData<*mut &'gc ()>;

/// What the macros expand to.
#[doc(hidden)]
pub mod __private {
    pub use crate::{arena::RootedBy, unsize::Unsize};
    pub use gc_arena_derive::__brand as brand;

    /// The derive implements it too, so `no_drop` and `Drop` together do not compile.
    pub trait MustNotImplementDrop {}

    #[expect(drop_bounds, reason = "it is the impl of `Drop` itself that is forbidden")]
    impl<T: Drop + ?Sized> MustNotImplementDrop for T {}
}
