//! What the environment asks of every arena.

use kernel_gc::{Heap, raw::Resident};
use std::{
    env,
    io::{Write, stderr},
};

/// Set to anything but `0`, it has arenas collect at every chance, poison what they free, and check
/// every pointer.
const STRESS: &str = "KERNEL_GC_STRESS";

pub(super) fn wants_stress() -> bool {
    env::var_os(STRESS).is_some_and(|value| !value.is_empty() && value != "0")
}

pub(super) fn build(stress: bool) -> Heap {
    // No helper may trace (F4), and without a pause goal no marking overlaps a callback (F1).
    let builder = Heap::builder().collector_threads(0).defer_destructors(true);
    let builder = if stress { builder.stress(1).verify(true) } else { builder };
    builder.build().unwrap_or_else(|error| panic!("no arena could be made: {error}"))
}

/// Starts the recording that `GCPROF` asks for, and tells whether there is one. The program knows
/// nothing of profilers, so it goes on without one that fails.
pub(super) fn record(heap: &Resident) -> bool {
    match profilers::environment::attach(&mut heap.scope()) {
        Ok(recorder) => recorder.is_some(),
        Err(error) => {
            // `eprintln!` would panic on a closed stream.
            let _ = writeln!(stderr(), "kernel-gc: this arena is not recorded: {error}");
            false
        }
    }
}
