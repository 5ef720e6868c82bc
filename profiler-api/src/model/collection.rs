//! One collection, as `pre_gc` and `post_gc` see it.

use crate::wire::{coded_enum, coded_struct};

coded_enum! {
    /// How much of the heap a collection covers.
    #[derive(Default)]
    pub enum Generation {
        /// Only the objects allocated since the last collection.
        Young = 0 "young",
        /// Every object.
        #[default]
        Full = 1 "full",
    }
}

coded_enum! {
    /// Why a collection ran.
    #[derive(Default)]
    pub enum Reason {
        /// Small allocations used up their budget.
        Allocation = 0 "allocation",
        /// The host asked for it.
        #[default]
        Requested = 1 "requested",
        /// The host reported that memory is low.
        LowMemory = 2 "low-memory",
        /// A large allocation used up the budget.
        LargeAllocation = 4 "large-allocation",
        /// An allocation met the heap's limit, or the host had no pages left.
        OutOfSpace = 5 "out-of-space",
        /// Stress mode.
        Stress = 8 "stress",
        /// Memory that objects own outside the heap used up the budget.
        ExternalMemory = 12 "external-memory",
        /// The host asked for a snapshot.
        Snapshot = 13 "snapshot",
    }
}

coded_struct! {
    /// How much a heap holds.
    pub struct Usage {
        /// Objects, or 0 where the collector does not count them.
        objects: u64,
        /// Bytes that objects take in the heap.
        bytes: u64,
        /// Bytes that objects own outside the heap.
        external_bytes: u64,
        /// Bytes that the heap has taken from its host.
        committed_bytes: u64,
    }
}

coded_struct! {
    /// Where a collection's time went, in nanoseconds.
    pub struct Phases {
        /// Waiting for mutators to stop.
        suspend_ns: u64,
        /// Scanning roots and the remembered set.
        roots_ns: u64,
        /// Tracing from them.
        mark_ns: u64,
        /// Ephemerons, weak references and the finalizer queue.
        weak_ns: u64,
        /// Reclaiming memory.
        sweep_ns: u64,
    }
}

coded_struct! {
    /// One collection. In `pre_gc`, what is not known yet is zero; so is every time in a heap
    /// that has no clock.
    pub struct Collection {
        /// Counts the heap's collections from 1.
        number: u32,
        /// How much of the heap it covers.
        generation: Generation,
        /// Why it ran.
        reason: Reason,
        /// It runs beside the mutators, so young collections may begin and end inside it.
        background: bool,
        /// The host asked for it as a snapshot.
        snapshot: bool,
        /// When it began, in nanoseconds since the heap was made.
        start_ns: u64,
        /// Nanoseconds from its start to its end.
        duration_ns: u64,
        /// Nanoseconds for which it stopped the mutators, not counting `post_gc`.
        pause_ns: u64,
        /// Where the time went.
        phases: Phases,
        /// The heap when it began.
        before: Usage,
        /// The heap when it ended.
        after: Usage,
    }
}

impl Collection {
    /// Whether it leaves exactly the live objects, with the world still stopped.
    pub fn is_blocking_full(&self) -> bool {
        self.generation == Generation::Full && !self.background
    }
}
