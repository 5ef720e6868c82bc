//! Sweeping: deciding, from its bits alone, what becomes of a span after a collection.
//!
//! No object is touched. The allocator finds the holes in a span when it gets there.

use super::{
    Address,
    bitmap::{self, WORD},
    kind::Stride,
    pointer,
    space::Space,
    span::{Span, SpanList},
};
use core::mem;

/// What the stress mode fills freed objects with. As a pointer it is valid on no 64-bit target.
const POISON: u8 = 0xDE;
/// The collections for which the stress mode keeps a span with freed objects out of use.
const HOLD_BACK: u8 = 16;
/// The spans swept in one turn at the lock.
const SWEEP_BATCH: usize = if cfg!(gc_loom) { 1 } else { 64 };

impl Space {
    /// Ends a minor collection.
    pub fn sweep_young(&mut self) {
        let regions = self.regions();
        for mut list in [mem::take(&mut self.young), mem::take(&mut self.held)] {
            while let Some(span) = list.pop(regions) {
                self.settle(span);
            }
        }
    }

    /// Ends a full collection: what it marked becomes what is old, and every span is unswept.
    pub fn flip(&mut self) {
        debug_assert!(self.unswept.is_none());
        self.regions().iter().for_each(|region| region.old.swap(&region.mark));
        for kind in &mut self.kinds {
            (kind.partial, kind.live_objects, kind.live_bytes) = (SpanList::default(), 0, 0);
        }
        (self.young, self.held) = Default::default();
        self.epoch = !self.epoch;
        self.unswept = Some(0);
    }

    /// Sweeps a few spans. Tells whether more remain.
    #[inline]
    pub fn sweep_some(&mut self) -> bool {
        for _ in 0..SWEEP_BATCH {
            let Some(from) = self.unswept else { return false };
            let next = Span::first_from(self.regions(), from);
            self.unswept = next.map(|span| span.number() + span.pages().len());
            if let Some(span) = next.filter(|span| span.entry().epoch != self.epoch) {
                let kind = span.kind().index();
                let slot_bytes = span.slot_bytes(self.kinds[kind].stride);
                let live = self.settle(span);
                self.kinds[kind].live_objects += live;
                self.kinds[kind].live_bytes += live * slot_bytes;
            }
        }
        self.unswept.is_some()
    }

    pub fn finish_sweep(&mut self) {
        while self.sweep_some() {}
    }

    pub fn has_doomed(&self) -> bool {
        !self.doomed.is_empty()
    }

    /// Hands out a span with destructors to run. Nobody allocates in it until `undoom`.
    pub fn take_doomed(&mut self) -> Option<Span> {
        self.doomed.pop(self.pages.regions)
    }

    pub fn undoom(&mut self, span: Span) {
        span.update(|entry| entry.doomed = false);
        self.settle(span);
    }

    /// Puts a span that is on no list where it now belongs. Returns its live objects.
    fn settle(&mut self, span: Span) -> usize {
        let kind = &mut self.kinds[span.kind().index()];
        let live = span.region.old.get().count(span.words(kind.stride));
        span.update(|entry| (entry.live, entry.epoch) = (live as u16, self.epoch));
        if span.entry().doomed {
            return live;
        }
        if kind.tracked && span.words(kind.stride).any(|word| dead_in(span, word) != 0) {
            span.update(|entry| entry.hold = if self.poisons { HOLD_BACK } else { 0 });
            if kind.drops {
                span.update(|entry| entry.doomed = true);
                self.doomed.push(span);
                return live;
            }
            for word in span.words(kind.stride) {
                for bit in bitmap::ones(dead_in(span, word)) {
                    let object = forget(span, kind.stride, word * WORD + bit);
                    // SAFETY: the object is dead, and has no destructor.
                    unsafe { poison_if(self.poisons, object, span.slot_bytes(kind.stride)) };
                }
            }
        }
        let (slots, hold) = (span.slots(kind.stride), span.entry().hold);
        if hold > 0 && !self.frugal {
            span.update(|entry| entry.hold -= 1);
            self.held.push(span);
        } else if live == 0 {
            self.free_span(span);
        } else if live < slots && (self.frugal || (slots - live) * 8 >= slots) {
            kind.partial.push(span);
        }
        live
    }

    pub fn poisons(&self) -> bool {
        self.poisons
    }
}

/// One word of the bits of a span's objects that have died and are still initialized.
pub(crate) fn dead_in(span: Span, word: usize) -> usize {
    span.region.initialized.word(word) & !span.region.old.get().word(word)
}

/// Records that the object in `granule` is no more, and returns its address.
pub(crate) fn forget(span: Span, stride: Stride, granule: usize) -> Address {
    span.region.initialized.clear(granule);
    span.object_at(stride, granule)
}

/// # Safety
/// The slot is free, and nobody can allocate it meanwhile.
pub(crate) unsafe fn poison_if(poisons: bool, slot: Address, bytes: usize) {
    if poisons {
        // SAFETY: the caller's promise.
        unsafe { pointer::<u8>(slot).write_bytes(POISON, bytes) };
        super::set_addressable(slot, bytes, false);
    }
}
