//! The command line: the list of commands, and the arguments that several share.

use crate::Status;
use crate::commands::*;
use crate::screen;
use anyhow::Result;
use clap::builder::styling::{AnsiColor, Styles};
use clap::{Args, ColorChoice, CommandFactory, Parser, Subcommand, ValueHint};
use std::path::PathBuf;

const STYLES: Styles = Styles::styled()
    .header(AnsiColor::Green.on_default().bold())
    .usage(AnsiColor::Green.on_default().bold())
    .literal(AnsiColor::Cyan.on_default().bold())
    .placeholder(AnsiColor::Cyan.on_default());

/// A section of examples for `--help`.
macro_rules! examples {
    ($($line:literal)*) => { concat!("\x1b[1;32mExamples:\x1b[0m", $("\n  ", $line),*) };
}
pub(crate) use examples;

/// Records a garbage-collected heap, and tells what keeps its memory alive
#[derive(Parser)]
#[command(version, styles = STYLES, after_help = examples!(
    "gcprof demo                             See it find a leak"
    "gcprof record -o app.gcprof -- ./app    Record a program"
    "gcprof leaks app.gcprof                 What keeps growing?"
    "gcprof why app.gcprof Request           Why are those alive?"
    "gcprof top node.heapsnapshot            Files from Node and Chrome work too"
))]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", display_order = 900)]
    #[arg(num_args = 0..=1, default_missing_value = "always")]
    pub color: ColorChoice,
}

#[derive(Subcommand)]
pub enum Command {
    Demo(demo::Demo),
    Run(run::Run),
    Record(record::Record),
    Snapshot(snapshot::Snapshot),
    Report(report::Report),
    Leaks(leaks::Leaks),
    Top(top::Top),
    Why(why::Why),
    Diff(diff::Diff),
    Allocs(allocs::Allocs),
    Pauses(pauses::Pauses),
    Export(export::Export),
    Grep(grep::Grep),
    Replay(replay::Replay),
    NewPlugin(new_plugin::NewPlugin),
    #[command(hide = true)]
    Interpret(interpret::Interpret),
    /// Print a script that completes gcprof's arguments in a shell
    #[command(after_help = examples!("source <(gcprof completions bash)"))]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub fn run(self) -> Result<Status> {
        match self {
            Self::Demo(command) => command.run(),
            Self::Run(command) => command.run(),
            Self::Interpret(command) => Ok(command.run()),
            Self::Record(command) => command.run(),
            Self::Snapshot(command) => command.run(),
            Self::Report(command) => command.run(),
            Self::Leaks(command) => command.run(),
            Self::Top(command) => command.run(),
            Self::Why(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Allocs(command) => command.run(),
            Self::Pauses(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Grep(command) => command.run(),
            Self::Replay(command) => command.run(),
            Self::NewPlugin(command) => command.run(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "gcprof", &mut script);
                screen::print_plain(&script).map(|()| Status::Success)
            }
        }
    }
}

#[derive(Args)]
pub struct Source {
    /// A recording, or a V8 .heapsnapshot; `-` is standard input
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,
    /// The snapshot to stop at, counting from 1 [default: the last]
    #[arg(long, value_name = "N")]
    pub snapshot: Option<usize>,
}

#[derive(Args, Clone, Copy)]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Show at most this many rows [default: a screenful; all with --json]
    #[arg(short = 'n', long, value_name = "ROWS")]
    limit: Option<usize>,
}

impl Format {
    /// How many rows to show, if a screen has room for `screenful`.
    pub fn rows(self, screenful: usize) -> usize {
        self.limit.unwrap_or(if self.json { usize::MAX } else { screenful })
    }

    /// Drops the rows that are not to be shown, and counts them.
    pub fn cut<T>(self, rows: &mut Vec<T>, screenful: usize) -> usize {
        rows.drain(rows.len().min(self.rows(screenful))..).count()
    }
}
