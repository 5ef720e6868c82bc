//! What reaches the terminal. The profiled program's text is escaped on its way here.

mod table;
mod widgets;

pub use table::{Column, Table};
pub use widgets::{Percent, Signed, Trail, bar, sparkline};

use crate::Status;
use crate::input::Origin;
use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use profiler_api::Escaped;
use profilers::text::Count;
use serde::Serialize;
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

impl Origin {
    /// Prints an answer as JSON, or as `show` lays it out.
    pub fn answer<T: Serialize>(
        &self,
        json: bool,
        answer: &T,
        show: impl FnOnce(&mut Screen),
    ) -> Result<Status> {
        #[derive(Serialize)]
        struct Envelope<'a, T> {
            #[serde(flatten)]
            answer: &'a T,
            incomplete: Option<&'a str>,
        }
        self.progress.finish_and_clear();
        if json {
            written(
                write_json(
                    &mut io::BufWriter::new(io::stdout().lock()),
                    &Envelope { answer, incomplete: self.incomplete.as_deref() },
                )
                .and_then(|out| out.flush()),
            )?;
        } else {
            let mut screen = Screen::default();
            show(&mut screen);
            if let Some(why) = &self.incomplete {
                say!(screen, "\n{} {}", paint(NOTE, "Incomplete:"), Escaped(why));
            }
            screen.print()?;
        }
        Ok(Status::Success)
    }
}

/// Writes one line of JSON.
pub fn write_json<W: Write>(out: W, value: &impl Serialize) -> io::Result<W> {
    /// JSON lets some characters pass that would drive a terminal.
    struct Harmless;
    impl serde_json::ser::Formatter for Harmless {
        fn write_string_fragment<W: Write + ?Sized>(
            &mut self,
            out: &mut W,
            text: &str,
        ) -> io::Result<()> {
            let is_harmful = |c: char| {
                c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
            };
            text.split_inclusive(is_harmful).try_for_each(|piece| {
                match piece.char_indices().next_back() {
                    Some((at, last)) if is_harmful(last) => {
                        write!(out, "{}\\u{:04x}", &piece[..at], u32::from(last))
                    }
                    _ => out.write_all(piece.as_bytes()),
                }
            })
        }
    }
    let mut serializer = serde_json::Serializer::with_formatter(out, Harmless);
    value.serialize(&mut serializer)?;
    let mut out = serializer.into_inner();
    out.write_all(b"\n").map(|()| out)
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
