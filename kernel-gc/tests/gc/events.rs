//! What profilers hear of a live heap, and that their listening changes nothing.

use crate::support::{ALL_EVENTS, Log, MIB, in_region, inside, link, on_drop, record};
use kernel_gc::{
    Finalizer, PinnedHandle, Shared, Toggle, ToggleRef, WeakHandle, Weakness,
    prelude::*,
    profiler_api::{
        Attachment, Collection, GCProfiler, Interest, Keywords, Level, Profilable, Scans,
    },
};
use std::{sync::Arc, thread};

/// Checks that lines which begin so come in this order, among others.
#[track_caller]
fn assert_in_order(lines: &[String], beginnings: &[&str]) {
    let mut rest = lines.iter();
    for beginning in beginnings {
        assert!(
            rest.any(|line| line.starts_with(beginning)),
            "no {beginning} in place: {lines:#?}"
        );
    }
}

#[test]
fn a_collection_tells_its_steps_in_order() {
    let heap = Heap::new();
    let log = record(&heap, ALL_EVENTS);
    let _handles = heap.enter(|s| {
        s.register_finalizer(s.alloc(0u8), Finalizer::Critical).unwrap();
        drop(Handle::new(s, s.alloc(0u8)));
        s.dynamic_event("jit", &[1, 2]);
        s.marker("ready");
        s.alloc_filled(200_000, 0u8, |_| ());
        (
            PinnedHandle::new(s, s.alloc([0u8; 32]), ""),
            WeakHandle::new(s, s.alloc(0u8), Weakness::Short),
            ToggleRef::new(s, s.alloc([0u8; 48]), "", || Toggle::Strong),
        )
    });
    heap.collect();
    drop(heap);
    assert_in_order(
        &log.take(),
        &[
            "HandleSet { handle: 1, kind: Strong, object: Some",
            "Dynamic { name: \"jit\", payload: [1, 2] }",
            "marker ready",
            "AllocationTick",
            "Triggered { reason: Requested, generation: Full",
            "WorldStopping",
            "WorldStopped",
            "pre_gc 1",
            "Start { collection: 1, generation: Full, reason: Requested, background: false",
            "HandleDestroyed { handle: 1 }",
            "Toggled",
            "MarkedFrom { source: Some(Handle), bytes: 32 }",
            "MarkedFrom { source: Some(ToggleRef), bytes: 48 }",
            "HandleSet { handle: 3, kind: WeakShort, object: None }",
            "Finalizable",
            "Survivors",
            "Pinned",
            "HeapHistory { space: Old, bytes_before: 0, bytes_after: 96",
            "GenerationRange { space: Old, used_bytes: 96",
            "HeapStats { young_bytes: 0, old_bytes: 96, large_bytes: 0, external_bytes: 0, \
             promoted_bytes: 96, finalizable_objects: 1, pinned_objects: 1, handles: 3 }",
            "GlobalHistory { requested: Full, chosen: Full",
            "End { collection: 1, generation: Full, marked_objects: 3",
            "post_gc 1 Full Requested 3 scan: false",
            "WorldRestarting",
            "WorldRestarted",
            "ThreadDetached",
            "SegmentFreed",
        ],
    );
}

#[test]
fn each_profiler_hears_only_its_keywords_and_levels() {
    let heap = Heap::new();
    let [info, verbose] = [Level::Info, Level::Verbose]
        .map(|level| record(&heap, Interest::NONE.events(Keywords::HANDLES, level)));
    record(&heap, ALL_EVENTS);
    let _handle = heap.enter(|s| Handle::new(s, s.alloc(0)));
    heap.collect();
    assert_eq!((info.take().len(), verbose.take().len()), (0, 1));
}

#[test]
fn each_collection_says_why_it_ran() {
    let heap: Heap = Heap::builder().limit(8 * MIB).nursery(MIB).build().unwrap();
    let log = record(&heap, Interest::NONE.scans(Scans::Snapshots));
    heap.enter(|s| {
        let mut until_it_collects = |allocate: fn(&Scope<'_>)| {
            let before = s.stats().collections;
            while s.stats().collections == before {
                inside(s, (), |s, ()| allocate(s));
            }
        };
        until_it_collects(|s| _ = s.alloc([0u8; 1000]));
        until_it_collects(|s| _ = s.alloc_filled(100_000, 0u8, |_| ()));
        until_it_collects(|s| _ = s.alloc(Vec::<u8>::with_capacity(100_000)));
        s.release_memory();
        s.try_alloc_filled(8 * MIB - 100, 0u8, |_| ()).unwrap_err();
        assert!(s.snapshot_requester().request_snapshot());
        s.safepoint();
    });
    let log = log.take();
    let ends = log.iter().filter_map(|line| line.strip_prefix("post_gc "));
    let reasons = Vec::from_iter(ends.map(|line| line.split(' ').nth(2).unwrap()));
    let expected =
        ["Allocation", "LargeAllocation", "ExternalMemory", "LowMemory", "OutOfSpace", "Snapshot"];
    assert_eq!(reasons, expected);
    assert_eq!(log.iter().filter(|line| line.ends_with("scan: true")).count(), 1);
}

#[test]
fn a_late_profiler_is_told_the_threads_and_segments_that_it_missed() {
    let heap = Heap::shared();
    thread::scope(|threads| {
        let early = thread::Builder::new().name("early".into());
        early.spawn_scoped(threads, || heap.enter(|s| _ = s.alloc(0))).unwrap();
    });
    heap.collect();
    let first = record(&heap, ALL_EVENTS);
    let told = first.take();
    assert_in_order(
        &told,
        &["SegmentCreated", "ThreadAttached { thread: ThreadId(1), name: \"early\""],
    );
    assert_eq!(record(&heap, ALL_EVENTS).take(), told);
    assert!(first.is_empty());
}

#[test]
fn watching_changes_neither_the_collections_nor_what_they_free() {
    let run = |interest: Option<Interest>| {
        let heap: Heap = Heap::builder().limit(2 * MIB).build().unwrap();
        let (freed, mut history) = (Log::default(), Vec::new());
        interest.map(|interest| record(&heap, interest));
        heap.enter(|s| {
            let (table, mut random) =
                (s.alloc(GcMap::<u32, kernel_gc::AnyGc>::new()), fastrand::Rng::with_seed(3));
            for n in 0..12_000 {
                inside(s, table, |s, table| {
                    let (freed, bytes) =
                        (freed.clone(), s.alloc_filled(random.usize(..900), 0u8, |_| ()));
                    let entry = (link(s, n, None), bytes, on_drop(move || freed.push(n)));
                    table.insert(s, random.u32(..1500), s.alloc(entry).into());
                });
                if !freed.is_empty() {
                    let mut freed = freed.take();
                    freed.sort();
                    history.push((n, s.stats().full_collections, freed));
                }
            }
        });
        history
    };
    let unwatched = run(None);
    assert!(unwatched.len() > 5 && unwatched.last().unwrap().1 > 0);
    assert!(unwatched == run(Some(ALL_EVENTS)));
    assert!(
        unwatched == run(Some(ALL_EVENTS.scans(Scans::All).births().allocations().samples(4096)))
    );
}

#[test]
fn an_inline_profiler_that_uses_its_own_heap_is_detached_and_the_host_is_told() {
    struct Meddler(std::sync::Weak<Heap<Shared>>, fn(&Heap<Shared>));
    impl GCProfiler for Meddler {
        fn pre_gc(&mut self, _: &Collection) {
            self.1(&self.0.upgrade().unwrap());
        }
    }
    let meddles: [fn(&Heap<Shared>); 3] =
        [Heap::snapshot, |heap| _ = heap.stats(), |heap| _ = record(heap, ALL_EVENTS)];
    for meddle in meddles {
        let (builder, warnings) = in_region(MIB);
        let heap = Arc::new(builder.build().unwrap());
        heap.attach(Attachment::new(Meddler(Arc::downgrade(&heap), meddle)).inline()).unwrap();
        let other = record(&heap, Interest::NONE.collections());
        heap.collect();
        heap.collect();
        let [warning] = &warnings.take()[..] else { panic!("it is detached once") };
        assert!(warning.contains("tried to use the heap that called it"), "{warning}");
        assert_eq!(other.take().len(), 4);
    }
}

#[test]
#[cfg(feature = "heavy-protocol")]
fn the_heavy_protocol_follows_an_object_from_birth_to_death() {
    let heap = Heap::new();
    let log = record(&heap, Interest::NONE.events(Keywords::ALL, Level::Heavy));
    let (old, young) = heap.enter(|s| {
        let old = link(s, 0, None);
        s.collect_young();
        let young = s.scope(old, |s, old| {
            let young = link(s, 1, None);
            old.next.set(s, Some(young));
            out(Leaf(s.object_id(young)))
        });
        s.collect_young();
        (s.object_id(old), young.0)
    });
    heap.collect();
    let steps = [
        ("Allocated", old),
        ("Promoted", old),
        ("Barrier", old),
        ("Remembered", old),
        ("Marked", young),
        ("Promoted", young),
        ("Freed", young),
    ];
    let steps = steps.map(|(event, id)| format!("{event} {{ object: {id:?}"));
    assert_in_order(&log.take(), &steps.each_ref().map(String::as_str));
}
