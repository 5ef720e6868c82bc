//! The objects that are marked and not yet traced: a stack, and the gray sets that it spills into.

use super::{EDGES, Liveness, parallel::Territory};
use crate::memory::{
    Address, GRANULE, PAGE, PAGE_GRANULES,
    bitmap::{GranuleSet, WORD},
    kind::Kind,
    region::{Region, Regions},
    span::Span,
};
use alloc::{boxed::Box, vec};

const MIN_STACK: usize = 2 * EDGES;
const MAX_STACK: usize = 4096;

static_assertions::const_assert!(MIN_STACK >= 2 * PAGE_GRANULES);

pub(crate) struct Worklist {
    stack: Box<[Address]>,
    depth: usize,
    /// The gray sets have gained members since the pass over them began.
    has_gray: bool,
    /// The page at which that pass goes on.
    next_gray: Option<usize>,
    pub(super) live: Liveness,
    /// The part of the bitmaps that is this marker's to write.
    pub(super) territory: Territory,
    /// The times that the stack has overflowed.
    pub overflows: usize,
}

impl Worklist {
    pub(super) fn new(regions: Regions) -> Self {
        Self {
            stack: vec![0; regions.0.pages().clamp(MIN_STACK, MAX_STACK)].into(),
            depth: 0,
            has_gray: false,
            next_gray: None,
            live: Liveness { regions, full: true },
            territory: Territory::ALL,
            overflows: 0,
        }
    }

    pub(super) fn reset(&mut self, live: Liveness) {
        (self.depth, self.has_gray, self.next_gray, self.overflows) = (0, false, None, 0);
        self.live = live;
    }

    #[inline(always)]
    pub(super) fn depth(&self) -> usize {
        self.depth
    }

    pub(super) fn has_work(&self) -> bool {
        self.depth > 0 || self.has_gray || self.next_gray.is_some()
    }

    /// Whether there is enough to share.
    pub(super) fn is_wide(&self) -> bool {
        self.depth >= if cfg!(gc_loom) { 1 } else { 16 }
            || self.has_gray
            || self.next_gray.is_some()
    }

    #[inline(always)]
    pub(super) fn pop(&mut self, most: usize) -> &[Address] {
        let popped = self.depth.saturating_sub(most)..self.depth;
        self.depth = popped.start;
        &self.stack[popped]
    }

    /// Marks at most `EDGES` objects, and pushes and returns those that were not marked yet.
    #[inline(never)]
    pub(super) fn shade(&mut self, objects: &[Address]) -> &[Address] {
        self.make_room(objects.len());
        let (live, home) = (self.live, self.live.regions.0);
        let (start, bytes, marks) = (home.start, home.bytes, live.bitmap(home));
        let (free, mut pushed) = (&mut self.stack[self.depth..], 0);
        for &object in objects {
            let offset = object.wrapping_sub(start);
            let new = if offset < bytes {
                marks.set(offset / GRANULE)
            } else {
                mark_elsewhere(live, object)
            };
            free[pushed] = object;
            pushed += usize::from(new);
        }
        self.depth += pushed;
        &free[..pushed]
    }

    /// Marks an object, and leaves it in the gray sets if that is new.
    pub(super) fn shade_gray(&mut self, region: &Region, granule: usize) {
        if self.live.bitmap(region).set(granule) {
            self.gray(region).insert(granule);
            self.has_gray = true;
        }
    }

    /// Takes back an object that was popped and not traced.
    pub(super) fn push(&mut self, object: Address) {
        self.make_room(1);
        self.stack[self.depth] = object;
        self.depth += 1;
    }

    #[inline(always)]
    fn make_room(&mut self, entries: usize) {
        if self.depth + entries > self.stack.len() {
            self.overflows += 1;
            self.spill();
        }
    }

    /// A full collection has sets of its own, as minor ones may run while it does.
    #[inline(always)]
    fn gray(&self, region: &Region) -> GranuleSet {
        if self.live.full { region.full_gray } else { region.gray }
    }

    /// Moves the whole stack to the gray sets.
    #[inline(never)]
    pub(super) fn spill(&mut self) {
        for &object in &self.stack[..self.depth] {
            let region = self.live.regions.of(object);
            self.gray(region).insert(region.granule(object));
        }
        self.has_gray |= self.depth > 0;
        self.depth = 0;
    }

    /// Says that the gray sets may have gained members.
    pub(super) fn expect_gray(&mut self) {
        self.has_gray = true;
    }

    /// Moves gray objects to the empty stack. False if there are none.
    #[inline(never)]
    pub(super) fn unspill(&mut self, kinds: &[Kind]) -> bool {
        while self.depth < PAGE_GRANULES {
            let Some(from) =
                self.next_gray.or_else(|| core::mem::take(&mut self.has_gray).then_some(0))
            else {
                break;
            };
            let found = self
                .live
                .regions
                .iter()
                .find_map(|region| Some((region, self.gray_page(region, from)?)));
            self.next_gray = found.map(|(region, page)| region.first_page + page + 1);
            let Some((region, page)) = found else { continue };
            let span = Span::around(region, page);
            let kind = &kinds[span.kind().index()];
            self.gray(region).take(page).for_each(|granule| {
                self.stack[self.depth] = match kind.is_large() {
                    true => region.start + page * PAGE,
                    false => span.object_at(kind.stride, granule),
                };
                self.depth += 1;
            });
        }
        self.depth > 0
    }

    /// The region's first page of this territory that has gray objects, from page number `from` on.
    #[inline]
    fn gray_page(&self, region: &Region, from: usize) -> Option<usize> {
        let mut next = from.saturating_sub(region.first_page);
        loop {
            let page = self.gray(region).pages.find(next..region.frontier.get(), true)?;
            if self.territory.has(Territory::parcel(region, page)) {
                return Some(page);
            }
            next = (page + 1).next_multiple_of(WORD);
        }
    }
}

#[cold]
fn mark_elsewhere(live: Liveness, object: Address) -> bool {
    let region = live.regions.of(object);
    live.bitmap(region).set(region.granule(object))
}
