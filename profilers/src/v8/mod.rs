//! V8's `.heapsnapshot` files, as Node and Chrome write them, as a heap for any profiler.

mod parse;
mod source;
mod table;

use profiler_api::source::HeapSource;
use profiler_api::{Base, Collection, Reason, Usage};
use std::fmt::{self, Display, Formatter};
use std::io::{self, Read};

/// A heap that V8 wrote.
#[derive(Debug)]
pub struct V8Heap(source::Source);

impl V8Heap {
    /// Whether a file that starts with these bytes is JSON, and so not a recording.
    pub fn could_start_with(start: &[u8]) -> bool {
        let start = start.strip_prefix(parse::BYTE_ORDER_MARK).unwrap_or(start);
        start.trim_ascii_start().starts_with(b"{")
    }

    /// Reads and checks a whole file. `input` need not be buffered.
    pub fn read(input: impl Read) -> Result<Self, Error> {
        Ok(Self(source::Source::new(table::Table::new(parse::parse(input)?)?)))
    }

    /// Shows the heap to the profilers of `base`, as the snapshot of collection `number`.
    pub fn play(&mut self, base: &mut Base, number: u32) {
        let summary = self.0.summary();
        let usage = Usage { objects: summary.objects, bytes: summary.bytes, ..Usage::default() };
        let gc = Collection {
            number,
            reason: Reason::Snapshot,
            snapshot: true,
            ..Collection::default()
        };
        base.pre_gc(&gc);
        base.post_gc(&Collection { after: usage, ..gc }, Some(&mut self.0));
    }
}

/// Why a file is not a usable V8 snapshot.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// It could not be read.
    Io(io::Error),
    /// It ends too soon. Its names come last, so nothing can be made of the rest.
    Cut,
    /// It breaks the format in this way.
    Malformed(String),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io(error) => error.fmt(f),
            Self::Cut => f.write_str("the V8 heap snapshot is cut off; write it again"),
            Self::Malformed(why) => write!(f, "it is not a V8 heap snapshot: {why}"),
        }
    }
}

impl std::error::Error for Error {}
