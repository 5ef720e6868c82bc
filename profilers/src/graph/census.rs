//! A snapshot's totals by class.

use super::snapshot::{Class, Snapshot};
use alloc::vec::Vec;
use core::cmp::Reverse;

/// The objects of one class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClassTotal {
    /// The class.
    pub class: Class,
    /// How many there are.
    pub count: u64,
    /// The sum of their [`Snapshot::bytes`].
    pub bytes: u64,
}

impl Snapshot {
    /// The classes that have objects, by bytes and then by name.
    pub fn census(&self) -> Vec<ClassTotal> {
        let mut totals: Vec<_> =
            self.classes().map(|class| ClassTotal { class, count: 0, bytes: 0 }).collect();
        for node in self.objects() {
            let total = &mut totals[self.class(node).index()];
            total.count += 1;
            total.bytes += self.bytes(node);
        }
        totals.retain(|total| total.count > 0);
        totals.sort_unstable_by_key(|total| (Reverse(total.bytes), self.name_of(total.class)));
        totals
    }
}
