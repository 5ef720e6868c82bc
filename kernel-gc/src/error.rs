//! Why an allocation, or the building of a heap, was refused.

use crate::Trace;
use core::{error::Error, fmt};

/// Why an allocation was refused. The heap works as before in every case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refused {
    /// There is no room, and a [`NoGc`](crate::NoGc) cannot collect. Leave it, call
    /// [`Scope::make_room`](crate::Scope::make_room), and try again.
    CollectFirst,
    /// There is no room, even after a full collection.
    OutOfMemory,
    /// The size overflows, or is above the heap's limit.
    TooLarge,
}

/// A refusal, and what would have been needed. It fits two registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Refusal {
    pub cause: Refused,
    pub pages: u32,
    pub external_bytes: usize,
}

impl Refusal {
    pub const TOO_LARGE: Self = Self { cause: Refused::TooLarge, pages: 0, external_bytes: 0 };
    /// The global allocator refused to grow one of the heap's tables.
    pub const NO_TABLE: Self = Self { cause: Refused::OutOfMemory, ..Self::TOO_LARGE };

    pub fn new(cause: Refused, pages: usize, external_bytes: usize) -> Self {
        Self { cause, pages: pages.try_into().unwrap_or(u32::MAX), external_bytes }
    }

    pub fn with<T>(self, value: T) -> AllocError<T> {
        AllocError { value, refusal: self }
    }
}

/// A refused allocation, with the value that was to be allocated.
#[derive(Clone, Copy, PartialEq, Eq, Trace)]
pub struct AllocError<T = ()> {
    value: T,
    #[trace(skip)]
    pub(crate) refusal: Refusal,
}

impl<T> AllocError<T> {
    /// Why it was refused.
    pub fn cause(&self) -> Refused {
        self.refusal.cause
    }

    /// Hands the value back.
    pub fn into_value(self) -> T {
        self.value
    }

    /// Drops the value, so that errors about different types can share a `Result`.
    pub fn without_value(self) -> AllocError {
        self.refusal.into()
    }
}

impl From<Refusal> for AllocError {
    fn from(refusal: Refusal) -> Self {
        refusal.with(())
    }
}

impl<T> fmt::Debug for AllocError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AllocError").field(&self.cause()).finish()
    }
}

impl<T> fmt::Display for AllocError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.cause() {
            Refused::CollectFirst => "out of memory where no collection can run",
            Refused::OutOfMemory => "out of memory",
            Refused::TooLarge => "the allocation is too large for the heap",
        })
    }
}

impl<T> Error for AllocError<T> {}

/// What the infallible form of each allocating function does with the other's result.
#[inline(always)]
#[track_caller]
pub(crate) fn or_panic<R, T>(result: Result<R, AllocError<T>>) -> R {
    #[cold]
    #[inline(never)]
    #[track_caller]
    fn refused(cause: Refused) -> ! {
        panic!("{}", Refusal::new(cause, 0, 0).with(()))
    }
    match result {
        Ok(value) => value,
        Err(error) => refused(error.cause()),
    }
}

/// Why a heap could not be built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuildError {
    /// A setting makes no sense. The text says which, and what would.
    Setting(&'static str),
    /// The host gave no memory, or too little for a heap.
    NoMemory,
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Setting(why) => why,
            Self::NoMemory => "the host has too little memory for a heap, which needs 24 KiB",
        })
    }
}

impl Error for BuildError {}
