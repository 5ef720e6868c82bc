use profiler_api::*;

fn forge() -> HeapView<'static> {
    HeapView::new(Err(ScanError::Unavailable))
}

fn main() {}
