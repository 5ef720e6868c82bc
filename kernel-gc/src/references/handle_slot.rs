//! What a handle shares with its heap's table.
//!
//! Dropping a handle needs neither the heap nor its lock: the table notices that the slot has no
//! owner left. Slots come in blocks, so that a handle costs no allocation.
//!
//! ORDERING: `Relaxed` unless noted. While a slot has an owner, its target changes only in pauses.

use crate::{
    memory::Address,
    sync::{Arc, AtomicUsize},
};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

pub(super) const SLOTS: usize = if cfg!(gc_loom) { 2 } else { 32 };

#[derive(Default)]
pub(super) struct Slot {
    /// The object, or 0 once it has been let go.
    target: AtomicUsize,
    owners: AtomicUsize,
}

impl Slot {
    #[inline]
    pub fn target(&self) -> Option<Address> {
        Some(self.target.load(Relaxed)).filter(|&target| target != 0)
    }

    pub fn clear(&self) {
        self.target.store(0, Relaxed);
    }

    #[inline]
    pub fn is_held(&self) -> bool {
        // ORDERING: sees all that foreign code did through a pinned handle before it was dropped.
        self.owners.load(Acquire) != 0
    }
}

pub(super) struct Block {
    /// The heap's identity, or 0 once it has closed.
    heap: AtomicUsize,
    pub slots: [Slot; SLOTS],
}

impl Block {
    pub fn new(heap: usize) -> Arc<Self> {
        Arc::new(Self { heap: AtomicUsize::new(heap), slots: Default::default() })
    }

    pub fn disown(&self) {
        self.heap.store(0, Relaxed);
    }
}

/// One owner of a slot.
pub(super) struct Claim {
    block: Arc<Block>,
    index: usize,
}

impl Claim {
    /// The first owner of a slot that is not held.
    #[inline]
    pub fn first(block: &Arc<Block>, index: usize, target: Address) -> Self {
        let claim = Self { block: Arc::clone(block), index };
        claim.slot().target.store(target, Relaxed);
        claim.slot().owners.store(1, Relaxed);
        claim
    }

    #[inline]
    pub fn slot(&self) -> &Slot {
        &self.block.slots[self.index % SLOTS]
    }

    #[inline]
    pub fn heap(&self) -> usize {
        self.block.heap.load(Relaxed)
    }
}

impl Clone for Claim {
    #[inline]
    fn clone(&self) -> Self {
        // The `Arc` counts at least as high, and aborts before it overflows.
        let block = Arc::clone(&self.block);
        self.slot().owners.fetch_add(1, Relaxed);
        Self { block, index: self.index }
    }
}

impl Drop for Claim {
    #[inline]
    fn drop(&mut self) {
        // ORDERING: pairs with `is_held`.
        self.slot().owners.fetch_sub(1, Release);
    }
}
