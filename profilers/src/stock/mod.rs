//! Profilers that are ready to attach. They use nothing that a stranger's plugin could not, and
//! none needs `std`.

mod budget;
mod census;
mod collection_log;
mod fan_in;
mod retainers;
mod sampler;

pub use budget::Budget;
pub use census::{Census, CensusLine, TypeCensus};
pub use collection_log::CollectionLog;
pub use fan_in::FanIn;
pub use retainers::Retainers;
pub use sampler::{Estimate, LiveSample, Location, Sampler, Site};

use alloc::format;
use alloc::string::String;
use profiler_api::Report;

/// The rows that a report shows, unless the option `top` says otherwise.
const DEFAULT_TOP: usize = 20;

/// A table's title, which owns up to the rows that were left out.
fn titled(title: &str, shown: usize, all: usize) -> String {
    if shown < all { format!("{title} ({shown} of {all})") } else { title.into() }
}

fn no_snapshot() -> Report {
    Report::new().incomplete("the heap took no snapshot")
}
