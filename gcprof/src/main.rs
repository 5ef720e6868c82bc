//! The `gcprof` command. It parses, calls [`profilers`], and prints.

#![forbid(unsafe_code)]

mod cli;
mod commands;
mod input;
mod output;
mod plugins;
mod program;
mod screen;
mod session;

use clap::Parser;
use std::process::ExitCode;

/// How a command ended. Where several apply, the greatest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Success,
    /// A leak check or a plugin's verdict failed.
    CheckFailed,
    /// `gcprof` could not do what was asked.
    Error,
    /// The profiled program ended with this status.
    Program(u8),
}

fn main() -> ExitCode {
    let cli = cli::Cli::parse();
    screen::choose_color(cli.color);
    let status = cli.command.run().unwrap_or_else(|error| screen::error(&error));
    ExitCode::from(match status {
        Status::Success => 0,
        Status::CheckFailed => 1,
        Status::Error => 2,
        Status::Program(status) => status,
    })
}
