//! The stock profilers.

use crate::heaps::*;
use profiler_api::testing::TestHeap;
use profiler_api::{Attachment, Options, Profilable, Report, Verdict};
use profilers::stock::{
    Budget, Census, CensusLine, CollectionLog, FanIn, Retainers, Sampler, TypeCensus,
};
use profilers::text::{Bytes, Count, Nanos};

fn one_request() -> TestHeap {
    let mut heap = TestHeap::new();
    let mut service = Service::new(&mut heap);
    service.log_in(&mut heap);
    service.request(&mut heap, 0);
    heap
}

fn report(
    profiler: impl Into<Attachment>,
    options: &str,
    run: impl FnOnce(&mut TestHeap),
) -> Report {
    let mut heap = TestHeap::new();
    let id = heap.attach(profiler.into().options(Options::parse(options))).unwrap();
    run(&mut heap);
    heap.detach(id).unwrap().report
}

fn lines(lines: Option<&[CensusLine]>) -> Vec<(&str, u64, u64)> {
    lines.unwrap().iter().map(|line| (line.name.as_str(), line.count, line.bytes)).collect()
}

#[test]
fn the_census_counts_helpers_for_their_owners() {
    let census = one_request().play(Census::default()).unwrap();
    assert_eq!(
        lines(census.profiler::<Census>().unwrap().lines()),
        [
            ("Bytes", 1, 1024),
            ("Map", 1, 288),
            ("List", 1, 160),
            ("Globals", 1, 80),
            ("Session", 1, 80),
            ("Request", 1, 64)
        ]
    );
}

#[test]
fn the_census_by_type_shows_helpers_as_they_are() {
    let census = one_request().play(TypeCensus::default()).unwrap();
    assert_eq!(
        lines(census.profiler::<TypeCensus>().unwrap().lines())[..2],
        [("Bytes", 1, 1024), ("Storage", 4, 496)]
    );
}

#[test]
fn a_report_without_a_snapshot_is_marked_incomplete() {
    for profiler in
        [Census::default().into(), Retainers::default().into(), Attachment::new(FanIn::default())]
    {
        assert!(
            report(profiler, "", TestHeap::collect).incomplete.unwrap().contains("no snapshot")
        );
    }
}

#[test]
fn retainers_shows_what_holds_the_biggest_class_or_the_one_named() {
    let path = |options| {
        one_request()
            .play(Attachment::new(Retainers::default()).options(Options::parse(options)))
            .unwrap()
            .report
            .to_string()
    };
    assert_eq!(
        path(""),
        "sessions → Map[\"u0\"] → Session.history → List[0] → Request.body → Bytes\n"
    );
    assert_eq!(path("class=Session"), "sessions → Map[\"u0\"] → Session\n");
    assert_eq!(path("class=Ghost"), "No Ghost is alive.\n");
}

#[test]
fn the_log_totals_every_collection_though_it_keeps_few() {
    let text =
        report(CollectionLog::default(), "keep=2", |heap| (0..5).for_each(|_| heap.collect()))
            .to_string();
    assert!(text.starts_with("Latest collections (2 of 5)"), "{text}");
    assert!(text.ends_with("5 collections, 5.00 ms paused, 1.00 ms at most\n"), "{text}");
}

#[test]
fn the_sampler_scales_by_weight_and_forgets_the_dead() {
    let text = report(Sampler::default(), "interval=4KiB", |heap| {
        let [kept, dropped] = [(); 2].map(|()| heap.object("Page", 1024));
        heap.root("kept", kept).sample(kept, 4.0, &[at("load", 3)]).sample(
            dropped,
            6.0,
            &[at("load", 3)],
        );
        heap.collect();
    });
    assert!(
        text.to_string().contains("10.0 KiB       10  4.00 KiB  Page   load (server.lox:3)"),
        "{text}"
    );
}

#[test]
fn fan_in_finds_the_hub_and_fails_past_its_limit() {
    let report = report(FanIn::default(), "top=1,max=9", |heap| {
        let nodes = chain(heap, 10);
        let hub = heap.object("Config", 16);
        nodes.iter().for_each(|&node| _ = heap.field(node, "config", hub));
        heap.snapshot().unwrap();
    });
    assert_eq!(report.verdict, Verdict::Fail("Config 10 has 10 references, and `max` is 9".into()));
}

#[test]
fn the_budget_blames_the_stretch_that_went_over() {
    let run = |heap: &mut TestHeap| {
        for (marker, size) in
            [("start", 9000), ("request 1", 1024), ("idle", 9000), ("request 2", 1040)]
        {
            heap.marker(marker).object("Bytes", size);
        }
    };
    let verdict = report(Budget::default(), "bytes=1KiB,prefix=request", run).verdict;
    assert_eq!(verdict, Verdict::Fail("1 of 2 went over the budget, first `request 2`".into()));
    assert!(report(Budget::default(), "objects=1", run).passed());
    assert!(report(Budget::default(), "prefix=frame", run).incomplete.is_some());
}

#[test]
fn numbers_read_as_people_write_them() {
    assert_eq!(
        [0, 1023, 1024, 1_048_575, 5 << 30].map(|n| Bytes(n).to_string()),
        ["0 B", "1023 B", "1.00 KiB", "1.00 MiB", "5.00 GiB"]
    );
    assert_eq!(
        [999, 12_340, 61_000_000_000].map(|n| Nanos(n).to_string()),
        ["999 ns", "12.3 µs", "61.0 s"]
    );
    assert_eq!([999, 1000, 1_234_567].map(|n| Count(n).to_string()), ["999", "1,000", "1,234,567"]);
    let size = |text: &str| text.parse::<Bytes>().ok().map(|bytes| bytes.0);
    assert_eq!(
        ["4096", "64k", " 1.5 MiB", "2GB"].map(size),
        [4096, 65536, 3 << 19, 2 << 30].map(Some)
    );
    assert_eq!(["", "-1", "nan", "3 miles", "1e30"].map(size), [None; 5]);
}
