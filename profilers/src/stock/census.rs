//! Live objects and bytes, by class or by Rust type.

use super::{DEFAULT_TOP, no_snapshot, titled};
use crate::graph::{Detail, Snapshot};
use crate::text::{Bytes, Count};
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::cmp::Reverse;
use profiler_api::{
    Collection, GCProfiler, HeapView, Interest, OptionError, Options, Report, Scans, Table,
};

/// The live objects of one class or type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CensusLine {
    /// The class or type.
    pub name: String,
    /// How many there are.
    pub count: u64,
    /// Their bytes.
    pub bytes: u64,
}

fn report(what: &str, lines: Option<&[CensusLine]>, top: Option<usize>) -> Report {
    let Some(lines) = lines else { return no_snapshot() };
    let top = top.unwrap_or(DEFAULT_TOP);
    let mut table =
        Table::new(titled("Live objects", top, lines.len()), &["bytes", "objects", what]);
    for line in lines.iter().take(top) {
        table.row(&[&Bytes(line.bytes), &Count(line.count), &line.name]);
    }
    Report::new().table(table)
}

/// Counts the last snapshot by the runtime's classes. Helpers and memory outside the heap count
/// for their owners. Option: `top`, the rows to report.
#[derive(Debug, Default)]
pub struct Census {
    lines: Option<Vec<CensusLine>>,
    top: Option<usize>,
    failure: Option<String>,
}

impl Census {
    /// The classes by bytes, if there was a snapshot.
    pub fn lines(&self) -> Option<&[CensusLine]> {
        self.lines.as_deref()
    }
}

impl GCProfiler for Census {
    fn name(&self) -> &str {
        "census"
    }

    fn configure(&mut self, options: &mut Options) -> Result<(), OptionError> {
        options.take("top").map(|top| self.top = top)
    }

    fn post_gc(&mut self, _: &Collection, mut heap: HeapView<'_>) {
        if !heap.can_scan() {
            return;
        }
        match Snapshot::capture(&mut heap, Detail::Sizes) {
            Ok(snapshot) => {
                let lines = snapshot.census().into_iter().map(|total| CensusLine {
                    name: snapshot.name_of(total.class).into(),
                    count: total.count,
                    bytes: total.bytes,
                });
                self.lines = Some(lines.collect());
            }
            Err(error) => self.failure = Some(error.to_string()),
        }
    }

    fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    fn report(&mut self) -> Report {
        report("class", self.lines(), self.top)
    }
}

/// Counts the last blocking full collection by Rust type. It visits no object, and its memory
/// follows the number of types, so it suits the smallest kernel. Option: `top`, the rows to report.
#[derive(Debug, Default)]
pub struct TypeCensus {
    lines: Option<Vec<CensusLine>>,
    top: Option<usize>,
}

impl TypeCensus {
    /// The types by bytes, if there was a blocking full collection.
    pub fn lines(&self) -> Option<&[CensusLine]> {
        self.lines.as_deref()
    }
}

impl GCProfiler for TypeCensus {
    fn name(&self) -> &str {
        "types"
    }

    fn configure(&mut self, options: &mut Options) -> Result<(), OptionError> {
        options.take("top").map(|top| self.top = top)
    }

    fn interest(&self) -> Interest {
        Interest::NONE.census(Scans::All)
    }

    fn post_gc(&mut self, _: &Collection, mut heap: HeapView<'_>) {
        let mut lines = Vec::new();
        let counted = heap.census(|row| {
            lines.push(CensusLine {
                name: row.class.name.into(),
                count: row.count,
                bytes: row.bytes,
            });
        });
        if counted.is_ok() {
            lines.sort_unstable_by(|a, b| {
                (Reverse(a.bytes), &a.name).cmp(&(Reverse(b.bytes), &b.name))
            });
            self.lines = Some(lines);
        }
    }

    fn report(&mut self) -> Report {
        report("type", self.lines(), self.top)
    }
}
