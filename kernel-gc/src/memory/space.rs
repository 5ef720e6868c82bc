//! The heap's spans and kinds, and the limit on them. All of it is under the heap's lock.

use super::{
    Address, PAGE,
    kind::{Kind, KindId, MAX_SPAN_PAGES},
    pages::{Pages, Surplus},
    region::{Region, Regions},
    span::{Span, SpanList},
};
use crate::{host::Host, raw::erased::ErasedType};
use alloc::{sync::Arc, vec::Vec};
use core::{any::TypeId, ops::Range};
use hashbrown::HashMap;

const MAX_RESERVE: usize = 1 << 20;

/// The free slots in the spans that threads have taken since the pacer last looked.
#[derive(Clone, Copy, Default)]
pub(crate) struct HandedOut {
    pub bytes: usize,
    pub with_destructors: usize,
}

pub(crate) struct Space {
    pub pages: Pages,
    pub kinds: Vec<Kind>,
    by_rust_type: HashMap<TypeId, KindId>,
    /// The spans handed out since the last collection: the nursery.
    pub(super) young: SpanList,
    /// The spans with destructors to run.
    pub(super) doomed: SpanList,
    /// The spans whose freed slots the stress mode holds back.
    pub(super) held: SpanList,
    pub(super) epoch: bool,
    /// Where the sweep after a full collection goes on, until it is done.
    pub(super) unswept: Option<usize>,
    /// Where handing memory back goes on after that.
    pub surplus: Option<Surplus>,
    /// The page from which the `mark` bitmaps may have stale bits.
    pub(super) uncleared: Option<usize>,
    /// The room in the young spans when they were handed out, and the memory outside the heap
    /// that has been declared since the last collection.
    pub young_bytes: usize,
    pub handed_out: HandedOut,
    /// What objects own outside the heap: measured by collections, and estimated between them.
    pub external_bytes: usize,
    pub limit: usize,
    /// Memory is short, so the sweep offers every free slot, however scattered.
    pub frugal: bool,
    pub(super) poisons: bool,
    track_all: bool,
}

impl Space {
    pub fn new(pages: Pages, limit: usize, poisons: bool, track_all: bool) -> Self {
        Self {
            pages,
            kinds: Vec::new(),
            by_rust_type: HashMap::new(),
            young: SpanList::default(),
            doomed: SpanList::default(),
            held: SpanList::default(),
            epoch: false,
            unswept: None,
            surplus: None,
            uncleared: None,
            young_bytes: 0,
            handed_out: HandedOut::default(),
            external_bytes: 0,
            limit,
            frugal: false,
            poisons,
            track_all,
        }
    }

    pub fn regions(&self) -> Regions {
        self.pages.regions
    }

    pub fn kind(&self, id: KindId) -> &Kind {
        &self.kinds[id.index()]
    }

    /// Visits the spans in which a collection can free objects.
    pub fn for_each_collected(&self, full: bool, visit: impl FnMut(Span)) {
        let (regions, mut young) = (self.regions(), self.young);
        match full {
            true => Span::all(regions).for_each(visit),
            false => core::iter::from_fn(|| young.pop(regions)).for_each(visit),
        }
    }

    /// Adds the kinds of a type, and returns the first.
    pub fn define(&mut self, ty: &Arc<dyn ErasedType>) -> KindId {
        let first = self.kinds.len() + 1;
        let kinds = Kind::all_of(ty, KindId(first as u16), self.track_all);
        assert!(first + kinds.len() <= usize::from(u16::MAX), "a heap has too many types");
        self.kinds.extend(kinds);
        KindId(first as u16)
    }

    pub fn rust_type(&mut self, id: TypeId, make: &dyn Fn() -> Arc<dyn ErasedType>) -> KindId {
        self.by_rust_type.get(&id).copied().unwrap_or_else(|| {
            let first = self.define(&make());
            self.by_rust_type.insert(id, first);
            first
        })
    }

    /// What counts against the limit.
    pub fn used_bytes(&self) -> usize {
        (self.pages.used * PAGE).saturating_add(self.external_bytes)
    }

    /// The pages that objects leave for root stacks, which grow where nothing can collect.
    fn root_reserve(&self) -> usize {
        (self.pages.total / 64).clamp(2, 64)
    }

    /// The bytes of new spans that the limit and the present regions allow.
    pub fn headroom(&self) -> usize {
        let free = self.pages.free().saturating_sub(self.root_reserve());
        self.limit.saturating_sub(self.used_bytes()).min(free.saturating_mul(PAGE))
    }

    /// What an allocation that cannot collect may still use after `should_yield` has risen.
    pub fn reserve(&self) -> usize {
        (self.limit.min(self.pages.total.saturating_mul(PAGE)) / 16).min(MAX_RESERVE)
    }

    /// Whether a run of `pages` and `external` bytes could be had with the reserve left over.
    pub fn has_room(&mut self, host: &dyn Host, pages: usize, external: usize) -> bool {
        let in_heap = pages * PAGE + self.reserve();
        if self.used_bytes().saturating_add(in_heap).saturating_add(external) > self.limit {
            return false;
        }
        let Some((region, run)) = self.find_pages(host, pages.max(1), pages.max(1)) else {
            return false;
        };
        let backed = self.pages.take(host, region, run.clone());
        if backed {
            self.pages.give_back(region, run);
        }
        backed && self.headroom() >= in_heap
    }

    /// Counts memory outside the heap, if the limit allows it.
    pub fn take_external(&mut self, bytes: usize) -> bool {
        let fits = self.used_bytes().saturating_add(bytes) <= self.limit;
        if fits {
            self.add_external(bytes);
        }
        fits
    }

    pub fn add_external(&mut self, bytes: usize) {
        self.external_bytes = self.external_bytes.saturating_add(bytes);
        self.young_bytes = self.young_bytes.saturating_add(bytes);
    }

    /// Hands out a span with a free slot. It is young until the next collection.
    pub fn take_span(&mut self, host: &dyn Host, kind: KindId, pages: usize) -> Option<Span> {
        self.sweep_some();
        let span = self.reuse_or_create(host, kind, pages).or_else(|| {
            self.unswept?;
            self.finish_sweep();
            self.reuse_or_create(host, kind, pages)
        })?;
        let stride = self.kind(kind).stride;
        let room = span.slots(stride) - usize::from(span.entry().live);
        self.young_bytes = self.young_bytes.saturating_add(room * span.slot_bytes(stride));
        self.handed_out.bytes += room * span.slot_bytes(stride);
        self.handed_out.with_destructors += if self.kind(kind).drops { room } else { 0 };
        self.young.push(span);
        super::set_addressable(span.start(), span.bytes(), true);
        Some(span)
    }

    fn reuse_or_create(&mut self, host: &dyn Host, id: KindId, pages: usize) -> Option<Span> {
        let kind = &mut self.kinds[id.index()];
        if let Some(span) = kind.partial.pop(self.pages.regions) {
            return Some(span);
        }
        let (stride, large) = (kind.stride, kind.is_large());
        let least = if large { pages } else { kind.least_pages };
        let allowed = self.limit.saturating_sub(self.used_bytes()) / PAGE;
        if allowed < least {
            return None;
        }
        let most = pages.min(MAX_SPAN_PAGES).min(allowed).max(least);
        let (region, mut run) = self.find_pages(host, least, most)?;
        if !large {
            run.end = run.start + stride.round_down(run.len() * PAGE).div_ceil(PAGE);
        }
        let taken = self.pages.take(host, region, run.clone());
        taken.then(|| Span::create(region, run, id, self.epoch))
    }

    /// A free run for objects, in a new region if it must be.
    fn find_pages(
        &mut self,
        host: &dyn Host,
        least: usize,
        most: usize,
    ) -> Option<(&'static Region, Range<usize>)> {
        let find = |space: &Self| {
            let spare = space.pages.free().saturating_sub(space.root_reserve());
            (spare >= least).then(|| space.pages.find(least, most.min(spare)))?
        };
        find(self).or_else(|| {
            self.pages.grow(host, least.checked_add(self.root_reserve())?)?;
            find(self)
        })
    }

    /// A page for a root stack. The limit does not refuse it, as the caller cannot collect.
    pub fn take_root_page(&mut self, host: &dyn Host) -> Option<Address> {
        if self.pages.free() == 0 {
            self.finish_sweep();
        }
        let find = |pages: &Pages| pages.find(1, 1);
        let (region, run) = find(&self.pages).or_else(|| {
            self.pages.grow(host, 1)?;
            find(&self.pages)
        })?;
        let taken = self.pages.take(host, region, run.clone());
        taken.then(|| Span::create(region, run, KindId::NONE, self.epoch).start())
    }

    pub fn free_span(&mut self, span: Span) {
        super::set_addressable(span.start(), span.bytes(), true);
        span.region.kinds[span.pages()].iter().for_each(|kind| kind.set(KindId::NONE));
        self.pages.give_back(span.region, span.pages());
    }
}
