//! An ephemeron's value lives as long as its key, so the graph has it as a reference of the key.

use super::Detail;
use super::column::Column;
use super::snapshot::{Slot, Snapshot};
use alloc::vec::Vec;

pub(super) struct Ephemeron {
    /// 0 for one that belongs to no table.
    pub table: u32,
    pub key: u32,
    pub value: u32,
}

pub(super) fn hang_from_keys(
    snapshot: &mut Snapshot,
    mut ephemerons: Vec<Ephemeron>,
    detail: Detail,
) {
    if ephemerons.is_empty() {
        return;
    }
    ephemerons.sort_by_key(|ephemeron| ephemeron.key);
    snapshot.tables = ephemerons.iter().map(|ephemeron| ephemeron.table).collect();
    // Each goes after its key's last edge.
    let places: Vec<_> = ephemerons
        .iter()
        .map(|ephemeron| snapshot.edge_ends[ephemeron.key as usize] as usize)
        .collect();

    let mut end = snapshot.targets.len();
    if detail >= Detail::Paths {
        let (mut slots, mut before) = (Column::default(), 0);
        for edge in 0..=end {
            while places.get(before) == Some(&edge) {
                slots.push_at(edge + before, Slot::Ephemeron(before as u32).pack());
                before += 1;
            }
            slots.push_at(edge + before, snapshot.slots.get_or_zero(edge));
        }
        snapshot.slots = slots;
    }
    snapshot.targets.resize(end + ephemerons.len(), 0);
    for (before, &place) in places.iter().enumerate().rev() {
        snapshot.targets.copy_within(place..end, place + before + 1);
        snapshot.targets[place + before] = ephemerons[before].value;
        end = place;
    }
    let mut before = 0;
    for (end, node) in snapshot.edge_ends.iter_mut().zip(0..) {
        before += ephemerons[before..].iter().take_while(|next| next.key == node).count();
        *end += before as u32;
    }
}
