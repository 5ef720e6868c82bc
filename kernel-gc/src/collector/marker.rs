//! The marker. It never allocates and never recurses, whatever the shape of the graph.
//!
//! Work goes round in batches, through three stages:
//!
//! 1. `fetch` pops objects off the stack, looks up their kinds, and prefetches them.
//! 2. `trace` runs each type's own code on the batch before that, which has arrived by now. That
//!    code only lists the edges.
//! 3. `shade` tests and sets the mark bit of each edge without a branch, and pushes what is new.
//!
//! A full stack spills into the regions' gray sets, which are read back in address order.

use super::ephemerons::Waiting;
use crate::{
    memory::{
        Address, GRANULE, PAGE, PAGE_GRANULES,
        bitmap::Bitmap,
        kind::{Kind, KindId},
        prefetch,
        region::{Region, Regions},
        span::Span,
    },
    references::ephemeron::Link,
    trace::visitor::Visit,
};
use alloc::{boxed::Box, vec};
use profiler_api::RootSource;

const BATCH: usize = 32;
const EDGES: usize = 256;
const MIN_STACK: usize = 2 * EDGES;
const MAX_STACK: usize = 4096;
/// A large slice is traced this many bytes at a time.
const SLICE: usize = 2048;

/// Which objects a collection has found so far.
#[derive(Clone, Copy)]
pub(crate) struct Liveness {
    pub regions: Regions,
    pub full: bool,
}

impl Liveness {
    #[inline]
    pub fn bitmap(self, region: &Region) -> Bitmap {
        if self.full { region.mark.get() } else { region.old.get() }
    }

    #[inline]
    pub fn has(self, object: Address) -> bool {
        let region = self.regions.of(object);
        self.bitmap(region).get(region.granule(object))
    }
}

pub struct Marker {
    /// Edges that have been listed and not yet shaded.
    edges: [Address; EDGES],
    listed: usize,
    /// Marked objects that have not been traced, and the rests of large slices.
    stack: Box<[Address]>,
    depth: usize,
    /// The lowest page that the gray sets may have members in, and where to look next.
    gray_low: Option<usize>,
    gray_next: Option<usize>,
    pub(crate) live: Liveness,
    pub(crate) ephemerons: Waiting,
    /// What has been marked.
    pub(crate) objects: usize,
    pub(crate) bytes: usize,
    pub(crate) large_bytes: usize,
    pub(crate) external_bytes: usize,
    #[cfg(feature = "heavy-protocol")]
    pub(crate) log: Option<alloc::vec::Vec<(Step, Address)>>,
}

/// What the binary protocol records.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "heavy-protocol"), expect(dead_code))]
pub(crate) enum Step {
    Root(RootSource),
    Remembered(usize),
    Enqueued,
    Dequeued,
}

#[derive(Default)]
struct Batch {
    objects: [Address; BATCH],
    kinds: [KindId; BATCH],
    len: usize,
}

impl Marker {
    pub(crate) fn new(regions: Regions) -> Box<Self> {
        Box::new(Self {
            edges: [0; EDGES],
            listed: 0,
            stack: vec![0; regions.0.pages().clamp(MIN_STACK, MAX_STACK)].into(),
            depth: 0,
            gray_low: None,
            gray_next: None,
            live: Liveness { regions, full: true },
            ephemerons: Waiting::default(),
            objects: 0,
            bytes: 0,
            large_bytes: 0,
            external_bytes: 0,
            #[cfg(feature = "heavy-protocol")]
            log: None,
        })
    }

    pub(crate) fn reset(&mut self, live: Liveness) {
        (self.listed, self.depth, self.gray_low, self.gray_next) = (0, 0, None, None);
        (self.objects, self.bytes, self.large_bytes, self.external_bytes) = (0, 0, 0, 0);
        self.live = live;
        self.ephemerons.reset(live.full);
    }

    #[inline(always)]
    pub(crate) fn log(&mut self, _step: Step, _object: Address) {
        #[cfg(feature = "heavy-protocol")]
        if let Some(log) = &mut self.log {
            log.push((_step, _object));
        }
    }

    #[inline]
    pub(crate) fn mark_root(&mut self, source: RootSource, object: Address) {
        self.log(Step::Root(source), object);
        self.list(|edges| edges.edge(0, object));
    }

    /// Lends `trace` a visitor that lists edges.
    #[inline(always)]
    pub(crate) fn list(&mut self, trace: impl FnOnce(&mut Edges<'_>)) {
        let mut edges = Edges { listed: self.listed, marker: self };
        trace(&mut edges);
        self.listed = edges.listed;
    }

    /// Marks all that the listed and gray objects reach.
    pub(crate) fn drain(&mut self, kinds: &[Kind]) {
        let (mut arrived, mut arriving) = (&mut Batch::default(), &mut Batch::default());
        loop {
            self.shade(self.listed);
            self.fetch(kinds, arriving);
            if arrived.len == 0 && self.depth == 0 {
                // There is nothing to do while the batch arrives, as along a linked list.
                if arriving.len == 0 && !self.unspill(kinds) && !self.wake_ephemerons(kinds) {
                    return;
                }
                self.trace(kinds, arriving);
            } else {
                self.trace(kinds, arrived);
                core::mem::swap(&mut arrived, &mut arriving);
            }
        }
    }

    #[inline(always)]
    fn fetch(&mut self, kinds: &[Kind], batch: &mut Batch) {
        let regions = self.live.regions;
        let popped = self.depth.saturating_sub(BATCH)..self.depth;
        self.depth = popped.start;
        batch.len = popped.len();
        for (index, &object) in self.stack[popped].iter().enumerate() {
            let id = regions.of(object).kind_at(object);
            (batch.objects[index % BATCH], batch.kinds[index % BATCH]) = (object, id);
            let kind = &kinds[id.index()];
            if kind.traced {
                prefetch(object);
                prefetch(object + (kind.stride.bytes as usize).clamp(8, 64) - 8);
            }
        }
    }

    #[inline(always)]
    fn trace(&mut self, kinds: &[Kind], batch: &mut Batch) {
        let len = core::mem::take(&mut batch.len);
        let mut objects = &batch.objects[..len];
        for same in batch.kinds[..len].chunk_by(KindId::eq) {
            let (run, kind) = (&objects[..same.len()], &kinds[same[0].index()]);
            objects = &objects[same.len()..];
            if kind.is_large() {
                run.iter().for_each(|&at| self.trace_large(kind, at));
                continue;
            }
            self.found(run, kind.stride.bytes as usize);
            if kind.traced {
                // SAFETY: only objects reach the stack, and their page gave their kind (I2).
                unsafe { kind.ty.mark(run, self) };
            }
        }
    }

    #[inline(always)]
    fn found(&mut self, objects: &[Address], bytes: usize) {
        self.objects += objects.len();
        self.bytes += objects.len() * bytes;
        objects.iter().for_each(|&object| self.log(Step::Dequeued, object));
        if self.ephemerons.is_watching() {
            objects.iter().for_each(|&key| self.ephemerons.key_found(key));
        }
    }

    /// Traces one slice of a large object from `at` on, and leaves the rest on the stack.
    #[inline(never)]
    fn trace_large(&mut self, kind: &Kind, at: Address) {
        let span = Span::of(self.live.regions, at);
        let offset = at - span.start();
        if offset == 0 {
            self.found(&[at], span.bytes());
            self.large_bytes += span.bytes();
        }
        // SAFETY: a large object starts its span (I2).
        if kind.traced && unsafe { kind.ty.mark_part(span.start(), offset..offset + SLICE, self) } {
            self.make_room(1);
            self.stack[self.depth] = at + SLICE;
            self.depth += 1;
        }
    }

    /// Marks the first `count` edges, and pushes those that were not marked yet.
    #[inline(always)]
    fn shade(&mut self, count: usize) {
        self.make_room(count);
        let (live, home) = (self.live, self.live.regions.0);
        let (start, bytes, marks) = (home.start, home.bytes, live.bitmap(home));
        let before = self.depth;
        let mut depth = before;
        for &object in &self.edges[..count] {
            let offset = object.wrapping_sub(start);
            let new = if offset < bytes {
                marks.set(offset / GRANULE)
            } else {
                mark_elsewhere(live, object)
            };
            self.stack[depth] = object;
            depth += usize::from(new);
        }
        (self.depth, self.listed) = (depth, 0);
        if cfg!(feature = "heavy-protocol") {
            (before..depth).for_each(|index| self.log(Step::Enqueued, self.stack[index]));
        }
    }

    #[inline(never)]
    fn shade_all(&mut self) {
        self.shade(EDGES);
    }

    #[inline(always)]
    fn make_room(&mut self, entries: usize) {
        if self.depth + entries > self.stack.len() {
            self.spill();
        }
    }

    #[cold]
    fn spill(&mut self) {
        for &object in &self.stack[..self.depth] {
            let region = self.live.regions.of(object);
            region.gray.insert(region.granule(object));
        }
        self.depth = 0;
        self.expect_gray();
    }

    /// Says that the gray sets have gained members, which are marked and not yet traced.
    pub(crate) fn expect_gray(&mut self) {
        self.gray_low = Some(0);
    }

    /// Moves gray objects to the empty stack. False if there are none.
    #[cold]
    fn unspill(&mut self, kinds: &[Kind]) -> bool {
        while self.depth < PAGE_GRANULES {
            let Some(from) = self.gray_next.or_else(|| self.gray_low.take()) else { break };
            let taken = self.live.regions.iter().find_map(|region| {
                let pages = from.saturating_sub(region.first_page)..region.frontier.get();
                Some((region, region.gray.take_page(pages)?))
            });
            self.gray_next = taken.as_ref().map(|(region, (page, _))| region.first_page + page + 1);
            let Some((region, (page, members))) = taken else { continue };
            let span = Span::around(region, page);
            let kind = &kinds[span.kind().index()];
            members.for_each(|granule| {
                self.stack[self.depth] = match kind.is_large() {
                    true => region.start + page * PAGE,
                    false => span.object_at(kind.stride, granule),
                };
                self.depth += 1;
            });
        }
        self.depth > 0
    }
}

static_assertions::const_assert!(SLICE.is_multiple_of(PAGE) && MIN_STACK >= 2 * PAGE_GRANULES);

#[cold]
fn mark_elsewhere(live: Liveness, object: Address) -> bool {
    let region = live.regions.of(object);
    live.bitmap(region).set(region.granule(object))
}

/// The marker as a visitor. It keeps the count to itself, so that it can stay in a register.
pub(crate) struct Edges<'a> {
    listed: usize,
    marker: &'a mut Marker,
}

impl Visit for Edges<'_> {
    const MEASURES: bool = true;

    #[inline(always)]
    fn edge(&mut self, _slot: Address, target: Address) {
        if self.listed >= EDGES {
            self.marker.shade_all();
            self.listed = 0;
        }
        self.marker.edges[self.listed] = target;
        self.listed += 1;
    }

    #[inline(always)]
    fn owns(&mut self, bytes: usize) {
        self.marker.external_bytes = self.marker.external_bytes.saturating_add(bytes);
    }

    #[inline]
    fn ephemeron(&mut self, link: &Link, value: impl FnOnce(&mut Self)) {
        if self.marker.ephemerons.admit(link, self.marker.live) {
            value(self);
        }
    }
}
