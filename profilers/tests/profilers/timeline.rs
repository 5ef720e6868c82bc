//! Pauses, and their export for Perfetto.

use crate::heaps::survey;
use profiler_api::event::Phase;
use profiler_api::{Base, Collection, Event, Generation, Phases, Reason, ThreadId};
use profilers::analysis::Survey;
use profilers::analysis::pauses::{Named, Pauses};
use serde_json::Value;

const MS: u64 = 1_000_000;

pub fn young(base: &mut Base, number: u32, start_ns: u64, pause_ns: u64) {
    let gc = Collection {
        number,
        generation: Generation::Young,
        reason: Reason::Allocation,
        start_ns,
        duration_ns: pause_ns,
        pause_ns,
        phases: Phases { roots_ns: pause_ns / 4, mark_ns: pause_ns / 2, ..Phases::default() },
        ..Collection::default()
    };
    base.pre_gc(&gc);
    stop(base, start_ns, start_ns + pause_ns);
    base.post_gc(&gc, None);
}

fn stop(base: &mut Base, from: u64, to: u64) {
    let generation = Generation::Full;
    base.event(&Event::WorldStopping { generation, thread: ThreadId::new(1), time_ns: from });
    base.event(&Event::WorldRestarting { generation, time_ns: to });
}

/// A background collection from 10 to 50 ms, with pauses of 1 and 2 ms, and a young one inside.
pub fn background_cycle() -> Survey {
    survey(|heap| {
        let (base, thread, phase) = (heap.base(), ThreadId::new(1), Phase::BackgroundMark);
        let gc =
            Collection { number: 1, background: true, start_ns: 10 * MS, ..Collection::default() };
        base.pre_gc(&gc);
        stop(base, 10 * MS, 11 * MS);
        base.event(&Event::PhaseBegin { collection: 1, phase, time_ns: 11 * MS });
        young(base, 2, 20 * MS, 4 * MS);
        base.event(&Event::AllocationWaitBegin { thread, time_ns: 30 * MS });
        base.event(&Event::AllocationWaitEnd { thread, time_ns: 33 * MS });
        base.event(&Event::Revisited { dirty: 7, objects: 9, time_ns: 35 * MS });
        base.event(&Event::Joined {
            worker: 1,
            phase,
            objects: 99,
            work_ns: 25 * MS,
            time_ns: 40 * MS,
        });
        base.event(&Event::PhaseEnd { collection: 1, phase, time_ns: 40 * MS });
        stop(base, 40 * MS, 42 * MS);
        base.post_gc(&Collection { duration_ns: 40 * MS, pause_ns: 3 * MS, ..gc }, None);
    })
}

fn totals(rows: &[Named]) -> Vec<(&str, u64, u64)> {
    rows.iter().map(|row| (row.name, row.spread.count, row.spread.total_ns / MS)).collect()
}

#[test]
fn percentiles_and_shares_are_exact() {
    let survey = survey(|heap| {
        (1..=100).for_each(|n| young(heap.base(), n, u64::from(n) * 10 * MS, u64::from(n) * 40_000))
    });
    let pauses = Pauses::of(survey.timeline());
    let all = pauses.all;
    assert_eq!(
        [all.p50_ns, all.p90_ns, all.p99_ns, all.max_ns],
        [50, 90, 99, 100].map(|n| n * 40_000)
    );
    assert_eq!(pauses.mutator_share, 1.0 - 202.0 / 1004.0);
    assert_eq!(totals(&pauses.causes), [("allocation", 100, 202)]);
    assert_eq!(totals(&pauses.phases), [("mark", 100, 101), ("roots", 100, 50)]);
    assert_eq!(
        pauses.worst_windows.iter().map(|window| window.mutator_share).take(2).collect::<Vec<_>>(),
        [0.0, 0.6]
    );
}

#[test]
fn a_background_collection_counts_each_of_its_pauses() {
    let pauses = Pauses::of(background_cycle().timeline());
    assert_eq!(totals(&pauses.kinds), [("young", 1, 4), ("background", 2, 3)]);
    assert_eq!(
        totals(&pauses.background),
        [("background-mark", 1, 29), ("collector-thread", 1, 25), ("allocation-wait", 1, 3)]
    );
    assert_eq!(pauses.background_events, [("revisited".into(), 1)].into());
}

#[test]
fn the_trace_puts_each_kind_of_work_on_its_own_track() {
    let mut file = Vec::new();
    profilers::export::perfetto::write("a \"title\"", background_cycle().timeline(), &mut file)
        .unwrap();
    let trace: Value = serde_json::from_slice(&file).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let on = |track: &str| {
        let tid = &events.iter().find(|event| event["args"]["name"] == track).unwrap()["tid"];
        let slices = events.iter().filter(|event| event["tid"] == *tid && event["ph"] != "M");
        slices
            .map(|event| {
                format!("{} {}+{}", event["name"].as_str().unwrap(), event["ts"], event["dur"])
            })
            .collect::<Vec<_>>()
            .join(", ")
    };
    assert_eq!(
        on("Pauses"),
        "background pause 10000.0+1000.0, young pause 20000.0+4000.0, roots 20000.0+1000.0, mark 21000.0+2000.0, background pause 40000.0+2000.0"
    );
    assert_eq!(
        on("Background collection"),
        "background collection 10000.0+40000.0, background-mark 11000.0+29000.0, Revisited 35000.0+null"
    );
    assert_eq!(on("Collector thread 1"), "background-mark 15000.0+25000.0");
    assert_eq!(on("Mutator 1"), "allocation-wait 30000.0+3000.0");
}

#[test]
fn a_slice_that_shares_a_stop_with_a_young_collection_is_part_of_the_pause() {
    let survey = survey(|heap| {
        let (base, phase) = (heap.base(), Phase::FirstPause);
        let [young, cycle] = [(1, 10 * MS), (2, 11 * MS)].map(|(number, start_ns)| Collection {
            number,
            start_ns,
            ..Collection::default()
        });
        let young =
            Collection { generation: Generation::Young, pause_ns: MS, duration_ns: MS, ..young };
        let cycle = Collection { background: true, pause_ns: 4 * MS, duration_ns: 4 * MS, ..cycle };
        base.pre_gc(&young);
        base.post_gc(&young, None);
        base.pre_gc(&cycle);
        base.event(&Event::PhaseBegin { collection: 2, phase, time_ns: 11 * MS });
        base.event(&Event::PhaseEnd { collection: 2, phase, time_ns: 15 * MS });
        base.post_gc(&cycle, None);
        stop(base, 10 * MS, 15 * MS);
    });
    assert_eq!(totals(&Pauses::of(survey.timeline()).kinds), [("background", 1, 5)]);
}
