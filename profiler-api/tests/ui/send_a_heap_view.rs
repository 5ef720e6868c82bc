use profiler_api::*;

fn send(_: impl Send) {}

fn post_gc(heap: HeapView<'_>) {
    send(heap);
}

fn main() {}
