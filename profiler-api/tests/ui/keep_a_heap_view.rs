use profiler_api::*;

fn keep(heap: HeapView<'_>, kept: &mut Option<HeapView<'static>>) {
    *kept = Some(heap);
}

fn main() {}
