//! The start of a minor collection: what the barriers recorded becomes the marker's first work.

use super::{Marker, Step};
use crate::memory::{
    Address, GRANULE,
    kind::{Kind, KindId},
    region::Region,
    span::Span,
};
use profiler_api::RootSource;

impl Marker {
    /// Hands the same edges over to the marker of a `background` collection. Returns the number of
    /// dirty cells that this had passed already.
    pub(crate) fn take_remembered(
        &mut self,
        kinds: &[Kind],
        mut background: Option<&mut Self>,
    ) -> usize {
        let regions = self.live().regions;
        // First, while no member of a gray set can be the marker's own.
        regions.iter().for_each(|region| self.mark_kept(region, kinds, background.as_deref_mut()));
        regions
            .iter()
            .map(|region| self.retrace_dirty(region, kinds, background.as_deref_mut()))
            .sum()
    }

    /// Lists the edges of a part of an object that has been measured already.
    ///
    /// # Safety
    /// `object` is an initialized object of this kind.
    #[inline]
    unsafe fn retrace(&mut self, kind: &Kind, object: Address, bytes: core::ops::Range<usize>) {
        let measured = self.found.external_bytes;
        // SAFETY: the caller's promise.
        unsafe { kind.ty.mark_part(object, bytes, self) };
        self.found.external_bytes = measured;
    }

    /// Marks the young objects that a barrier has kept, and leaves them gray.
    fn mark_kept(
        &mut self,
        region: &'static Region,
        kinds: &[Kind],
        mut background: Option<&mut Self>,
    ) {
        let mut next = 0;
        while let Some((page, members)) = region.gray.take_page(next..region.frontier.get()) {
            next = page + 1;
            members.for_each(|granule| {
                if let Some(background) = &mut background {
                    let span = Span::around(region, page);
                    background.mark_root(
                        RootSource::External,
                        span.object_at(kinds[span.kind().index()].stride, granule),
                    );
                }
                self.work.shade_gray(region, granule);
            });
        }
    }

    /// Lists the edges of each written cell of an old object: the whole object if its size is
    /// fixed, and only the elements around the cell if it is a slice.
    fn retrace_dirty(
        &mut self,
        region: &'static Region,
        kinds: &[Kind],
        mut background: Option<&mut Self>,
    ) -> usize {
        let (old, marks, mut revisited) = (self.live().bitmap(region), region.mark.get(), 0);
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
                    unsafe { self.retrace(kind, object, from..done.1) };
                    if let Some(background) =
                        background.as_mut().filter(|_| marks.get(region.granule(object)))
                    {
                        // SAFETY: as above.
                        unsafe { background.retrace(kind, object, from..done.1) };
                        revisited += 1;
                    }
                }
            });
        }
        revisited
    }
}
