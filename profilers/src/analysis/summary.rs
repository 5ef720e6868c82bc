//! A run on one screen.

use super::leaks::Suspect;
use super::pauses::Pauses;
use super::top::{self, ClassRow};
use super::why::{self, Why};
use super::{Pick, Survey};
use crate::graph::{Dominators, Paths};
use serde::Serialize;

/// What leaks, what is alive and why, and what collecting cost.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// How many snapshots there were. With fewer than two, nothing can be seen to grow.
    pub snapshots: usize,
    /// What keeps growing, likeliest leak first.
    pub leaks: Vec<Suspect>,
    /// The objects of the last snapshot.
    pub objects: u64,
    /// Their bytes.
    pub bytes: u64,
    /// Their classes, by live bytes.
    pub classes: Vec<ClassRow>,
    /// What holds the first of those classes.
    pub biggest: Option<Why>,
    /// The collections.
    pub pauses: Pauses,
}

impl Summary {
    /// Sums up a [`Survey::complete`]. The dominators are those of its last snapshot, if it has one.
    pub fn of(survey: &Survey, dominators: Option<&Dominators>) -> Self {
        let mut summary = Self {
            snapshots: survey.snapshots_seen(),
            leaks: survey.leaks(),
            objects: 0,
            bytes: 0,
            classes: Vec::new(),
            biggest: None,
            pauses: Pauses::of(survey.timeline()),
        };
        if let Some((snapshot, dominators)) = survey.snapshot(Pick::Last).zip(dominators) {
            (summary.objects, summary.bytes) = (snapshot.object_count(), snapshot.total_bytes());
            summary.classes = top::classes(snapshot, dominators);
            summary.classes.sort_by_key(|class| std::cmp::Reverse(class.bytes));
            let biggest =
                summary.classes.first().and_then(|class| why::select(snapshot, &class.name).ok());
            summary.biggest =
                biggest.map(|objects| why::explain(&Paths::shortest(snapshot), &objects));
        }
        summary
    }
}
