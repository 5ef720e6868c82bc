//! The collector's protocols between threads, each run in every order that loom can find.
//! `docs/loom.md` lists them with their bounds.

extern crate loom_kernel_gc as kernel_gc;

mod allocation;
mod background;
mod handshake;
mod harness;
mod host;
mod profilers;
mod references;
