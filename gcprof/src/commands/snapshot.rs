use crate::Status;
use crate::cli::examples;
use crate::screen::{GOOD, tell};
use anyhow::Result;
use profilers::environment::request_snapshot;
use std::path::PathBuf;
use std::time::Duration;

/// Ask a program that is being recorded for a snapshot
///
/// Its heap takes one at the next safepoint. The recording can be analysed while it grows.
#[derive(clap::Args)]
#[command(after_help = examples!(
    "gcprof record -o app.gcprof -- ./app &"
    "gcprof snapshot app.gcprof && gcprof top app.gcprof"
))]
pub struct Snapshot {
    /// The recording that the program is writing
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file: PathBuf,
    /// How long to wait for an idle heap
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = duration)]
    timeout: Duration,
}

/// Reads `500ms`, `2m`, or a bare number of seconds.
pub fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    humantime::parse_duration(text)
        .or_else(|error| humantime::parse_duration(&format!("{text}s")).or(Err(error)))
}

impl Snapshot {
    pub fn run(self) -> Result<Status> {
        request_snapshot(&self.file, self.timeout)?;
        tell(GOOD, "Added", format_args!("a snapshot to {}", self.file.display()));
        Ok(Status::Success)
    }
}
