use profiler_api::*;

struct Keeper(Option<&'static str>);

impl GCProfiler for Keeper {
    fn start_scan_one_object(&mut self, object: &Object<'_>) {
        self.0 = object.label;
    }
}

fn main() {}
