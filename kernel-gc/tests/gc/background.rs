//! Full collections in slices, and on a collector thread between them.

use crate::support::{ALL_EVENTS, Counter, Link, MIB, assert_panics, inside, link, record, strict};
use kernel_gc::{
    Builder, GcAtomic, Visitor, Weak, host::FixedHost, prelude::*, profiler_api::Scans,
};
use std::{
    mem::MaybeUninit,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
    time::Duration,
};

const LENGTH: u64 = 20_000;

/// A list that takes many slices, as each follows one link per batch.
fn long_list<'s>(s: &mut Scope<'s>) -> Gc<'s, Link<'s>> {
    s.scope((), |s, ()| {
        out((1..LENGTH).fold(link(s, 0, None), |rest, value| link(s, value, Some(rest))))
    })
}

/// Does the least that a slice can. Tells whether the collection has ended.
fn slice(s: &Scope<'_>) -> bool {
    s.collect_for(Duration::ZERO)
}

fn finish(s: &Scope<'_>) {
    while !s.collect_for(Duration::from_secs(1)) {}
}

fn last<'gc>(cx: &NoGc<'gc>, list: Gc<'gc, Link<'gc>>) -> Gc<'gc, Link<'gc>> {
    std::iter::successors(Some(list), |node| node.next.get(cx)).last().unwrap()
}

#[test]
fn an_object_that_moves_behind_the_marker_survives() {
    strict().collector_threads(0).build().unwrap().enter(|s| {
        let (list, cell) = (long_list(s), s.alloc(GcCell::new(None::<Gc<Link>>)));
        let boxed = s.alloc(Box::new(GcCell::new(None::<Gc<Link>>)));
        s.no_gc(list, |cx, list| {
            last(cx, list).next.set(cx, Some(link(cx, 1, Some(link(cx, 2, None)))));
            out(())
        });
        assert!(!slice(s) && !slice(s));
        s.no_gc((list, cell, boxed), |cx, (list, cell, boxed)| {
            let mut nodes = std::iter::successors(Some(list), |node| node.next.get(cx));
            let first = nodes.nth(LENGTH as usize - 1).unwrap().next.replace(cx, None).unwrap();
            boxed.set(cx, first.next.replace(cx, None));
            cell.set(cx, Some(first));
            out(())
        });
        finish(s);
        assert_eq!(s.stats().live_objects as u64, LENGTH + 4);
        assert_eq!([cell.get(s), boxed.get(s)].map(|node| node.unwrap().value), [1, 2]);
    });
}

#[test]
fn a_weak_reference_upgraded_during_marking_keeps_its_target() {
    strict().build().unwrap().enter(|s| {
        long_list(s);
        let [taken, left] = s.scope((), |s, ()| {
            let weak = [1u8, 2].map(|value| Weak::new(s, s.alloc(value)));
            s.collect_young();
            out(weak)
        });
        assert!(!slice(s));
        let target = taken.upgrade(s).unwrap();
        finish(s);
        assert_eq!((*target, taken.is_cleared(), left.is_cleared()), (1, false, true));
    });
}

#[test]
fn profilers_see_minor_collections_inside_it_and_a_snapshot_gives_it_up() {
    let heap: Heap = strict().build().unwrap();
    let log = record(&heap, ALL_EVENTS.scans(Scans::All));
    heap.enter(|s| {
        long_list(s);
        assert!(!slice(s));
        finish(s);
        while s.stats().collections < 20 {
            assert!(!slice(s));
        }
        s.snapshot();
    });
    let log = log.take();
    for expected in ["FirstPause", "BackgroundMark", "Revisited", "Drained", "FinalPause"] {
        assert!(log.iter().any(|event| event.contains(expected)), "{expected}");
    }
    let hooks = log.iter().filter(|event| event.contains("_gc "));
    let hooks =
        Vec::from_iter(hooks.map(|hook| hook.replace(" Requested", "").replace(" 20000", "")));
    let cycle =
        ["pre_gc 2", "pre_gc 3", "post_gc 3 Young scan: false", "post_gc 2 Full scan: false"];
    assert_eq!(hooks[2..6], cycle);
    let [given_up, _, snapshot] = hooks.last_chunk().unwrap();
    assert!(
        given_up.ends_with("Full scan: false") && snapshot.ends_with("Snapshot scan: true"),
        "{hooks:#?}"
    );
}

#[test]
fn a_heap_dropped_in_mid_cycle_runs_each_destructor_once() {
    let dropped = Counter::default();
    let heap: Heap = Heap::builder().collector_threads(1).build().unwrap();
    heap.enter(|s| {
        s.alloc_with(50_000, |_| s.alloc(dropped.witness()));
        assert!(!slice(s));
    });
    drop(heap);
    assert_eq!(dropped.get(), 50_000);
}

/// Calls a function when it is traced, which may be beside the mutators.
struct SteadySpy(fn());

// SAFETY: it has no edges, and never changes.
unsafe impl Trace<'_> for SteadySpy {
    type Of<'a> = Self;
    const STEADY: bool = true;

    fn trace<V: Visitor>(&self, _: &mut V) {
        self.0();
    }
}

#[derive(Trace)]
struct Steady<'gc>(SteadySpy, GcAtomic<'gc, Self>);

/// Runs `look` between slices, until it has seen what it waits for.
fn beside_a_helper(spy: fn(), look: impl Fn() -> bool) {
    Heap::builder().collector_threads(1).build().unwrap().enter(|s| {
        s.scope((), |s, ()| {
            out((0..LENGTH)
                .fold(None, |rest, _| Some(s.alloc(Steady(SteadySpy(spy), GcAtomic::new(rest))))))
        });
        let seen = (0..10_000).any(|_| {
            slice(s);
            thread::sleep(Duration::from_millis(1));
            look()
        });
        finish(s);
        assert!(seen && s.stats().live_objects as u64 == LENGTH);
    });
}

fn on_collector_thread() -> bool {
    thread::current().name() == Some("kernel-gc")
}

#[test]
fn steady_objects_are_marked_between_slices() {
    static SEEN: AtomicBool = AtomicBool::new(false);
    beside_a_helper(|| _ = SEEN.fetch_or(on_collector_thread(), SeqCst), || SEEN.load(SeqCst));
}

#[test]
fn a_trace_that_panics_between_slices_frees_nothing() {
    static FIRED: AtomicBool = AtomicBool::new(false);
    beside_a_helper(
        || assert!(!on_collector_thread() || FIRED.swap(true, SeqCst)),
        || FIRED.load(SeqCst),
    );
}

#[test]
fn a_trace_that_panics_in_a_slice_frees_nothing() {
    static ARMED: AtomicBool = AtomicBool::new(false);
    strict().verify(false).collector_threads(0).build().unwrap().enter(|s| {
        let list = long_list(s);
        s.scope((), |s, ()| {
            out(s.alloc((SteadySpy(|| assert!(!ARMED.swap(false, SeqCst), "armed")), s.alloc(1u8))))
        });
        s.collect_young();
        ARMED.store(true, SeqCst);
        assert_panics("armed", || finish(s));
        finish(s);
        assert_eq!((s.stats().live_objects as u64, list.value), (LENGTH + 2, LENGTH - 1));
    });
}

/// Replaces a live set of 2 MiB many times over, and returns how many collections blocked.
fn churn(heap: Heap) -> usize {
    let log = record(&heap, ALL_EVENTS);
    heap.enter(|s| {
        let slots = s.alloc_with(2048, |_| GcCell::new(None::<Gc<[u8; 1024]>>));
        for turn in 0..60_000 {
            inside(s, slots, |s, slots| {
                slots[turn % 2048].set(s, Some(s.alloc([turn as u8; 1024])))
            });
        }
        assert!(
            s.stats().full_collections >= 2 && s.stats().committed_bytes < 32 * MIB,
            "{:?}",
            s.stats()
        );
    });
    log.take()
        .iter()
        .filter(|event| {
            event.starts_with("Start") && event.contains("Full") && event.contains("false")
        })
        .count()
}

#[test]
fn a_pause_goal_bounds_the_heap_without_blocking() {
    let goal = Duration::from_micros(100);
    assert_eq!(churn(Heap::builder().pause_goal(goal).build().unwrap()), 0);
    // With no clock and no threads.
    let host = FixedHost::new(vec![MaybeUninit::uninit(); 64 * MIB].leak());
    assert_eq!(churn(Builder::new(host).pause_goal(goal).build().unwrap()), 0);
}

#[test]
fn the_limit_holds_under_a_pause_goal() {
    let heap: Heap =
        Heap::builder().pause_goal(Duration::from_micros(10)).limit(3 * MIB).build().unwrap();
    churn(heap);
}

#[test]
fn under_a_goal_a_long_slice_is_collected_as_it_fills() {
    let heap: Heap = strict().verify(false).pause_goal(Duration::from_secs(1)).build().unwrap();
    heap.enter(|s| {
        let (first, mut stretches) = (link(s, 1, None), vec![0]);
        let slice = s.alloc_with(100_000, |index| {
            stretches.resize(s.stats().collections as usize + 1, 0);
            *stretches.last_mut().unwrap() += 1;
            if index % 1000 == 0 { link(s, 1, None) } else { first }
        });
        assert!(stretches.iter().all(|&elements| elements < 10_000), "{stretches:?}");
        assert_eq!(s.verify(), Ok(()));
        assert!(slice.iter().all(|link| link.value == 1));
    });
}
