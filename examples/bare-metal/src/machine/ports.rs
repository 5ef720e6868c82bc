//! The two serial ports, and QEMU's way out.

use core::{arch::asm, fmt, hint::spin_loop};
use spin::mutex::SpinMutex;

const LINE_STATUS: u16 = 5;
const READY_TO_SEND: u8 = 1 << 5;
const DEBUG_EXIT: u16 = 0xF4;

fn read(port: u16) -> u8 {
    let byte;
    // SAFETY: no port in this file touches memory.
    unsafe { asm!("in al, dx", in("dx") port, out("al") byte, options(nomem, nostack)) };
    byte
}

fn write(port: u16, byte: u8) {
    // SAFETY: no port in this file touches memory.
    unsafe { asm!("out dx, al", in("dx") port, in("al") byte, options(nomem, nostack)) }
}

/// A 16550 UART.
#[derive(Clone, Copy)]
pub struct Serial(u16);

impl Serial {
    pub const CONSOLE: Self = Self(0x3F8);
    pub const RECORDING: Self = Self(0x2F8);

    pub fn send(self, bytes: &[u8]) {
        for &byte in bytes {
            while read(self.0 + LINE_STATUS) & READY_TO_SEND == 0 {
                spin_loop();
            }
            write(self.0, byte);
        }
    }

    /// Writes one whole line to the console.
    pub fn log(line: fmt::Arguments<'_>) {
        static CONSOLE: SpinMutex<Serial> = SpinMutex::new(Serial::CONSOLE);
        _ = fmt::write(&mut *CONSOLE.lock(), format_args!("{line}\n"));
    }
}

impl fmt::Write for Serial {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.send(text.as_bytes());
        Ok(())
    }
}

/// Formats a line for the console.
#[macro_export]
macro_rules! log {
    ($($line:tt)*) => { $crate::machine::Serial::log(format_args!($($line)*)) };
}

/// QEMU's exit status. It can only be odd, and QEMU keeps 1 for itself.
pub enum Status {
    Passed = 33,
    Panicked = 35,
}

pub fn exit(status: Status) -> ! {
    write(DEBUG_EXIT, status as u8 / 2);
    super::halt()
}
