//! The `lox` command.

#![forbid(unsafe_code)]

use clap::Parser;
use kernel_gc::Heap;
use lox::{Error, Script, Vm};
use profilers::text::Bytes;
use std::{
    io::{self, IsTerminal},
    path::PathBuf,
    process::ExitCode,
};

const USAGE: u8 = 64;
const CANNOT_RECORD: u8 = 74;

/// Runs a Lox program
///
/// With GCPROF=FILE in the environment, it records its heap to FILE.
#[derive(Parser)]
#[command(version)]
struct Cli {
    /// The program. Without one, each line of standard input is run as it comes
    file: Option<PathBuf>,
    /// The most memory that the heap may take, such as 64M
    #[arg(long, value_name = "SIZE")]
    heap_limit: Option<Bytes>,
    /// Collect after every Nth allocation, and verify the heap each time
    #[arg(long, value_name = "N")]
    stress: Option<u32>,
}

/// An exit status, and the message that goes with it.
struct Failure(u8, String);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error.exit_status(), error.to_string())
    }
}

fn main() -> ExitCode {
    let result = match Cli::try_parse() {
        Ok(cli) => run(&cli),
        Err(error) if error.use_stderr() => Err(Failure(USAGE, error.to_string())),
        Err(help) => help.exit(),
    };
    result.map_or_else(|failure| report(&failure), |()| ExitCode::SUCCESS)
}

fn report(Failure(status, message): &Failure) -> ExitCode {
    eprintln!("{}", message.trim_end());
    ExitCode::from(*status)
}

fn run(cli: &Cli) -> Result<(), Failure> {
    // A file that cannot be read must not replace an earlier recording.
    let script = cli.file.as_deref().map(Script::open).transpose()?;
    let mut vm = Vm::new(heap(cli)?)?;
    let cannot_record =
        |error: String| Failure(CANNOT_RECORD, format!("Could not record: {error}."));
    let recorder = profilers::environment::attach(&mut vm.heap())
        .map_err(|error| cannot_record(error.to_string()))?;

    let result = match script {
        Some(script) => vm.run(&script, &mut io::stdout()),
        None => prompt(&mut vm),
    };

    // The globals are still alive, so the last snapshot shows what the program ended up holding.
    let recorded = recorder.map(|recorder| {
        vm.heap().snapshot();
        vm.heap().detach(recorder).map_err(|error| cannot_record(error.to_string()))
    });
    match (result, recorded) {
        (Err(error), Some(Err(failure))) => {
            report(&failure);
            Err(error.into())
        }
        (Ok(()), Some(Err(failure))) => Err(failure),
        (result, _) => Ok(result?),
    }
}

fn heap(cli: &Cli) -> Result<Heap, Failure> {
    let mut heap = Heap::builder();
    if let Some(Bytes(limit)) = cli.heap_limit {
        heap = heap.limit(limit.try_into().unwrap_or(usize::MAX));
    }
    if let Some(period) = cli.stress {
        heap = heap.stress(period).verify(true);
    }
    heap.build().map_err(|error| Failure(USAGE, format!("Could not make the heap: {error}.")))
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
