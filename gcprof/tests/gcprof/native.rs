//! A program in Rust, on the real collector, that describes nothing to profilers.

use crate::support::*;
use kernel_gc::prelude::*;
use kernel_gc::{GcVec, Heap};
use profilers::record::Settings;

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
