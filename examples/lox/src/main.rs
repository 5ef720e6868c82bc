//! The `lox` command.

#![forbid(unsafe_code)]

use clap::Parser;
use std::process::ExitCode;

/// Runs a Lox program
///
/// With GCPROF=FILE in the environment, it records its heap to FILE.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(flatten)]
    command: lox::Command,
}

fn main() -> ExitCode {
    ExitCode::from(match Cli::try_parse() {
        Ok(cli) => cli.command.run(),
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => {
            eprint!("{error}");
            lox::Command::USAGE
        }
    })
}
