use super::snapshot::duration;
use crate::Status;
use crate::cli::{Cli, examples};
use crate::input::Input;
use crate::program;
use crate::screen::{self, GOOD, NOTE, tell};
use crate::session::SessionArgs;
use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use profilers::environment::{Run, request_snapshot};
use profilers::record::Settings;
use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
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
    "gcprof record app.lox"
    "gcprof record --snapshot-every 30s -- ./server       Look for a leak"
    "gcprof record --plugin budget,bytes=1M -- ./tests    Fail if a request allocates more"
))]
pub struct Record {
    /// The recording to write. An earlier one is kept as FILE.old
    #[arg(short, long, value_name = "FILE", default_value = "out.gcprof")]
    output: PathBuf,
    /// The program and its arguments, or a Lox file
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
    #[command(flatten)]
    launch: Launch,
}

impl Record {
    pub fn run(self) -> Result<Status> {
        let is_lox = Path::new(&self.command[0])
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("lox"));
        let program = if is_lox {
            let mut all = Vec::from_iter(env::args_os());
            let file = all.len() - self.command.len();
            // A Lox program has no arguments, so options after it are this command's.
            if self.command.len() > 1 && all[file - 1] != "--" {
                all[file..].rotate_left(1);
                all.insert(all.len() - 1, "--".into());
                return Cli::parse_from(all).command.run();
            }
            Program::Lox(self.command)
        } else {
            Program::Other(self.command)
        };
        self.launch.record(program, Some(&self.output), Settings::default())
    }
}

/// A command line.
pub enum Program {
    /// The arguments of `lox`, which is built in.
    Lox(Vec<OsString>),
    Other(Vec<OsString>),
}

impl Program {
    /// Its name, and the command that starts it.
    fn command(&self) -> Result<(String, Command)> {
        let (name, mut command, arguments) = match self {
            Self::Lox(arguments) => {
                let mut gcprof = Command::new(env::current_exe()?);
                gcprof.arg("interpret");
                ("the Lox program".into(), gcprof, &arguments[..])
            }
            Self::Other(words) => {
                (words[0].display().to_string(), Command::new(&words[0]), &words[1..])
            }
        };
        command.args(arguments);
        Ok((name, command))
    }
}

/// The arguments of every command that runs a program.
#[derive(clap::Args)]
pub struct Launch {
    /// Ask each heap for a snapshot this often
    #[arg(long, value_name = "TIME", value_parser = duration)]
    snapshot_every: Option<Duration>,
    #[command(flatten)]
    session: SessionArgs,
}

impl Launch {
    /// Runs a program and reports on it. Without an `output`, the recording is not kept.
    pub fn record(
        self,
        program: Program,
        output: Option<&Path>,
        default: Settings,
    ) -> Result<Status> {
        ensure!(
            self.snapshot_every != Some(Duration::ZERO),
            "--snapshot-every must be longer than 0"
        );
        let scratch = tempfile::tempdir()?;
        let recording = output.map_or_else(|| scratch.path().join("run.gcprof"), PathBuf::from);
        let mut session = self.session.prepare(&recording, default)?;
        let (name, mut command) = program.command()?;
        let run = Run::new(&mut command, &recording, &session.settings)?;
        let ended = thread::scope(|threads| {
            let (_running, ended) = mpsc::channel();
            if let Some(period) = self.snapshot_every {
                let run = &run;
                threads.spawn(move || ask_for_snapshots(run, period, &ended));
            }
            program::run(&mut command).with_context(|| format!("cannot run {name}"))
        })?;

        let mut status = Status::Success;
        // Lox has said what went wrong, unless a signal ended it.
        let is_explained = matches!(program, Program::Lox(_)) && ended.code().is_some();
        if !ended.success() {
            if !is_explained {
                tell(NOTE, "note:", format_args!("{name} ended with {ended}"));
            }
            status = Status::Program(program::failure_code(ended));
        }
        let recordings = run.recordings()?;
        if recordings.is_empty() && !is_explained {
            let error = anyhow!(
                "{name} recorded no heap; its runtime must call `profilers::environment::attach`"
            );
            return Ok(status.max(screen::error(&error)));
        }
        for path in recordings {
            if output.is_some() {
                tell(GOOD, "Recorded", path.display());
            }
            // A pipe or a device cannot be read back.
            if path.is_file() {
                let input = match output {
                    Some(_) => Input::open(&path),
                    None => Input::of(File::open(&path)?, name.clone()),
                };
                let verdict = input.and_then(|input| session.conclude(input, output.is_some()));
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
