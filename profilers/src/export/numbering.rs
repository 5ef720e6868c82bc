//! Ids that let DevTools compare the exports of one heap's snapshots.

use crate::graph::{Detail, Node, Snapshot};
use profiler_api::{Collection, GCProfiler, HeapView, Interest, Scans};

/// The ids that DevTools compares snapshots by: odd, kept for an object's life, never reused, and
/// higher for objects that a later snapshot is the first to have.
#[derive(Debug)]
pub struct Numbered {
    pub(super) snapshot: Snapshot,
    serials: Vec<u32>,
    pub(super) issued: u32,
}

impl Numbered {
    /// Numbers the objects of `snapshot`, which follows `earlier` in the same heap.
    pub fn new(snapshot: Snapshot, earlier: Option<&Self>) -> Self {
        let mut issued = earlier.map_or(0, |earlier| earlier.issued);
        let serial = |node| {
            let known = earlier.and_then(|earlier| {
                Some(earlier.serials[earlier.snapshot.find_same(&snapshot, node)?.index()])
            });
            issued = issued.saturating_add(known.is_none().into());
            known.unwrap_or(issued)
        };
        let serials = std::iter::once(0).chain(snapshot.objects().map(serial)).collect();
        Self { snapshot, serials, issued }
    }

    pub(super) fn id(&self, node: Node) -> u64 {
        u64::from(self.serials[node.index()]) * 2 + 1
    }
}

/// The profiler that follows a heap's objects up to one of its snapshots, to number that one.
#[derive(Debug)]
pub struct Numbering {
    still_to_come: usize,
    latest: Option<Numbered>,
    failure: Option<String>,
}

impl Numbering {
    /// Numbers the snapshot with this number, counting from 1.
    pub fn up_to(snapshot: usize) -> Self {
        Self { still_to_come: snapshot, latest: None, failure: None }
    }

    /// That snapshot, if it came.
    pub fn finish(self) -> Option<Numbered> {
        self.latest.filter(|_| self.still_to_come == 0)
    }
}

impl GCProfiler for Numbering {
    fn name(&self) -> &str {
        "numbering"
    }

    fn interest(&self) -> Interest {
        Interest::NONE.scans(Scans::Snapshots).births()
    }

    fn post_gc(&mut self, _: &Collection, mut heap: HeapView<'_>) {
        if heap.can_scan() && self.still_to_come > 0 {
            self.still_to_come -= 1;
            let detail = if self.still_to_come == 0 { Detail::Everything } else { Detail::Births };
            match Snapshot::capture(&mut heap, detail) {
                Ok(snapshot) => self.latest = Some(Numbered::new(snapshot, self.latest.as_ref())),
                Err(error) => self.failure = Some(error.to_string()),
            }
        }
    }

    fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }
}
