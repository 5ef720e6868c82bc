//! The heap's side of handles: an entry for each slot, which is used again once it has no owner.

use super::{
    Weakness,
    handle_slot::{Block, Claim, SLOTS, Slot},
    roots::Origin,
};
use crate::{
    collector::{Core, marker::Liveness, roots::VisitRoot},
    memory::Address,
    sync::Arc,
};
use alloc::{boxed::Box, vec::Vec};
use core::{cell::Cell, mem};
use profiler_api::{
    Base, Event, RootFlags,
    event::{HandleKind, Toggle},
};

/// Between collections, the table is pruned when it has doubled, but not below this.
const LEAST_PRUNED: usize = 1024;

pub(super) type Decide = Box<dyn Fn() -> Toggle + Send + Sync>;

/// What a plain handle does without.
pub(super) struct Details {
    pub origin: Origin,
    /// A toggleref's embedder.
    pub decide: Option<Decide>,
}

struct Entry {
    id: u64,
    /// `None` while the slot is free.
    kind: Option<HandleKind>,
    strong: Cell<bool>,
    /// It is in the list of young entries.
    young: bool,
    details: Option<Box<Details>>,
}

#[derive(Default)]
pub(crate) struct HandleTable {
    blocks: Vec<Arc<Block>>,
    entries: Vec<Entry>,
    /// The entries that have been used since the last collection. The rest have old targets.
    young: Vec<usize>,
    /// It has room for every entry, so that a collection allocates nothing.
    free: Vec<usize>,
    made: u64,
    prune_at: usize,
    /// The pinned handles among the entries.
    pub pinned: usize,
}

impl HandleTable {
    pub fn len(&self) -> usize {
        self.entries.len() - self.free.len()
    }

    #[inline]
    fn slot(&self, index: usize) -> &Slot {
        &self.blocks[index / SLOTS].slots[index % SLOTS]
    }

    #[inline]
    pub(super) fn add(
        &mut self,
        core: &Core,
        target: Address,
        kind: HandleKind,
        details: Option<Box<Details>>,
        base: &mut Base,
    ) -> Claim {
        let index = self.free.pop().unwrap_or_else(|| self.make_room(core, base));
        self.made += 1;
        self.pinned += usize::from(kind == HandleKind::Pinned);
        let (id, strong) =
            (self.made, !matches!(kind, HandleKind::WeakShort | HandleKind::WeakLong));
        let entry = Entry { id, kind: Some(kind), strong: strong.into(), young: true, details };
        if !mem::replace(&mut self.entries[index], entry).young {
            self.young.push(index);
        }
        let claim = Claim::first(&self.blocks[index / SLOTS], index % SLOTS, target);
        base.event(&Event::HandleSet { handle: id, kind, object: Some(core.regions.id(target)) });
        claim
    }

    /// Returns a free entry, when none is known.
    #[cold]
    fn make_room(&mut self, core: &Core, base: &mut Base) -> usize {
        if self.entries.len() >= self.prune_at.max(LEAST_PRUNED) {
            self.remove_dropped(true, base);
            self.prune_at = 2 * self.len();
        }
        self.free.pop().unwrap_or_else(|| {
            let index = self.entries.len();
            if index == self.blocks.len() * SLOTS {
                self.blocks.push(Block::new(core.identity()));
            }
            self.free.reserve(index + 1);
            let strong = Cell::new(false);
            self.entries.push(Entry { id: 0, kind: None, strong, young: false, details: None });
            index
        })
    }

    /// The number of entries, or of young ones.
    fn count(&self, all: bool) -> usize {
        if all { self.entries.len() } else { self.young.len() }
    }

    #[inline]
    fn nth(&self, all: bool, position: usize) -> usize {
        if all { position } else { self.young[position] }
    }

    fn remove_dropped(&mut self, all: bool, base: &mut Base) {
        for position in 0..self.count(all) {
            let index = self.nth(all, position);
            if !self.slot(index).is_held()
                && let entry = &mut self.entries[index]
                && let Some(kind) = entry.kind.take()
            {
                self.free.push(index);
                self.pinned -= usize::from(kind == HandleKind::Pinned);
                base.event(&Event::HandleDestroyed { handle: entry.id });
                entry.details = None;
            }
        }
    }

    /// Forgets the free entries at the end, lest full collections keep paying for a past peak.
    fn trim(&mut self) {
        let len =
            self.entries.iter().rposition(|entry| entry.kind.is_some()).map_or(0, |at| at + 1);
        self.entries.truncate(len);
        self.blocks.truncate(len.div_ceil(SLOTS));
        self.free.retain(|&index| index < len);
        self.young.retain(|&index| index < len);
        self.prune_at = 2 * self.len();
    }

    /// Settles which handles are roots in this collection.
    pub fn ask_toggles(&mut self, live: Liveness, base: &mut Base) {
        self.remove_dropped(live.full, base);
        if live.full {
            self.trim();
        }
        for (entry, slot, target) in self.targets(live.full) {
            if let Some(Details { decide: Some(decide), .. }) = entry.details.as_deref() {
                let state = decide();
                entry.strong.set(state == Toggle::Strong);
                if state == Toggle::Drop {
                    slot.clear();
                }
                base.event(&Event::Toggled { object: live.regions.id(target), state });
            }
        }
    }

    fn targets(&self, all: bool) -> impl Iterator<Item = (&Entry, &Slot, Address)> {
        (0..self.count(all)).filter_map(move |position| {
            let index = self.nth(all, position);
            let (entry, slot) = (&self.entries[index], self.slot(index));
            Some((entry, slot, entry.kind.and(slot.target())?))
        })
    }

    /// Visits the strong handles, or else the weak ones.
    pub fn for_each(&self, all: bool, weak: bool, visit: &mut VisitRoot<'_>) {
        let unnamed = Origin::from("");
        for (entry, _, target) in self.targets(all).filter(|it| it.0.strong.get() != weak) {
            let flags = match entry.kind {
                Some(HandleKind::Pinned) => RootFlags::PINNED,
                Some(HandleKind::ToggleRef) => RootFlags::REF_COUNTED,
                _ => RootFlags::NONE,
            };
            let origin = entry.details.as_ref().map_or(&unnamed, |details| &details.origin);
            let mut holder = origin.holder(if weak { flags | RootFlags::WEAK } else { flags });
            holder.key = origin.key.unwrap_or(entry.id);
            visit(&holder, target);
        }
    }

    pub(super) fn clear_weak(&self, weakness: Weakness, live: Liveness, base: &mut Base) {
        for (entry, slot, target) in self.targets(live.full).filter(|it| !it.0.strong.get()) {
            let is_due = |&kind: &_| weakness == Weakness::Long || kind == HandleKind::WeakShort;
            if let Some(kind) = entry.kind.filter(is_due).filter(|_| !live.has(target)) {
                slot.clear();
                base.event(&Event::HandleSet { handle: entry.id, kind, object: None });
            }
        }
    }

    pub(super) fn promote(&mut self) {
        self.young.drain(..).for_each(|index| self.entries[index].young = false);
    }

    /// Tells the handles that outlive the heap, lest a later heap at its address accept them.
    pub fn disown(&self) {
        self.blocks.iter().for_each(|block| block.disown());
    }
}
