//! Waking the CPUs, and telling them apart.

use super::stack;
use core::{arch::asm, ptr};

/// As many as `boot` asks QEMU for.
pub const CPUS: usize = 2;

/// A free page that real mode can reach.
const TRAMPOLINE_PAGE: u32 = 8;
const APIC: usize = 0xFEE0_0000;
const APIC_CONTROL: usize = APIC + 0xF0;
const APIC_COMMAND: usize = APIC + 0x300;
const ENABLED: u32 = 0x1FF;
const TO_ALL_OTHERS: u32 = 0b11 << 18 | 1 << 14;
const INIT: u32 = 0b101 << 8;
const STARTUP: u32 = 0b110 << 8;

/// The number of the calling CPU, which is that of the stack it is on.
pub fn current_cpu() -> usize {
    (stack::pointer() - stack::lowest()) / stack::BYTES
}

/// Real hardware needs pauses between these commands. QEMU does not.
pub(super) fn wake_others() {
    unsafe extern "C" {
        static trampoline: u8;
        static trampoline_end: u8;
    }
    let (code, end) = (&raw const trampoline, &raw const trampoline_end);
    let commands = [
        (APIC_CONTROL, ENABLED),
        (APIC_COMMAND, TO_ALL_OTHERS | INIT),
        (APIC_COMMAND, TO_ALL_OTHERS | STARTUP | TRAMPOLINE_PAGE),
    ];
    // SAFETY: nothing else uses that page, and `entry.s` gives each CPU that wakes its own stack.
    unsafe {
        let page = ptr::with_exposed_provenance_mut(TRAMPOLINE_PAGE as usize * 4096);
        code.copy_to_nonoverlapping(page, end.addr() - code.addr());
        for (register, value) in commands {
            ptr::with_exposed_provenance_mut::<u32>(register).write_volatile(value);
        }
    }
}

/// Stops this CPU for good.
pub fn halt() -> ! {
    loop {
        // SAFETY: it only waits.
        unsafe { asm!("hlt", options(nomem, nostack)) }
    }
}
