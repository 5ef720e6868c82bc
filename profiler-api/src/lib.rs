//! The [`GCProfiler`] trait, and the sealed [`Base`] that stands between a collector and its
//! profilers. Only the base talks to the collector; a profiler talks only to the base.
//!
//! ```
//! use profiler_api::testing::TestHeap;
//! use profiler_api::{Collection, GCProfiler, HeapView, Object, Report};
//!
//! #[derive(Default)]
//! struct Biggest(u64);
//!
//! impl GCProfiler for Biggest {
//!     fn post_gc(&mut self, _: &Collection, mut heap: HeapView<'_>) {
//!         // An error only means that this collection has no scan on offer.
//!         heap.scan_objects(self).ok();
//!     }
//!     fn start_scan_one_object(&mut self, object: &Object<'_>) {
//!         self.0 = self.0.max(object.size);
//!     }
//!     fn report(&mut self) -> Report {
//!         Report::new().text(format!("biggest: {} bytes", self.0))
//!     }
//! }
//!
//! let mut heap = TestHeap::new();
//! let buffer = heap.object("Buffer", 4096);
//! heap.root("buffer", buffer);
//! assert_eq!(heap.play(Biggest::default())?.report.to_string(), "biggest: 4096 bytes\n");
//! # Ok::<(), profiler_api::Error>(())
//! ```
//!
//! | You write | Start at |
//! |---|---|
//! | A profiler | [`GCProfiler`], [`HeapView`], [`testing`] |
//! | A plugin that also runs in a sandbox | [`plugin!`] |
//! | A program that attaches profilers | [`Profilable`], [`Attachment`] |
//! | A reader or writer of recordings | `Recording`, [`wire`] |
//! | A collector, or another source of heaps | [`Base`], [`source`] |

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod base;
mod by_class;
mod delivery;
mod error;
pub mod event;
mod heap_view;
mod host;
mod interest;
mod model;
mod options;
pub mod plugin;
mod profiler;
#[cfg(feature = "std")]
mod recording;
mod report;
pub mod source;
pub mod testing;
pub mod wire;

pub use base::{Base, Detached, Detaching};
pub use by_class::ByClass;
#[cfg(feature = "std")]
pub use delivery::Limits;
pub use delivery::{Attachment, Delivery, Playback, Pump};
pub use error::{Error, Fault, FaultKind, ScanError};
pub use event::{Event, Keywords, Level};
pub use heap_view::{HeapView, Step};
pub use host::{Profilable, SnapshotRequester};
pub use interest::{Interest, Scans};
pub use model::*;
pub use options::{OptionError, Options};
pub use profiler::GCProfiler;
#[cfg(feature = "std")]
pub use recording::{Recording, ReplayError, Replayed};
pub use report::{Escaped, Report, Section, Table, Verdict};
