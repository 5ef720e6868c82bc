//! The profiler that gathers what the analyses need, and no more than it is asked for.

use super::leaks::{Growth, Suspect};
use super::timeline::Timeline;
use crate::graph::{Detail, Snapshot};
use crate::stock::Sampler;
use profiler_api::{
    Collection, Event, GCProfiler, HeapView, Interest, Marker, Sample, SampleId, Scans,
};

/// One of a heap's snapshots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick {
    /// The one with this number, counting from 1.
    Number(usize),
    /// The last. Each one is captured until the next comes, so give a number if you know it.
    Last,
}

/// Gathers collections, and on request snapshots, samples, events and growth.
///
/// ```
/// use profiler_api::testing::TestHeap;
/// use profilers::analysis::{Pick, Survey, top};
/// use profilers::graph::{Detail, Dominators};
///
/// let mut heap = TestHeap::new();
/// let [cache, page] = [heap.object("Cache", 32), heap.object("Page", 4096)];
/// heap.root("cache", cache).field(cache, "page", page);
///
/// let detached = heap.play(Survey::new().keep(Pick::Last, Detail::Sizes))?;
/// let snapshot = detached.profiler::<Survey>().unwrap().snapshot(Pick::Last).unwrap();
/// let rows = top::classes(snapshot, &Dominators::of(snapshot));
/// assert_eq!((rows[0].name.as_str(), rows[0].retained), ("Cache", 4128));
/// # Ok::<(), profiler_api::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Survey {
    picks: Vec<(Pick, Detail)>,
    until: Option<usize>,
    wants_events: bool,
    timeline: Timeline,
    sampler: Option<Sampler>,
    growth: Option<Growth>,
    seen: usize,
    kept: Vec<(usize, Snapshot)>,
    failure: Option<String>,
}

impl Survey {
    /// A survey of collections alone.
    pub fn new() -> Self {
        Self::default()
    }

    /// A survey with all that a [`Summary`](super::Summary) and the exporters need.
    pub fn complete(sample_interval: u64) -> Self {
        Self::new().keep(Pick::Last, Detail::Paths).events().samples(sample_interval).growth()
    }

    /// Keeps a snapshot.
    pub fn keep(mut self, pick: Pick, detail: Detail) -> Self {
        self.picks.push((pick, detail));
        self
    }

    /// Adds phases, background work and markers to the [`timeline`](Self::timeline).
    pub fn events(self) -> Self {
        Self { wants_events: true, ..self }
    }

    /// Samples allocations, `interval` bytes apart on average. A recording gives what it has.
    pub fn samples(self, interval: u64) -> Self {
        Self { sampler: Some(Sampler::every(interval)), ..self }
    }

    /// Compares all snapshots, to find the [`leaks`](Self::leaks). It holds one at a time.
    pub fn growth(self) -> Self {
        Self { growth: Some(Growth::default()), ..self }
    }

    /// Ignores all that comes after the snapshot with this number, if there is one.
    pub fn until(self, snapshot: Option<usize>) -> Self {
        Self { until: snapshot, ..self }
    }

    /// How many snapshots were on offer.
    pub fn snapshots_seen(&self) -> usize {
        self.seen
    }

    /// A snapshot that was kept.
    pub fn snapshot(&self, pick: Pick) -> Option<&Snapshot> {
        let number = self.number(pick);
        self.kept.iter().find(|(kept, _)| *kept == number).map(|(_, snapshot)| snapshot)
    }

    /// Takes a snapshot that was kept.
    pub fn take_snapshot(&mut self, pick: Pick) -> Option<Snapshot> {
        let at = self.kept.iter().position(|(kept, _)| *kept == self.number(pick))?;
        Some(self.kept.remove(at).1)
    }

    /// The collections, and what happened around them.
    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    /// The samples, if they were asked for.
    pub fn sampler(&self) -> Option<&Sampler> {
        self.sampler.as_ref()
    }

    /// What keeps growing, likeliest leak first.
    pub fn leaks(&self) -> Vec<Suspect> {
        self.growth.as_ref().map_or_else(Vec::new, |growth| growth.suspects(self.sampler()))
    }

    fn number(&self, pick: Pick) -> usize {
        match pick {
            Pick::Number(number) => number,
            Pick::Last => self.seen,
        }
    }

    fn is_over(&self) -> bool {
        self.until.is_some_and(|last| self.seen >= last)
    }

    fn listening_sampler(&mut self) -> Option<&mut Sampler> {
        let listens = !self.is_over();
        self.sampler.as_mut().filter(|_| listens)
    }

    fn take_in(&mut self, heap: &mut HeapView<'_>) {
        self.seen += 1;
        let picks = &self.picks;
        self.kept
            .retain(|&(number, _)| picks.iter().any(|&(pick, _)| pick == Pick::Number(number)));
        let picked = picks.iter().filter(|&&(pick, _)| self.number(pick) == self.seen);
        let kept_detail = picked.map(|&(_, detail)| detail).max();
        let Some(detail) = kept_detail.max(self.growth.as_ref().map(|_| Detail::Paths)) else {
            return;
        };
        match Snapshot::capture(heap, detail) {
            Ok(snapshot) => {
                if let Some(growth) = &mut self.growth {
                    growth.observe(&snapshot, self.timeline.allocated(), self.sampler.as_ref());
                }
                self.kept.extend(kept_detail.map(|_| (self.seen, snapshot)));
            }
            Err(error) => self.failure = Some(format!("snapshot {}: {error}", self.seen)),
        }
    }
}

impl GCProfiler for Survey {
    fn name(&self) -> &str {
        "survey"
    }

    fn interest(&self) -> Interest {
        let mut interest = Interest::NONE.collections().scans(Scans::Snapshots);
        interest.births = self.picks.iter().any(|&(_, detail)| detail >= Detail::Births);
        if self.wants_events {
            interest = interest.union(Timeline::INTEREST);
        }
        self.sampler.iter().fold(interest, |all, sampler| all.union(sampler.interest()))
    }

    fn sample(&mut self, sample: &Sample<'_>) {
        self.listening_sampler().into_iter().for_each(|sampler| sampler.sample(sample));
    }

    fn sample_died(&mut self, sample: SampleId) {
        self.listening_sampler().into_iter().for_each(|sampler| sampler.sample_died(sample));
    }

    fn marker(&mut self, marker: &Marker<'_>) {
        if self.wants_events && !self.is_over() {
            self.timeline.add_marker(marker);
        }
    }

    fn event(&mut self, event: &Event<'_>) {
        if !self.is_over() {
            self.timeline.add_event(event);
        }
    }

    fn post_gc(&mut self, gc: &Collection, mut heap: HeapView<'_>) {
        if !self.is_over() {
            self.timeline.add_collection(gc);
            if heap.can_scan() {
                self.take_in(&mut heap);
            }
        }
    }

    fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    #[cfg(feature = "symbols")]
    fn shutdown(&mut self) {
        self.sampler
            .iter_mut()
            .for_each(|sampler| super::symbols::name_frames(sampler.sites_mut()));
    }
}
