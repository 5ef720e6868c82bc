//! Regions of every size and alignment, and what works in the smallest.

use crate::{allocator, support::*};
use kernel_gc::{BuildError, Builder, Local, host::FixedHost, prelude::*};
use profilers::stock::TypeCensus;

#[test]
fn a_region_is_refused_or_trimmed_and_never_overrun() {
    for bytes in (0..48 * KIB).step_by(1021) {
        let (before, rest) = region(bytes + 2 * KIB).split_at_mut(1 + bytes % 997);
        let (given, after) = rest.split_at_mut(bytes);
        match Builder::new(FixedHost::new(given)).build::<Local>() {
            Ok(heap) => heap.enter(|s| {
                assert!(checked_len(grow(s, None, usize::MAX)) > 100);
                s.verify().unwrap();
            }),
            Err(error) => assert_eq!((error, bytes < 24 * KIB), (BuildError::NoMemory, true)),
        }
        // SAFETY: `region` initialized every byte.
        assert!(before.iter().chain(&*after).all(|byte| unsafe { byte.assume_init() } == 0xA5));
    }
}

#[test]
fn a_list_grows_into_each_region_that_is_added() {
    let host = FixedHost::new(region(128 * KIB));
    let heap: Heap = Builder::new(host.clone()).build().unwrap();
    heap.enter(|s| {
        let mut list = grow(s, None, usize::MAX);
        for bytes in [256 * KIB, 64 * KIB, 32 * KIB] {
            let before = checked_len(list);
            [0, 100, bytes].into_iter().for_each(|bytes| host.add_region(region(bytes)));
            list = grow(s, list, usize::MAX);
            assert!((checked_len(list) - before) * 16 > bytes / 2, "{bytes}");
            s.verify().unwrap();
        }
    });
}

#[test]
fn a_region_serves_one_heap_at_a_time() {
    let host = FixedHost::new(region(64 * KIB));
    let build = || Builder::new(host.clone()).build::<Local>();
    let fill = |heap: &Heap| heap.enter(|s| checked_len(grow(s, None, usize::MAX)));
    let first = build().unwrap();
    let held = fill(&first);
    assert_eq!(build().err(), Some(BuildError::NoMemory));
    drop(first);
    assert_eq!(fill(&build().unwrap()), held);
}

#[test]
fn a_useful_heap_with_a_census_fits_in_256_kib() {
    const REGION: usize = 192 * KIB;
    let (region, mut live) = (region(REGION), 0);
    let outside = allocator::peak_of(|| {
        let heap: Heap = Builder::new(FixedHost::new(region)).build().unwrap();
        let census =
            heap.attach(kernel_gc::profiler_api::Attachment::new(TypeCensus::default()).inline());
        heap.enter(|s| {
            let kept = grow(s, None, 5000);
            for turn in 0..20_000 {
                s.scope((), |s, ()| out(s.alloc((s.alloc_str(&"x".repeat(turn % 100)), turn)).1));
            }
            live = checked_len(grow(s, kept, usize::MAX));
        });
        let census = heap.detach(census.unwrap()).unwrap().into_profiler::<TypeCensus>().unwrap();
        let top = &census.lines().unwrap()[0];
        assert_eq!((&*top.name, top.count), ("Node", live as u64));
    });
    println!("{REGION} bytes in the region and {outside} outside it hold {} of objects", live * 16);
    assert!(REGION + outside <= 256 * KIB && live * 16 >= 160 * KIB, "{outside} {live}");
}
