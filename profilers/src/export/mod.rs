//! Files for the viewers that people already use, and a page that needs none.
//!
//! Each writer makes many small writes: give it a buffered output.

pub mod heapsnapshot;
pub mod html;
mod numbering;
pub mod perfetto;
pub mod pprof;
