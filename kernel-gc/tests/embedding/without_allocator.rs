//! What must work while the global allocator has nothing.

use crate::{allocator::refusing, support::*};
use kernel_gc::profiler_api::{Attachment, Collection, GCProfiler, HeapView, Interest, Object};
use kernel_gc::{
    Builder, Ephemeron, Finalizer, Refused, Weak, Weakness, host::FixedHost, prelude::*,
};
use profilers::record::Settings;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// Wider than any mark stack.
const WIDTH: usize = 10_000;

#[derive(Default)]
struct Counter(usize);

impl GCProfiler for Counter {
    fn interest(&self) -> Interest {
        Settings::default().interest()
    }

    fn post_gc(&mut self, _: &Collection, mut heap: HeapView<'_>) {
        if heap.can_scan() {
            heap.scan_roots(self).and_then(|_| heap.scan_objects(self)).unwrap();
        }
    }

    fn start_scan_one_object(&mut self, _: &Object<'_>) {
        self.0 += 1;
    }
}

#[test]
fn reads_barriers_and_collections_ask_for_nothing() {
    let heap: Heap =
        Builder::new(FixedHost::new(region(2 * MIB))).defer_destructors(true).build().unwrap();
    let owners = Arc::new(());
    heap.enter(|s| {
        let cells = s.alloc_with(WIDTH, |_| GcCell::new(None));
        // This makes the second marker.
        while !s.collect_for(Duration::ZERO) {}
        let (young, weak, ephemeron) = s.scope((), |s, ()| {
            let [doomed, finalized] = [0; 2].map(|n| s.alloc(n));
            s.register_finalizer(finalized, Finalizer::Ordinary).unwrap();
            s.alloc(Leaf(owners.clone()));
            drop(Handle::new(s, doomed));
            let young = s.alloc_with(WIDTH, |position| s.alloc(Node { next: None, position }));
            out((young, Weak::new(s, doomed), Ephemeron::new(s, doomed, doomed)))
        });
        let ((), requests) = refusing(|| {
            cells.iter().zip(&*young).for_each(|(cell, &node)| cell.set(s, Some(node)));
            assert!(cells.iter().map(|cell| cell.get(s).unwrap().position).eq(0..WIDTH));
            s.collect_young();
            while !s.collect_for(Duration::ZERO) {}
            s.collect();
            assert!(weak.is_cleared() && ephemeron.is_cleared() && s.next_finalizable().is_some());
            assert_eq!(Arc::strong_count(&owners), 2);
            s.run_destructors();
            assert_eq!(Arc::strong_count(&owners), 1);
        });
        assert_eq!(requests, 0);
        s.verify().unwrap();
    });
}

#[test]
fn a_scan_asks_for_nothing_even_of_types_that_came_after_the_profiler() {
    let heap = heap_in(2 * MIB);
    let counter = heap.attach(Attachment::new(Counter::default()).inline()).unwrap();
    let written = Arc::new(AtomicUsize::new(0));
    let sink = written.clone();
    let write = move |bytes: &[u8]| Ok::<_, String>(_ = sink.fetch_add(bytes.len(), Relaxed));
    let settings = Settings { samples: Some(4096), ..Settings::default() };
    let recorder = heap.attach(settings.to_sink(1024, write).inline()).unwrap();
    heap.enter(|s| {
        let map = s.alloc(GcMap::new());
        (0..WIDTH).for_each(|key| _ = map.insert(s, key, s.alloc_str("value")));
        let _named = Handle::named(s, map, "map");
        grow(s, None, WIDTH);
        s.alloc((1u8, 2u16));
        let before = written.load(Relaxed);
        assert_eq!(refusing(|| Scope::snapshot(s)).1, 0);
        assert!(written.load(Relaxed) > before + WIDTH);
    });
    let counted = heap.detach(counter).unwrap().into_profiler::<Counter>().unwrap().0;
    assert_eq!(counted, heap.stats().live_objects);
    assert_eq!(heap.detach(recorder).unwrap().report.incomplete, None);
}

#[test]
fn a_table_that_cannot_grow_is_an_error() {
    heap_in(128 * KIB).enter(|s| {
        let target = s.alloc(0);
        Weak::new(s, target);
        let (cause, _) = refusing(|| {
            assert!(s.register_finalizer(target, Finalizer::Ordinary).is_err());
            (0..100)
                .find_map(|_| Weak::try_new(s, target, Weakness::Short).err())
                .map(|e| e.cause())
        });
        assert_eq!(cause, Some(Refused::OutOfMemory));
        s.verify().unwrap();
    });
}

#[test]
fn a_sink_that_fails_ends_only_its_recording() {
    for room in (0..6000).step_by(499) {
        let (heap, kept) = (heap_in(128 * KIB), Arc::new(Mutex::new(Vec::<u8>::new())));
        let sink = kept.clone();
        let write = move |bytes: &[u8]| {
            let mut sink = sink.lock().unwrap();
            (sink.len() + bytes.len() <= room).then(|| sink.extend(bytes)).ok_or("line is down")
        };
        let recorder = heap.attach(Settings::default().to_sink(256, write).inline());
        heap.enter(|s| {
            let list = grow(s, None, 3000);
            (0..3).for_each(|_| Scope::snapshot(s));
            assert_eq!(checked_len(list), 3000);
            s.verify().unwrap();
        });
        let fault = recorder.and_then(|id| heap.detach(id)).unwrap_err().to_string();
        let written = kept.lock().unwrap().len();
        assert!(fault.contains(&format!("past byte {written}: line is down")), "{fault}");
    }
}
