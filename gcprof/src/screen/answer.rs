//! An answer, for people or as JSON.

use super::{NOTE, Screen, paint, say, written};
use crate::Status;
use crate::input::Origin;
use anyhow::Result;
use profiler_api::Escaped;
use serde::Serialize;
use std::io::{self, Write};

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
