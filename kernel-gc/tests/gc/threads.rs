//! Real threads on one heap. The loom models cover the same protocols exhaustively.

use crate::support::{Counter, MIB, in_region, inside, strict};
use kernel_gc::{
    GcAtomic, GcMutex, Shared, WeakHandle, Weakness,
    prelude::*,
    profiler_api::{Attachment, Interest, Scans, testing::Checker},
};
use std::{
    sync::{Barrier, mpsc},
    thread,
    time::Duration,
};

fn busy_heap() -> Heap<Shared> {
    strict().stress(40).build().unwrap()
}

fn on_threads(count: u64, work: impl Fn(u64) + Sync) {
    let work = &work;
    thread::scope(|threads| (0..count).for_each(|n| _ = threads.spawn(move || work(n))));
}

#[test]
fn a_lock_free_stack_loses_nothing() {
    #[derive(Trace)]
    struct Item<'gc>(u64, Option<Gc<'gc, Item<'gc>>>);
    let heap = busy_heap();
    let top = heap.enter(|s| Handle::new(s, s.alloc(GcAtomic::<Item>::new(None))));
    on_threads(4, |_| {
        heap.enter(|s| {
            for n in 0..600 {
                inside(s, (), |s, ()| {
                    let top = top.get(s);
                    let mut seen = top.load(s);
                    loop {
                        let depth = seen.map_or(0, |item| item.0);
                        let new = match seen {
                            Some(item) if n % 3 == 2 => item.1,
                            _ => Some(s.alloc(Item(depth + 1, seen))),
                        };
                        match top.compare_exchange(s, seen, new) {
                            Ok(()) => break,
                            Err(now) => seen = now,
                        }
                    }
                });
            }
        })
    });
    heap.collect();
    assert_eq!(heap.enter(|s| top.get(s).load(s).unwrap().0), 800);
    assert_eq!(heap.stats().live_objects, 1 + 800);
}

#[test]
fn a_mutex_hands_a_map_from_thread_to_thread() {
    let heap = busy_heap();
    let map = heap.enter(|s| Handle::new(s, s.alloc(GcMutex::new(GcMap::<u64, Gc<u64>>::new()))));
    on_threads(4, |_| {
        for n in 0..500 {
            heap.enter(|s| {
                s.no_gc((), |cx, ()| {
                    let map = Gc::into_ref(map.get(cx)).lock(cx);
                    let count = map.get(cx, &(n % 50)).map_or(0, |count| *count);
                    out(map.insert(cx, n % 50, cx.alloc(count + 1)).is_some())
                });
                s.safepoint();
            });
        }
    });
    let counts = heap.enter(|s| {
        s.no_gc((), |cx, ()| out(Vec::from_iter(map.get(cx).lock(cx).iter(cx).map(|(_, n)| *n))))
    });
    assert_eq!(counts, [40; 50]);
}

#[test]
fn an_upgrade_gives_nothing_or_an_object_that_outlasts_the_collection() {
    let heap = busy_heap();
    for _ in 0..100 {
        let (drops, start) = (Counter::default(), Barrier::new(2));
        let weak = heap.enter(|s| WeakHandle::new(s, s.alloc(drops.witness()), Weakness::Short));
        on_threads(2, |n| {
            start.wait();
            heap.enter(|s| {
                if n == 1 {
                    s.collect();
                } else if weak.upgrade(s).is_some() {
                    s.collect();
                    assert_eq!(drops.get(), 0);
                }
            });
        });
    }
}

#[test]
fn a_thread_that_reaches_no_safepoint_is_named() {
    let (builder, warnings) = in_region(MIB);
    let heap: Heap<Shared> = builder.safepoint_patience(Duration::from_millis(1)).build().unwrap();
    let entered = Barrier::new(2);
    let spin = || {
        heap.enter(|_| {
            entered.wait();
            while warnings.is_empty() {
                thread::yield_now();
            }
        })
    };
    thread::scope(|threads| {
        thread::Builder::new().name("spinner".into()).spawn_scoped(threads, spin).unwrap();
        entered.wait();
        heap.collect();
    });
    let [warning] = &warnings.take()[..] else { panic!("one warning is enough") };
    assert!(warning.contains("thread 1 \"spinner\" to reach a safepoint"), "{warning}");
}

#[test]
fn handles_are_made_cloned_and_dropped_on_other_threads() {
    let (heap, drops) = (busy_heap(), Counter::default());
    let (send, receive) = mpsc::channel::<Handle<_>>();
    thread::scope(|threads| {
        threads.spawn(|| receive.into_iter().for_each(|handle| drop([handle.clone(), handle])));
        on_threads(2, |_| {
            for _ in 0..2000 {
                send.send(heap.enter(|s| Handle::new(s, s.alloc(drops.witness())))).unwrap();
            }
        });
        drop(send);
    });
    heap.collect();
    assert_eq!(drops.get(), 4000);
}

#[test]
fn profilers_come_and_go_while_threads_do() {
    let heap = busy_heap();
    let interest = Interest::NONE.scans(Scans::All).allocations().samples(256).births();
    on_threads(4, |n| {
        for turn in 0..20 {
            if n < 2 {
                let checker = Attachment::new(Checker::new(interest));
                let id =
                    heap.attach(if turn % 2 == 0 { checker.inline() } else { checker }).unwrap();
                heap.snapshot();
                assert!(heap.detach(id).unwrap().profiler::<Checker>().unwrap().scans() > 0);
            } else {
                on_threads(1, |_| heap.enter(|s| (0..100).for_each(|n| _ = s.alloc(n))));
            }
        }
    });
}
