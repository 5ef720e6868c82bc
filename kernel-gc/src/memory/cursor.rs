//! One thread's bump pointer for one kind.
//!
//! ```text
//!   span:  | old | old |  allocated   |   free   |  free  | old |  free  |
//!                      ^ run_start    ^ next     ^ limit  ^ run_end      ^ end
//! ```
//!
//! `limit` is `run_end`, unless an allocation before that has to be sampled or stressed.
//!
//! Where the holes are short, finding each would cost a mispredicted branch and a cache miss. So
//! the rest of such a span is made one run, whose free slots are linked into a list in one pass.
//! `next` and `limit` then stand at the run's end.

use super::{
    Address, GRANULE, PAGE,
    bitmap::{WORD, mask},
    kind::{Kind, KindId, MAX_SPAN_PAGES, Stride},
    pointer, prefetch,
    span::Span,
};
use core::{
    cell::Cell,
    hint::{cold_path, select_unpredictable},
    ops::Range,
};

/// A hole with fewer slots is not worth a run of its own.
const SHORT_HOLE: usize = 16;

#[derive(Default)]
#[repr(C)]
pub(crate) struct Cursor {
    pub next: Cell<Address>,
    pub limit: Cell<Address>,
    pub stride: Stride,
    /// The first of the linked slots, or 0. Each begins with the address of the next.
    list: Cell<Address>,
    /// The run has old objects in it.
    linked: Cell<bool>,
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
    /// One site allocates slices of many classes, and could not predict which of them bump.
    always_links: bool,
    /// The length of the next new span, as a power of two. It grows with use.
    growth: Cell<u8>,
}

impl Cursor {
    pub fn new(id: KindId, kind: &Kind) -> Self {
        let always_links = kind.is_slice() && !kind.is_large();
        Self {
            stride: kind.stride,
            kind: id,
            tracked: kind.tracked,
            always_links,
            ..Self::default()
        }
    }

    /// Takes the next slot, which has `bytes` bytes.
    #[inline(always)]
    pub fn bump(&self, bytes: usize) -> Option<Address> {
        let object = self.next.get();
        if object < self.limit.get() {
            self.next.set(object + bytes);
            return Some(object);
        }
        cold_path();
        self.unlink()
    }

    /// Takes the next of the linked slots.
    #[inline(always)]
    pub fn unlink(&self) -> Option<Address> {
        let object = Some(self.list.get()).filter(|&slot| slot != 0)?;
        // SAFETY: `link_free_slots` wrote it, and the slot has been free since.
        self.list.set(unsafe { pointer::<Address>(object).read() });
        Some(object)
    }

    /// Lets the fast path allocate at most `bytes`, which were drawn for `interval`. Unless it
    /// `may_link`, the run stays a row of neighbours.
    #[inline]
    pub fn allow(&self, bytes: usize, interval: usize, may_link: bool) {
        let (next, stride) = (self.next.get(), self.stride.bytes as usize);
        let room = self.run_end.get() - next;
        let among_survivors = room < SHORT_HOLE * stride && self.run_end.get() < self.end.get();
        let allowed = if may_link && (self.always_links || among_survivors) {
            self.link_free_slots(self.stride.slots_in(bytes.min(MAX_SPAN_PAGES * PAGE))) * stride
        } else {
            let allowed = if room <= bytes { room } else { self.stride.round_down(bytes) };
            self.limit.set(next + allowed);
            allowed
        };
        self.countdown.set((bytes - allowed, interval));
    }

    /// Extends the run over the next free slots of the span, `most` of them or fewer. Returns
    /// their number.
    #[inline(never)]
    fn link_free_slots(&self, most: usize) -> usize {
        let Some(Span { region, .. }) = self.span.get() else { return 0 };
        let (stride, old, start) = (self.stride.bytes as usize, region.old.get(), region.start);
        let (mut slot, mut tail, mut count) = (self.next.get(), self.list.as_ptr(), 0);
        let end = self.end.get();
        while slot < end && count < most {
            let free = !old.get((slot - start) / GRANULE);
            // SAFETY: the tail is the list's head, or a free slot of this cursor's span.
            unsafe { tail.write(slot) };
            tail = select_unpredictable(free, pointer(slot), tail);
            prefetch(tail.addr() + stride.min(128) - 8);
            count += usize::from(free);
            slot += stride;
        }
        // SAFETY: as above.
        unsafe { tail.write(0) };
        self.linked.set(true);
        [&self.next, &self.limit, &self.run_end].into_iter().for_each(|edge| edge.set(slot));
        count
    }

    /// The slots before this have been allocated.
    #[inline]
    fn position(&self) -> Address {
        if self.list.get() == 0 { self.next.get() } else { self.list.get() }
    }

    /// The bytes of the slots in a part of the run that are not old.
    #[inline]
    fn young_bytes(&self, part: Range<Address>) -> usize {
        let Some(Span { region, .. }) = self.span.get().filter(|_| self.linked.get()) else {
            return part.len();
        };
        let old = region.old.get().count_bits(region.granule(part.start)..region.granule(part.end));
        part.len() - old * self.stride.bytes as usize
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
        let unused = self.young_bytes(self.position()..self.limit.get());
        if let Some(span) = self.span.take()
            && self.position() - span.start() < span.bytes() / 4
        {
            self.growth.set(self.growth.get().saturating_sub(1));
        }
        let (bytes, interval) = self.countdown.get();
        self.countdown.set((bytes.saturating_add(unused), interval));
        self.end.set(0);
        self.open(0..0);
    }

    /// Ends the run here, which sends the next allocation down the slow path.
    pub fn interrupt(&self) {
        let position = self.position();
        self.list.set(0);
        [&self.next, &self.limit, &self.run_end].into_iter().for_each(|edge| edge.set(position));
        self.countdown.take();
    }

    #[inline]
    fn open(&self, run: Range<Address>) {
        self.list.set(0);
        self.linked.set(false);
        self.run_start.set(run.start);
        self.next.set(run.start);
        self.limit.set(run.end);
        self.run_end.set(run.end);
    }

    /// The slots passed since the last call, and the bytes allocated in them. Destructors learn of
    /// the objects here.
    #[inline]
    pub fn close_run(&self) -> (Range<Address>, usize) {
        let run = self.run_start.replace(self.position())..self.position();
        if self.tracked {
            self.set_initialized(run.clone());
        }
        (run.clone(), self.young_bytes(run))
    }

    /// It leaves the old slots of a linked run alone, as a front end may have destroyed one early.
    fn set_initialized(&self, run: Range<Address>) {
        let Some(span @ Span { region, .. }) = self.span.get() else { return };
        let (stride, mut object) = (span.slot_bytes(self.stride), run.start);
        while object < run.end {
            let word = region.granule(object) / WORD;
            let (end, mut bits) = (run.end.min(region.start + (word + 1) * WORD * GRANULE), 0);
            while object < end {
                bits |= mask(region.granule(object));
                object += stride;
            }
            let young = bits & !region.old.get().word(word);
            region.initialized.set_word(word, region.initialized.word(word) | young);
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
