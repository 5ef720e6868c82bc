//! Every collection, as it ended.

use super::{DEFAULT_TOP, titled};
use crate::text::{Bytes, Counted, Nanos};
use alloc::collections::VecDeque;
use alloc::format;
use profiler_api::{
    Collection, GCProfiler, HeapView, Interest, OptionError, Options, Report, Table,
};

/// Logs collections. Options: `top`, how many of the latest to report, and `keep`, how many to
/// remember (all, by default). The totals cover every collection either way.
#[derive(Debug, Default)]
pub struct CollectionLog {
    kept: VecDeque<Collection>,
    keep: Option<usize>,
    top: Option<usize>,
    count: usize,
    paused_ns: u64,
    longest_ns: u64,
    allocated: u64,
    bytes_left: u64,
}

impl CollectionLog {
    /// The collections that are remembered, in the order in which they ended.
    pub fn collections(&self) -> impl ExactSizeIterator<Item = &Collection> + Clone {
        self.kept.iter()
    }

    /// The bytes allocated in the heap up to the last collection.
    pub fn allocated(&self) -> u64 {
        self.allocated
    }

    pub(crate) fn add(&mut self, gc: &Collection) {
        self.count += 1;
        self.paused_ns = self.paused_ns.saturating_add(gc.pause_ns);
        self.longest_ns = self.longest_ns.max(gc.pause_ns);
        // What a background collection found at its start was counted by those that ran inside it.
        if !gc.background {
            let since = gc.before.bytes.saturating_sub(self.bytes_left);
            self.allocated = self.allocated.saturating_add(since);
        }
        self.bytes_left = gc.after.bytes;
        self.kept.push_back(*gc);
        if self.keep.is_some_and(|keep| self.kept.len() > keep) {
            self.kept.pop_front();
        }
    }
}

impl GCProfiler for CollectionLog {
    fn name(&self) -> &str {
        "collections"
    }

    fn configure(&mut self, options: &mut Options) -> Result<(), OptionError> {
        (self.top, self.keep) = (options.take("top")?, options.take("keep")?);
        Ok(())
    }

    fn interest(&self) -> Interest {
        Interest::NONE.collections()
    }

    fn post_gc(&mut self, gc: &Collection, _: HeapView<'_>) {
        self.add(gc);
    }

    fn report(&mut self) -> Report {
        let shown = self.top.unwrap_or(DEFAULT_TOP).min(self.kept.len());
        let columns = ["number", "at", "kind", "reason", "pause", "before", "after"];
        let mut table = Table::new(titled("Latest collections", shown, self.count), &columns);
        for gc in self.kept.iter().skip(self.kept.len() - shown) {
            let (before, after) = (Bytes(gc.before.bytes), Bytes(gc.after.bytes));
            let (at, pause) = (Nanos(gc.start_ns), Nanos(gc.pause_ns));
            table.row(&[&gc.number, &at, &gc.generation, &gc.reason, &pause, &before, &after]);
        }
        let count = Counted(self.count as u64, "collection");
        let (paused, longest) = (Nanos(self.paused_ns), Nanos(self.longest_ns));
        Report::new().table(table).text(format!("{count}, {paused} paused, {longest} at most"))
    }
}
