use super::snapshot::duration;
use crate::Status;
use crate::cli::examples;
use crate::input::Input;
use crate::program;
use crate::screen::{self, GOOD, NOTE, tell};
use crate::session::SessionArgs;
use anyhow::{Context, Result, anyhow, ensure};
use profilers::environment::{Run, request_snapshot};
use profilers::record::Settings;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

/// Run a program, record its heaps, and report on them
///
/// The program's runtime must call `profilers::environment::attach`. Further heaps, and those of
/// child processes, record beside the first. Ctrl-C ends the program, and the report follows.
#[derive(clap::Args)]
#[command(after_help = examples!(
    "gcprof record -o app.gcprof -- ./app --port 8080"
    "gcprof record --snapshot-every 30s -- ./server       Look for a leak"
    "gcprof record --plugin budget,bytes=1M -- ./tests    Fail if a request allocates more"
))]
pub struct Record {
    /// The recording to write. An earlier one is kept as FILE.old
    #[arg(short, long, value_name = "FILE", default_value = "out.gcprof")]
    output: PathBuf,
    /// Ask each heap for a snapshot this often
    #[arg(long, value_name = "TIME", value_parser = duration)]
    snapshot_every: Option<Duration>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
    #[command(flatten)]
    session: SessionArgs,
}

impl Record {
    pub fn run(self) -> Result<Status> {
        ensure!(
            self.snapshot_every != Some(Duration::ZERO),
            "--snapshot-every must be longer than 0"
        );
        let mut session = self.session.prepare(&self.output, Settings::default())?;
        let (program, mut command) = (self.command[0].display(), Command::new(&self.command[0]));
        let run = Run::new(command.args(&self.command[1..]), &self.output, &session.settings)?;
        let ended = thread::scope(|threads| {
            let (_running, ended) = mpsc::channel();
            if let Some(period) = self.snapshot_every {
                let run = &run;
                threads.spawn(move || ask_for_snapshots(run, period, &ended));
            }
            program::run(&mut command).with_context(|| format!("cannot run {program}"))
        })?;

        let mut status = Status::Success;
        if !ended.success() {
            tell(NOTE, "note:", format_args!("{program} ended with {ended}"));
            status = Status::Program(program::failure_code(ended));
        }
        let recordings = run.recordings()?;
        if recordings.is_empty() {
            let error = anyhow!(
                "{program} recorded no heap; its runtime must call `profilers::environment::attach`"
            );
            return Ok(status.max(screen::error(&error)));
        }
        for path in recordings {
            tell(GOOD, "Recorded", path.display());
            // A pipe or a device cannot be read back.
            if path.is_file() {
                let verdict = Input::open(&path).and_then(|input| session.conclude(input, true));
                status = status.max(verdict.unwrap_or_else(|error| screen::error(&error)));
            }
        }
        Ok(status)
    }
}

fn ask_for_snapshots(run: &Run, period: Duration, ended: &Receiver<()>) {
    while ended.recv_timeout(period) == Err(RecvTimeoutError::Timeout) {
        for recording in run.recordings().unwrap_or_default() {
            // An idle heap serves the request when it wakes, and a closed one needs none.
            match request_snapshot(&recording, period.max(Duration::from_secs(1))) {
                Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                    return tell(NOTE, "note:", error);
                }
                _ => {}
            }
        }
    }
}
