//! An ephemeron's value lives as long as its key, so the graph has it as a reference of the key.

use super::column::Column;
use super::snapshot::{Slot, Snapshot};
use alloc::vec::Vec;

pub(super) struct Ephemeron {
    /// 0 for one that belongs to no table.
    pub table: u32,
    pub key: u32,
    pub value: u32,
}

pub(super) fn hang_from_keys(snapshot: &mut Snapshot, mut ephemerons: Vec<Ephemeron>) {
    if ephemerons.is_empty() {
        return;
    }
    ephemerons.sort_by_key(|ephemeron| ephemeron.key);
    snapshot.tables = ephemerons.iter().map(|ephemeron| ephemeron.table).collect();
    let mut targets = Vec::with_capacity(snapshot.targets.len() + ephemerons.len());
    let mut slots = Column::default();
    let (mut waiting, mut start) = (ephemerons.iter().zip(0..).peekable(), 0);
    for (end, node) in snapshot.edge_ends.iter_mut().zip(0..) {
        for edge in start..*end as usize {
            slots.push_at(targets.len(), snapshot.slots.get_or_zero(edge));
            targets.push(snapshot.targets[edge]);
        }
        while let Some((ephemeron, number)) = waiting.next_if(|(next, _)| next.key == node) {
            slots.push_at(targets.len(), Slot::Ephemeron(number).pack());
            targets.push(ephemeron.value);
        }
        start = core::mem::replace(end, targets.len() as u32) as usize;
    }
    (snapshot.targets, snapshot.slots) = (targets, slots);
}
