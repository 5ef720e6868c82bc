//! A filter before the barrier. Programs ask for it on every mutable borrow, mostly of the same few
//! objects, and once is enough until the next marking.

use kernel_gc::raw::RawGc;
use std::{array, cell::Cell};

const SLOTS: usize = 64;

/// Some of the objects that the collector knows to have been written.
pub(super) struct Written([Cell<Option<RawGc>>; SLOTS]);

impl Default for Written {
    fn default() -> Self {
        Self(array::from_fn(|_| Cell::new(None)))
    }
}

impl Written {
    #[inline(always)]
    fn slot(&self, object: RawGc) -> &Cell<Option<RawGc>> {
        // Spans are aligned, so the first objects of all types have the same low bits.
        let address = object.as_ptr().addr().get();
        &self.0[(address >> 3 ^ address >> 11) % SLOTS]
    }

    #[inline(always)]
    pub fn contains(&self, object: RawGc) -> bool {
        self.slot(object).get() == Some(object)
    }

    #[inline(always)]
    pub fn insert(&self, object: RawGc) {
        self.slot(object).set(Some(object));
    }

    pub fn clear(&self) {
        self.0.iter().for_each(|slot| slot.set(None));
    }
}
