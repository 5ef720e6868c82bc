//! Profilers and sinks that many tests use.

use std::fmt::Debug;
use std::io::Cursor;
use std::sync::{Arc, Mutex};

use profiler_api::wire::{Chunk, Sink, file_header};
use profiler_api::*;

pub const EVERYTHING: Interest = Interest::NONE
    .scans(Scans::Snapshots)
    .census(Scans::All)
    .births()
    .weak_roots()
    .allocations()
    .samples(1)
    .events(Keywords::ALL, Level::Heavy);

pub fn deliveries() -> [Delivery; 2] {
    [Delivery::Inline, Delivery::Threaded(Limits::default())]
}

/// Reports a line for each callback, with all that it was given.
pub struct Transcript {
    interest: Interest,
    lines: Vec<String>,
    /// Called with each hook's name, before the hook.
    before: Box<dyn FnMut(&'static str) + Send>,
}

impl Transcript {
    pub fn new(interest: Interest) -> Self {
        Self { interest, lines: Vec::new(), before: Box::new(|_| ()) }
    }

    pub fn with(interest: Interest, before: impl FnMut(&'static str) + Send + 'static) -> Self {
        Self { before: Box::new(before), ..Self::new(interest) }
    }

    fn note(&mut self, hook: &'static str, value: impl Debug) {
        (self.before)(hook);
        self.lines.push(format!("{hook} {value:?}"));
    }
}

macro_rules! noted {
    ($($hook:ident($($value:ident: $type:ty)?))*) => {$(
        fn $hook(&mut self, $($value: $type)?) {
            self.note(stringify!($hook), ($($value,)?));
        }
    )*};
}

impl GCProfiler for Transcript {
    fn name(&self) -> &str {
        "transcript"
    }

    fn configure(&mut self, _: &mut Options) -> Result<(), OptionError> {
        (self.before)("configure");
        Ok(())
    }

    fn interest(&self) -> Interest {
        self.interest
    }

    noted! {
        new_class(class: Class<'_>)
        allocation(allocation: &Allocation<'_>)
        sample(sample: &Sample<'_>)
        sample_died(sample: SampleId)
        marker(marker: &Marker<'_>)
        pre_gc(gc: &Collection)
        scan_one_root(root: &Root<'_>)
        start_scan_one_object(object: &Object<'_>)
        scan_one_object_field(field: &Field<'_>)
        end_scan_one_object()
        event(event: &Event<'_>)
        shutdown()
    }

    fn post_gc(&mut self, gc: &Collection, mut heap: HeapView<'_>) {
        self.note("post_gc", (gc, heap.summary()));
        let census = heap.census(|row| self.note("census", row));
        let results = (census, heap.scan_roots(self), heap.scan_objects(self));
        self.note("scanned", results);
    }

    fn report(&mut self) -> Report {
        (self.before)("report");
        self.lines.drain(..).fold(Report::new(), Report::text)
    }
}

pub fn lines(report: &Report) -> Vec<&str> {
    let texts = report.sections.iter().filter_map(|section| match section {
        Section::Text(text) => Some(text.as_str()),
        Section::Table(_) => None,
    });
    texts.collect()
}

/// Compares transcripts, and shows only the first difference.
#[track_caller]
pub fn assert_same(found: &Report, expected: &Report, context: impl Debug) {
    let (found_lines, expected_lines) = (lines(found), lines(expected));
    for (found, expected) in found_lines.iter().zip(&expected_lines) {
        assert_eq!(found, expected, "{context:?}");
    }
    assert_eq!(found_lines.len(), expected_lines.len(), "{context:?}");
    assert_eq!(found.incomplete, expected.incomplete, "{context:?}");
}

/// A recording in memory.
#[derive(Clone)]
pub struct Tape(Arc<Mutex<Vec<u8>>>);

struct TapeSink(Tape, Interest, usize);

impl Tape {
    pub fn new(interest: Interest, chunk_size: usize) -> (Self, Attachment) {
        let tape = Self(Arc::new(Mutex::new(file_header(0).to_vec())));
        (tape.clone(), Attachment::sink(TapeSink(tape, interest, chunk_size)))
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.0.lock().unwrap().clone()
    }
}

impl Sink for TapeSink {
    fn interest(&self) -> Interest {
        self.1
    }

    fn chunk_size(&self) -> usize {
        self.2
    }

    fn write(&mut self, chunk: Chunk<'_>) -> Result<(), String> {
        self.0.0.lock().unwrap().extend_from_slice(chunk.bytes());
        Ok(())
    }

    fn finish(&mut self) -> Result<Report, String> {
        Ok(Report::new())
    }
}

pub fn replay(bytes: &[u8], profiler: impl Into<Attachment>) -> Report {
    Recording::new(Cursor::new(bytes)).unwrap().replay(profiler).unwrap().report
}

pub fn fault(outcome: Result<Detached, Error>) -> Fault {
    match outcome {
        Err(Error::Fault(fault)) => fault,
        other => panic!("no fault: {other:?}"),
    }
}
