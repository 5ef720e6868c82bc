//! The one table of events. A row is: record id, keyword, level, name, fields.
//!
//! Recordings outlive releases, so an id is never reused and a row's fields never change. Ids
//! below 32 belong to the stream's own records.

use super::events;
use crate::wire::{coded_enum, coded_flags};
use crate::{ClassId, Generation, ObjectId, Reason, RootSource, ThreadId};

coded_flags! {
    /// Families of events.
    pub struct Keywords {
        /// Collections, their phases, pauses and statistics.
        GC = 0,
        /// Handles and weak links.
        HANDLES = 1,
        /// Mutator and collector threads.
        THREADS = 2,
        /// Segments, blocks and generation sizes.
        MEMORY = 3,
        /// Allocation, promotion and death.
        ALLOCATION = 4,
        /// Finalizers and togglerefs.
        FINALIZATION = 5,
        /// The ranges that survive a collection.
        SURVIVORS = 6,
        /// Background and parallel collection.
        BACKGROUND = 7,
        /// The marker's and the barrier's steps.
        MARKING = 8,
        /// The host's own events.
        DYNAMIC = 9,
    }
}

coded_enum! {
    /// A part of the heap.
    pub enum Space {
        /// Small objects that have met no collection.
        Young = 0 "young",
        /// Small objects that have survived one.
        Old = 1 "old",
        /// Objects with pages of their own.
        Large = 2 "large",
    }
}

coded_enum! {
    /// How a handle or link holds its target.
    pub enum HandleKind {
        /// Cleared before the target's finalizer is queued.
        WeakShort = 0 "weak-short",
        /// Cleared when the target is freed.
        WeakLong = 1 "weak-long",
        /// Keeps the target alive.
        Strong = 2 "strong",
        /// Keeps the target alive for foreign code.
        Pinned = 3 "pinned",
        /// Strong or weak at the embedder's word.
        ToggleRef = 5 "toggleref",
    }
}

coded_enum! {
    /// A step of a collection.
    pub enum Phase {
        /// Scanning roots.
        Roots = 0 "roots",
        /// Scanning the remembered set.
        RememberedSet = 1 "remembered-set",
        /// Tracing.
        Mark = 2 "mark",
        /// Ephemerons, weak references and the finalizer queue.
        Weak = 3 "weak",
        /// Reclaiming memory.
        Sweep = 4 "sweep",
        /// A background collection's first pause.
        FirstPause = 5 "first-pause",
        /// Tracing beside the mutators.
        BackgroundMark = 6 "background-mark",
        /// A background collection's final pause.
        FinalPause = 7 "final-pause",
        /// Sweeping beside the mutators.
        BackgroundSweep = 8 "background-sweep",
    }
}

coded_enum! {
    /// The embedder's word on a toggleref.
    pub enum Toggle {
        /// Forget the entry.
        Drop = 0 "drop",
        /// It is a root.
        Strong = 1 "strong",
        /// Keep the entry, but not its target.
        Weak = 2 "weak",
    }
}

events! {
    /// A thread asked for a collection.
    32 GC Info Triggered { reason: Reason, generation: Generation, thread: ThreadId }
    /// A collection began.
    33 GC Info Start { collection: u32, generation: Generation, reason: Reason, background: bool, time_ns: u64 }
    /// A collection ended.
    34 GC Info End { collection: u32, generation: Generation, marked_objects: u64, time_ns: u64 }
    /// A thread began to stop the world.
    35 GC Info WorldStopping { generation: Generation, thread: ThreadId, time_ns: u64 }
    /// Every mutator has stopped.
    36 GC Info WorldStopped { generation: Generation, time_ns: u64 }
    /// The mutators are about to be released.
    37 GC Info WorldRestarting { generation: Generation, time_ns: u64 }
    /// The mutators have been released.
    38 GC Info WorldRestarted { generation: Generation, time_ns: u64 }
    /// A step of a collection began.
    39 GC Info PhaseBegin { collection: u32, phase: Phase, time_ns: u64 }
    /// A step of a collection ended.
    40 GC Info PhaseEnd { collection: u32, phase: Phase, time_ns: u64 }
    /// The heap after a collection.
    41 GC Info HeapStats { young_bytes: u64, old_bytes: u64, large_bytes: u64, external_bytes: u64, promoted_bytes: u64, finalizable_objects: u64, pinned_objects: u64, handles: u64 }
    /// What pacing decided: the generation asked for and chosen, and the next budgets.
    42 GC Info GlobalHistory { requested: Generation, chosen: Generation, reason: Reason, young_budget: u64, full_budget: u64 }
    /// One space before and after a collection, and the free bytes in its blocks.
    43 GC Info HeapHistory { space: Space, bytes_before: u64, bytes_after: u64, free_bytes: u64 }
    /// Bytes first reached from one source of roots; from the remembered set if there is none.
    44 GC Info MarkedFrom { source: Option<RootSource>, bytes: u64 }
    /// A full collection is near. Sent once between full collections.
    45 GC Info FullCollectionNear { remaining_bytes: u64 }
    /// A pinned handle held an object during a collection.
    46 GC Verbose Pinned { object: ObjectId, class: ClassId, size: u64 }
    /// The verifier found an old object that refers to a young one and is not remembered.
    47 GC Info MissingRemembered { object: ObjectId, class: ClassId, offset: Option<u32>, value: ObjectId }

    /// A handle was given a target.
    48 HANDLES Verbose HandleSet { handle: u64, kind: HandleKind, object: Option<ObjectId> }
    /// A handle was freed.
    49 HANDLES Verbose HandleDestroyed { handle: u64 }
    /// A weak link was made.
    50 HANDLES Heavy WeakLinkAdded { link: u64, kind: HandleKind, object: ObjectId }
    /// The collector cleared a weak link.
    51 HANDLES Heavy WeakLinkCleared { link: u64, kind: HandleKind, object: ObjectId }

    /// A mutator joined the heap.
    52 THREADS Info ThreadAttached { thread: ThreadId, name: &'a str }
    /// A mutator left the heap.
    53 THREADS Info ThreadDetached { thread: ThreadId }
    /// A mutator stopped for a collection.
    54 THREADS Verbose ThreadSuspended { thread: ThreadId }
    /// A mutator went on after a collection.
    55 THREADS Verbose ThreadResumed { thread: ThreadId }
    /// A collector thread started.
    56 THREADS Info WorkerStarted { worker: u32 }
    /// A collector thread ended.
    57 THREADS Info WorkerEnded { worker: u32 }

    /// The heap took memory from its host, at this offset in the heap.
    58 MEMORY Info SegmentCreated { offset: u64, size: u64 }
    /// The heap gave memory back.
    59 MEMORY Info SegmentFreed { offset: u64, size: u64 }
    /// The size of one space.
    60 MEMORY Info GenerationRange { space: Space, used_bytes: u64, reserved_bytes: u64 }
    /// A block was given to a type.
    61 MEMORY Heavy BlockAllocated { first: ObjectId, size: u64, class: ClassId }
    /// A block became free.
    62 MEMORY Heavy BlockFreed { first: ObjectId, size: u64 }

    /// Allocation passed another 100 KiB: `bytes` since the last tick, most lately of `class`.
    63 ALLOCATION Verbose AllocationTick { bytes: u64, large: bool, class: ClassId, thread: ThreadId }
    /// An object was allocated.
    64 ALLOCATION Heavy Allocated { object: ObjectId, class: ClassId, size: u64 }
    /// A young object became old.
    65 ALLOCATION Heavy Promoted { object: ObjectId, class: ClassId, size: u64 }
    /// An object was found dead.
    66 ALLOCATION Heavy Freed { object: ObjectId, class: ClassId, size: u64 }

    /// An unreachable object was queued for its finalizer.
    67 FINALIZATION Verbose Finalizable { object: ObjectId, class: ClassId, critical: bool }
    /// The embedder gave its word on a toggleref.
    68 FINALIZATION Verbose Toggled { object: ObjectId, state: Toggle }

    /// Neighbouring objects survived: `size` bytes of them, from `first` on.
    69 SURVIVORS Verbose Survivors { first: ObjectId, size: u64, background: bool }

    /// The background marker emptied its queue.
    70 BACKGROUND Info Drained { objects: u64, time_ns: u64 }
    /// The marker looked again at what mutators had changed.
    71 BACKGROUND Info Revisited { dirty: u64, objects: u64, time_ns: u64 }
    /// The mark stack overflowed, and blocks were scanned again.
    72 BACKGROUND Info Overflowed { blocks: u64, time_ns: u64 }
    /// A mutator outran the marker, and began to help or wait.
    73 BACKGROUND Info AllocationWaitBegin { thread: ThreadId, time_ns: u64 }
    /// That mutator went on.
    74 BACKGROUND Info AllocationWaitEnd { thread: ThreadId, time_ns: u64 }
    /// A collector thread finished its share of a phase.
    75 BACKGROUND Verbose Joined { worker: u32, phase: Phase, objects: u64, work_ns: u64, time_ns: u64 }

    /// An object was marked.
    76 MARKING Heavy Marked { object: ObjectId, class: ClassId, size: u64 }
    /// The marker began to trace an object.
    77 MARKING Heavy ScanBegin { object: ObjectId, class: ClassId, size: u64 }
    /// The marker looked at one slot, null or not. `slot` counts the object's slots from 0.
    78 MARKING Heavy ReferenceProcessed { object: ObjectId, slot: u64, name: &'a str, value: Option<ObjectId> }
    /// The marker looked at a root.
    79 MARKING Heavy RootProcessed { source: RootSource, value: ObjectId }
    /// A write took the barrier's slow path.
    80 MARKING Heavy Barrier { object: ObjectId }
    /// The marker took an object, or one card of it, from the remembered set.
    81 MARKING Heavy Remembered { object: ObjectId, card: Option<u64> }
    /// An object joined the gray queue.
    82 MARKING Heavy GrayEnqueued { object: ObjectId }
    /// An object left the gray queue.
    83 MARKING Heavy GrayDequeued { object: ObjectId }
    /// An ephemeron's live key kept its value alive.
    84 MARKING Heavy EphemeronMarked { key: ObjectId, value: ObjectId }

    /// An event that the host defined.
    85 DYNAMIC Info Dynamic { name: &'a str, payload: &'a [u8] }
}
