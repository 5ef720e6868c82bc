//! The objects that have finalizers, and the queue of those that are due.

use super::registry::Registry;
use crate::{
    collector::{
        marker::Liveness,
        roots::{Holder, VisitRoot},
    },
    error::Refusal,
    memory::Address,
};
use alloc::collections::VecDeque;
use hashbrown::HashMap;
use profiler_api::{RootFlags, RootSource};

/// Which of the two queues an object joins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finalizer {
    /// In no particular order.
    Ordinary,
    /// Only when no ordinary one waits: for the file that an ordinary finalizer may still flush.
    Critical,
}

#[derive(Default)]
pub(crate) struct Finalization {
    /// Every object that is waiting or queued, with its finalizer unless that is suppressed.
    known: HashMap<Address, Option<Finalizer>>,
    waiting: Registry<Address>,
    /// Ordinary objects join at the front and critical ones at the back. It has room for all that
    /// are known, so a collection never allocates.
    queue: VecDeque<Address>,
    /// How many the last collection added at each end.
    added: (usize, usize),
}

impl Finalization {
    pub fn len(&self) -> usize {
        self.known.len()
    }

    pub fn register(&mut self, object: Address, kind: Finalizer) -> Result<(), Refusal> {
        self.known.try_reserve(1).map_err(|_| Refusal::NO_TABLE)?;
        self.queue.try_reserve(self.waiting.len() + 1).map_err(|_| Refusal::NO_TABLE)?;
        self.waiting.reserve_one()?;
        if self.known.insert(object, Some(kind)).is_none() {
            self.waiting.push(object);
        }
        Ok(())
    }

    pub fn suppress(&mut self, object: Address) {
        self.known.entry(object).and_modify(|kind| *kind = None);
    }

    pub fn pop(&mut self) -> Option<Address> {
        self.added = (0, 0);
        loop {
            let object = self.queue.pop_front()?;
            if self.known.remove(&object).flatten().is_some() {
                return Some(object);
            }
        }
    }

    pub fn queue_all(&mut self) {
        self.queue_where(true, |_| true, &mut |_, _| ());
    }

    /// Queues the objects that are not marked, and shows `announce` each and whether it is critical.
    pub fn queue_dead(&mut self, live: Liveness, announce: &mut dyn FnMut(Address, bool)) {
        self.queue_where(live.full, |object| !live.has(object), announce);
    }

    fn queue_where(
        &mut self,
        all: bool,
        is_due: impl Fn(Address) -> bool,
        announce: &mut dyn FnMut(Address, bool),
    ) {
        self.added = (0, 0);
        self.waiting.retain(all, |&object| {
            if !is_due(object) {
                return true;
            }
            match self.known[&object] {
                None => _ = self.known.remove(&object),
                Some(Finalizer::Ordinary) => {
                    self.queue.push_front(object);
                    self.added.0 += 1;
                    announce(object, false);
                }
                Some(Finalizer::Critical) => {
                    self.queue.push_back(object);
                    self.added.1 += 1;
                    announce(object, true);
                }
            }
            false
        });
    }

    pub fn newly_queued(&self) -> impl Iterator<Item = Address> {
        let (front, back) = self.added;
        self.queue.iter().take(front).chain(self.queue.iter().rev().take(back)).copied()
    }

    pub fn for_each_queued(&self, visit: &mut VisitRoot<'_>) {
        for object in &self.queue {
            let critical = self.known[object] == Some(Finalizer::Critical);
            let flags = if critical { RootFlags::CRITICAL } else { RootFlags::NONE };
            visit(&Holder { source: RootSource::FinalizerQueue, flags, key: 0, name: "" }, *object);
        }
    }

    pub(super) fn promote(&mut self) {
        self.waiting.promote();
    }
}
