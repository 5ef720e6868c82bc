//! Stock profilers, heap analyses and exporters. This crate knows no collector: it has only what
//! [`profiler_api`] gives any plugin, so all of it works alike on a live heap and on a recording.
//!
//! | Module | Feature | Holds |
//! |---|---|---|
//! | [`stock`] | | Profilers to attach: census, collection log, sampler, retainers, fan-in, budget |
//! | [`graph`] | | A scan as a compact graph, with dominators and retaining paths |
//! | [`record`] | | Recorders, for a file or any byte sink |
//! | `environment` | `std` | The one call that lets `gcprof record` profile a runtime |
//! | `sandbox` | `sandbox` | Plugins, run as WebAssembly |
//! | `analysis` | `analysis` | Retained sizes, merged paths, differences, leaks, allocation sites, pauses |
//! | `testing` | `analysis` | An assertion that a piece of code leaks nothing |
//! | `export` | `export` | Chrome DevTools, pprof, Perfetto, and a page of HTML |
//! | `v8` | `v8` | A reader of the snapshots that Node and Chrome write |
//!
//! The feature `symbols` names native frames in samples, and `serde` serializes paths. Without
//! the default feature `std`, the crate needs only `alloc`.

#![cfg_attr(not(feature = "std"), no_std)]
#![forbid(unsafe_code)]

extern crate alloc;

#[cfg(feature = "analysis")]
pub mod analysis;
#[cfg(feature = "std")]
pub mod environment;
#[cfg(feature = "export")]
pub mod export;
pub mod graph;
pub mod record;
#[cfg(feature = "sandbox")]
pub mod sandbox;
pub mod stock;
#[cfg(feature = "analysis")]
pub mod testing;
pub mod text;
#[cfg(feature = "v8")]
pub mod v8;

/// Compiles and runs the examples in the manual.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../docs/embedding.md")]
    struct Embedding;
    #[doc = include_str!("../../docs/gcprof.md")]
    struct Gcprof;
    #[doc = include_str!("../../docs/plugins.md")]
    struct Plugins;
    #[doc = include_str!("../../docs/profilers.md")]
    struct Profilers;
    #[doc = include_str!("../../docs/recordings.md")]
    struct Recordings;
}
