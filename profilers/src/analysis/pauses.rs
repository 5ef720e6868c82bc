//! How long the collector stopped the program, and why.

use super::timeline::{Span, SpanKind, Timeline};
use crate::text::share;
use profiler_api::event::Phase;
use profiler_api::{Collection, Generation, Phases};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The pauses of a run. Times are in nanoseconds.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Pauses {
    /// How many collections ended.
    pub collections: u64,
    /// From the making of the heap to the last collection or marker.
    pub run_ns: u64,
    /// The bytes allocated in that time.
    pub allocated: u64,
    /// The fraction of that time in which the world was not stopped.
    pub mutator_share: f64,
    /// Every pause.
    #[serde(flatten)]
    pub all: Spread,
    /// The pauses of each kind of collection: `young`, `full`, `background`.
    pub kinds: Vec<Named>,
    /// The pauses for each reason to collect.
    pub causes: Vec<Named>,
    /// Where the time of blocking collections went.
    pub phases: Vec<Named>,
    /// The phases of background collections, collector threads' work, and mutators' waits.
    pub background: Vec<Named>,
    /// How often the background marker drained its queue, revisited changes or overflowed.
    pub background_events: BTreeMap<String, u64>,
    /// The mutator's share of its worst stretch of 1 ms, 10 ms, 100 ms and 1 s.
    pub worst_windows: Vec<Window>,
}

/// Some durations. Percentiles are by nearest rank, so each is one that happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Spread {
    /// How many.
    pub count: u64,
    /// Their sum.
    pub total_ns: u64,
    /// The median.
    pub p50_ns: u64,
    /// The 90th percentile.
    pub p90_ns: u64,
    /// The 99th percentile.
    pub p99_ns: u64,
    /// The longest.
    pub max_ns: u64,
}

/// The durations that share a name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Named {
    /// The name.
    pub name: &'static str,
    /// The durations.
    #[serde(flatten)]
    pub spread: Spread,
}

/// The minimum mutator utilization for one length of time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Window {
    /// The length.
    pub window_ns: u64,
    /// The least fraction of any such stretch that the mutators had.
    pub mutator_share: f64,
}

impl Spread {
    fn of(mut durations: Vec<u64>) -> Self {
        durations.sort_unstable();
        let rank = |percent: usize| (durations.len() * percent).div_ceil(100).saturating_sub(1);
        let [p50_ns, p90_ns, p99_ns, max_ns] =
            [50, 90, 99, 100].map(|percent| durations.get(rank(percent)).copied().unwrap_or(0));
        let total_ns = durations.iter().copied().fold(0, u64::saturating_add);
        Self { count: durations.len() as u64, total_ns, p50_ns, p90_ns, p99_ns, max_ns }
    }
}

fn by_name(durations: impl Iterator<Item = (&'static str, u64)>) -> Vec<Named> {
    let mut groups = BTreeMap::<_, Vec<u64>>::new();
    durations.for_each(|(name, duration)| groups.entry(name).or_default().push(duration));
    let mut rows: Vec<_> =
        groups.into_iter().map(|(name, all)| Named { name, spread: Spread::of(all) }).collect();
    rows.sort_by_key(|row| Reverse(row.spread.total_ns));
    rows
}

/// `young`, `full` or `background`.
pub fn kind(gc: &Collection) -> &'static str {
    match gc.generation {
        Generation::Full if gc.background => "background",
        generation => generation.name(),
    }
}

/// The name and length of each phase of a collection, in order.
pub fn phases(gc: &Collection) -> [(&'static str, u64); 5] {
    let Phases { suspend_ns, roots_ns, mark_ns, weak_ns, sweep_ns } = gc.phases;
    [
        ("suspend", suspend_ns),
        ("roots", roots_ns),
        ("mark", mark_ns),
        ("weak", weak_ns),
        ("sweep", sweep_ns),
    ]
}

/// What a span is called, if it is part of background or parallel collection.
pub fn background_name(span: &Span) -> Option<&'static str> {
    use Phase::{BackgroundMark, BackgroundSweep, FinalPause, FirstPause};
    match span.kind {
        SpanKind::Phase(
            _,
            phase @ (FirstPause | BackgroundMark | FinalPause | BackgroundSweep),
        ) => Some(phase.name()),
        SpanKind::Wait(_) => Some("allocation-wait"),
        SpanKind::Work(..) => Some("collector-thread"),
        SpanKind::Phase(..) | SpanKind::Stop => None,
    }
}

impl Pauses {
    /// Sums up a timeline.
    pub fn of(timeline: &Timeline) -> Self {
        let (pauses, run_ns) = (timeline.pauses(), timeline.end_ns());
        let spans: Vec<Span> = pauses.iter().map(|&(span, _)| span).collect();
        let all = Spread::of(spans.iter().map(Span::duration_ns).collect());
        let blocking = timeline.collections().filter(|gc| !gc.background);
        let background = |span| Some((background_name(span)?, span.duration_ns()));
        let mut background_events = BTreeMap::new();
        for moment in timeline.moments().iter().filter(|moment| moment.thread.is_none()) {
            *background_events.entry(moment.name.to_lowercase()).or_default() += 1;
        }
        let windows = (6..=9).map(|power| 10u64.pow(power)).filter(|&window| window <= run_ns);
        let worst = |window_ns| Window {
            window_ns,
            mutator_share: 1.0 - share(most_paused(&spans, window_ns), window_ns),
        };
        Self {
            collections: timeline.collections().len() as u64,
            run_ns,
            allocated: timeline.allocated(),
            mutator_share: 1.0 - share(all.total_ns.min(run_ns), run_ns),
            all,
            kinds: by_name(pauses.iter().map(|(span, gc)| (kind(gc), span.duration_ns()))),
            causes: by_name(pauses.iter().map(|(span, gc)| (gc.reason.name(), span.duration_ns()))),
            phases: by_name(blocking.flat_map(phases).filter(|&(_, duration)| duration > 0)),
            background: by_name(timeline.spans().iter().filter_map(background)),
            background_events,
            worst_windows: windows.map(worst).collect(),
        }
    }
}

/// The most time paused in any stretch of `window_ns`. Some worst stretch starts with a pause.
fn most_paused(pauses: &[Span], window_ns: u64) -> u64 {
    let (mut most, mut end, mut inside) = (0, 0, 0u128);
    for first in pauses {
        let limit = first.start_ns.saturating_add(window_ns);
        while pauses.get(end).is_some_and(|pause| pause.start_ns <= limit) {
            inside += u128::from(pauses[end].duration_ns());
            end += 1;
        }
        let overhang = pauses[end - 1].end_ns.saturating_sub(limit);
        most = most.max(inside.saturating_sub(overhang.into()));
        inside -= u128::from(first.duration_ns());
    }
    most.min(window_ns.into()) as u64
}
