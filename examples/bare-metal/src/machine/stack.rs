//! The CPUs' stacks, and a gauge of how much of one a call takes.

use super::{CPUS, current_cpu};
use core::{arch::asm, ptr};

pub(super) const BYTES: usize = 512 << 10;
const PAINT: u64 = 0x5AFE_57AC_C0FF_EE00;
/// What a function may use below its stack pointer.
const RED_ZONE: usize = 128;

#[repr(align(16))]
pub(super) struct Stacks(#[expect(dead_code, reason = "`entry.s` uses it")] [u8; CPUS * BYTES]);

pub(super) static mut STACKS: Stacks = Stacks([0; CPUS * BYTES]);

pub(super) fn lowest() -> usize {
    (&raw mut STACKS).expose_provenance()
}

#[inline(always)]
pub(super) fn pointer() -> usize {
    let pointer;
    // SAFETY: it only reads a register.
    unsafe { asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack)) };
    pointer
}

/// Runs `work`, and returns the most stack that it used.
#[inline(never)]
pub fn used_by(work: &mut dyn FnMut()) -> usize {
    let (bottom, top) = (lowest() + current_cpu() * BYTES, pointer());
    let words = (top - RED_ZONE - bottom) / size_of::<u64>();
    // SAFETY: this part of the CPU's own stack is free. A call would use it, so this is no loop.
    unsafe {
        asm!("rep stosq", inout("rdi") bottom => _, inout("rcx") words => _, in("rax") PAINT, options(nostack));
    }
    work();
    // SAFETY: each address lies in this CPU's stack.
    let is_used =
        |&at: &usize| unsafe { ptr::with_exposed_provenance::<u64>(at).read_volatile() } != PAINT;
    (bottom..top).step_by(size_of::<u64>()).find(is_used).map_or(0, |deepest| top - deepest)
}
