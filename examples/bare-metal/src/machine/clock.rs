//! Time, from the HPET.

use core::{ptr, time::Duration};

const CAPABILITIES: usize = 0x00;
const CONFIGURATION: usize = 0x10;
const COUNTER: usize = 0xF0;

fn register(offset: usize) -> *mut u64 {
    ptr::with_exposed_provenance_mut(0xFED0_0000 + offset)
}

pub(super) fn start() {
    // SAFETY: the HPET is there on QEMU's PC, and this only lets it count.
    unsafe { register(CONFIGURATION).write_volatile(1) }
}

pub(super) fn now() -> Duration {
    // SAFETY: reading these registers has no effect.
    let [capabilities, ticks] =
        [CAPABILITIES, COUNTER].map(|at| unsafe { register(at).read_volatile() });
    let femtoseconds = u128::from(capabilities >> 32) * u128::from(ticks);
    Duration::from_nanos((femtoseconds / 1_000_000) as u64)
}
