//! What can go wrong between a heap and a profiler.

use alloc::boxed::Box;
use alloc::string::String;
use core::fmt;

use crate::{Escaped, ProfilerId, Report};

/// Why an attach, a detach or a snapshot failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The profiler is at fault.
    Fault(Fault),
    /// No profiler is attached under this id.
    NotAttached(ProfilerId),
    /// The heap cannot do that now, for this reason: a profiler's hook asked, say.
    Refused(&'static str),
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fault(fault) => fault.fmt(f),
            Self::NotAttached(id) => write!(f, "profiler {id} is not attached"),
            Self::Refused(why) => f.write_str(why),
        }
    }
}

impl core::error::Error for Error {}

/// Why a profiler was cut off from its heap.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The profiler.
    pub id: ProfilerId,
    /// Its name.
    pub name: String,
    /// What kind of thing happened.
    pub kind: FaultKind,
    /// The details.
    pub message: String,
    /// If it only fell behind, its detach has its report here, marked incomplete.
    pub report: Option<Box<Report>>,
}

/// The ways in which a profiler goes wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// It refused its options.
    Options,
    /// It panicked in this hook, or in one that the hook led to.
    Panicked(&'static str),
    /// It said that it could not go on.
    Failed,
    /// It fell further behind the heap than its limits allow.
    Overrun,
    /// It did not finish in time when it was detached.
    Stalled,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "profiler `{}` ", Escaped(&self.name))?;
        match self.kind {
            FaultKind::Options => f.write_str("cannot start")?,
            FaultKind::Panicked(hook) => write!(f, "panicked in {hook}")?,
            FaultKind::Failed => f.write_str("failed")?,
            FaultKind::Overrun => f.write_str("fell behind")?,
            FaultKind::Stalled => f.write_str("stalled")?,
        }
        write!(f, ": {}", Escaped(&self.message))
    }
}

impl core::error::Error for Fault {}

/// Why a [`HeapView`](crate::HeapView) shows nothing, or stopped short.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScanError {
    /// Only a blocking full collection knows exactly what is alive.
    NotExact,
    /// The profiler's [`Interest`](crate::Interest) did not ask for it after this collection.
    NotRequested,
    /// The source does not have it: a recording was made without it, say.
    Unavailable,
    /// The source broke off, for this reason. What was shown so far is not the whole heap.
    Broken(String),
}

impl fmt::Display for ScanError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotExact => f.write_str("only a blocking full collection can be scanned"),
            Self::NotRequested => f.write_str("the profiler's interest did not ask for this scan"),
            Self::Unavailable => f.write_str("the heap was not captured at this collection"),
            Self::Broken(why) => write!(f, "the scan broke off: {why}"),
        }
    }
}

impl core::error::Error for ScanError {}
