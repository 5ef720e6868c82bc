//! QEMU's PC, and all of the kernel's `unsafe` code. Memory is mapped one to one, and interrupts
//! stay off, because code for the Linux target keeps data below its stack pointer.

mod clock;
mod cpus;
mod memory;
mod ports;
pub mod stack;

pub use cpus::{CPUS, current_cpu, halt};
pub use ports::{Serial, Status, exit};

use alloc::{format, string::String};
use core::{arch::global_asm, fmt, mem::MaybeUninit, panic::PanicInfo, time::Duration};
use kernel_gc::host::Platform;

global_asm!(
    include_str!("entry.s"),
    start = sym start,
    stacks = sym stack::STACKS,
    stack_bytes = const stack::BYTES,
    options(att_syntax),
);
global_asm!(include_str!("c_runtime.s"));

/// What the machine hands to the kernel.
pub struct Boot {
    /// Memory for the collected heap.
    pub region: &'static mut [MaybeUninit<u8>],
    /// The file that QEMU's `-initrd` named.
    pub initrd: Option<&'static [u8]>,
}

/// Where `entry.s` leaves each CPU.
extern "C" fn start(start_info: usize) -> ! {
    if current_cpu() != 0 {
        crate::other_cpu()
    }
    // SAFETY: only the first CPU comes here, once, with the address that the firmware gave it.
    let boot = unsafe { Boot { region: memory::divide(), initrd: memory::initrd(start_info) } };
    clock::start();
    cpus::wake_others();
    crate::first_cpu(boot)
}

/// All that the collector needs to know of the machine.
pub struct Pc;

impl Platform for Pc {
    fn current_thread(&self) -> u32 {
        current_cpu() as u32
    }

    fn thread_name(&self) -> Option<String> {
        Some(format!("cpu{}", current_cpu()))
    }

    fn now(&self) -> Duration {
        clock::now()
    }

    fn warn(&self, message: fmt::Arguments<'_>) {
        crate::log!("heap: {message}");
    }
}

#[panic_handler]
fn panic(panic: &PanicInfo<'_>) -> ! {
    // The console's lock may be this CPU's own.
    _ = fmt::write(&mut { Serial::CONSOLE }, format_args!("cpu{} {panic}\n", current_cpu()));
    exit(Status::Panicked)
}
