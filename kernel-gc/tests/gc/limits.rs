//! Running out of memory, and settings and sizes that make no sense.

use crate::support::{Counter, MIB, assert_panics, in_region, inside, link};
use kernel_gc::{BuildError, Builder, External, Local, Refused, prelude::*};
use std::{
    ops::ControlFlow::{Break, Continue},
    time::Duration,
};

/// Heaps of a mebibyte, by their limit or their region.
fn small_heaps() -> [Heap; 3] {
    let in_slices = Heap::builder().limit(MIB).pause_goal(Duration::from_micros(10));
    [Heap::builder().limit(MIB), in_slices.collector_threads(1), in_region(MIB).0]
        .map(|builder| builder.build().unwrap())
}

fn churn(heap: &Heap, kibibytes: usize) {
    heap.enter(|s| (0..kibibytes).for_each(|_| inside(s, (), |s, ()| _ = s.alloc([0u8; 1024]))));
}

#[test]
fn settings_that_make_no_sense_are_refused() {
    let refused = |builder: Builder| match builder.build::<Local>() {
        Err(BuildError::Setting(why)) => why,
        other => panic!("{other:?}"),
    };
    let new = Heap::builder;
    assert!(refused(new().limit(0)).contains("limit"));
    assert!(refused(new().nursery(0)).contains("nursery"));
    assert!(refused(new().nursery(usize::MAX)).contains("nursery"));
    assert!(refused(new().nursery(2 * MIB).limit(MIB)).contains("larger than the heap's limit"));
    assert!(refused(new().stress(0)).contains("stress"));
    assert!(refused(new().safepoint_patience(Duration::ZERO)).contains("patience"));
    assert!(refused(new().collector_threads(usize::MAX)).contains("collector threads"));
    assert!(refused(new().pause_goal(Duration::ZERO)).contains("pause goal"));
    assert!(refused(new().pause_goal(Duration::MAX).generational(false)).contains("generational"));
    assert_eq!(in_region(4096).0.build::<Local>().err(), Some(BuildError::NoMemory));
}

#[test]
fn every_extreme_setting_that_is_accepted_makes_progress() {
    let new = Heap::builder;
    for builder in [
        new().limit(16 << 10),
        new().limit(16 << 10).nursery(16 << 10),
        new().limit(16 << 10).generational(false),
        new().limit(16 << 10).stress(1),
        new().limit(usize::MAX).nursery(2048),
        new().limit(1 << 30).nursery(1 << 30),
        new().safepoint_patience(Duration::MAX),
        new().limit(64 << 10).pause_goal(Duration::MAX).collector_threads(7),
        new().limit(16 << 10).pause_goal(Duration::from_micros(10)),
        in_region(24 << 10).0,
    ] {
        let heap = builder.build().unwrap();
        churn(&heap, 300);
        heap.collect();
        assert_eq!((heap.stats().allocated_bytes, heap.stats().live_objects), (300 << 10, 0));
    }
}

#[test]
fn a_size_that_overflows_or_cannot_be_had_is_an_error_and_the_heap_works_on() {
    for heap in small_heaps().into_iter().chain([Heap::new()]) {
        heap.enter(|s| {
            let cause = |len| s.try_alloc_with(len, |_| 0u64).unwrap_err().cause();
            for len in [usize::MAX, usize::MAX / 8, usize::MAX / 8 - 1, usize::MAX / 16] {
                assert_eq!(cause(len), Refused::TooLarge);
                assert!(GcVec::<u64>::new().try_reserve(s, len).is_err());
            }
            #[cfg(target_pointer_width = "64")]
            assert_ne!(cause(1 << 50), Refused::CollectFirst);
            assert_panics("too large", || s.alloc_with(usize::MAX, |_| 0u64));
        });
        churn(&heap, 3000);
    }
}

#[test]
fn a_scope_runs_out_only_when_the_heap_is_nearly_full_and_then_recovers() {
    for heap in small_heaps() {
        for _ in 0..2 {
            heap.enter(|s| {
                let error = (0..2000).find_map(|_| s.try_alloc([0u8; 1000]).err());
                assert_eq!(error.unwrap().cause(), Refused::OutOfMemory);
                let stats = s.stats();
                assert!(stats.live_bytes > MIB * 8 / 10 && stats.live_bytes < MIB, "{stats:?}");
                assert_panics("out of memory", || s.alloc([0u8; 1000]));
            });
        }
        heap.enter(|s| assert_eq!(s.alloc_with(MIB * 3 / 4, |_| 1u8).len(), MIB * 3 / 4));
    }
}

#[test]
fn a_refused_value_is_handed_back_and_not_dropped() {
    let (heap, drops): (Heap, _) =
        (Heap::builder().limit(16 << 10).build().unwrap(), Counter::default());
    let refused = heap.enter(|s| s.try_alloc((drops.witness(), [7u8; 20_000])).err());
    let value = refused.unwrap().into_value();
    assert_eq!((drops.get(), value.1[0]), (0, 7));
}

#[test]
fn a_loop_that_heeds_should_yield_is_never_refused_while_its_garbage_dies() {
    for heap in small_heaps() {
        heap.enter(|s| {
            s.alloc_with(MIB * 3 / 4, |_| 0u8);
            s.repeat(0, |s, turns| {
                s.no_gc((), |cx, ()| {
                    while !cx.should_yield() {
                        cx.try_alloc([0u8; 200]).unwrap();
                    }
                    out(())
                });
                out(if turns < 50 { Continue(turns + 1) } else { Break(()) })
            });
        });
    }
}

#[test]
fn a_bytecode_loop_that_leaks_gets_an_error_that_it_can_recover_from() {
    for heap in small_heaps() {
        heap.enter(|s| {
            let head = link(s, 0, None);
            let error = s.repeat(head, |s, head| {
                let refused = s.no_gc(head, |cx, head| {
                    loop {
                        let node =
                            crate::support::Link { value: 0, next: GcCell::new(head.next.get(cx)) };
                        match cx.try_alloc(node) {
                            Ok(node) => head.next.set(cx, Some(node)),
                            Err(refused) => break out(refused.without_value()),
                        }
                    }
                });
                assert_eq!(refused.cause(), Refused::CollectFirst);
                out(s.make_room(&refused).map_or_else(Break, |()| Continue(head)))
            });
            assert_eq!(error.cause(), Refused::OutOfMemory);
            head.next.set(s, None);
            assert!(s.try_alloc_with(MIB / 2, |_| 0u8).is_ok());
        });
    }
}

#[test]
fn a_root_stack_that_outgrows_its_region_panics_and_no_object_is_forgotten() {
    let (heap, drops): (Heap, _) = (in_region(64 << 10).0.build().unwrap(), Counter::default());
    assert_panics("no page is left for a scope's roots", || {
        heap.enter(|s| {
            let cell = s.alloc(GcCell::new(s.alloc(drops.witness())));
            loop {
                cell.get(s);
            }
        })
    });
    heap.collect();
    assert_eq!((drops.get(), heap.stats().allocated_bytes), (1, 32));
    churn(&heap, 300);
}

#[test]
fn collection_keeps_up_with_tiny_objects_that_own_much_outside_the_heap() {
    let (heap, drops): (Heap, _) =
        (Heap::builder().limit(128 * MIB).build().unwrap(), Counter::default());
    heap.enter(|s| {
        for made in 1..=500 {
            inside(s, (), |s, ()| _ = s.alloc(External::new(drops.witness(), 8 * MIB)));
            assert!(made - drops.get() <= 16);
        }
        s.collect();
    });
    assert_eq!((drops.get(), heap.stats().external_bytes), (500, 0));
}

#[test]
fn memory_outside_the_heap_counts_against_the_limit() {
    let heap: Heap = Heap::builder().limit(MIB).build().unwrap();
    heap.enter(|s| {
        let buffer = s.alloc(GcRefCell::new(vec![0u8; MIB / 2]));
        assert_eq!(s.try_alloc(vec![0u8; MIB / 2]).unwrap_err().cause(), Refused::OutOfMemory);
        assert_eq!(s.note_external(MIB / 2).unwrap_err().cause(), Refused::OutOfMemory);
        assert_eq!(s.stats().external_bytes, MIB / 2);
        s.no_gc(buffer, |cx, buffer| out(std::mem::take(&mut *buffer.borrow_mut(cx)).len()));
        assert!(s.try_alloc(vec![0u8; MIB / 2]).is_ok());
    });
}

#[test]
fn absurd_claims_of_memory_outside_the_heap_overflow_nothing() {
    for generational in [true, false] {
        let heap: Heap = Heap::builder().generational(generational).build().unwrap();
        crate::support::record(&heap, crate::support::ALL_EVENTS);
        heap.enter(|s| {
            for bytes in [usize::MAX / 4, usize::MAX / 2, usize::MAX - 100, usize::MAX] {
                let _ = s.try_alloc(External::new((), bytes));
                let _ = s.note_external(bytes);
                s.collect_young();
                s.collect();
            }
        });
        churn(&heap, 3000);
        heap.collect();
        assert_eq!(heap.stats().external_bytes, 0);
    }
}

#[test]
fn the_host_is_warned_once_before_each_full_collection() {
    let warnings = Counter::default();
    let counter = warnings.clone();
    let builder =
        Heap::builder().nursery(MIB / 2).on_full_collection_near(move || _ = counter.add());
    let heap: Heap = builder.build().unwrap();
    heap.enter(|s| {
        for full in 1..=2 {
            while s.stats().full_collections < full {
                s.alloc_filled(1 << 16, 0u8, |_| ());
            }
            assert_eq!(warnings.take(), 1);
        }
    });
}

#[test]
fn memory_goes_back_to_the_host() {
    let heap = Heap::new();
    let middle = heap.enter(|s| {
        let blocks = Vec::from_iter((0..12_000).map(|_| s.alloc([1u8; 4000])));
        assert!(s.stats().committed_bytes > 40 * MIB);
        blocks[10_000].as_ptr()
    });
    assert!(is_resident(middle).unwrap_or(true));
    heap.collect();
    assert!(heap.stats().committed_bytes < 20 * MIB, "{heap:?}");
    assert!(!is_resident(middle).unwrap_or(false));
    heap.enter(|s| s.release_memory());
    assert!(heap.stats().committed_bytes <= 128 << 10, "{heap:?}");
    churn(&heap, 3000);
}

#[test]
fn a_steady_churn_of_large_objects_stops_handing_memory_back() {
    let heap = Heap::new();
    let mut kept = vec![None; 64];
    let (mut random, mut committed, mut handed_back, mut allocated) = (1usize, 0usize, 0, 0);
    for step in 0..3000 {
        random = random * 75 % 65537;
        let len = 4096 + random * 8;
        kept[random % 64] = Some(heap.enter(|s| Handle::new(s, s.alloc_slice(&vec![0u8; len]))));
        let now = heap.stats().committed_bytes;
        if step >= 1000 {
            (handed_back, allocated) =
                (handed_back + committed.saturating_sub(now), allocated + len);
        }
        committed = now;
    }
    assert!(handed_back < allocated / 50, "{handed_back} of {allocated}");
}

#[cfg(target_os = "linux")]
fn is_resident(address: *const u8) -> Option<bool> {
    let mut resident = 0;
    // SAFETY: `mincore` only asks about the page, and writes one byte for it.
    let status = unsafe {
        let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::mincore(address.map_addr(|at| at / page * page).cast_mut().cast(), 1, &mut resident)
    };
    assert_eq!(status, 0);
    Some(resident & 1 == 1)
}

#[cfg(not(target_os = "linux"))]
fn is_resident(_: *const u8) -> Option<bool> {
    None
}
