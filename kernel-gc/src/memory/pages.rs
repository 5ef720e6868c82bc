//! The page allocator: first fit by address, which keeps the heap compact and its caches warm.

use super::{
    CHUNK_PAGES, PAGE, pointer,
    region::{Region, Regions},
};
use crate::host::Host;
use core::{cell::Cell, ops::Range};

/// Past this many pages, large pages repay the memory that they round up.
pub(super) const DENSE_PAGES: usize = (4 << 20) / PAGE;
/// The pages in a large page of x86-64. They are handed back in one step.
pub(crate) const LARGE_PAGE: usize = (2 << 20) / PAGE;
/// The pages that are kept in future for each that was handed back too soon.
const REGRET: usize = 4;
/// A heap needs room for a root stack and a few spans.
const LEAST_PAGES: usize = 8;

/// Where searches resume, so that they do not keep passing over holes that are too small.
#[derive(Default)]
pub(crate) struct Hints {
    /// By length: no free run of `.0` pages starts below page `.1`. Long runs share the last.
    by_length: [Cell<(usize, usize)>; 18],
    lowest_freed: Cell<Option<usize>>,
}

impl Hints {
    fn for_length(&self, pages: usize) -> &Cell<(usize, usize)> {
        if let Some(freed) = self.lowest_freed.take() {
            for hint in &self.by_length {
                let (length, start) = hint.get();
                hint.set((length, start.min(freed.saturating_sub(length))));
            }
        }
        &self.by_length[pages.min(self.by_length.len() - 1)]
    }
}

impl Region {
    /// The first free run of at least `least` pages, cut to `most`.
    fn find_run(&self, least: usize, most: usize) -> Option<Range<usize>> {
        let (hint, frontier) = (self.hints.for_length(least), self.frontier.get());
        let mut from = if hint.get().0 <= least { hint.get().1 } else { 0 };
        loop {
            let start = self.used.find(from..frontier, false).unwrap_or(frontier.max(from));
            let wall = start.saturating_add(most).min(self.pages());
            let end = self.used.find(start..wall.min(frontier), true).unwrap_or(wall);
            if end - start >= least || end == self.pages() {
                hint.set((least, start));
                return (end - start >= least).then_some(start..end);
            }
            from = end;
        }
    }

    fn chunk(&self, chunk: usize) -> (*mut u8, usize) {
        let first = chunk * CHUNK_PAGES;
        (pointer(self.start + first * PAGE), CHUNK_PAGES.min(self.pages() - first) * PAGE)
    }
}

/// The totals over all regions, in pages.
pub(crate) struct Pages {
    pub regions: Regions,
    pub total: usize,
    pub used: usize,
    pub committed: usize,
    /// The pages to keep beyond what is wanted. It fades with each full collection.
    regretted: usize,
    handed_back_below: usize,
    /// Page faults must come one small page at a time, and outside pauses. So there are no large
    /// pages, and tables are touched as they grow: a marker would touch thousands of theirs at once.
    smooth: bool,
    /// Spans that end below this page number have had the pages above them prefaulted.
    pub looked_ahead_at: usize,
}

impl Pages {
    pub fn new(host: &dyn Host, smooth: bool) -> Option<Self> {
        let memory = host.reserve(Region::bytes_for(LEAST_PAGES)?)?;
        let region = Region::new(host, memory, 0, LEAST_PAGES)?;
        Some(Self {
            regions: Regions(region),
            total: region.pages(),
            used: 0,
            committed: 0,
            regretted: 0,
            handed_back_below: 0,
            smooth,
            looked_ahead_at: 0,
        })
    }

    pub fn free(&self) -> usize {
        self.total - self.used
    }

    /// Asks the host for another region with a run of `least` pages. It tries to double the heap
    /// first, so that regions stay few.
    pub fn grow(&mut self, host: &dyn Host, least: usize) -> Option<&'static Region> {
        let reserve = |pages| host.reserve(Region::bytes_for(pages)?);
        let memory = reserve(least.max(self.total)).or_else(|| reserve(least))?;
        let region = Region::new(host, memory, self.total, least)?;
        self.regions.append(region);
        self.total += region.pages();
        Some(region)
    }

    /// A free run of `least..=most` pages, among the regions that the heap has.
    pub fn find(&self, least: usize, most: usize) -> Option<(&'static Region, Range<usize>)> {
        self.regions.iter().find_map(|region| Some((region, region.find_run(least, most)?)))
    }

    /// Takes a run that `find` gave. False if the host cannot back it.
    pub fn take(&mut self, host: &dyn Host, region: &Region, run: Range<usize>) -> bool {
        let committed = self.commit(host, region, run.clone());
        if committed {
            self.used += run.len();
            region.used.fill(run, true);
        }
        committed
    }

    /// False if the host cannot back the pages.
    pub fn commit(&mut self, host: &dyn Host, region: &Region, run: Range<usize>) -> bool {
        let frontier = region.frontier.get();
        if !region.extend(host, run.end, self.smooth) {
            return false;
        }
        if !self.smooth && frontier <= DENSE_PAGES && region.frontier.get() > DENSE_PAGES {
            let small = DENSE_PAGES * PAGE;
            // SAFETY: the range is the rest of the region's pages.
            unsafe { host.expect_dense(pointer(region.start + small), region.bytes - small) };
        }
        let chunks = run.start / CHUNK_PAGES..run.end.div_ceil(CHUNK_PAGES);
        let mut next = chunks.start;
        while let Some(chunk) = region.committed.find(next..chunks.end, false) {
            let (start, bytes) = region.chunk(chunk);
            // SAFETY: the chunk lies in the region.
            if !unsafe { host.commit(start, bytes) } {
                return false;
            }
            region.committed.set(chunk);
            self.committed += bytes / PAGE;
            if region.first_page + chunk * CHUNK_PAGES < self.handed_back_below {
                self.regretted = self.regretted.saturating_add(REGRET * CHUNK_PAGES);
            }
            next = chunk + 1;
        }
        true
    }

    pub fn give_back(&mut self, region: &Region, run: Range<usize>) {
        let lowest = &region.hints.lowest_freed;
        lowest.set(Some(lowest.get().map_or(run.start, |page| page.min(run.start))));
        self.used -= run.len();
        region.used.fill(run, false);
    }

    /// What to hand back, given the pages that will be `wanted`. Large objects leave holes that
    /// the next ones do not fit, so a heap that has had to take pages again keeps up to as many more.
    pub fn surplus_over(&mut self, wanted: usize) -> Surplus {
        self.regretted = (self.regretted - self.regretted / 64).min(wanted);
        Surplus { from: 0, keep: wanted + self.regretted }
    }

    /// Hands some free chunks back to the host, and returns where to go on.
    pub fn decommit_some(
        &mut self,
        host: &dyn Host,
        Surplus { from, mut keep }: Surplus,
    ) -> Option<Surplus> {
        let (region, pages) = self.regions.stretch(from, LARGE_PAGE)?;
        let idle = |chunk: usize| {
            let pages = chunk * CHUNK_PAGES..(chunk + 1) * CHUNK_PAGES;
            region.committed.get(chunk) && region.used.find(pages, true).is_none()
        };
        let (mut next, end) = (pages.start / CHUNK_PAGES, pages.end / CHUNK_PAGES);
        while let Some(first) = (next..end).find(|&chunk| idle(chunk)) {
            next = (first..end).find(|&chunk| !idle(chunk)).unwrap_or(end);
            let kept = keep.div_ceil(CHUNK_PAGES).min(next - first);
            keep = keep.saturating_sub(kept * CHUNK_PAGES);
            let (chunks, pages) = (first + kept..next, (next - first - kept) * CHUNK_PAGES);
            if pages > 0 {
                // SAFETY: these chunks are committed, and none of their pages is in use.
                unsafe { host.decommit(region.chunk(chunks.start).0, pages * PAGE) };
                region.committed.fill(chunks, false);
                self.committed -= pages;
                self.looked_ahead_at = 0;
                self.handed_back_below =
                    self.handed_back_below.max(region.first_page + next * CHUNK_PAGES);
            }
        }
        Some(Surplus { from: region.first_page + pages.end, keep })
    }
}

/// The free pages from page number `from` on, but for the lowest `keep`, which are used next.
#[derive(Clone, Copy)]
pub(crate) struct Surplus {
    pub from: usize,
    pub keep: usize,
}
