//! A plugin that goes wrong in the way that its option `by` names.

use profiler_api::{Collection, GCProfiler, HeapView, Object, OptionError, Options, Report};
use std::hint::black_box;

#[derive(Default)]
struct Faulty(String);

profiler_api::plugin!(Faulty);

fn recurse(depth: u64) -> u64 {
    if black_box(true) { black_box(recurse(depth + 1)) } else { depth }
}

impl GCProfiler for Faulty {
    fn configure(&mut self, options: &mut Options) -> Result<(), OptionError> {
        self.0 = options.take("by")?.unwrap_or_default();
        Ok(())
    }

    fn post_gc(&mut self, _: &Collection, mut heap: HeapView<'_>) {
        heap.scan_objects(self).ok();
    }

    fn start_scan_one_object(&mut self, object: &Object<'_>) {
        match self.0.as_str() {
            "panic" => panic!("no {} for me", object.class.name),
            "loop" => while black_box(true) {},
            "memory" => drop(black_box(Vec::<u8>::with_capacity(1 << 30))),
            "recursion" => drop(recurse(0)),
            "file" => drop(std::fs::read("Cargo.toml").expect("there are no files")),
            _ => {}
        }
    }

    fn report(&mut self) -> Report {
        Report::new().text("x".repeat(if self.0 == "output" { 2 << 20 } else { 0 }))
    }
}

impl Drop for Faulty {
    fn drop(&mut self) {
        assert!(self.0 != "drop", "not even at the end");
    }
}
