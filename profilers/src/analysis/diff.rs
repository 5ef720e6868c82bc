//! What was born, died and grew between two snapshots.

use crate::graph::{Bits, Node, Snapshot};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// How the objects of two snapshots are paired.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Matching {
    /// By id and birth, for snapshots of one heap. A reused slot is a death and a birth.
    Identity,
    /// By class alone, for snapshots of two runs. Only the net change is known.
    Class,
}

/// How one class changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ClassChange {
    /// The class.
    pub name: String,
    /// Objects that only the later snapshot has.
    pub added: u64,
    /// Objects that only the earlier snapshot has.
    pub removed: u64,
    /// Objects that both have, and that are bigger in the later.
    pub grown: u64,
    /// Objects in the earlier snapshot.
    pub count_before: u64,
    /// Objects in the later snapshot.
    pub count_after: u64,
    /// Bytes in the earlier snapshot.
    pub bytes_before: u64,
    /// Bytes in the later snapshot.
    pub bytes_after: u64,
}

impl ClassChange {
    /// The bytes gained, or lost if negative.
    pub fn growth(&self) -> i128 {
        i128::from(self.bytes_after) - i128::from(self.bytes_before)
    }

    /// Whether anything was born, died or changed size.
    pub fn is_change(&self) -> bool {
        self.added + self.removed + self.grown > 0 || self.growth() != 0
    }
}

/// Every class of either snapshot, from the one that grew most to the one that shrank most.
pub fn classes(before: &Snapshot, after: &Snapshot, matching: Matching) -> Vec<ClassChange> {
    let mut row_numbers = BTreeMap::new();
    let [rows_before, rows_after] = [before, after].map(|snapshot| {
        let row_of = |class| {
            let next = row_numbers.len();
            *row_numbers.entry(snapshot.name_of(class)).or_insert(next)
        };
        snapshot.classes().map(row_of).collect::<Vec<usize>>()
    });
    let row_before = |node: Node| rows_before[before.class(node).index()];
    let mut rows = vec![ClassChange::default(); row_numbers.len()];
    row_numbers.into_iter().for_each(|(name, row)| rows[row].name = name.into());

    let mut survivors = Bits::new(before.node_count());
    for node in after.objects() {
        let number = rows_after[after.class(node).index()];
        let row = &mut rows[number];
        row.count_after += 1;
        row.bytes_after += after.bytes(node);
        if matching == Matching::Identity {
            match before.find_same(after, node).filter(|&old| row_before(old) == number) {
                Some(old) => {
                    survivors.insert(old.index());
                    row.grown += u64::from(after.bytes(node) > before.bytes(old));
                }
                None => row.added += 1,
            }
        }
    }
    for node in before.objects() {
        let row = &mut rows[row_before(node)];
        row.count_before += 1;
        row.bytes_before += before.bytes(node);
        row.removed += u64::from(!survivors.contains(node.index()));
    }
    if matching == Matching::Class {
        for row in &mut rows {
            row.added = row.count_after.saturating_sub(row.count_before);
            row.removed = row.count_before.saturating_sub(row.count_after);
        }
    }
    rows.retain(|row| row.count_before + row.count_after > 0);
    rows.sort_by(|a, b| (Reverse(a.growth()), &a.name).cmp(&(Reverse(b.growth()), &b.name)));
    rows
}
