//! One thread's bump pointer for one kind.
//!
//! ```text
//!   span:  | old | old |  allocated   |   free   |  free  | old |  free  |
//!                      ^ run_start    ^ next     ^ limit  ^ run_end      ^ end
//! ```
//!
//! `limit` is `run_end`, unless an allocation before that has to be sampled or stressed.

use super::{
    Address, GRANULE,
    kind::{Kind, KindId, MAX_SPAN_PAGES, Stride},
    span::Span,
};
use core::{cell::Cell, ops::Range};

#[derive(Default)]
#[repr(C)]
pub(crate) struct Cursor {
    pub next: Cell<Address>,
    pub limit: Cell<Address>,
    pub stride: Stride,
    /// The objects from here to `next` have not been accounted for.
    run_start: Cell<Address>,
    pub run_end: Cell<Address>,
    /// The end of the span's last slot.
    end: Cell<Address>,
    span: Cell<Option<Span>>,
    /// The bytes from `limit` to the next sample, and the interval that they were drawn for.
    pub countdown: Cell<(usize, usize)>,
    pub kind: KindId,
    pub tracked: bool,
    /// The length of the next new span, as a power of two. It grows with use.
    growth: Cell<u8>,
}

impl Cursor {
    pub fn new(id: KindId, kind: &Kind) -> Self {
        Self { stride: kind.stride, kind: id, tracked: kind.tracked, ..Self::default() }
    }

    /// Takes the next slot, which has `bytes` bytes.
    #[inline(always)]
    pub fn bump(&self, bytes: usize) -> Option<Address> {
        let object = self.next.get();
        (object < self.limit.get()).then(|| {
            self.next.set(object + bytes);
            object
        })
    }

    pub fn span(&self) -> Option<Span> {
        self.span.get()
    }

    pub fn pages_wanted(&self) -> usize {
        1 << self.growth.get()
    }

    /// Moves to a new span, with no run open in it yet.
    pub fn adopt(&self, span: Span) {
        if self.span.replace(Some(span)).is_some() && self.pages_wanted() < MAX_SPAN_PAGES {
            self.growth.set(self.growth.get() + 1);
        }
        self.end.set(span.start() + span.slots(self.stride) * span.slot_bytes(self.stride));
        self.open(span.start()..span.start());
    }

    /// Gives the span up. The run must have been closed.
    pub fn abandon(&self) {
        if let Some(span) = self.span.take()
            && self.next.get() - span.start() < span.bytes() / 4
        {
            self.growth.set(self.growth.get().saturating_sub(1));
        }
        let (bytes, interval) = self.countdown.get();
        self.countdown.set((bytes.saturating_add(self.limit.get() - self.next.get()), interval));
        self.end.set(0);
        self.open(0..0);
    }

    /// Sends the next allocation down the slow path, which sees what is watched now.
    pub fn interrupt(&self) {
        self.limit.set(self.next.get());
        self.countdown.take();
    }

    #[inline]
    fn open(&self, run: Range<Address>) {
        self.run_start.set(run.start);
        self.next.set(run.start);
        self.limit.set(run.end);
        self.run_end.set(run.end);
    }

    /// The objects allocated since the last call. Destructors learn of them here.
    #[inline]
    pub fn close_run(&self) -> Range<Address> {
        let run = self.run_start.replace(self.next.get())..self.next.get();
        if self.tracked {
            self.set_initialized(run.clone());
        }
        run
    }

    fn set_initialized(&self, run: Range<Address>) {
        if let Some(span) = self.span.get() {
            for object in run.step_by(span.slot_bytes(self.stride)) {
                span.region.initialized.set(span.region.granule(object));
            }
        }
    }

    /// Opens the next hole of the span, after a run that is used up and closed.
    #[inline]
    pub fn open_next_run(&self) -> bool {
        let (mut start, end) = (self.run_end.get(), self.end.get());
        let Some(span) = self.span.get().filter(|_| start < end) else { return false };
        let (region, old) = (span.region, span.region.old.get());
        while old.get(region.granule(start)) {
            start += self.stride.bytes as usize;
            if start >= end {
                return false;
            }
        }
        let last = region.granule(end - GRANULE);
        let survivor =
            (self.stride.bytes != 0).then(|| old.find(region.granule(start)..last + 1, true));
        self.open(start..survivor.flatten().map_or(end, |at| span.object_at(self.stride, at)));
        true
    }
}
