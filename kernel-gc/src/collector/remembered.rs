//! The start of a minor collection: what the barriers recorded becomes the marker's first work.

use super::marker::{Marker, Step};
use crate::memory::{
    Address, GRANULE,
    kind::{Kind, KindId},
    region::Region,
    span::Span,
};

impl Marker {
    pub(crate) fn take_remembered(&mut self, kinds: &[Kind]) {
        let regions = self.live.regions;
        // First, while no member of a gray set can be the marker's own.
        regions.iter().for_each(|region| self.mark_kept(region));
        regions.iter().for_each(|region| self.retrace_dirty(region, kinds));
        // Those objects were measured when they were first marked.
        self.external_bytes = 0;
    }

    /// Marks the young objects that a barrier has kept, and leaves them gray.
    fn mark_kept(&mut self, region: &Region) {
        let mut next = 0;
        while let Some((page, members)) = region.gray.take_page(next..region.frontier.get()) {
            next = page + 1;
            members.for_each(|granule| {
                if self.live.bitmap(region).set(granule) {
                    region.gray.insert(granule);
                    self.expect_gray();
                }
            });
        }
    }

    /// Lists the edges of each written cell of an old object: the whole object if its size is
    /// fixed, and only the elements around the cell if it is a slice.
    fn retrace_dirty(&mut self, region: &'static Region, kinds: &[Kind]) {
        let old = self.live.bitmap(region);
        // The object that was last looked at, and the offset up to which it has been traced.
        let mut done: (Address, usize) = (0, 0);
        let mut next = 0;
        while let Some((page, members)) = region.dirty.take_page(next..region.frontier.get()) {
            next = page + 1;
            let span = Span::around(region, page);
            if region.kinds[page].get() == KindId::NONE {
                continue;
            }
            let kind = &kinds[span.kind().index()];
            let end = span.start() + span.slots(kind.stride) * span.slot_bytes(kind.stride);
            members.for_each(|granule| {
                let card = region.start + granule * GRANULE;
                // A slot can end in the middle of a granule.
                let first = span.slot_around(kind.stride, card);
                let second = span.slot_around(kind.stride, card + GRANULE / 2);
                for object in [first, second].into_iter().take(1 + usize::from(first != second)) {
                    if object >= end || !old.get(region.granule(object)) {
                        continue;
                    }
                    let earliest =
                        (card + 1).saturating_sub(object).saturating_sub(kind.element_bytes);
                    let from = if done.0 == object { earliest.max(done.1) } else { earliest };
                    done = (object, card + GRANULE - object);
                    self.log(Step::Remembered(card.saturating_sub(object) / GRANULE), object);
                    // SAFETY: the old bit says that an object starts there (I2).
                    unsafe { kind.ty.mark_part(object, from..done.1, self) };
                }
            });
        }
    }
}
