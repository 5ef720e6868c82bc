//! What retains the most.

use crate::graph::{Dominators, Node, Snapshot, Subtree};
use serde::Serialize;
use std::cmp::Reverse;

/// The objects of one class, and what they keep alive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ClassRow {
    /// The class.
    pub name: String,
    /// Its live objects.
    pub count: u64,
    /// Their own bytes.
    pub bytes: u64,
    /// The bytes that one of them dominates, each counted once.
    pub retained: u64,
}

/// One object, and what it keeps alive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ObjectRow {
    /// The object's id.
    pub id: u64,
    /// Its class.
    pub class: String,
    /// The text that the runtime gave it.
    pub label: Option<String>,
    /// Its own bytes.
    pub bytes: u64,
    /// The bytes that would be freed with it.
    pub retained: u64,
    /// The objects that would be freed with it, itself included.
    pub retained_objects: u64,
    /// The id of its immediate dominator, unless only the roots dominate it.
    pub dominator: Option<u64>,
}

/// Every class that has objects, by retained size.
pub fn classes(snapshot: &Snapshot, dominators: &Dominators) -> Vec<ClassRow> {
    // For each class: the last instance that no other instance dominates, and the sum so far.
    let mut outermost: Vec<(Option<Subtree<'_>>, u64)> = vec![(None, 0); snapshot.class_count()];
    for subtree in dominators.root().descendants() {
        let (last, retained) = &mut outermost[snapshot.class(subtree.node()).index()];
        if !last.is_some_and(|last| last.contains(subtree)) {
            *last = Some(subtree);
            *retained += subtree.retained();
        }
    }
    let mut rows: Vec<_> = snapshot
        .census()
        .into_iter()
        .map(|total| ClassRow {
            name: snapshot.name_of(total.class).into(),
            count: total.count,
            bytes: total.bytes,
            retained: outermost[total.class.index()].1,
        })
        .collect();
    rows.sort_by_key(|row| Reverse(row.retained));
    rows
}

/// The `limit` objects that retain the most.
pub fn objects(snapshot: &Snapshot, dominators: &Dominators, limit: usize) -> Vec<ObjectRow> {
    let row = |(subtree, dominator): (Subtree<'_>, Node)| ObjectRow {
        id: snapshot.id(subtree.node()),
        class: snapshot.class_name(subtree.node()).into(),
        label: snapshot.label(subtree.node()).map(String::from),
        bytes: snapshot.bytes(subtree.node()),
        retained: subtree.retained(),
        retained_objects: subtree.objects(),
        dominator: (dominator != Node::ROOT).then(|| snapshot.id(dominator)),
    };
    dominators.largest(limit).into_iter().map(row).collect()
}
