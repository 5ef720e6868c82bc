//! A gcprof plugin: it finds the biggest object of each class.

use profiler_api::{
    ByClass, Collection, GCProfiler, HeapView, Object, OptionError, Options, Report, Table,
};

/// With the option `max=BYTES`, a bigger object fails the run.
#[derive(Default)]
struct Biggest {
    max: Option<u64>,
    bytes: ByClass<u64>,
}

profiler_api::plugin!(Biggest);

impl GCProfiler for Biggest {
    fn configure(&mut self, options: &mut Options) -> Result<(), OptionError> {
        self.max = options.take("max")?;
        Ok(())
    }

    fn post_gc(&mut self, _: &Collection, mut heap: HeapView<'_>) {
        // Only snapshots can be scanned. If a scan breaks off, the report is marked incomplete.
        heap.scan_objects(self).ok();
    }

    fn start_scan_one_object(&mut self, object: &Object<'_>) {
        let biggest = self.bytes.entry(object.class);
        *biggest = object.size.max(*biggest);
    }

    fn report(&mut self) -> Report {
        let mut rows: Vec<_> = self.bytes.iter().map(|(class, &bytes)| (bytes, class)).collect();
        rows.sort_by(|a, b| b.cmp(a));
        let mut table = Table::new("The biggest object of each class", &["bytes", "class"]);
        rows.iter().for_each(|(bytes, class)| table.row(&[bytes, class]));
        let report = Report::new().table(table);
        match rows.first().zip(self.max) {
            Some(((bytes, class), max)) if *bytes > max => {
                report.fail(format!("a {class} has {bytes} bytes, and `max` is {max}"))
            }
            _ => report,
        }
    }
}

#[test]
fn an_object_past_the_maximum_fails_the_run() {
    let mut heap = profiler_api::testing::TestHeap::new();
    let [cache, page] = [heap.object("Cache", 32), heap.object("Page", 4096)];
    heap.root("cache", cache).field(cache, "newest", page);

    let report = heap.play(attachment().options(Options::parse("max=1000"))).unwrap().report;
    assert!(report.to_string().ends_with("FAILED: a Page has 4096 bytes, and `max` is 1000\n"));
}
