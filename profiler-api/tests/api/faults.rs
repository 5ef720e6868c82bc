//! Rule 4: one profiler's fault is its own.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, panic_any};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use profiler_api::source::{Census, HeapSource, Scan};
use profiler_api::testing::TestHeap;
use profiler_api::*;

use crate::support::{EVERYTHING, Transcript, assert_same, deliveries, fault};
use crate::workload::drive;

/// Runs `faulty` between two good profilers, which must notice nothing.
fn among_others(faulty: Attachment) -> Result<Detached, Error> {
    let start = |faulty: Attachment| {
        let mut base = Base::with_default_delivery(Delivery::Inline);
        base.check_order();
        let good = || Attachment::new(Transcript::new(EVERYTHING));
        let ids = [good(), faulty, good()].map(|profiler| base.attach(profiler));
        drive(&mut base, 3, 5);
        ids.map(|id| Ok::<_, Error>(base.detach(id?)?.finish()?))
    };
    let [first, outcome, last] = start(faulty);
    let [expected_first, _, expected_last] = start(Transcript::new(Interest::NONE).into());
    assert_same(&first.unwrap().report, &expected_first.unwrap().report, "the first");
    assert_same(&last.unwrap().report, &expected_last.unwrap().report, "the last");
    outcome
}

#[test]
fn a_panic_in_any_hook_detaches_only_that_profiler() {
    let in_scan = ["census", "scan_one_root", "start_scan_one_object", "scan_one_object_field"];
    let in_scan = [&in_scan[..], &["end_scan_one_object"]].concat();
    let others = ["configure", "new_class", "allocation", "sample", "sample_died", "marker"];
    let others = others.into_iter().chain(["pre_gc", "post_gc", "event", "shutdown", "report"]);
    for hook in others.chain(in_scan.clone()) {
        for delivery in deliveries() {
            let (mut panicked, called_again) = (false, Arc::new(AtomicBool::new(false)));
            let flag = called_again.clone();
            let faulty = Transcript::with(EVERYTHING, move |called| {
                flag.fetch_or(panicked, Ordering::Relaxed);
                panicked = called == hook;
                assert!(!panicked, "boom");
            });
            let blamed = if in_scan.contains(&hook) { "post_gc" } else { hook };
            assert_eq!(
                fault(among_others(Attachment::new(faulty).delivery(delivery))).to_string(),
                format!("profiler `transcript` panicked in {blamed}: boom")
            );
            assert!(!called_again.load(Ordering::Relaxed), "{hook}");
        }
    }
}

#[test]
fn a_panic_in_a_destructor_or_in_a_panics_own_goes_no_further() {
    struct Bomb(bool);
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic_any(Bomb(false));
        }
    }
    impl GCProfiler for Bomb {
        fn pre_gc(&mut self, _: &Collection) {
            if self.0 {
                panic_any(Bomb(false));
            }
        }
    }
    for delivery in deliveries() {
        let bomb = |early| among_others(Attachment::new(Bomb(early)).delivery(delivery.clone()));
        assert!(bomb(false).unwrap().report.passed());
        assert_eq!(fault(bomb(true)).kind, FaultKind::Panicked("pre_gc"));
    }
}

#[derive(Default)]
struct GivesUp(bool);

impl GCProfiler for GivesUp {
    fn configure(&mut self, options: &mut Options) -> Result<(), OptionError> {
        options.take::<u32>("top").map(drop)
    }
    fn pre_gc(&mut self, _: &Collection) {
        self.0 = true;
    }
    fn failure(&self) -> Option<&str> {
        self.0.then_some("no\nmore")
    }
}

#[test]
fn a_failure_reaches_the_host_once_and_ends_the_interest() {
    let mut heap = TestHeap::new();
    let id = heap.attach(GivesUp::default().into()).unwrap();
    assert_eq!(heap.base().take_fault(), None);
    heap.collect();
    let told = heap.base().take_fault().unwrap();
    assert!(told.to_string().ends_with(r"GivesUp` failed: no\nmore"));
    assert_eq!((heap.base().take_fault(), *heap.base().interest()), (None, Interest::NONE));
    assert_eq!(fault(heap.detach(id)), told);
    assert_eq!(heap.detach(id).unwrap_err(), Error::NotAttached(id));
}

#[test]
fn bad_options_fail_the_attach() {
    for delivery in deliveries() {
        let refusal = |options| {
            let profiler = Attachment::new(GivesUp::default()).options(Options::parse(options));
            fault(among_others(profiler.delivery(delivery.clone()))).message
        };
        assert_eq!(refusal("tpo=1"), "unknown option `tpo` (it takes: top)");
        assert_eq!(refusal("top=x"), "option `top=x`: invalid digit found in string");
    }
}

#[test]
fn a_panic_in_the_heap_blames_no_profiler() {
    struct Broken;
    impl HeapSource for Broken {
        fn summary(&mut self) -> Summary {
            Summary::default()
        }
        fn census(&mut self, _: &mut Census<'_>) -> Result<(), ScanError> {
            Ok(())
        }
        fn roots(
            &mut self,
            _: bool,
            _: &mut dyn FnMut(&Root<'_>) -> ControlFlow<()>,
        ) -> Result<(), ScanError> {
            Ok(())
        }
        fn objects(&mut self, _: &mut Scan<'_>) -> Result<(), ScanError> {
            panic!("a bad `Trace`")
        }
    }
    for delivery in deliveries() {
        let mut base = Base::with_default_delivery(delivery);
        let ids = [(); 2].map(|()| base.attach(Transcript::new(EVERYTHING)).unwrap());
        let gc = Collection { number: 1, snapshot: true, ..Collection::default() };
        base.pre_gc(&gc);
        let panic = catch_unwind(AssertUnwindSafe(|| base.post_gc(&gc, Some(&mut Broken))));
        assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"a bad `Trace`"));
        for id in ids {
            let report = base.detach(id).unwrap().finish().unwrap().report;
            assert_eq!(report.to_string().matches("post_gc").count(), 1);
            assert_eq!(report.incomplete.unwrap(), "the heap panicked during a scan");
        }
    }
}
