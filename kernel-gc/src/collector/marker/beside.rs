//! Marking on a collector thread while the mutators run.

use super::{BATCH, Marker, RUN};
use crate::memory::{Address, kind::Kind, region::Regions};

/// It stops when it has left this many objects to the next slice.
const MOST_DEFERRED: usize = 4 * RUN * BATCH;

impl Marker {
    /// Does one run. Tells whether another would get anywhere.
    pub(crate) fn run_beside_mutators(&mut self, kinds: &[Kind]) -> bool {
        let room =
            self.deferred.len() < MOST_DEFERRED && self.deferred.try_reserve(RUN * BATCH).is_ok();
        self.beside = true;
        room && !self.run(kinds)
    }

    /// Returns to marking in a pause.
    pub(crate) fn take_back_deferred(&mut self) {
        self.beside = false;
        self.deferred.drain(..).for_each(|object| self.work.push(object));
    }
}

/// Moves the edges to old objects to the front, and returns their number.
#[inline(never)]
pub(super) fn keep_old(edges: &mut [Address], regions: Regions) -> usize {
    let mut kept = 0;
    for index in 0..edges.len() {
        let (object, region) = (edges[index], regions.of(edges[index]));
        edges[kept] = object;
        // The later pages of a large object are never listed here, as none that is traced is steady.
        kept += usize::from(region.old.get().get(region.granule(object)));
    }
    kept
}
