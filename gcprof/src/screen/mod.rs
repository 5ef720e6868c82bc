//! What reaches the terminal. The profiled program's text is escaped on its way here.

mod answer;
mod table;
mod widgets;

pub use answer::write_json;
pub use table::{Column, Table};
pub use widgets::{Percent, Signed, Trail, bar, sparkline};

use crate::Status;
use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use profiler_api::Escaped;
use profilers::text::Count;
use std::fmt::{self, Display, Formatter, Write as _};
use std::io::{self, ErrorKind, Write};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const NAME: Style = AnsiColor::Cyan.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const NOTE: Style = AnsiColor::Yellow.on_default().bold();

/// Displays a value in a style, with its control characters escaped.
pub fn paint(style: Style, value: impl Display) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{style}{}{style:#}", Escaped(&value.to_string())))
}

/// The text of one answer.
#[derive(Default)]
pub struct Screen(String);

/// Adds a line to a [`Screen`].
macro_rules! say {
    ($screen:expr) => { $screen.line("") };
    ($screen:expr, $($text:tt)*) => { $screen.line(format_args!($($text)*)) };
}
pub(crate) use say;

impl Screen {
    pub fn line(&mut self, text: impl Display) {
        writeln!(self.0, "{text}").expect("a string takes any text");
    }

    /// Owns up to the rows that were left out.
    pub fn more(&mut self, rows: usize, how_to_see: &str) {
        if rows > 0 {
            self.line(paint(
                DIM,
                format_args!("  … and {} more: {how_to_see}", Count(rows as u64)),
            ));
        }
    }

    pub fn print(self) -> Result<()> {
        written(anstream::stdout().lock().write_all(self.0.as_bytes()))
    }
}

pub fn print_plain(bytes: &[u8]) -> Result<()> {
    written(io::stdout().lock().write_all(bytes))
}

/// A reader that has closed its pipe has seen all that it wants.
pub fn written(result: io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn tell(style: Style, label: &str, message: impl Display) {
    writeln!(anstream::stderr(), "{} {}", paint(style, label), paint(PLAIN, message)).ok();
}

pub fn error(error: &anyhow::Error) -> Status {
    tell(BAD, "error:", format_args!("{error:#}"));
    Status::Error
}

pub fn choose_color(choice: clap::ColorChoice) {
    match choice {
        clap::ColorChoice::Auto => colorchoice::ColorChoice::Auto,
        clap::ColorChoice::Always => colorchoice::ColorChoice::Always,
        clap::ColorChoice::Never => colorchoice::ColorChoice::Never,
    }
    .write_global();
}

/// A word as a shell needs it, for the commands that answers suggest.
pub struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0.chars().all(|c| c.is_alphanumeric() || "_-./:@".contains(c)) {
            true => f.write_str(self.0),
            false => write!(f, "'{}'", self.0.replace('\'', r"'\''")),
        }
    }
}
