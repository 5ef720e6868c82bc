//! A list whose old entries cost a minor collection nothing.

use crate::error::Refusal;
use alloc::vec::Vec;

/// Entries about objects. Those that a collection has seen are about old objects.
pub(crate) struct Registry<T> {
    entries: Vec<T>,
    old: usize,
}

impl<T> Default for Registry<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), old: 0 }
    }
}

impl<T> Registry<T> {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn push(&mut self, entry: T) {
        self.entries.push(entry);
    }

    pub fn reserve(&mut self, more: usize) {
        self.entries.reserve(more);
    }

    pub fn reserve_one(&mut self) -> Result<(), Refusal> {
        self.entries.try_reserve(1).map_err(|_| Refusal::NO_TABLE)
    }

    /// Removes the unwanted among all entries, or among the young. A panic leaves the rest young.
    pub fn retain(&mut self, all: bool, mut wanted: impl FnMut(&T) -> bool) {
        let (was_old, first) = (self.old, if all { 0 } else { self.old });
        self.old = first;
        let mut index = first;
        let unwanted = |entry: &mut T| {
            let keep = wanted(entry);
            self.old += usize::from(keep && index < was_old);
            index += 1;
            !keep
        };
        self.entries.extract_if(first.., unwanted).for_each(drop);
    }

    pub fn promote(&mut self) {
        self.old = self.entries.len();
    }
}
