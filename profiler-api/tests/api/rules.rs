//! The rules of the boundary. Sealing is tested in `ui`, faults in `faults`.

use std::ops::ControlFlow::{Break, Continue};
use std::panic::{AssertUnwindSafe, catch_unwind};

use profiler_api::source::{MAX_TEXT, RunInfo};
use profiler_api::testing::{Checker, TestHeap};
use profiler_api::wire::{Chunk, Sink};
use profiler_api::*;

use crate::support::{EVERYTHING, Tape, Transcript, deliveries, fault, lines};
use crate::workload::{Invented, run};

/// Runs a closure as `post_gc`.
struct Looker<F>(Interest, F);

impl<F: FnMut(&Collection, HeapView<'_>) + Send> GCProfiler for Looker<F> {
    fn interest(&self) -> Interest {
        self.0
    }
    fn post_gc(&mut self, gc: &Collection, heap: HeapView<'_>) {
        self.1(gc, heap);
    }
}

fn looker(
    interest: Interest,
    look: impl FnMut(&Collection, HeapView<'_>) + Send + 'static,
) -> Attachment {
    Looker(interest, look).into()
}

fn hooks(report: &Report) -> String {
    let names = lines(report).into_iter().filter_map(|line| line.split(' ').next());
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn labels_are_withheld_from_one_profiler_and_shown_to_another() {
    for delivery in deliveries() {
        let mut heap = TestHeap::new();
        let profiler = || Attachment::new(Transcript::new(EVERYTHING)).delivery(delivery.clone());
        let ids = [profiler(), profiler().withhold_labels()].map(|p| heap.attach(p).unwrap());
        let map = heap.object("Map", 32);
        heap.root("map", map).edge(map, Slot::Entry(Some("secret")), map, Strength::Strong);
        heap.describe(map).label = Some("secret".into());
        heap.snapshot().unwrap();
        let secrets = |id| heap.detach(id).unwrap().report.to_string().matches("secret").count();
        assert_eq!(ids.map(secrets), [2, 0]);
    }
}

#[test]
fn what_nobody_wants_is_not_produced() {
    let mut heap = TestHeap::new();
    let census = heap.attach(Transcript::new(Interest::NONE.census(Scans::All)).into()).unwrap();
    let events = Interest::NONE.events(Keywords::GC, Level::Verbose);
    let events = heap.attach(Transcript::new(events).into()).unwrap();
    assert!(heap.base().wants(Keywords::GC, Level::Info));
    assert!(!heap.base().wants(Keywords::GC, Level::Heavy));
    assert!(!heap.base().wants(Keywords::THREADS, Level::Info));
    assert_eq!(heap.base().interest().scans, Scans::Never);
    heap.base().event(&Event::FullCollectionNear { remaining_bytes: 1 });
    heap.base().event(&Event::WorkerStarted { worker: 1 });
    heap.snapshot().unwrap();
    assert_eq!(hooks(&heap.detach(events).unwrap().report), "event shutdown");
    assert_eq!(hooks(&heap.detach(census).unwrap().report), "pre_gc post_gc scanned shutdown");
    assert_eq!(*heap.base().interest(), Interest::NONE);
}

#[test]
fn a_scan_that_is_not_on_offer_is_an_error_and_never_an_empty_heap() {
    for delivery in deliveries() {
        let profiler = looker(Interest::NONE.scans(Scans::Snapshots), |gc, mut heap| {
            let expected = match gc.number {
                2 | 6 => Ok(()),
                3 => Err(ScanError::NotRequested),
                _ => Err(ScanError::NotExact),
            };
            assert_eq!(heap.can_scan(), expected.is_ok());
            assert_eq!(heap.census(|_| ()), expected);
            assert_eq!(heap.walk_roots(|_| Continue(())), expected);
            assert_eq!(heap.walk(|_| Continue(())), expected);
        });
        run(profiler.delivery(delivery), 1, 5).unwrap();
    }
}

#[test]
fn a_scan_can_be_stopped_and_repeated() {
    for delivery in deliveries() {
        let profiler = looker(Interest::NONE.scans(Scans::All), |_, mut heap| {
            let mut walk = |limit| {
                let mut steps = Vec::new();
                let walked = heap.walk(|step| {
                    steps.push(format!("{step:?}"));
                    if steps.len() < limit { Continue(()) } else { Break(()) }
                });
                walked.map(|()| steps)
            };
            let Ok(whole) = walk(usize::MAX) else { return };
            assert_eq!(walk(400).unwrap(), whole[..400]);
            assert_eq!(walk(usize::MAX).unwrap(), whole);
        });
        run(profiler.delivery(delivery), 1, 150).unwrap();
    }
}

#[test]
fn long_text_is_cut_where_one_can_see_it() {
    let mut heap = TestHeap::new();
    let string = heap.object("String", 32);
    heap.root("text", string).describe(string).label = Some("é".repeat(MAX_TEXT));
    let report = heap.play(Transcript::new(EVERYTHING)).unwrap().report.to_string();
    assert!(report.contains(&format!("Some(\"{}…\")", "é".repeat((MAX_TEXT - 3) / 2))));
}

#[test]
fn a_late_profiler_hears_no_end_without_its_start() {
    let mut heap = TestHeap::new();
    let _early = heap.attach(Transcript::new(EVERYTHING).into()).unwrap();
    let doomed = heap.object("Temporary", 16);
    heap.sample(doomed, 1.0, &[]);
    let background = Collection { background: true, ..Collection::default() };
    let mut base = Base::with_default_delivery(Delivery::Inline);
    base.pre_gc(&background);
    let late = base.attach(Transcript::new(EVERYTHING)).unwrap();
    base.post_gc(&background, None);
    assert_eq!(hooks(&base.detach(late).unwrap().finish().unwrap().report), "shutdown");
    let report = heap.play(Transcript::new(EVERYTHING)).unwrap().report;
    assert_eq!(hooks(&report), "new_class pre_gc post_gc scanned shutdown");
}

#[test]
fn identity_survives_the_reuse_of_an_id() {
    for delivery in deliveries() {
        let mut heap = TestHeap::new();
        let profiler = looker(Interest::NONE.scans(Scans::Snapshots).births(), |gc, mut heap| {
            let walked = heap.walk(|step| {
                if let Step::Start(object) = step {
                    assert_eq!((object.id.index(), object.birth), (0, gc.number));
                }
                Continue(())
            });
            assert_eq!(walked.is_ok(), gc.snapshot);
        });
        let id = heap.attach(profiler.delivery(delivery)).unwrap();
        for _ in 0..3 {
            let session = heap.object("Session", 32);
            heap.root("session", session).snapshot().unwrap();
            heap.unroot(session).collect();
        }
        heap.detach(id).unwrap();
    }
}

#[test]
fn the_base_catches_each_break_of_order() {
    let gc = |number| Collection { number, ..Collection::default() };
    let (thread, rust_type) = Default::default();
    let run = |birth| RunInfo { thread, rust_type, first_offset: 0, stride: 16, count: 1, birth };
    let broken = |then: &dyn Fn(&mut Base), expected: &str| {
        let mut base = Base::new();
        base.check_order();
        base.pre_gc(&gc(1));
        base.post_gc(&gc(1), None);
        let panic = catch_unwind(AssertUnwindSafe(|| then(&mut base))).unwrap_err();
        assert!(panic.downcast_ref::<String>().unwrap().contains(expected), "{expected}");
    };
    broken(&|base| base.pre_gc(&gc(1)), "1 begins after collection 1");
    broken(&|base| base.post_gc(&gc(2), None), "2 ends without having begun");
    broken(&|base| (2..4).for_each(|n| base.pre_gc(&gc(n))), "3 begins inside collection 2");
    broken(&|base| base.allocation_run(&run(1)), "reported after collection 1");
    let inside = |base: &mut Base| {
        base.pre_gc(&gc(2));
        base.allocation_run(&run(2));
    };
    broken(&inside, "reported inside collection 2");
}

#[test]
fn the_checker_passes_an_exact_scan_and_fails_another() {
    let mut heap = TestHeap::new();
    let [table, key, value, weak] = ["Table", "Key", "Value", "Dead"].map(|n| heap.object(n, 16));
    heap.root("table", table).root("key", key).edge(table, Slot::Key, weak, Strength::Weak);
    heap.edge(table, Slot::Entry(None), value, Strength::Ephemeron { key });
    let report = heap.play(Checker::default()).unwrap().report;
    assert_eq!(lines(&report), ["checked 1 collections and 1 scans"]);
    assert!(
        fault(run(Checker::default(), 1, 50)).message.starts_with("collection 2: the scan has")
    );
}

#[test]
fn a_snapshot_of_any_size_goes_through_a_fixed_buffer() {
    struct Largest(usize);
    impl Sink for Largest {
        fn interest(&self) -> Interest {
            EVERYTHING
        }
        fn chunk_size(&self) -> usize {
            512
        }
        fn write(&mut self, chunk: Chunk<'_>) -> Result<(), String> {
            self.0 = self.0.max(chunk.bytes().len());
            Ok(())
        }
        fn finish(&mut self) -> Result<Report, String> {
            Ok(Report::new())
        }
    }
    let mut base = Base::with_default_delivery(Delivery::Inline);
    let id = base.attach(Attachment::sink(Largest(0))).unwrap();
    base.names().intern_name("name");
    let gc = Collection { number: 1, snapshot: true, ..Collection::default() };
    let allocated = allocation_counter::measure(|| {
        base.pre_gc(&gc);
        base.post_gc(&gc, Some(&mut Invented { seed: 1, objects: 5000 }));
    });
    // The one allocation is the source's own long text.
    assert_eq!((allocated.count_total, allocated.bytes_total), (1, 2 * MAX_TEXT as u64));
    let Largest(largest) = base.detach(id).unwrap().finish().unwrap().into_profiler().unwrap();
    assert!((512..512 + MAX_TEXT + 64).contains(&largest));
}

#[test]
fn a_heap_with_no_profiler_takes_no_memory_for_them() {
    assert!(allocation_counter::measure(|| drop(Base::new())).bytes_total <= 512);
    let (_, recorder) = Tape::new(EVERYTHING, 512);
    let attached = allocation_counter::measure(|| {
        Base::new().attach(recorder.inline()).unwrap();
    });
    assert!(attached.bytes_max <= 40 << 10, "{attached:?}");
}
