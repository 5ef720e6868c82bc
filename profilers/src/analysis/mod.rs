//! Answers to questions about a heap, as plain data that can be printed or serialized.
//!
//! Attach a [`Survey`] to a live heap, or replay a recording into it, to gather what they need.

pub mod allocs;
pub mod diff;
pub mod grep;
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

/// Whether `name` means `class`: a Rust type may go without its parameters and the start of its path.
pub(crate) fn is_called(class: &str, name: &str) -> bool {
    let bare = class.split('<').next().unwrap_or(class);
    let mut paths = [class, bare].into_iter().filter_map(|class| class.strip_suffix(name));
    paths.any(|path| path.is_empty() || path.ends_with("::"))
}
