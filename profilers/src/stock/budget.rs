//! A limit on what a thread allocates between two of the host's markers.

use super::{DEFAULT_TOP, titled};
use crate::text::{Bytes, Count};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::cmp::Reverse;
use hashbrown::HashMap;
use profiler_api::{
    AllocationRun, GCProfiler, Interest, Marker, OptionError, Options, Report, Table, ThreadId,
};

/// What one thread allocated from a marker to its next.
#[derive(Debug)]
struct Stretch {
    marker: String,
    thread: ThreadId,
    objects: u64,
    bytes: u64,
}

/// Counts what each thread allocates from each of its markers to the next, or to the end.
///
/// Options: `bytes` and `objects`, above which a stretch makes the verdict a failure; `prefix`, to
/// count only the stretches whose marker starts with it; and `top`, the rows to report.
#[derive(Debug, Default)]
pub struct Budget {
    bytes: Option<Bytes>,
    objects: Option<u64>,
    prefix: String,
    top: Option<usize>,
    open: HashMap<ThreadId, Stretch>,
    /// The biggest so far, and some more.
    biggest: Vec<Stretch>,
    stretches: usize,
    over: usize,
    first_over: Option<String>,
    saw_allocations: bool,
}

impl Budget {
    fn close(&mut self, stretch: Stretch) {
        self.stretches += 1;
        if self.bytes.is_some_and(|Bytes(most)| stretch.bytes > most)
            || self.objects.is_some_and(|most| stretch.objects > most)
        {
            self.over += 1;
            self.first_over.get_or_insert_with(|| stretch.marker.clone());
        }
        self.biggest.push(stretch);
        if self.biggest.len() / 2 > self.top.unwrap_or(DEFAULT_TOP) {
            self.trim();
        }
    }

    fn trim(&mut self) {
        self.biggest.sort_by_key(|stretch| Reverse(stretch.bytes));
        self.biggest.truncate(self.top.unwrap_or(DEFAULT_TOP));
    }
}

impl GCProfiler for Budget {
    fn name(&self) -> &str {
        "budget"
    }

    fn configure(&mut self, options: &mut Options) -> Result<(), OptionError> {
        (self.bytes, self.objects) = (options.take("bytes")?, options.take("objects")?);
        (self.prefix, self.top) =
            (options.take("prefix")?.unwrap_or_default(), options.take("top")?);
        Ok(())
    }

    fn interest(&self) -> Interest {
        Interest::NONE.allocations()
    }

    fn allocation_run(&mut self, run: &AllocationRun<'_>) {
        self.saw_allocations = true;
        if let Some(stretch) = self.open.get_mut(&run.thread) {
            stretch.objects = stretch.objects.saturating_add(run.count);
            stretch.bytes = stretch.bytes.saturating_add(run.bytes());
        }
    }

    fn marker(&mut self, &Marker { text, thread, .. }: &Marker<'_>) {
        if let Some(stretch) = self.open.remove(&thread) {
            self.close(stretch);
        }
        if text.starts_with(&self.prefix) {
            self.open.insert(thread, Stretch { marker: text.into(), thread, objects: 0, bytes: 0 });
        }
    }

    fn shutdown(&mut self) {
        let mut open: Vec<_> = self.open.drain().map(|(_, stretch)| stretch).collect();
        open.sort_by_key(|stretch| stretch.thread);
        open.into_iter().for_each(|stretch| self.close(stretch));
    }

    fn report(&mut self) -> Report {
        self.trim();
        let title = titled("Allocated after each marker", self.biggest.len(), self.stretches);
        let mut table = Table::new(title, &["bytes", "objects", "thread", "marker"]);
        for stretch in &self.biggest {
            table.row(&[
                &Bytes(stretch.bytes),
                &Count(stretch.objects),
                &stretch.thread,
                &stretch.marker,
            ]);
        }
        let (report, over, all) = (Report::new().table(table), self.over, self.stretches);
        match &self.first_over {
            Some(first) => {
                report.fail(format!("{over} of {all} went over the budget, first `{first}`"))
            }
            None if all == 0 => report.incomplete("the host set no marker to count from"),
            None if !self.saw_allocations => report.incomplete("no allocation was reported"),
            None => report,
        }
    }
}
