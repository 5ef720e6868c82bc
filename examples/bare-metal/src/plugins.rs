//! Strangers' code in the kernel: profilers as WebAssembly, which run only when a CPU is idle.

use crate::log;
use kernel_gc::profiler_api::{Fault, Options, ProfilerId, Pump, Report};
use kernel_gc::{Heap, Shared};
use profilers::sandbox::{Allowance, Plugin};

pub const TALLY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/tally.wasm"));
pub const ENDLESS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/endless.wasm"));

/// Room for what the heap says between two idle moments, a whole snapshot included.
const QUEUE_BYTES: usize = 1 << 20;

pub struct Sandboxed {
    id: ProfilerId,
    pump: Result<Pump, Fault>,
}

impl Sandboxed {
    pub fn attach(heap: &Heap<Shared>, name: &str, wasm: &[u8]) -> Option<Self> {
        let allowance = Allowance {
            fuel: 1_000_000,
            memory: 8 << 20,
            memory_ceiling: 8 << 20,
            ..Allowance::default()
        };
        let attach = || -> Result<Self, alloc::boxed::Box<dyn core::error::Error>> {
            let plugin = Plugin::load(name, wasm, allowance)?;
            let (attachment, pump) = plugin.attachment(Options::new()).pumped(QUEUE_BYTES)?;
            Ok(Self { id: heap.attach(attachment)?, pump: Ok(pump) })
        };
        attach().inspect_err(|error| log!("{error}")).ok()
    }

    /// Gives the plugin all that has queued up. Call it outside the heap, so that collections
    /// do not wait for it.
    pub fn catch_up(&mut self) {
        while let Ok(pump) = &mut self.pump {
            match pump.step() {
                Ok(true) => {}
                Ok(false) => break,
                Err(fault) => self.pump = Err(fault),
            }
        }
    }

    pub fn finish(self, heap: &Heap<Shared>) -> Result<Report, Fault> {
        // The pump has the report, and knows of any fault.
        _ = heap.detach(self.id);
        Ok(self.pump?.finish()?.report)
    }
}
