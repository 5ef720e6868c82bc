use super::record::{Launch, Program};
use crate::Status;
use crate::cli::examples;
use crate::screen::{self, DIM, tell};
use anyhow::Result;
use profilers::record::Settings;
use std::path::PathBuf;

pub const NAME: &str = "server.lox";
pub const SOURCE: &str = include_str!("server.lox");

/// Run a small Lox service that leaks, and see the leak found
#[derive(clap::Args)]
#[command(after_help = examples!(
    "gcprof demo"
    "gcprof demo -o demo.gcprof           Keep the recording, to try the other commands"
    "gcprof demo --source > server.lox    Fix the leak, and check with `gcprof run`"
))]
pub struct Demo {
    /// Keep the recording in this file. An earlier one is kept as FILE.old
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print the service's source, and do not run it
    #[arg(long)]
    source: bool,
    #[command(flatten)]
    launch: Launch,
}

impl Demo {
    pub fn run(self) -> Result<Status> {
        if self.source {
            return screen::print_plain(SOURCE.as_bytes()).map(|()| Status::Success);
        }
        let settings = Settings { samples: Some(8 << 10), ..Settings::default() };
        let program = Program::Lox(vec!["--demo".into()]);
        let status = self.launch.record(program, self.output.as_deref(), settings)?;
        tell(
            DIM,
            "Also:",
            "`gcprof demo --source` prints the program, and `gcprof run` runs yours",
        );
        Ok(status)
    }
}
