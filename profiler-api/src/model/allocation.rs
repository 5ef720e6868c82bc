//! What mutators do between collections: allocations, samples of them, and markers.

use core::fmt;

use crate::{Class, ObjectId, SampleId, StackId, ThreadId};

/// One allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allocation<'a> {
    /// The new object.
    pub id: ObjectId,
    /// Its Rust type.
    pub class: Class<'a>,
    /// Bytes that it takes in the heap.
    pub size: u64,
    /// The thread that made it.
    pub thread: ThreadId,
    /// The number of the next collection.
    pub birth: u32,
}

/// Neighbouring allocations of one type and size, by one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AllocationRun<'a> {
    /// Their Rust type.
    pub class: Class<'a>,
    /// Bytes that each takes in the heap.
    pub size: u64,
    /// How many there are.
    pub count: u64,
    /// The thread that made them.
    pub thread: ThreadId,
    /// The number of the next collection.
    pub birth: u32,
    pub(crate) first_offset: u64,
}

impl<'a> AllocationRun<'a> {
    /// Bytes that they take together.
    #[inline]
    pub fn bytes(&self) -> u64 {
        self.size * self.count
    }

    /// Each allocation, in order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Allocation<'a>> + use<'a> {
        let Self { class, size, count, thread, birth, first_offset } = *self;
        (0..count).map(move |k| {
            let id = ObjectId::at_offset(first_offset + k * size);
            Allocation { id, class, size, thread, birth }
        })
    }
}

/// An allocation that was picked at random, in proportion to its size.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sample<'a> {
    /// What [`sample_died`](crate::GCProfiler::sample_died) will call it.
    pub id: SampleId,
    /// The new object.
    pub object: ObjectId,
    /// The class that the runtime gave it, or else its Rust type.
    pub class: Class<'a>,
    /// Its Rust type.
    pub rust_type: Class<'a>,
    /// Bytes that it takes in the heap.
    pub size: u64,
    /// The mean bytes between samples when it was taken: the least that any profiler asked for.
    pub interval: u64,
    /// How many allocations it stands for. Sums of this, and of this times `size`, are unbiased.
    pub weight: f64,
    /// The number of the next collection.
    pub birth: u32,
    /// The thread that made it.
    pub thread: ThreadId,
    /// Where it was made.
    pub stack: Stack<'a>,
}

/// A call stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stack<'a> {
    /// The same for equal stacks.
    pub id: StackId,
    /// The calls, innermost first.
    pub frames: &'a [Frame<'a>],
}

/// One call in a stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Frame<'a> {
    /// A call in the runtime's language. Displays as `handle (server.lox:12)`.
    Runtime {
        /// The function's name.
        function: &'a str,
        /// Its source file.
        file: &'a str,
        /// The line being run, from 1.
        line: u32,
    },
    /// A call in machine code. Displays as `/bin/server+0x1f40`.
    Native {
        /// The path of the executable or library.
        module: &'a str,
        /// The return address, less the module's load bias.
        offset: u64,
        /// What [`Frame::build_of`] gave for the module while it ran, or 0.
        build: u32,
    },
}

#[cfg(feature = "std")]
impl Frame<'_> {
    /// A number that changes when the file at `module` does, or 0 if there is no such file. Offsets
    /// into one build mean nothing in another.
    pub fn build_of(module: &str) -> u32 {
        let stamp = std::fs::metadata(module).ok().and_then(|file| {
            let age = file.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
            Some([file.len(), age.as_secs()].map(u64::to_le_bytes))
        });
        stamp.map_or(0, |stamp| crc32fast::hash(stamp.as_flattened()))
    }
}

impl fmt::Display for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Runtime { function, file, line } => write!(f, "{function} ({file}:{line})"),
            Self::Native { module, offset, .. } => write!(f, "{module}+{offset:#x}"),
        }
    }
}

/// A moment that the host named, such as "request 17 begins". All that its thread allocated
/// earlier has been reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marker<'a> {
    /// The host's text.
    pub text: &'a str,
    /// The thread that set it.
    pub thread: ThreadId,
    /// Nanoseconds since the heap was made.
    pub time_ns: u64,
}
