//! The sink that passes a heap's stream to a guest, and works out what the guest has earned.

use super::Plugin;
use super::guest::{Guest, Ration};
use alloc::string::String;
use alloc::vec::Vec;
use core::mem;
use profiler_api::wire::{Chunk, ChunkKind, Sink, Wire};
use profiler_api::{Interest, OptionError, Options, Report};

pub(super) struct Sandbox {
    plugin: Plugin,
    /// There from `configure` until it finishes or goes wrong.
    guest: Option<Guest>,
    interest: Interest,
    /// Units of input so far.
    received: u64,
    /// Those that the guest holds until the `Notices` chunk that ends their collection.
    held: u64,
    /// Why the stream does not cover the whole run. A guest cannot hide this.
    incomplete: Option<String>,
}

impl Sandbox {
    pub fn new(plugin: Plugin) -> Self {
        let interest = Interest::NONE;
        Self { plugin, guest: None, interest, received: 0, held: 0, incomplete: None }
    }

    fn ration(&self, units: u64) -> Ration {
        let allowance = &self.plugin.allowance;
        let (fuel, memory) = (allowance.fuel_for(units), allowance.memory_for(self.received));
        Ration { fuel, memory, output: allowance.output }
    }

    /// After an error the guest is dropped at once, which frees its memory.
    fn ask<R: for<'a> Wire<'a>>(
        &mut self,
        function: &str,
        input: &[u8],
        units: u64,
    ) -> Result<R, String> {
        let mut guest = self.guest.take().ok_or("it is not running")?;
        let reply = guest.ask(function, input, self.ration(units))?;
        self.guest = Some(guest);
        Ok(reply)
    }
}

impl Sink for Sandbox {
    fn name(&self) -> &str {
        &self.plugin.name
    }

    fn configure(&mut self, options: &mut Options) -> Result<(), OptionError> {
        let mut input = Vec::new();
        mem::take(options).put(&mut input);
        self.guest = Some(Guest::start(&self.plugin.module, self.ration(0)).map_err(OptionError)?);
        self.interest = self.ask("gcprof_start", &input, 0).map_err(OptionError)?;
        Ok(())
    }

    fn interest(&self) -> Interest {
        self.interest
    }

    fn write(&mut self, chunk: Chunk<'_>) -> Result<(), String> {
        let mut units = chunk.weight();
        self.received = self.received.saturating_add(units);
        match chunk.kind() {
            ChunkKind::Roots | ChunkKind::Objects => self.held += units,
            ChunkKind::Notices => units = units.saturating_add(mem::take(&mut self.held)),
            ChunkKind::End => self.incomplete = Wire::take(&mut chunk.payload()).unwrap_or(None),
            _ => {}
        }
        self.interest = self.ask("gcprof_feed", chunk.bytes(), units)?;
        Ok(())
    }

    fn finish(&mut self) -> Result<Report, String> {
        // A report works on what the guest has kept, which is no more than it has been given.
        let kept = self.guest.as_ref().map_or(0, Guest::size).min(self.received);
        let mut report: Report = self.ask("gcprof_finish", &[], kept)?;
        self.guest = None;
        report.incomplete = report.incomplete.or(self.incomplete.take());
        Ok(report)
    }
}
