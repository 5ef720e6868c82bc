//! When things happened: collections, their phases, and the work around them.

use crate::stock::CollectionLog;
use profiler_api::event::{Phase, Value};
use profiler_api::{Collection, Event, Interest, Keywords, Level, Marker, ThreadId};
use std::collections::{BTreeMap, HashMap};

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

    /// Each time that the collector stopped the mutators, in order, with its collection. The time
    /// that profilers took to scan a snapshot is left out.
    pub fn pauses(&self) -> Vec<(Span, &Collection)> {
        let whole = |gc: &Collection| Span {
            kind: SpanKind::Stop,
            start_ns: gc.start_ns,
            end_ns: gc.start_ns.saturating_add(gc.pause_ns),
        };
        let (mut cycles, mut blocking): (Vec<&Collection>, Vec<_>) =
            self.collections().partition(|gc| gc.background);
        cycles.sort_by_key(|gc| gc.start_ns);
        blocking.sort_by_key(|gc| gc.start_ns);
        let mut pauses: Vec<_> = blocking.iter().map(|&gc| (whole(gc), gc)).collect();
        // A background collection stops the world several times, which only events tell apart.
        let mut has_stops = vec![false; cycles.len()];
        for stop in self.spans.iter().filter(|span| span.kind == SpanKind::Stop) {
            let during = |all: &[&Collection]| {
                let at = all.partition_point(|gc| gc.start_ns < stop.end_ns).checked_sub(1)?;
                (stop.start_ns < all[at].start_ns.saturating_add(all[at].duration_ns)).then_some(at)
            };
            if let (None, Some(cycle)) = (during(&blocking), during(&cycles)) {
                has_stops[cycle] = true;
                pauses.push((*stop, cycles[cycle]));
            }
        }
        let without_stops = cycles.iter().zip(has_stops).filter(|(_, has_stops)| !has_stops);
        pauses.extend(without_stops.map(|(&gc, _)| (whole(gc), gc)));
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
            Event::WorldRestarted { time_ns, .. } => self.end(SpanKind::Stop, time_ns),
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
