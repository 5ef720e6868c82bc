use profiler_api::*;

fn post_gc(heap: HeapView<'_>) {
    let _ = heap.0;
}

fn main() {}
