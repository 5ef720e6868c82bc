//! A profiler that is slow, stuck or far behind never holds up its heap.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use profiler_api::testing::{Checker, TestHeap};
use profiler_api::*;

use crate::support::{EVERYTHING, Transcript, assert_same, lines};
use crate::workload::{drive, run};

/// A base with a profiler that is stuck in its first callback until the sender is dropped. The
/// receiver gets the name of each callback after that one, and closes when the profiler is dropped.
fn stuck(limits: Limits) -> (Base, ProfilerId, mpsc::Sender<()>, mpsc::Receiver<&'static str>) {
    let ((gate, closed), (called, calls)) = (mpsc::channel(), mpsc::channel());
    let mut closed = Some(closed);
    let profiler = Transcript::with(EVERYTHING, move |hook| match hook {
        "configure" => {}
        _ if closed.take().is_some_and(|closed| closed.recv().is_err()) => {}
        _ => called.send(hook).unwrap_or_default(),
    });
    let mut base = Base::with_default_delivery(Delivery::Threaded(limits));
    base.check_order();
    let id = base.attach(profiler).unwrap();
    (base, id, gate, calls)
}

fn inline() -> Report {
    run(Transcript::new(EVERYTHING), 1, 1000).unwrap().report
}

#[test]
fn a_large_snapshot_goes_through_a_tiny_buffer_to_a_slow_profiler() {
    let directory = tempfile::tempdir().unwrap();
    let spill_directory = Some(directory.path().into());
    let (mut base, id, gate, _) = stuck(Limits { memory: 4096, spill_directory, ..<_>::default() });
    let allocated = allocation_counter::measure(|| drive(&mut base, 1, 1000));
    assert!(allocated.bytes_max < 32 << 10, "{allocated:?}");
    assert_eq!(directory.path().read_dir().unwrap().count(), 0, "the spill file has no name");
    #[cfg(target_os = "linux")]
    {
        use std::os::unix::fs::MetadataExt;
        let open = std::fs::read_dir("/proc/self/fd").unwrap().flatten().map(|fd| fd.path());
        let mut spills =
            open.filter(|fd| fd.read_link().is_ok_and(|to| to.starts_with(&directory)));
        assert_eq!(spills.next().unwrap().metadata().unwrap().mode() & 0o777, 0o600);
    }
    drop(gate);
    assert_same(&base.detach(id).unwrap().finish().unwrap().report, &inline(), "spilled");
}

#[test]
fn past_the_cap_a_profiler_is_detached_with_a_report_marked_incomplete() {
    let missing = Some("/no/such/directory".into());
    for (spill, spill_directory, why) in [
        (64 << 10, None, "4096 bytes of memory and 65536 of spill file were not enough"),
        (1 << 30, missing, "cannot spill to /no/such/directory"),
    ] {
        let limits = Limits { memory: 4096, spill, spill_directory, ..Limits::default() };
        let (mut base, id, gate, _) = stuck(limits);
        drive(&mut base, 1, 1000);
        assert_eq!(base.take_fault().unwrap().kind, FaultKind::Overrun);
        assert_eq!(*base.interest(), Interest::NONE);
        drop(gate);
        let report = base.detach(id).unwrap().finish().unwrap_err().report.unwrap();
        assert!(report.incomplete.as_ref().unwrap().starts_with(why));
        let (whole, seen) = (inline(), lines(&report));
        assert!(seen.len() > 1 && lines(&whole).starts_with(&seen[..seen.len() - 1]));
    }
}

#[test]
fn a_profiler_that_never_returns_holds_up_neither_a_detach_nor_a_shutdown() {
    for detach in [true, false] {
        let limits = Limits { patience: Duration::from_millis(20), ..Limits::default() };
        let (mut base, id, gate, calls) = stuck(limits);
        drive(&mut base, 1, 10);
        if detach {
            let fault = base.detach(id).unwrap().finish().unwrap_err();
            let expected = "profiler `transcript` stalled: the heap gave up waiting after 20ms";
            assert_eq!(fault.to_string(), expected);
        }
        drop((base, gate));
        // The report that was under way may have one more hook: its class came first.
        assert!(calls.iter().all(|hook| hook == "allocation"));
    }
}

/// Detaches a profiler that naps in each `pre_gc`, of which there are `collections`.
fn napping(
    nap: u64,
    collections: u32,
    terms: fn(Attachment) -> Attachment,
) -> Result<Detached, Error> {
    let profiler = Transcript::with(Interest::NONE.collections(), move |hook| {
        thread::sleep(Duration::from_millis(if hook == "pre_gc" { nap } else { 0 }));
    });
    let mut heap = TestHeap::new();
    let id = heap.attach(terms(profiler.into()))?;
    (0..collections).for_each(|_| heap.collect());
    heap.detach(id)
}

fn waiting(patience: u64, deadline: u64) -> Limits {
    let [patience, deadline] = [patience, deadline].map(Duration::from_millis);
    Limits { patience, deadline, ..Limits::default() }
}

#[test]
fn a_profiler_that_makes_progress_is_waited_for_until_the_deadline() {
    let done = napping(10, 400, |profiler| profiler.threaded(waiting(3000, 600_000))).unwrap();
    assert_eq!(done.report.to_string().matches("pre_gc").count(), 400);
    let late = napping(10, 400, |profiler| profiler.threaded(waiting(50, 100))).unwrap_err();
    assert!(late.to_string().contains("stalled"), "{late}");
}

#[test]
fn a_long_call_is_no_stall_if_it_is_metered() {
    napping(100, 1, |profiler| profiler.metered().threaded(waiting(0, 600_000))).unwrap();
    let late = napping(60_000, 1, |profiler| profiler.metered().threaded(waiting(0, 20)));
    assert!(late.unwrap_err().to_string().ends_with("after 20ms"));
}

#[test]
fn a_change_of_interest_reaches_the_heap() {
    struct Wakes(bool);
    impl GCProfiler for Wakes {
        fn interest(&self) -> Interest {
            Interest::NONE.scans(if self.0 { Scans::All } else { Scans::Never })
        }
        fn post_gc(&mut self, _: &Collection, _: HeapView<'_>) {
            self.0 = true;
        }
    }
    let mut heap = TestHeap::new();
    heap.attach(Attachment::new(Wakes(false)).threaded(Limits::default())).unwrap();
    let woken = (0..60_000).any(|_| {
        heap.collect();
        thread::sleep(Duration::from_millis(1));
        heap.base().interest().scans == Scans::All
    });
    assert!(woken);
}

#[test]
fn no_callback_starts_after_detach_while_other_threads_use_the_heap() {
    let (heap, late) = (Mutex::new(TestHeap::new()), Arc::new(AtomicU32::new(0)));
    let attach = |profiler: Attachment| {
        heap.lock().unwrap().attach(profiler.threaded(Limits::default())).unwrap()
    };
    let detach = |id| {
        let detaching = heap.lock().unwrap().base().detach(id).unwrap();
        detaching.finish().unwrap().report.to_string()
    };
    let work = || {
        for _ in 0..15 {
            let (gone, late) = (Arc::new(AtomicBool::new(false)), late.clone());
            let seen_gone = gone.clone();
            let watcher = Transcript::with(EVERYTHING, move |_| {
                late.fetch_add(seen_gone.load(Relaxed).into(), Relaxed);
            });
            let ids = [attach(watcher.into()), attach(Checker::default().into())];
            heap.lock().unwrap().object("Temporary", 16);
            heap.lock().unwrap().snapshot().unwrap();
            let [report, _] = ids.map(detach);
            gone.store(true, Relaxed);
            let [starts, ends] = ["pre_gc", "post_gc"].map(|hook| report.matches(hook).count());
            assert!(starts == ends && starts > 0);
        }
    };
    thread::scope(|scope| [(); 3].map(|()| scope.spawn(work)).map(|thread| thread.join().unwrap()));
    drop(heap);
    assert_eq!(late.load(Relaxed), 0);
}
