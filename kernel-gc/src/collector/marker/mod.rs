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

mod beside;
pub(crate) mod crew;
mod ephemerons;
mod parallel;
mod remembered;
mod worklist;

use crate::{
    memory::{
        Address, PAGE,
        bitmap::Bitmap,
        kind::{Kind, KindId},
        prefetch,
        region::{Region, Regions},
        span::Span,
    },
    references::ephemeron::Link,
    trace::visitor::Visit,
};
use alloc::{boxed::Box, sync::Arc};
use core::mem;
use crew::Crew;
use ephemerons::Waiting;
use parallel::Share;
use profiler_api::RootSource;
use worklist::Worklist;

const BATCH: usize = 32;
const EDGES: usize = 256;
/// The batches in one run, after which a marker looks at its clock or its mail.
const RUN: usize = if cfg!(gc_loom) { 1 } else { 32 };

/// The links of a chain that count as one batch. The models' few objects must be left to share.
const CHAIN: usize = if cfg!(gc_loom) { 0 } else { BATCH };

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

/// What a marker has traced.
#[derive(Default)]
pub(crate) struct Findings {
    pub objects: usize,
    pub bytes: usize,
    pub edges: usize,
    pub large_bytes: usize,
    pub external_bytes: usize,
    pub ephemerons: Waiting,
}

impl Findings {
    /// Takes over what another marker has traced.
    pub fn absorb(&mut self, other: &mut Self) {
        self.objects += mem::take(&mut other.objects);
        self.bytes += mem::take(&mut other.bytes);
        self.edges += mem::take(&mut other.edges);
        self.large_bytes += mem::take(&mut other.large_bytes);
        self.external_bytes =
            self.external_bytes.saturating_add(mem::take(&mut other.external_bytes));
        self.ephemerons.absorb(&mut other.ephemerons);
    }
}

pub struct Marker {
    /// Edges that have been listed and not yet shaded.
    edges: [Address; EDGES],
    listed: usize,
    pub(crate) work: Worklist,
    pub(crate) found: Findings,
    /// The threads that it can call on.
    pub(crate) crew: Option<Arc<Crew>>,
    /// Its part of the heap, while it works beside other markers.
    share: Option<Box<Share>>,
    /// Mutators are running.
    beside: bool,
    /// The objects that it could not trace for that reason.
    deferred: alloc::vec::Vec<Address>,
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
    pub(crate) fn new(regions: Regions, crew: Option<Arc<Crew>>) -> Box<Self> {
        Box::new(Self {
            edges: [0; EDGES],
            listed: 0,
            work: Worklist::new(regions),
            found: Findings::default(),
            crew,
            share: None,
            beside: false,
            deferred: alloc::vec::Vec::new(),
            #[cfg(feature = "heavy-protocol")]
            log: None,
        })
    }

    pub(crate) fn reset(&mut self, live: Liveness) {
        (self.listed, self.beside) = (0, false);
        self.deferred.clear();
        self.work.reset(live);
        self.found =
            Findings { ephemerons: mem::take(&mut self.found.ephemerons), ..Findings::default() };
        self.found.ephemerons.reset(live.full);
    }

    #[inline(always)]
    pub(crate) fn live(&self) -> Liveness {
        self.work.live
    }

    #[inline(always)]
    fn log(&mut self, _step: Step, _object: Address) {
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

    /// Traces a thousand objects or so. Tells whether that was all.
    #[inline(never)]
    pub(crate) fn run(&mut self, kinds: &[Kind]) -> bool {
        let (mut arrived, mut arriving) = (&mut Batch::default(), &mut Batch::default());
        for _ in 0..RUN {
            if self.listed == 1 && arrived.len == 0 && self.work.depth() == 0 {
                self.follow_chain(kinds);
            }
            self.shade(self.listed);
            self.fetch(kinds, arriving);
            if arrived.len == 0 && self.work.depth() == 0 {
                // There is nothing to do while the batch arrives, as along a linked list.
                if arriving.len == 0 && !self.work.unspill(kinds) && !self.wake_ephemerons(kinds) {
                    return true;
                }
            } else {
                mem::swap(&mut arrived, &mut arriving);
            }
            self.trace(kinds, arriving);
        }
        self.trace(kinds, arrived);
        self.shade(self.listed);
        false
    }

    /// Walks on while there is just one edge, as along a linked list. A batch of one would wait for
    /// each of its stages in turn, where these branches are predicted.
    #[inline(never)]
    fn follow_chain(&mut self, kinds: &[Kind]) {
        if self.share.is_some() || self.beside {
            return;
        }
        let home = self.live().regions.0;
        let marks = self.live().bitmap(home);
        for _ in core::iter::repeat_n((), CHAIN) {
            let object = self.edges[0];
            if self.listed != 1 || !home.contains(object) {
                return;
            }
            let kind = &kinds[home.kind_at(object).index()];
            if kind.is_large() || !kind.traced || !marks.set(home.granule(object)) {
                return;
            }
            self.listed = 0;
            self.log(Step::Enqueued, object);
            self.count(&[object], kind.stride.bytes as usize);
            // SAFETY: an edge leads to an object, and its page gave its kind (I2).
            unsafe { kind.ty.mark(&[object], self) };
        }
    }

    #[inline(always)]
    fn fetch(&mut self, kinds: &[Kind], batch: &mut Batch) {
        let regions = self.live().regions;
        let (start, pages) = (regions.0.start, regions.0.kinds);
        let popped = self.work.pop(BATCH);
        batch.len = popped.len();
        for ((&object, slot), id) in popped.iter().zip(&mut batch.objects).zip(&mut batch.kinds) {
            let at_home = pages.get(object.wrapping_sub(start) / PAGE).map(|id| id.get());
            (*slot, *id) = (object, at_home.unwrap_or_else(|| kind_elsewhere(regions, object)));
            let kind = &kinds[id.index()];
            if kind.traced {
                prefetch(object);
                prefetch(object + usize::from(kind.reach));
            }
        }
    }

    #[inline(never)]
    fn trace(&mut self, kinds: &[Kind], batch: &mut Batch) {
        let len = mem::take(&mut batch.len);
        let mut objects = &batch.objects[..len];
        for same in batch.kinds[..len].chunk_by(KindId::eq) {
            let (run, kind) = (&objects[..same.len()], &kinds[same[0].index()]);
            objects = &objects[same.len()..];
            if self.beside && !kind.steady {
                self.deferred.extend_from_slice(run);
                continue;
            }
            if kind.is_large() {
                run.iter().for_each(|&at| self.trace_large(kind, at));
                continue;
            }
            self.count(run, kind.stride.bytes as usize);
            if kind.traced {
                // SAFETY: only objects reach the stack, and their page gave their kind (I2).
                unsafe { kind.ty.mark(run, self) };
            }
        }
    }

    #[inline(always)]
    fn count(&mut self, objects: &[Address], bytes: usize) {
        self.found.objects += objects.len();
        self.found.bytes += objects.len() * bytes;
        objects.iter().for_each(|&object| self.log(Step::Dequeued, object));
        if self.found.ephemerons.is_watching() {
            objects.iter().for_each(|&key| self.found.ephemerons.key_found(key));
        }
    }

    /// Traces one page of a large object, and lists the next as if it were an object too. Its bit
    /// is harmless, as only a span's first page is counted, and it goes when the object's does.
    #[inline(never)]
    fn trace_large(&mut self, kind: &Kind, page: Address) {
        let span = Span::of(self.live().regions, page);
        let offset = page - span.start();
        if offset == 0 {
            self.count(&[page], span.bytes());
            self.found.large_bytes += span.bytes();
        }
        // SAFETY: a large object starts its span (I2).
        if kind.traced && unsafe { kind.ty.mark_part(span.start(), offset..offset + PAGE, self) } {
            self.list(|edges| edges.edge(0, page + PAGE));
        }
    }

    /// Marks the first `count` edges, and pushes those that were not marked yet.
    #[inline(never)]
    fn shade(&mut self, mut count: usize) {
        self.found.edges += count;
        if let Some(share) = &mut self.share {
            count = share.keep_mine(&mut self.edges[..count], &mut self.work);
        } else if self.beside {
            count = beside::keep_old(&mut self.edges[..count], self.work.live.regions);
        }
        self.listed = 0;
        let _pushed = self.work.shade(&self.edges[..count]);
        #[cfg(feature = "heavy-protocol")]
        if let Some(log) = &mut self.log {
            log.extend(_pushed.iter().map(|&object| (Step::Enqueued, object)));
        }
    }
}

#[cold]
#[inline(never)]
fn kind_elsewhere(regions: Regions, object: Address) -> KindId {
    regions.of(object).kind_at(object)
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
            self.marker.shade(EDGES);
            self.listed = 0;
        }
        self.marker.edges[self.listed] = target;
        self.listed += 1;
    }

    #[inline(always)]
    fn owns(&mut self, bytes: usize) {
        let external = &mut self.marker.found.external_bytes;
        *external = external.saturating_add(bytes);
    }

    #[inline]
    fn ephemeron(&mut self, link: &Link, value: impl FnOnce(&mut Self)) {
        let live = self.marker.live();
        if self.marker.found.ephemerons.admit(link, live) {
            value(self);
        }
    }
}
