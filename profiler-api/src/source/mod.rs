//! The trusted side: what a collector, a recording or a test tells a [`Base`](crate::Base).

mod batch;
mod names;
mod scan;

use core::ops::ControlFlow;

pub(crate) use batch::{Batch, EdgeRecord, Filled, ObjectRecord};
pub use names::{NameId, Names};
pub(crate) use scan::Wanted;
pub use scan::{Description, Edge, EdgeSlot, MAX_TEXT, ObjectInfo, Scan, Text};

use crate::{ClassId, ObjectId, Root, ScanError, StackId, Summary, ThreadId};

/// A heap at rest, after a blocking full collection. Each method may be called any number of
/// times, and shows the same heap every time.
///
/// A panic in a source is the host's: it passes through the base and blames no profiler.
pub trait HeapSource {
    /// What [`objects`](Self::objects) will show.
    fn summary(&mut self) -> Summary;

    /// Whether it has roots and objects, and not only a census.
    fn can_scan(&self) -> bool {
        true
    }

    /// Shows `row` each Rust type that has live objects, once, with their count and bytes.
    fn census(&mut self, row: &mut Census<'_>) -> Result<(), ScanError>;

    /// Shows `visit` each root until it breaks. Weak roots may be left out unless `weak` is set.
    fn roots(
        &mut self,
        weak: bool,
        visit: &mut dyn FnMut(&Root<'_>) -> ControlFlow<()>,
    ) -> Result<(), ScanError>;

    /// Gives `scan` each live object, followed by its edges.
    fn objects(&mut self, scan: &mut Scan<'_>) -> Result<(), ScanError>;
}

/// Where a source puts its census.
pub struct Census<'a> {
    pub(crate) names: &'a mut Names,
    pub(crate) visit: &'a mut dyn FnMut(&Names, ClassId, u64, u64),
}

impl Census<'_> {
    /// The base's names.
    pub fn names(&mut self) -> &mut Names {
        self.names
    }

    /// Reports the live objects of one Rust type.
    pub fn add(&mut self, rust_type: ClassId, count: u64, bytes: u64) {
        (self.visit)(self.names, rust_type, count, bytes);
    }
}

/// Neighbouring allocations. Object `k` has the id `ObjectId::at_offset(first_offset + k * stride)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunInfo {
    /// The thread that made them.
    pub thread: ThreadId,
    /// Their Rust type.
    pub rust_type: ClassId,
    /// Bytes from the heap's start to the first.
    pub first_offset: u64,
    /// Bytes that each takes.
    pub stride: u64,
    /// How many there are.
    pub count: u64,
    /// The number of the next collection.
    pub birth: u32,
}

/// A sampled allocation. The fields mean what [`Sample`](crate::Sample)'s do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SampleInfo {
    /// The new object.
    pub object: ObjectId,
    /// Its Rust type.
    pub rust_type: ClassId,
    /// The runtime's class for it, or else its Rust type.
    pub class: ClassId,
    /// Bytes that it takes.
    pub size: u64,
    /// The mean bytes between samples.
    pub interval: u64,
    /// One over the chance that it had of being sampled.
    pub weight: f64,
    /// The number of the next collection.
    pub birth: u32,
    /// The thread that made it.
    pub thread: ThreadId,
    /// Where it was made, from [`Names::intern_stack`].
    pub stack: StackId,
}
