//! A program in Rust, on the real collector, that describes nothing to profilers.

use crate::support::*;
use kernel_gc::prelude::*;
use kernel_gc::{GcVec, Heap};
use profilers::record::Settings;
use std::time::Duration;

#[derive(Trace)]
struct Request {
    body: [u64; 8],
}

#[inline(never)]
fn handle<'s>(s: &mut Scope<'s>, log: Gc<'s, GcVec<'s, Gc<'s, Request>>>) -> u32 {
    let (request, line) = (s.alloc(Request { body: [0; 8] }), line!());
    log.push(s, request);
    line
}

#[test]
fn a_leak_is_traced_to_its_line_of_rust() {
    let (place, heap) = (Place::new(), Heap::new());
    let recorder =
        Settings { samples: Some(1024), ..Settings::default() }.to_file(place.path("rust"));
    heap.attach(recorder.unwrap()).unwrap();
    let line = heap.enter(|s| {
        let (log, mut line) = (s.alloc(GcVec::<Gc<Request>>::new()), 0);
        for _ in 0..3 {
            (0..500).for_each(|_| line = s.scope(log, |s, log| out(handle(s, log))));
            s.snapshot();
        }
        line
    });
    drop(heap);
    let leak = &place.json("leaks rust")["leaks"][0];
    assert_has(leak["class"].as_str().unwrap(), "Request");
    assert_eq!(leak["counts"], serde_json::json!([500, 1000, 1500]));
    assert_has(leak["site"]["function"].as_str().unwrap(), "handle");
    assert_eq!(leak["site"]["line"], line, "{leak}");
}

#[test]
fn slices_of_a_background_collection_count_as_pauses() {
    let place = Place::new();
    let heap: Heap = Heap::builder().pause_goal(Duration::from_micros(200)).build().unwrap();
    heap.attach(Settings::default().to_file(place.path("rust")).unwrap()).unwrap();
    let stats = heap.enter(|s| {
        let log = s.alloc(GcVec::<Gc<Request>>::new());
        while s.stats().full_collections == 0 {
            s.scope(log, |s, log| out(handle(s, log)));
        }
        s.stats()
    });
    drop(heap);
    let pauses = place.json("pauses rust");
    let names = |key: &str| {
        Vec::from_iter(pauses[key].as_array().unwrap().iter().map(|row| row["name"].clone()))
    };
    assert!(names("kinds").contains(&"background".into()), "{pauses}");
    for phase in ["first-pause", "final-pause"] {
        assert!(names("background").contains(&phase.into()), "{pauses}");
    }
    // Both counts come from one clock, and a stop takes in all that the heap counts.
    let stopped = Duration::from_nanos(pauses["total_ns"].as_u64().unwrap());
    assert!(stopped >= stats.total_pause, "{pauses} {stats:?}");
}
