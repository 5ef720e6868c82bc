//! Spans: runs of pages that hold slots of one kind.

use super::{
    Address, GRANULE, PAGE, PAGE_GRANULES,
    bitmap::{self, Bitmap, WORD},
    kind::{KindId, Stride},
    region::{Region, Regions},
};
use core::ops::Range;

/// Where a page's span lies. It does not change while the span has objects.
#[derive(Clone, Copy, Default)]
pub(crate) struct PageExtent {
    /// The distance to the first page of the span.
    back: u32,
    pages: u32,
}

/// The state of a span, at its first page.
#[derive(Clone, Copy, Default)]
pub(crate) struct PageEntry {
    /// The rest of the list that the span is on.
    next: SpanList,
    /// The number of objects that its last sweep found alive.
    pub live: u16,
    /// The collections for which the stress mode still keeps it out of use.
    pub hold: u8,
    /// Equals the heap's epoch once the span has been swept after the last full collection.
    pub epoch: bool,
    /// Its dead objects are waiting for their destructors, so sweeps leave it alone.
    pub doomed: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub region: &'static Region,
    pub page: usize,
}

impl Span {
    pub fn create(region: &'static Region, pages: Range<usize>, kind: KindId, epoch: bool) -> Self {
        region.entries[pages.start].set(PageEntry { epoch, ..PageEntry::default() });
        for (back, page) in (0..).zip(pages.clone()) {
            region.kinds[page].set(kind);
            region.extents[page].set(PageExtent { back, pages: pages.len() as u32 });
        }
        Self { region, page: pages.start }
    }

    /// The span that has `page` in it.
    #[inline]
    pub fn around(region: &'static Region, page: usize) -> Self {
        Self { region, page: page - region.extents[page].get().back as usize }
    }

    #[inline]
    pub fn of(regions: Regions, address: Address) -> Self {
        let region = regions.of(address);
        Self::around(region, region.page(address))
    }

    /// The first span with objects whose pages are numbered from `from` on.
    pub fn first_from(regions: Regions, from: usize) -> Option<Self> {
        regions.iter().find_map(|region| {
            let mut next = from.saturating_sub(region.first_page);
            loop {
                let page = region.used.find(next..region.frontier.get(), true)?;
                let span = Self::around(region, page);
                if span.kind() != KindId::NONE {
                    return Some(span);
                }
                next = span.pages().end;
            }
        })
    }

    /// Every span with objects, in the order of their ids.
    pub fn all(regions: Regions) -> impl Iterator<Item = Self> {
        let next = move |last: &Self| Self::first_from(regions, last.number() + last.pages().len());
        core::iter::successors(Self::first_from(regions, 0), next)
    }

    /// The number of its first page among all of the heap's.
    pub fn number(self) -> usize {
        self.region.first_page + self.page
    }

    #[inline]
    pub fn kind(self) -> KindId {
        self.region.kinds[self.page].get()
    }

    #[inline]
    pub fn entry(self) -> PageEntry {
        self.region.entries[self.page].get()
    }

    pub fn update(self, change: impl FnOnce(&mut PageEntry)) {
        let mut entry = self.entry();
        change(&mut entry);
        self.region.entries[self.page].set(entry);
    }

    #[inline]
    pub fn pages(self) -> Range<usize> {
        self.page..self.page + self.region.extents[self.page].get().pages as usize
    }

    #[inline]
    pub fn start(self) -> Address {
        self.region.start + self.page * PAGE
    }

    #[inline]
    pub fn bytes(self) -> usize {
        self.pages().len() * PAGE
    }

    #[inline]
    pub fn slot_bytes(self, stride: Stride) -> usize {
        if stride.bytes == 0 { self.bytes() } else { stride.bytes as usize }
    }

    pub fn slots(self, stride: Stride) -> usize {
        stride.slots_in(self.bytes()).max(1)
    }

    /// The words of a bitmap in which its objects can have bits.
    pub fn words(self, stride: Stride) -> Range<usize> {
        let end = if stride.bytes == 0 { self.page + 1 } else { self.pages().end };
        bitmap::words(self.page * PAGE_GRANULES..end * PAGE_GRANULES)
    }

    /// The start of the slot that holds the byte at `address`.
    #[inline]
    pub fn slot_around(self, stride: Stride, address: Address) -> Address {
        self.start() + stride.round_down(address - self.start())
    }

    /// Visits the objects that have their bit in `bits`.
    #[inline(always)]
    pub fn for_each_in(self, bits: Bitmap, stride: Stride, mut visit: impl FnMut(Address)) {
        let (start, words) = (self.start(), self.words(stride));
        for (nth, word) in words.enumerate() {
            for bit in bitmap::ones(bits.word(word)) {
                visit(start + stride.round_down((nth * WORD + bit) * GRANULE + GRANULE / 2));
            }
        }
    }

    /// The object that starts in `granule`.
    #[inline]
    pub fn object_at(self, stride: Stride, granule: usize) -> Address {
        self.slot_around(stride, self.region.start + granule * GRANULE + GRANULE / 2)
    }
}

/// A stack of spans, linked through the page table so that pushing never allocates.
#[derive(Clone, Copy, Default)]
pub(crate) struct SpanList(
    /// One more than the number of the top span, or 0.
    u32,
);

impl SpanList {
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn push(&mut self, span: Span) {
        span.update(|entry| entry.next = *self);
        self.0 = span.number() as u32 + 1;
    }

    pub fn pop(&mut self, regions: Regions) -> Option<Span> {
        let number = self.0.checked_sub(1)? as usize;
        let region = regions.with_page(number);
        let span = Span { region, page: number - region.first_page };
        *self = span.entry().next;
        Some(span)
    }
}
