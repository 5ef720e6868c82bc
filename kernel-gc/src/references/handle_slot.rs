//! What a handle shares with its heap's table.
//!
//! Dropping a handle needs neither the heap nor its lock: the table notices that it has the slot to
//! itself, and uses it again.
//!
//! ORDERING: `Relaxed` unless noted. Once a handle has a slot, its target changes only in pauses.

use crate::{
    memory::Address,
    sync::{Arc, AtomicUsize, fence},
};
use core::sync::atomic::Ordering::{Acquire, Relaxed};

struct Shared {
    /// The heap's identity, or 0 once it has closed.
    heap: AtomicUsize,
    /// The object, or 0 while there is none.
    target: AtomicUsize,
}

#[derive(Clone)]
pub(crate) struct Slot(Arc<Shared>);

impl Slot {
    pub fn new(heap: usize) -> Self {
        Self(Arc::new(Shared { heap: AtomicUsize::new(heap), target: AtomicUsize::new(0) }))
    }

    #[inline]
    pub fn heap(&self) -> usize {
        self.0.heap.load(Relaxed)
    }

    pub fn disown(&self) {
        self.0.heap.store(0, Relaxed);
    }

    #[inline]
    pub fn target(&self) -> Option<Address> {
        Some(self.0.target.load(Relaxed)).filter(|&target| target != 0)
    }

    #[inline]
    pub fn set(&self, target: Option<Address>) {
        self.0.target.store(target.unwrap_or(0), Relaxed);
    }

    /// Whether anyone but the table has it.
    #[inline]
    pub fn is_held(&self) -> bool {
        let held = Arc::strong_count(&self.0) > 1;
        // ORDERING: with the Release of an `Arc`'s drop, this sees all that foreign code did through
        // a pinned handle.
        fence(Acquire);
        held
    }
}
