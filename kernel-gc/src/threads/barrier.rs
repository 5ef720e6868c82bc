//! The write barrier, which keeps I4. It never allocates, locks or collects.
//!
//! It knows a cell only by its address. As spans have no headers, the next collection can work
//! out which object that lies in, and whether the object is old. So any `&GcCell` can be written,
//! and a huge array is remembered sixteen bytes at a time.

use super::mutator::Mutator;
use crate::{
    Trace,
    memory::{Address, GRANULE, bitmap::GranuleSet, prefetch, region::Region},
    trace::visitor::EachEdge,
};
use core::sync::atomic::Ordering::Relaxed;

/// What the barrier needs of the heap's first region, one load from the mutator.
pub(crate) struct Home {
    start: Address,
    bytes: usize,
    dirty: GranuleSet,
}

impl Home {
    pub fn new(region: &Region) -> Self {
        Self { start: region.start, bytes: region.bytes, dirty: region.dirty }
    }
}

impl Mutator {
    /// For a store of `value` into the cell at `cell`.
    #[inline(always)]
    pub(crate) fn store_barrier<'gc, T: Trace<'gc>>(&self, shared: bool, cell: Address, value: &T) {
        // Stores leave the core in order, so one that misses the cache holds up all after it.
        prefetch(cell);
        let mut has_edge = false;
        if T::HAS_EDGES {
            value.trace(&mut EachEdge(|_| has_edge = true));
        }
        if has_edge && !self.dirty(shared, cell) {
            // The cell is on the native stack, or in a `Box` whose owner nobody knows.
            value.trace(&mut EachEdge(|target| self.keep_through_next_collection(target)));
        }
    }

    /// For stores that cannot be seen, anywhere in the cell at `cell`, until the next safepoint.
    #[inline(always)]
    pub(crate) fn borrow_barrier(&self, shared: bool, cell: Address) {
        if !self.dirty(shared, cell) {
            // ORDERING: Relaxed; the handshake comes before the collector's load.
            self.core.must_be_full.store(1, Relaxed);
        }
    }

    /// Remembers a cell. False if it is not in the heap's pages.
    #[inline(always)]
    fn dirty(&self, shared: bool, cell: Address) -> bool {
        #[cfg(feature = "heavy-protocol")]
        self.log_barrier(cell);
        let offset = cell.wrapping_sub(self.home.start);
        if offset >= self.home.bytes {
            return self.dirty_elsewhere(cell);
        }
        if shared {
            self.home.dirty.insert_shared(offset / GRANULE);
        } else {
            self.home.dirty.insert(offset / GRANULE);
        }
        true
    }

    #[cold]
    fn dirty_elsewhere(&self, cell: Address) -> bool {
        let region = self.core.regions.find(cell);
        region.inspect(|region| region.dirty.insert_shared(region.granule(cell))).is_some()
    }

    #[cold]
    pub(crate) fn keep_through_next_collection(&self, object: Address) {
        let region = self.core.regions.of(object);
        region.gray.insert_shared(region.granule(object));
    }
}
