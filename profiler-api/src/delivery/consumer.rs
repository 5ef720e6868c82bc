//! What the base needs of a delivery.

use alloc::boxed::Box;
use alloc::string::String;
use core::any::Any;

use super::guard::{Guarded, Panic};
use crate::source::{Names, RunInfo, SampleInfo};
use crate::{
    Collection, Event, Fault, FaultKind, HeapView, Interest, Marker, ProfilerId, Report, SampleId,
};

/// Anything that a heap reports, but the end of a collection.
#[derive(Clone, Copy)]
pub(crate) enum Notice<'a> {
    PreGc(&'a Collection),
    Run(&'a RunInfo),
    Sample(SampleId, &'a SampleInfo),
    SampleDied(SampleId),
    Marker(&'a Marker<'a>),
    Event(&'a Event<'a>),
}

/// A fault, before it is known whose.
#[derive(Clone, Debug)]
pub(crate) struct Trouble {
    pub kind: FaultKind,
    pub message: String,
}

impl From<Fault> for Trouble {
    fn from(fault: Fault) -> Self {
        Self::new(fault.kind, fault.message)
    }
}

impl Trouble {
    pub fn new(kind: FaultKind, message: String) -> Self {
        Self { kind, message }
    }

    pub fn panicked(hook: &'static str, panic: &Panic) -> Self {
        Self { kind: FaultKind::Panicked(hook), message: panic.message() }
    }

    pub fn blame(self, id: ProfilerId, name: &str) -> Fault {
        Fault { id, name: name.into(), kind: self.kind, message: self.message, report: None }
    }
}

/// A finished consumer's report, and what to give back to the host.
pub(crate) type Finished = (Report, Guarded<dyn Any + Send>);

/// One profiler's end of a delivery. After an error it is only dropped, or, if it merely fell
/// behind, finished.
pub(crate) trait Consumer: Send {
    fn interest(&mut self) -> Result<Interest, Trouble>;

    fn notify(&mut self, notice: Notice<'_>, names: &Names) -> Result<(), Trouble>;

    /// Comes before each `post_gc`, since the view has the names during it.
    fn catch_up(&mut self, names: &Names) -> Result<(), Trouble>;

    /// The base catches panics here, because they may be the source's.
    fn post_gc(&mut self, gc: &Collection, heap: HeapView<'_>) -> Result<(), Trouble>;

    /// The source panicked in `post_gc`, which did not return.
    fn post_gc_interrupted(&mut self, _: &Collection) -> Result<(), Trouble> {
        Ok(())
    }

    /// Nothing more will be reported. This neither waits nor calls a profiler's hook.
    fn close(&mut self, incomplete: Option<&str>) -> Result<(), Trouble>;

    fn finish(self: Box<Self>) -> Result<Finished, Trouble>;
}
