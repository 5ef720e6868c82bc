//! Answers to questions about a heap, as plain data that can be printed or serialized.
//!
//! Attach a [`Survey`] to a live heap, or replay a recording into it, to gather what they need.

pub mod allocs;
pub mod diff;
pub mod leaks;
pub mod pauses;
mod summary;
mod survey;
#[cfg(feature = "symbols")]
mod symbols;
mod timeline;
pub mod top;
mod tree;
pub mod why;

pub use summary::Summary;
pub use survey::{Pick, Survey};
pub use timeline::{Moment, Span, SpanKind, Timeline};
pub use tree::{Branch, Tree};
