//! One module for each command: its arguments, its call to the library, and its layout.

pub mod allocs;
pub mod demo;
pub mod diff;
pub mod export;
pub mod grep;
pub mod interpret;
pub mod leaks;
pub mod new_plugin;
pub mod pauses;
pub mod record;
pub mod replay;
pub mod report;
pub mod run;
pub mod snapshot;
pub mod top;
pub mod why;

/// What an analysis asks for. A recording gives every sample that it has, whatever this is.
const AS_RECORDED: u64 = u64::MAX;
const SEE_MORE: &str = "raise --limit";
