//! The heap's side of handles: an entry for each slot, which is used again once it has no owner.

use super::{Weakness, handle_slot::Slot, roots::Origin};
use crate::{
    collector::{Core, State, marker::Liveness, roots::VisitRoot},
    memory::{
        Address,
        bitmap::{self, WORD},
    },
    threads::mutator::Mutator,
};
use alloc::{boxed::Box, vec::Vec};
use core::{cell::Cell, mem, ops::Range};
use profiler_api::{
    Base, Event, Keywords, Level, RootFlags,
    event::{HandleKind, Toggle},
};

/// Between collections, a table that has outgrown this looks for dropped handles, this many at a time.
const SWEPT: usize = 128;
/// The most slots that a thread takes at once for its plain handles.
const MOST_SPARE: usize = 64;

pub(super) type Decide = Box<dyn Fn() -> Toggle + Send + Sync>;

/// What a plain handle does without.
pub(crate) struct Details {
    pub(super) origin: Origin,
    /// A toggleref's embedder.
    pub(super) decide: Option<Decide>,
    pub(super) next_retired: Option<Box<Self>>,
}

struct Entry {
    slot: Slot,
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
    entries: Vec<Entry>,
    /// The entries that have been used since the last collection. The rest have old targets.
    young: Vec<usize>,
    /// It has room for every entry, so that a collection allocates nothing.
    free: Vec<usize>,
    /// The closures of dropped togglerefs, whose destructors must not run under the lock.
    retired: Option<Box<Details>>,
    made: u64,
    /// Where that search goes on, and how many it has found since it began at the first entry.
    hand: usize,
    found: usize,
    /// The table may grow to this without searching.
    room: usize,
    /// The weak handles and togglerefs among the entries. Most heaps have none to look for.
    weak: usize,
    /// The pinned handles among the entries.
    pub pinned: usize,
}

fn can_be_weak(kind: HandleKind) -> bool {
    !matches!(kind, HandleKind::Strong | HandleKind::Pinned)
}

impl Mutator {
    /// A slot that holds `target`.
    #[inline]
    pub(super) fn slot_for(
        &self,
        target: Address,
        kind: HandleKind,
        details: Option<Box<Details>>,
    ) -> Slot {
        self.touch();
        let is_plain = kind == HandleKind::Strong && details.is_none();
        let spare = is_plain.then(|| self.spare_slots.borrow_mut().pop()).flatten();
        let slot = spare.unwrap_or_else(|| self.new_slot(target, kind, details, is_plain));
        slot.set(Some(target));
        slot
    }

    fn new_slot(
        &self,
        target: Address,
        kind: HandleKind,
        details: Option<Box<Details>>,
        is_plain: bool,
    ) -> Slot {
        let State { references, profiling, .. } = &mut *self.core.lock_for_callbacks();
        let (table, base) = (&mut references.handles, &mut profiling.base);
        let slot = table.add(self.core, kind, details, base);
        let object = Some(self.core.regions.id(target));
        base.event(&Event::HandleSet { handle: table.made, kind, object });
        if is_plain && !base.wants(Keywords::HANDLES, Level::Verbose) {
            // A program with few handles gets no more slots than it needs.
            let count = (table.young.len() / 16).min(MOST_SPARE);
            let spares = (0..count).map(|_| table.add(self.core, kind, None, base));
            self.spare_slots.borrow_mut().extend(spares);
        }
        slot
    }
}

impl Drop for HandleTable {
    fn drop(&mut self) {
        // One by one, as the chain would recurse.
        while self.take_retired().is_some() {}
    }
}

impl HandleTable {
    pub fn len(&self) -> usize {
        self.entries.len() - self.free.len()
    }

    #[inline]
    fn add(
        &mut self,
        core: &Core,
        kind: HandleKind,
        details: Option<Box<Details>>,
        base: &mut Base,
    ) -> Slot {
        let index = self.free.pop().unwrap_or_else(|| self.make_room(core, base));
        self.made += 1;
        self.pinned += usize::from(kind == HandleKind::Pinned);
        self.weak += usize::from(can_be_weak(kind));
        let entry = &mut self.entries[index];
        (entry.id, entry.kind, entry.details) = (self.made, Some(kind), details);
        entry.strong.set(!matches!(kind, HandleKind::WeakShort | HandleKind::WeakLong));
        if !mem::replace(&mut entry.young, true) {
            self.young.push(index);
        }
        entry.slot.set(None);
        entry.slot.clone()
    }

    /// Returns a free entry, when none is known.
    #[cold]
    fn make_room(&mut self, core: &Core, base: &mut Base) -> usize {
        while self.free.is_empty() && self.entries.len() >= self.room.max(SWEPT) {
            let part = self.hand..self.entries.len().min(self.hand + SWEPT);
            self.hand = part.end;
            self.remove_dropped(true, part, base);
            self.found += self.free.len();
            if self.hand == self.entries.len() {
                // With a third to find, each handle pays for looking at three entries at most.
                self.room = (self.hand - self.found) / 2 * 3 + 2;
                (self.hand, self.found) = (0, 0);
            }
        }
        self.free.pop().unwrap_or_else(|| {
            let index = self.entries.len();
            self.free.reserve(index + 1);
            let (slot, strong) = (Slot::new(core.identity()), Cell::new(false));
            self.entries.push(Entry {
                slot,
                id: 0,
                kind: None,
                strong,
                young: false,
                details: None,
            });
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

    fn remove_dropped(&mut self, all: bool, positions: Range<usize>, base: &mut Base) {
        let announces = base.wants(Keywords::HANDLES, Level::Verbose);
        for first in positions.clone().step_by(WORD) {
            // Without a branch, as handles are dropped in no order.
            let dropped = (first..positions.end.min(first + WORD)).map(|position| {
                let entry = &self.entries[self.nth(all, position)];
                usize::from(entry.kind.is_some() & !entry.slot.is_held()) << (position - first)
            });
            for bit in bitmap::ones(dropped.sum()) {
                self.remove(self.nth(all, first + bit), announces.then_some(base));
            }
        }
    }

    #[inline]
    fn remove(&mut self, index: usize, announce: Option<&mut Base>) {
        let entry = &mut self.entries[index];
        let kind = entry.kind.take();
        self.free.push(index);
        self.pinned -= usize::from(kind == Some(HandleKind::Pinned));
        self.weak -= usize::from(kind.is_some_and(can_be_weak));
        let was_spare = || kind == Some(HandleKind::Strong) && entry.slot.target().is_none();
        if let Some(base) = announce.filter(|_| !was_spare()) {
            base.event(&Event::HandleDestroyed { handle: entry.id });
        }
        if let Some(mut details) = entry.details.take().filter(|it| it.decide.is_some()) {
            details.next_retired = self.retired.take();
            self.retired = Some(details);
        }
    }

    pub fn has_retired(&self) -> bool {
        self.retired.is_some()
    }

    pub fn take_retired(&mut self) -> Option<Box<Details>> {
        let mut details = self.retired.take()?;
        self.retired = details.next_retired.take();
        Some(details)
    }

    /// Forgets the free entries at the end, lest full collections keep paying for a past peak.
    fn trim(&mut self) {
        let len =
            self.entries.iter().rposition(|entry| entry.kind.is_some()).map_or(0, |at| at + 1);
        self.entries.truncate(len);
        self.free.retain(|&index| index < len);
        self.young.retain(|&index| index < len);
        (self.hand, self.found, self.room) = (0, 0, 0);
    }

    /// Settles which handles are roots in this collection.
    pub fn ask_toggles(&mut self, live: Liveness, base: &mut Base) {
        self.remove_dropped(live.full, 0..self.count(live.full), base);
        if live.full {
            self.trim();
        }
        for (entry, target) in self.targets(live.full, true) {
            if let Some(Details { decide: Some(decide), .. }) = entry.details.as_deref() {
                let state = decide();
                entry.strong.set(state == Toggle::Strong);
                if state == Toggle::Drop {
                    entry.slot.set(None);
                }
                base.event(&Event::Toggled { object: live.regions.id(target), state });
            }
        }
    }

    /// It may leave the strong handles out if only `weak` ones are wanted.
    fn targets(&self, all: bool, weak: bool) -> impl Iterator<Item = (&Entry, Address)> {
        let count = if weak && self.weak == 0 { 0 } else { self.count(all) };
        (0..count).filter_map(move |position| {
            let entry = &self.entries[self.nth(all, position)];
            Some((entry, entry.kind.and_then(|_| entry.slot.target())?))
        })
    }

    /// Visits the strong handles, or else the weak ones.
    pub fn for_each(&self, all: bool, weak: bool, visit: &mut VisitRoot<'_>) {
        let unnamed = Origin::from("");
        for (entry, target) in self.targets(all, weak).filter(|it| it.0.strong.get() != weak) {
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
        for (entry, target) in self.targets(live.full, true).filter(|it| !it.0.strong.get()) {
            let is_due = |&kind: &_| weakness == Weakness::Long || kind == HandleKind::WeakShort;
            if let Some(kind) = entry.kind.filter(is_due).filter(|_| !live.has(target)) {
                entry.slot.set(None);
                base.event(&Event::HandleSet { handle: entry.id, kind, object: None });
            }
        }
    }

    pub(super) fn promote(&mut self) {
        self.young.drain(..).for_each(|index| self.entries[index].young = false);
    }

    /// Tells the handles that outlive the heap, lest a later heap at its address accept them.
    pub fn disown(&self) {
        self.entries.iter().for_each(|entry| entry.slot.disown());
    }
}
