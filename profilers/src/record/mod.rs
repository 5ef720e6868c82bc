//! Recorders: they write a heap's stream as a `.gcprof` recording, without decoding it.
//!
//! ```
//! use profiler_api::testing::TestHeap;
//! use profiler_api::{Profilable, Recording};
//! use profilers::record::Settings;
//! use profilers::stock::Census;
//!
//! # let directory = tempfile::tempdir()?;
//! # let path = directory.path().join("out.gcprof");
//! let mut heap = TestHeap::new();
//! let recorder = heap.attach(Settings::default().to_file(&path)?)?;
//! let session = heap.object("Session", 32);
//! heap.root("current", session).snapshot()?;
//! heap.detach(recorder)?;
//!
//! let census = Recording::open(&path)?.replay(Census::default())?;
//! assert!(census.report.to_string().contains("Session"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "std")]
mod file;
#[cfg(feature = "std")]
mod place;
mod settings;
mod stream;

#[cfg(feature = "std")]
pub(crate) use file::FileRecorder;
#[cfg(feature = "std")]
pub(crate) use place::{beside, is_being_written};
pub use settings::Settings;
