//! Finds containers that have room for far more than they hold.

#![forbid(unsafe_code)]

use profiler_api::{
    ByClass, Collection, GCProfiler, HeapView, Object, OptionError, Options, Report, Table,
};

/// With the option `max=N`, more than N unused slots in one class fail the run.
#[derive(Default)]
struct Slack {
    max: Option<u64>,
    /// For each class in the last snapshot: its unused slots, and its containers.
    classes: ByClass<(u64, u64)>,
}

profiler_api::plugin!(Slack);

impl GCProfiler for Slack {
    fn configure(&mut self, options: &mut Options) -> Result<(), OptionError> {
        self.max = options.take("max")?;
        Ok(())
    }

    fn post_gc(&mut self, _: &Collection, mut heap: HeapView<'_>) {
        if heap.can_scan() {
            self.classes = ByClass::default();
            // If the scan breaks off, the base marks the report as incomplete.
            heap.scan_objects(self).ok();
        }
    }

    fn start_scan_one_object(&mut self, object: &Object<'_>) {
        if let (Some(length), Some(capacity)) = (object.length, object.capacity) {
            let (unused, containers) = self.classes.entry(object.class);
            *unused += capacity.saturating_sub(length);
            *containers += 1;
        }
    }

    fn report(&mut self) -> Report {
        let mut rows: Vec<_> = self.classes.iter().collect();
        rows.sort_by(|a, b| b.1.cmp(a.1).then(a.0.cmp(b.0)));
        let mut table = Table::new("Unused capacity", &["unused slots", "containers", "class"]);
        for (class, (unused, containers)) in &rows {
            table.row(&[unused, containers, class]);
        }
        let report = Report::new().table(table);
        match rows.first().zip(self.max) {
            Some(((class, (unused, _)), max)) if *unused > max => {
                report.fail(format!("{class} has {unused} unused slots, and `max` is {max}"))
            }
            _ => report,
        }
    }
}

#[test]
fn a_nearly_empty_list_fails_the_run() {
    let mut heap = profiler_api::testing::TestHeap::new();
    let list = heap.object("List", 32);
    heap.root("queue", list).describe(list).length = Some(3);
    heap.describe(list).capacity = Some(1024);

    let report = heap.play(attachment().options(Options::parse("max=100"))).unwrap().report;
    assert!(report.to_string().ends_with("FAILED: List has 1021 unused slots, and `max` is 100\n"));
}
