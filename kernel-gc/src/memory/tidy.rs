//! What a full collection leaves to do, in steps that take some microseconds each: sweeping,
//! handing memory back, and clearing the marks for the next one.

use super::{PAGE_GRANULES, bitmap::words, space::Space};
use crate::host::Host;

/// The pages whose marks are cleared in one step.
const CLEAR_STEP: usize = 4096;

impl Space {
    pub fn is_tidy(&self) -> bool {
        self.unswept.is_none() && self.surplus.is_none() && self.uncleared.is_none()
    }

    /// Does one step. Tells whether more remain.
    pub fn tidy_some(&mut self, host: &dyn Host) -> bool {
        if self.unswept.is_some() {
            self.sweep_some();
        } else if !self.decommit_some(host) {
            self.clear_some();
        }
        !self.is_tidy()
    }

    /// Tells whether more remains.
    pub fn decommit_some(&mut self, host: &dyn Host) -> bool {
        self.surplus = self.surplus.and_then(|surplus| self.pages.decommit_some(host, surplus));
        self.surplus.is_some()
    }

    /// Readies the marks for a full collection.
    pub fn clear_marks(&mut self) {
        while self.uncleared.is_some() {
            self.clear_some();
        }
        // Whatever becomes of that collection.
        self.uncleared = Some(0);
    }

    fn clear_some(&mut self) {
        let next = self.uncleared.and_then(|from| self.regions().stretch(from, CLEAR_STEP));
        self.uncleared = next.map(|(region, pages)| {
            region
                .mark
                .get()
                .clear_words(words(pages.start * PAGE_GRANULES..pages.end * PAGE_GRANULES));
            // An abandoned collection leaves its work there.
            region.full_gray.clear(pages.clone());
            region.first_page + pages.end
        });
    }
}
