//! What a plugin may use.

/// A plugin's limits. Its input is counted in units of
/// [`Chunk::weight`](profiler_api::wire::Chunk::weight): about one for each byte or allocation.
/// One unit of fuel is about one WebAssembly instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allowance {
    /// Fuel for each call, whatever its input. By default, 100 million.
    pub fuel: u64,
    /// More fuel for each unit that the call handles. By default, 2,000.
    pub fuel_per_unit: u64,
    /// Bytes of memory before any input. By default, 64 MiB.
    pub memory: u64,
    /// More bytes for each unit so far. By default, 64.
    pub memory_per_unit: u64,
    /// Bytes that memory never passes. By default, 2 GiB.
    pub memory_ceiling: u64,
    /// Bytes in its encoded report. By default, 1 MiB.
    pub output: u32,
}

impl Default for Allowance {
    fn default() -> Self {
        Self {
            fuel: 100_000_000,
            fuel_per_unit: 2000,
            memory: 64 << 20,
            memory_per_unit: 64,
            memory_ceiling: 2 << 30,
            output: 1 << 20,
        }
    }
}

impl Allowance {
    pub(super) fn fuel_for(&self, units: u64) -> u64 {
        self.fuel.saturating_add(self.fuel_per_unit.saturating_mul(units))
    }

    pub(super) fn memory_for(&self, units: u64) -> u64 {
        let earned = self.memory.saturating_add(self.memory_per_unit.saturating_mul(units));
        earned.min(self.memory_ceiling)
    }
}
