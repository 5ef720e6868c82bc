//! What the `lox` command does. `gcprof` does the same to run a Lox program.

use crate::{Error, Script, Vm};
use kernel_gc::Heap;
use profilers::text::Bytes;
use std::{
    fmt::Display,
    io::{self, IsTerminal},
    path::PathBuf,
    time::Duration,
};

const CANNOT_RECORD: u8 = 74;

/// The arguments of `lox`.
#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Command {
    /// The program. Without one, each line of standard input is run as it comes
    file: Option<PathBuf>,
    /// The most memory that the heap may take, such as 64M
    #[arg(long, value_name = "SIZE")]
    heap_limit: Option<Bytes>,
    /// Aim to keep each collection's pause below this, such as 1ms
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    pause_goal: Option<Duration>,
    /// The most threads that help the collector to mark [default: the spare CPUs, up to 3]
    #[arg(long, value_name = "N")]
    collector_threads: Option<usize>,
    /// Collect after every Nth allocation, and verify the heap each time
    #[arg(long, value_name = "N")]
    stress: Option<u32>,
}

/// An exit status, whose message has been printed.
struct Failed(u8);

fn fail(status: u8, message: impl Display) -> Failed {
    eprintln!("{message}");
    Failed(status)
}

impl From<Error> for Failed {
    fn from(error: Error) -> Self {
        fail(error.exit_status(), error)
    }
}

impl Command {
    /// The exit status for arguments that make no sense.
    pub const USAGE: u8 = 64;

    /// Runs the program, prints its error if it has one, and gives the exit status.
    pub fn run(&self) -> u8 {
        let script = self.file.as_deref().map(Script::open).transpose();
        status(script.map_err(Failed::from).and_then(|script| self.execute(script.as_ref())))
    }

    /// Like [`run`](Self::run), with `script` in place of the file.
    pub fn run_script(&self, script: &Script) -> u8 {
        status(self.execute(Some(script)))
    }

    fn execute(&self, script: Option<&Script>) -> Result<(), Failed> {
        let mut vm = Vm::new(self.heap()?)?;
        // A program that does not compile must not replace an earlier recording.
        let program = script.map(|script| vm.compile(script)).transpose()?;
        let recorder = profilers::environment::attach(&mut vm.heap()).map_err(cannot_record)?;

        let ran = match program {
            Some(program) => vm.execute(program, &mut io::stdout()),
            None => prompt(&mut vm),
        };
        let ran = ran.map_err(Failed::from);

        let recorded = recorder.map_or(Ok(()), |recorder| {
            // The globals are still alive, and after an error so are the calls that led to it.
            vm.heap().snapshot();
            vm.heap().detach(recorder).map(drop).map_err(cannot_record)
        });
        ran.and(recorded)
    }

    fn heap(&self) -> Result<Heap, Failed> {
        let mut heap = Heap::builder();
        if let Some(Bytes(limit)) = self.heap_limit {
            heap = heap.limit(limit.try_into().unwrap_or(usize::MAX));
        }
        if let Some(goal) = self.pause_goal {
            heap = heap.pause_goal(goal);
        }
        if let Some(threads) = self.collector_threads {
            heap = heap.collector_threads(threads);
        }
        if let Some(period) = self.stress {
            heap = heap.stress(period).verify(true);
        }
        heap.build()
            .map_err(|error| fail(Self::USAGE, format!("Could not make the heap: {error}.")))
    }
}

fn status(result: Result<(), Failed>) -> u8 {
    result.map_or_else(|Failed(status)| status, |()| 0)
}

fn cannot_record(error: impl Display) -> Failed {
    fail(CANNOT_RECORD, format!("Profiling failed: {error}."))
}

fn prompt(vm: &mut Vm) -> Result<(), Error> {
    let mut lines = io::stdin().lines();
    loop {
        if io::stdin().is_terminal() {
            eprint!("> ");
        }
        let Some(line) = lines.next() else { return Ok(()) };
        let line = line.map_err(|error| Error::Read("standard input".into(), error))?;
        match vm.run(&Script::new("prompt", &line), &mut io::stdout()) {
            Err(error @ Error::Write(_)) => return Err(error),
            Err(error) => eprintln!("{error}"),
            Ok(()) => {}
        }
    }
}
