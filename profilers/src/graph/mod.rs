//! A scanned heap as a compact graph, and the searches that every analysis rests on.
//!
//! [`Snapshot::capture`] turns a scan into flat arrays and folds each helper object, such as a
//! vector's storage, into its owner. [`Dominators`] says what each object retains, and [`Paths`]
//! how it is reached.

mod bits;
mod capture;
mod census;
mod column;
mod dominators;
mod ephemerons;
mod fold;
mod ids;
mod names;
mod path;
#[cfg(feature = "analysis")]
mod patterns;
mod search;
mod semidominators;
mod snapshot;

/// How many random lookups are made in one tight loop, so that their cache misses overlap.
const BATCH: usize = 1024;

pub use capture::{Detail, GraphError};
pub use census::ClassTotal;
pub use dominators::{Dominators, Subtree};
pub use path::Path;
pub use search::Paths;
pub use snapshot::{Class, Node, Reference, Snapshot, Via};

#[cfg(any(feature = "analysis", feature = "v8"))]
pub(crate) use bits::Bits;
#[cfg(feature = "v8")]
pub(crate) use column::Column;
#[cfg(feature = "analysis")]
pub(crate) use names::Names;
#[cfg(feature = "analysis")]
pub(crate) use patterns::{Pattern, Patterns};
