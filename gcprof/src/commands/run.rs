use super::record::{Launch, Program};
use crate::Status;
use crate::cli::examples;
use anyhow::Result;
use profilers::record::Settings;
use profilers::text::Bytes;
use std::path::PathBuf;

/// Run a Lox program, and report on its heap
///
/// The heap is captured at each `snapshot()` and at the program's end. To find a leak, call
/// `snapshot()` three times or more at the same point of the program's work.
#[derive(clap::Args)]
#[command(after_help = examples!(
    "gcprof run app.lox"
    "gcprof run app.lox -o app.gcprof       Keep the recording, to ask more of it"
    "gcprof run app.lox --heap-limit 64M    What fills the heap when it runs out?"
))]
pub struct Run {
    /// The program
    #[arg(value_name = "FILE.lox", value_hint = clap::ValueHint::FilePath)]
    file: PathBuf,
    /// Keep the recording in this file. An earlier one is kept as FILE.old
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The most memory that the program's heap may take
    #[arg(long, value_name = "SIZE")]
    heap_limit: Option<Bytes>,
    #[command(flatten)]
    launch: Launch,
}

impl Run {
    pub fn run(self) -> Result<Status> {
        let limit = self.heap_limit.map(|Bytes(limit)| format!("--heap-limit={limit}").into());
        let arguments = limit.into_iter().chain(["--".into(), self.file.into()]).collect();
        // Samples start dense, so that even a short program's lines are found.
        let settings = Settings { samples: Some(256), taper: true, ..Settings::default() };
        self.launch.record(Program::Lox(arguments), self.output.as_deref(), settings)
    }
}
