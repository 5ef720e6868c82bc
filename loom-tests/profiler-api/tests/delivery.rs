//! Threaded delivery: the heap's thread against a profiler's. T1 to T4 are its module's rules.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use loom::sync::atomic::{AtomicBool, Ordering};
use loom_profiler_api::testing::TestHeap;
use loom_profiler_api::*;

/// What a profiler has been told. Loom does not see this lock, so it orders nothing in a model.
type Log = Arc<Mutex<Vec<String>>>;

struct Logger {
    log: Log,
    interest: Interest,
    fails: bool,
}

impl Logger {
    fn note(&self, line: impl ToString) {
        self.log.lock().unwrap().push(line.to_string());
    }
}

impl GCProfiler for Logger {
    fn interest(&self) -> Interest {
        self.interest
    }

    fn post_gc(&mut self, gc: &Collection, mut heap: HeapView<'_>) {
        self.note(gc.number);
        heap.scan_objects(self).ok();
    }

    fn start_scan_one_object(&mut self, object: &Object<'_>) {
        self.note(object.class.name);
    }

    fn failure(&self) -> Option<&str> {
        (self.fails && !self.log.lock().unwrap().is_empty()).then_some("enough")
    }

    fn shutdown(&mut self) {
        self.note("end");
    }
}

const COLLECTIONS: Interest = Interest::NONE.collections();

fn attach(interest: Interest, fails: bool, limits: Limits) -> (TestHeap, ProfilerId, Log) {
    let (mut heap, log) = (TestHeap::new(), Log::default());
    let logger = Attachment::new(Logger { log: log.clone(), interest, fails });
    let id = heap.attach(logger.threaded(limits)).unwrap();
    (heap, id, log)
}

/// Limits under which the heap waits for as long as it takes.
fn patient() -> Limits {
    Limits { patience: Duration::MAX, ..Limits::default() }
}

fn read(log: &Log) -> String {
    log.lock().unwrap().join(" ")
}

/// Explores `model`, and checks that its outcomes are exactly those `expected`.
fn outcomes(preemptions: usize, expected: &[&str], model: fn() -> String) {
    let seen = Arc::new(Mutex::new(BTreeSet::new()));
    let (mut builder, record) = (loom::model::Builder::new(), seen.clone());
    builder.preemption_bound.get_or_insert(preemptions);
    builder.check(move || {
        // A model's first thread has a small stack.
        let heap = loom::thread::Builder::new().stack_size(256 << 10).spawn(model);
        let outcome = heap.unwrap().join().unwrap();
        record.lock().unwrap().insert(outcome);
    });
    assert_eq!(*seen.lock().unwrap(), expected.iter().map(ToString::to_string).collect());
}

/// T3, with a scan that waits in the store until its collection ends.
#[test]
fn batches_arrive_whole_and_in_order() {
    outcomes(2, &["1 Session 2 end"], || {
        let (mut heap, id, log) = attach(Interest::NONE.scans(Scans::Snapshots), false, patient());
        let session = heap.object("Session", 32);
        heap.root("current", session).snapshot().unwrap();
        heap.collect();
        heap.detach(id).unwrap();
        read(&log)
    });
}

/// Collections go to a profiler with room for few of them. It gets all, or else the first ones
/// and a report that is marked incomplete.
fn overrun(limits: Limits) -> String {
    let (mut heap, id, log) = attach(COLLECTIONS, false, limits);
    (0..3).for_each(|_| heap.collect());
    match heap.detach(id) {
        Ok(Detached { report: Report { incomplete: None, .. }, .. }) => read(&log),
        Err(Error::Fault(Fault { kind: FaultKind::Overrun, report: Some(report), .. })) => {
            assert!(report.incomplete.is_some());
            format!("{}, incomplete", read(&log))
        }
        other => panic!("{other:?}"),
    }
}

#[test]
fn the_memory_budget_is_kept_and_given_back() {
    let expected = ["end, incomplete", "1 end, incomplete", "1 2 end, incomplete", "1 2 3 end"];
    outcomes(3, &expected, || overrun(Limits { memory: 130, spill: 0, ..patient() }));
}

#[test]
fn the_spill_file_is_reused_only_when_it_has_been_read() {
    let expected = ["1 end, incomplete", "1 2 end, incomplete", "1 2 3 end"];
    outcomes(2, &expected, || overrun(Limits { memory: 0, spill: 16 << 10, ..patient() }));
}

/// The host gets the fault whether it comes before or during the shutdown, and no hook follows it.
#[test]
fn quarantine_races_with_shutdown() {
    outcomes(3, &["1, told early", "1, told at the end"], || {
        let (mut heap, _, log) = attach(COLLECTIONS, true, patient());
        (0..2).for_each(|_| heap.collect());
        let early = heap.base().take_fault();
        let fault = heap.base().shutdown().remove(0).finish().unwrap_err();
        assert_eq!((fault.kind, fault.message.as_str()), (FaultKind::Failed, "enough"));
        format!("{}, told {}", read(&log), if early.is_some() { "early" } else { "at the end" })
    });
}

/// T1 and T4. The heap has no patience, and gives up wherever the profiler has got to. A hook that
/// learns that the detach has returned is the last.
#[test]
fn a_profiler_that_was_given_up_on_begins_nothing_more() {
    struct Watcher {
        detached: Arc<AtomicBool>,
        late_hooks: Arc<Mutex<u32>>,
    }
    impl Watcher {
        fn hook(&self) {
            let late = self.detached.load(Ordering::Acquire);
            *self.late_hooks.lock().unwrap() += u32::from(late);
        }
    }
    impl GCProfiler for Watcher {
        fn pre_gc(&mut self, _: &Collection) {
            self.hook();
        }
        fn post_gc(&mut self, _: &Collection, _: HeapView<'_>) {
            self.hook();
        }
        fn shutdown(&mut self) {
            self.hook();
        }
    }
    outcomes(2, &["finished, 0 late", "stalled, 0 late", "stalled, 1 late"], || {
        let (mut heap, detached, late_hooks) =
            <(TestHeap, Arc<AtomicBool>, Arc<Mutex<u32>>)>::default();
        let watcher = Watcher { detached: detached.clone(), late_hooks: late_hooks.clone() };
        let limits = Limits { patience: Duration::ZERO, ..Limits::default() };
        let id = heap.attach(Attachment::new(watcher).threaded(limits)).unwrap();
        (0..2).for_each(|_| heap.collect());
        let outcome = if heap.detach(id).is_ok() { "finished" } else { "stalled" };
        detached.store(true, Ordering::Release);
        while Arc::strong_count(&late_hooks) > 1 {
            loom::thread::yield_now();
        }
        format!("{outcome}, {} late", late_hooks.lock().unwrap())
    });
}
