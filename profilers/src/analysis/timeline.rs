//! When things happened: collections, their phases, and the work around them.

use crate::stock::CollectionLog;
use profiler_api::event::{Phase, Value};
use profiler_api::{Collection, Event, Interest, Keywords, Level, Marker, ThreadId};
use std::collections::{BTreeMap, HashMap, HashSet};

/// Something that took a while.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// What it was.
    pub kind: SpanKind,
    /// When it began, in nanoseconds since the heap was made.
    pub start_ns: u64,
    /// When it ended.
    pub end_ns: u64,
}

impl Span {
    /// How long it took.
    pub fn duration_ns(&self) -> u64 {
        self.end_ns.saturating_sub(self.start_ns)
    }
}

/// What a [`Span`] was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SpanKind {
    /// The world was stopped.
    Stop,
    /// A step of the collection with this number.
    Phase(u32, Phase),
    /// This mutator outran the background marker, and helped it or waited.
    Wait(ThreadId),
    /// The collector thread with this number did its share of a phase.
    Work(u32, Phase),
}

/// Something that happened at once: a host's marker, or a step of the background marker.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Moment {
    /// The marker's text, or the event's name.
    pub name: String,
    /// When, in nanoseconds since the heap was made.
    pub time_ns: u64,
    /// The marker's thread. An event has none.
    pub thread: Option<ThreadId>,
    /// The event's numbers.
    pub numbers: Vec<(&'static str, u64)>,
}

/// A heap's history.
#[derive(Debug, Default)]
pub struct Timeline {
    log: CollectionLog,
    spans: Vec<Span>,
    moments: Vec<Moment>,
    threads: BTreeMap<ThreadId, String>,
    open: HashMap<SpanKind, u64>,
}

impl Timeline {
    pub(super) const INTEREST: Interest = Interest::NONE
        .events(Keywords::GC.union(Keywords::THREADS), Level::Info)
        .events(Keywords::BACKGROUND, Level::Verbose);

    /// The collections, in the order in which they ended.
    pub fn collections(&self) -> impl ExactSizeIterator<Item = &Collection> + Clone {
        self.log.collections()
    }

    /// The bytes allocated up to the last collection.
    pub fn allocated(&self) -> u64 {
        self.log.allocated()
    }

    /// The spans, in the order in which they ended.
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    /// The moments, in order.
    pub fn moments(&self) -> &[Moment] {
        &self.moments
    }

    /// The name of a mutator thread, if it has one.
    pub fn thread_name(&self, thread: ThreadId) -> Option<&str> {
        self.threads.get(&thread).map(String::as_str).filter(|name| !name.is_empty())
    }

    /// The last time at which anything is known to have happened.
    pub fn end_ns(&self) -> u64 {
        let collections = self.collections().map(|gc| gc.start_ns.saturating_add(gc.duration_ns));
        let moments = self.moments.iter().map(|moment| moment.time_ns);
        collections.chain(moments).max().unwrap_or(0)
    }

    /// Each time that the collector stopped the mutators, in order, with its collection. A young
    /// collection and a slice of a background one that share a stop are one pause, of the latter.
    /// The time that profilers took to scan a snapshot is left out.
    pub fn pauses(&self) -> Vec<(Span, &Collection)> {
        let mut collections: Vec<_> = self.collections().collect();
        collections.sort_by_key(|gc| gc.start_ns);
        let (cycles, blocking): (Vec<&Collection>, Vec<_>) =
            collections.iter().partition(|gc| gc.background);
        let mut slices = Vec::from_iter(self.spans.iter().filter_map(|span| match span.kind {
            SpanKind::Phase(number, _) => Some((number, span.start_ns)),
            _ => None,
        }));
        slices.sort_unstable();

        let (mut pauses, mut has_stop) = (Vec::new(), HashSet::new());
        for stop in self.spans.iter().filter(|span| span.kind == SpanKind::Stop) {
            let begun = |all: &[&Collection], by| all.partition_point(|gc| gc.start_ns < by);
            let inside = &blocking
                [begun(&blocking, stop.start_ns)..begun(&blocking, stop.end_ns.max(stop.start_ns))];
            if inside.iter().any(|gc| gc.is_blocking_full()) {
                continue;
            }
            let has_slice = |cycle: &&Collection| {
                let next = slices
                    .get(slices.partition_point(|&slice| slice < (cycle.number, stop.start_ns)));
                let is_running = stop.start_ns < cycle.start_ns.saturating_add(cycle.duration_ns);
                next.is_some_and(|&slice| slice < (cycle.number, stop.end_ns))
                    || is_running && inside.is_empty()
            };
            let cycle = cycles[..begun(&cycles, stop.end_ns)].last().copied().filter(has_slice);
            pauses.extend(cycle.or(inside.first().copied()).map(|gc| (*stop, gc)));
            has_stop.extend(inside.iter().copied().chain(cycle).map(|gc| gc.number));
        }
        for gc in collections.into_iter().filter(|gc| !has_stop.contains(&gc.number)) {
            let end_ns = gc.start_ns.saturating_add(gc.pause_ns);
            pauses.push((Span { kind: SpanKind::Stop, start_ns: gc.start_ns, end_ns }, gc));
        }
        pauses.sort_by_key(|(span, _)| span.start_ns);
        pauses
    }

    pub(super) fn add_collection(&mut self, gc: &Collection) {
        self.log.add(gc);
    }

    pub(super) fn add_marker(&mut self, &Marker { text, thread, time_ns }: &Marker<'_>) {
        self.moments.push(Moment {
            name: text.into(),
            time_ns,
            thread: Some(thread),
            numbers: Vec::new(),
        });
    }

    pub(super) fn add_event(&mut self, event: &Event<'_>) {
        match *event {
            Event::WorldStopping { time_ns, .. } => self.begin(SpanKind::Stop, time_ns),
            // `WorldRestarted` may come after another thread has stopped the world again.
            Event::WorldRestarting { time_ns, .. } => self.end(SpanKind::Stop, time_ns),
            Event::PhaseBegin { collection, phase, time_ns } => {
                self.begin(SpanKind::Phase(collection, phase), time_ns)
            }
            Event::PhaseEnd { collection, phase, time_ns } => {
                self.end(SpanKind::Phase(collection, phase), time_ns)
            }
            Event::AllocationWaitBegin { thread, time_ns } => {
                self.begin(SpanKind::Wait(thread), time_ns)
            }
            Event::AllocationWaitEnd { thread, time_ns } => {
                self.end(SpanKind::Wait(thread), time_ns)
            }
            Event::Joined { worker, phase, work_ns, time_ns, .. } => {
                self.begin(SpanKind::Work(worker, phase), time_ns.saturating_sub(work_ns));
                self.end(SpanKind::Work(worker, phase), time_ns);
            }
            Event::Drained { time_ns, .. }
            | Event::Revisited { time_ns, .. }
            | Event::Overflowed { time_ns, .. } => {
                let mut numbers = Vec::new();
                event.for_each_field(|name, value| match value {
                    Value::Number(number) if name != "time_ns" => numbers.push((name, number)),
                    _ => {}
                });
                self.moments.push(Moment {
                    name: event.name().into(),
                    time_ns,
                    thread: None,
                    numbers,
                });
            }
            Event::ThreadAttached { thread, name } => _ = self.threads.insert(thread, name.into()),
            _ => {}
        }
    }

    fn begin(&mut self, kind: SpanKind, time_ns: u64) {
        self.open.insert(kind, time_ns);
    }

    fn end(&mut self, kind: SpanKind, end_ns: u64) {
        self.spans.extend(self.open.remove(&kind).map(|start_ns| Span { kind, start_ns, end_ns }));
    }
}
