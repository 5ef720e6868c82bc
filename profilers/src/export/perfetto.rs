//! Trace-event JSON, for Perfetto and the Performance panel of Chrome DevTools.

use crate::analysis::{Span, SpanKind, Timeline, pauses};
use profiler_api::{Collection, ThreadId, Usage};
use serde_json::{Map, Value, json};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::io::{self, Write};

/// A row of the viewer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Track {
    Pauses,
    Background,
    Worker(u32),
    Mutator(ThreadId),
}

struct Slice {
    name: String,
    start_ns: u64,
    /// An instant has none.
    end_ns: Option<u64>,
    args: Value,
}

/// Nanoseconds as exact microseconds, so that rounding cannot push a slice out of its parent.
struct Micros(u64);

impl Display for Micros {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:03}", self.0 / 1000, self.0 % 1000)
    }
}

/// The viewers drop a slice that crosses the end of the one that it began in. This has the ends of
/// a track's open slices: exact, and as DevTools works them out, in floating point.
#[derive(Default)]
struct Nesting(Vec<(u64, f64)>);

impl Nesting {
    /// The duration to write for the next slice.
    fn fit(&mut self, start_ns: u64, end_ns: u64) -> Micros {
        let float = |ns: u64| ns as f64 / 1000.0;
        while self.0.pop_if(|&mut (end_ns, _)| end_ns <= start_ns).is_some() {}
        let (outer_ns, outer) = self.0.last().copied().unwrap_or((u64::MAX, f64::MAX));
        let end_ns = end_ns.min(outer_ns).max(start_ns);
        let mut length = end_ns - start_ns;
        while length > 0 && float(start_ns) + float(length) > outer.min(float(end_ns)) {
            length -= 1;
        }
        self.0.push((start_ns + length, float(start_ns) + float(length)));
        Micros(length)
    }
}

fn facts(gc: &Collection) -> Value {
    json!({
        "collection": gc.number,
        "reason": gc.reason.name(),
        "bytes_before": gc.before.bytes,
        "bytes_after": gc.after.bytes,
    })
}

fn tracks(timeline: &Timeline) -> BTreeMap<Track, Vec<Slice>> {
    let mut tracks = BTreeMap::<Track, Vec<Slice>>::new();
    let mut add = |track, name: &str, start_ns, end_ns, args| {
        tracks.entry(track).or_default().push(Slice { name: name.into(), start_ns, end_ns, args });
    };
    for (Span { start_ns, end_ns, .. }, gc) in timeline.pauses() {
        let name = format!("{} pause", pauses::kind(gc));
        add(Track::Pauses, &name, start_ns, Some(end_ns), facts(gc));
    }
    for gc in timeline.collections().filter(|gc| !gc.background) {
        let (mut start_ns, end_ns) = (gc.start_ns, gc.start_ns.saturating_add(gc.pause_ns));
        for (name, length) in pauses::phases(gc).into_iter().filter(|phase| phase.1 > 0) {
            let phase_end = start_ns.saturating_add(length).min(end_ns);
            add(Track::Pauses, name, start_ns, Some(phase_end), json!({}));
            start_ns = phase_end;
        }
    }
    for gc in timeline.collections().filter(|gc| gc.background) {
        let end_ns = Some(gc.start_ns.saturating_add(gc.duration_ns));
        add(Track::Background, "background collection", gc.start_ns, end_ns, facts(gc));
    }
    for span in timeline.spans() {
        let (track, name) = match (span.kind, pauses::background_name(span)) {
            (_, None) => continue,
            (SpanKind::Work(worker, phase), _) => (Track::Worker(worker), phase.name()),
            (SpanKind::Wait(thread), Some(name)) => (Track::Mutator(thread), name),
            (_, Some(name)) => (Track::Background, name),
        };
        add(track, name, span.start_ns, Some(span.end_ns), json!({}));
    }
    for moment in timeline.moments() {
        let args: Map<_, _> =
            moment.numbers.iter().map(|&(name, number)| (name.into(), number.into())).collect();
        add(
            moment.thread.map_or(Track::Background, Track::Mutator),
            &moment.name,
            moment.time_ns,
            None,
            args.into(),
        );
    }
    tracks
}

/// Writes pauses with their phases, background work, markers and the heap's size.
pub fn write(title: &str, timeline: &Timeline, mut out: impl Write) -> io::Result<()> {
    let name = |what, tid, name: &str| json!({"ph": "M", "name": what, "pid": 1, "tid": tid, "args": {"name": name}});
    write!(out, "{{\"traceEvents\":[\n{}", name("process_name", 0, title))?;
    for ((track, mut slices), tid) in tracks(timeline).into_iter().zip(1..) {
        let track = match track {
            Track::Pauses => "Pauses".into(),
            Track::Background => "Background collection".into(),
            Track::Worker(worker) => format!("Collector thread {worker}"),
            Track::Mutator(thread) => timeline
                .thread_name(thread)
                .map_or_else(|| format!("Mutator {thread}"), String::from),
        };
        write!(out, ",\n{}", name("thread_name", tid, &track))?;
        slices.sort_by_key(|slice| (slice.start_ns, Reverse(slice.end_ns)));
        let mut nesting = Nesting::default();
        for Slice { name, start_ns, end_ns, args } in slices {
            let (name, ts) = (Value::from(name), Micros(start_ns));
            write!(
                out,
                ",\n{{\"name\":{name},\"cat\":\"gc\",\"pid\":1,\"tid\":{tid},\"ts\":{ts},\"args\":{args},"
            )?;
            let Some(end_ns) = end_ns else {
                write!(out, r#""ph":"I","s":"t"}}"#)?;
                continue;
            };
            write!(out, r#""ph":"X","dur":{}}}"#, nesting.fit(start_ns, end_ns))?;
        }
    }
    for gc in timeline.collections() {
        for (time_ns, usage) in
            [(gc.start_ns, gc.before), (gc.start_ns.saturating_add(gc.duration_ns), gc.after)]
        {
            let Usage { bytes, external_bytes, committed_bytes, .. } = usage;
            let args =
                json!({"used": bytes, "external": external_bytes, "committed": committed_bytes});
            write!(
                out,
                ",\n{{\"name\":\"Heap bytes\",\"ph\":\"C\",\"pid\":1,\"tid\":0,\"ts\":{},\"args\":{args}}}",
                Micros(time_ns)
            )?;
        }
    }
    writeln!(out, "\n]}}")
}
