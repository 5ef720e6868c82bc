//! The heap's side of handles.
//!
//! A handle and the table share a slot, so dropping a handle needs neither the heap nor its lock:
//! the table notices that it is the last owner.
//!
//! ORDERING: all `Relaxed`. A slot changes only in pauses, and when its heap closes.

use super::{Weakness, registry::Registry, roots::Origin};
use crate::{
    collector::{marker::Liveness, roots::VisitRoot},
    memory::{Address, region::Regions},
    sync::{Arc, AtomicUsize},
};
use alloc::boxed::Box;
use core::sync::atomic::Ordering::Relaxed;
use profiler_api::{
    Base, Event, RootFlags,
    event::{HandleKind, Toggle},
};

/// Between collections, the table is pruned when it has doubled, but not below this.
const LEAST_PRUNED: usize = 1024;

pub(super) type Decide = Box<dyn Fn() -> Toggle + Send + Sync>;

pub(super) struct Slot {
    /// The object, or 0 once it has been let go.
    pub target: AtomicUsize,
    /// The heap's identity, or 0 once it has closed.
    pub heap: AtomicUsize,
    pub origin: Origin,
}

struct Entry {
    slot: Arc<Slot>,
    id: u64,
    kind: HandleKind,
    /// A toggleref's embedder.
    decide: Option<Decide>,
    strong: core::cell::Cell<bool>,
}

#[derive(Default)]
pub(crate) struct HandleTable {
    entries: Registry<Entry>,
    made: u64,
    prune_at: usize,
    /// The pinned handles among the entries.
    pub pinned: usize,
}

impl HandleTable {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn add(
        &mut self,
        mut slot: Slot,
        kind: HandleKind,
        decide: Option<Decide>,
        regions: Regions,
        base: &mut Base,
    ) -> Arc<Slot> {
        if self.len() >= self.prune_at.max(LEAST_PRUNED) {
            self.remove_dropped(true, base);
            self.prune_at = 2 * self.len();
        }
        self.made += 1;
        let id = self.made;
        slot.origin.key.get_or_insert(id);
        let object = Some(regions.id(slot.target.load(Relaxed)));
        base.event(&Event::HandleSet { handle: id, kind, object });
        let strong = !matches!(kind, HandleKind::WeakShort | HandleKind::WeakLong);
        let slot = Arc::new(slot);
        self.pinned += usize::from(kind == HandleKind::Pinned);
        self.entries.push(Entry {
            slot: Arc::clone(&slot),
            id,
            kind,
            decide,
            strong: strong.into(),
        });
        slot
    }

    fn remove_dropped(&mut self, all: bool, base: &mut Base) {
        self.entries.retain(all, |entry| {
            let held = Arc::strong_count(&entry.slot) > 1;
            if !held {
                self.pinned -= usize::from(entry.kind == HandleKind::Pinned);
                base.event(&Event::HandleDestroyed { handle: entry.id });
            }
            held
        });
        // ORDERING: sees all that foreign code did through a pinned handle before it was dropped.
        crate::sync::fence(core::sync::atomic::Ordering::Acquire);
    }

    /// Settles which handles are roots in this collection.
    pub fn ask_toggles(&mut self, live: Liveness, base: &mut Base) {
        self.remove_dropped(live.full, base);
        for (entry, target) in self.targets(live.full) {
            if let Some(decide) = &entry.decide {
                let state = decide();
                entry.strong.set(state == Toggle::Strong);
                if state == Toggle::Drop {
                    entry.slot.target.store(0, Relaxed);
                }
                base.event(&Event::Toggled { object: live.regions.id(target), state });
            }
        }
    }

    fn targets(&self, all: bool) -> impl Iterator<Item = (&Entry, Address)> {
        let entries = self.entries.entries(all).iter();
        entries
            .map(|entry| (entry, entry.slot.target.load(Relaxed)))
            .filter(|&(_, target)| target != 0)
    }

    /// Visits the strong handles, or else the weak ones.
    pub fn for_each(&self, all: bool, weak: bool, visit: &mut VisitRoot<'_>) {
        for (entry, target) in self.targets(all).filter(|(entry, _)| entry.strong.get() != weak) {
            let flags = match entry.kind {
                HandleKind::Pinned => RootFlags::PINNED,
                HandleKind::ToggleRef => RootFlags::REF_COUNTED,
                _ => RootFlags::NONE,
            };
            visit(
                &entry.slot.origin.holder(if weak { flags | RootFlags::WEAK } else { flags }),
                target,
            );
        }
    }

    pub(super) fn clear_weak(&self, weakness: Weakness, live: Liveness, base: &mut Base) {
        for (entry, target) in self.targets(live.full) {
            let due = weakness == Weakness::Long || entry.kind == HandleKind::WeakShort;
            if due && !entry.strong.get() && !live.has(target) {
                entry.slot.target.store(0, Relaxed);
                base.event(&Event::HandleSet { handle: entry.id, kind: entry.kind, object: None });
            }
        }
    }

    pub(super) fn promote(&mut self) {
        self.entries.promote();
    }

    /// Tells the handles that outlive the heap, lest a later heap at its address accept them.
    pub fn disown(&self) {
        self.entries.entries(true).iter().for_each(|entry| entry.slot.heap.store(0, Relaxed));
    }
}
