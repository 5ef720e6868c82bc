//! Collector threads, on graphs that are big enough to call for them.

use crate::support::{ALL_EVENTS, Counter, Log, MIB, inside, record, strict};
use kernel_gc::{
    Builder, Ephemeron, GcAtomic, Shared, Toggle, ToggleRef, Visitor, Weak,
    host::{Host, Memory, StdHost},
    prelude::*,
};
use std::{
    num::NonZeroUsize,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
    time::Duration,
};

/// A node that a collector thread may trace at any time. While `ARMED`, that panics.
#[derive(Trace)]
struct Tree<'gc, const FUSE: bool>(Fuse<FUSE>, [GcAtomic<'gc, Self>; 2]);

struct Fuse<const LIVE: bool>;

static ARMED: AtomicBool = AtomicBool::new(false);

// SAFETY: it has no pointers, and reads only an atomic.
unsafe impl<const LIVE: bool> Trace<'_> for Fuse<LIVE> {
    type Of<'a> = Self;
    const STEADY: bool = true;

    fn trace<V: Visitor>(&self, _: &mut V) {
        let is_collector = LIVE && thread::current().name() == Some("kernel-gc");
        assert!(!(is_collector && ARMED.swap(false, SeqCst)), "on a collector thread");
    }
}

const DEPTH: u32 = 15;
const NODES: usize = (1 << DEPTH) - 1;

fn tree<'s, const FUSE: bool>(s: &mut Scope<'s, Shared>) -> Gc<'s, Tree<'s, FUSE>> {
    fn grow<'gc, const FUSE: bool>(cx: &NoGc<'gc, Shared>, depth: u32) -> Gc<'gc, Tree<'gc, FUSE>> {
        cx.alloc(Tree(
            Fuse,
            [(); 2].map(|()| GcAtomic::new((depth > 1).then(|| grow(cx, depth - 1)))),
        ))
    }
    s.no_gc((), |cx, ()| out(grow::<FUSE>(cx, DEPTH)))
}

fn end_cycle<M: kernel_gc::Mode>(s: &Scope<'_, M>) -> usize {
    (1..).find(|_| s.collect_for(Duration::ZERO)).unwrap()
}

fn has(log: &Log, beginning: &str) -> bool {
    log.take().iter().any(|line| line.starts_with(beginning))
}

#[test]
fn a_cycle_frees_all_that_was_dead_when_it_began() {
    let (heap, drops, asked): (Heap, _, _) =
        (strict().build().unwrap(), Counter::default(), Counter::default());
    let decide = move || if asked.add() == 1 { Toggle::Strong } else { Toggle::Weak };
    let (handle, _toggle) = heap.enter(|s| {
        let [first, second] = [(); 2].map(|()| s.alloc(drops.witness()));
        (Handle::new(s, first), ToggleRef::new(s, second, "", decide))
    });
    heap.collect();
    drop(handle);
    heap.enter(|s| end_cycle(s));
    assert_eq!(heap.stats().live_objects, 0);
    heap.enter(|s| s.run_destructors());
    assert_eq!(drops.get(), 2);
}

#[test]
fn subtrees_that_keep_changing_places_survive_each_cycle() {
    for threads in [0, 1] {
        let heap: Heap<Shared> = Heap::builder().collector_threads(threads).build().unwrap();
        let mut random = fastrand::Rng::with_seed(5);
        heap.enter(|s| {
            let root = tree::<false>(s);
            for _ in 0..3 {
                while !s.collect_for(Duration::ZERO) {
                    inside(s, root, |s, root| {
                        for _ in 0..50 {
                            let depth = random.u32(..DEPTH - 1);
                            let [a, b] = [(); 2].map(|()| {
                                (0..depth)
                                    .fold(root, |at, _| at.1[random.usize(..2)].load(s).unwrap())
                            });
                            a.1[0].store(s, b.1[1].swap(s, a.1[0].load(s)));
                        }
                    });
                }
                assert_eq!(s.stats().live_objects, NODES);
            }
            assert_eq!(s.verify(), Ok(()));
        });
    }
}

#[test]
fn markers_in_parallel_find_what_one_does() {
    let heap: Heap<Shared> = Heap::builder().collector_threads(3).build().unwrap();
    let log = record(&heap, ALL_EVENTS);
    heap.enter(|s| {
        let kept = s.scope((), |s, ()| {
            let trees = [(); 4].map(|()| tree::<false>(s));
            let entry = |n: usize| {
                let key =
                    if n.is_multiple_of(2) { Gc::erase(trees[n % 4]) } else { s.alloc(n).into() };
                (Ephemeron::new(s, key, s.alloc(n)), Weak::new(s, s.alloc(n)))
            };
            out((trees, s.alloc_with(4000, entry)))
        });
        loop {
            s.collect();
            assert_eq!(s.stats().live_objects, 4 * NODES + 1 + 2 * 4000 + 2000);
            if has(&log, "Joined { worker: 1") {
                break;
            }
        }
        assert!((0..4000).all(|n| kept.1[n].0.is_cleared() == (n % 2 == 1)));
    });
}

#[test]
fn a_trace_that_panics_on_a_collector_thread_frees_nothing_live() {
    let heap: Heap<Shared> = Heap::builder().collector_threads(1).build().unwrap();
    let _trees = heap.enter(|s| [(); 4].map(|()| tree::<true>(s)).map(|tree| Handle::new(s, tree)));
    let in_a_pause: fn(&Scope<'_, Shared>) = |s| s.collect();
    for collect in [in_a_pause, |s| _ = s.collect_for(Duration::ZERO)] {
        ARMED.store(true, SeqCst);
        while ARMED.load(SeqCst) {
            let _ = catch_unwind(AssertUnwindSafe(|| heap.enter(|s| collect(s))));
            thread::sleep(Duration::from_millis(1));
        }
        thread::scope(|threads| _ = threads.spawn(|| heap.enter(|s| end_cycle(s))));
        assert_eq!(heap.stats().live_objects, 4 * NODES);
    }
}

/// Counts the threads that it refuses, or else the calls to prefault, which take long.
struct Counting(StdHost, Counter, Threads);

#[derive(PartialEq)]
enum Threads {
    Refused,
    Started,
}

// SAFETY: its memory is `StdHost`'s, and it waits in the default way.
unsafe impl Host for Counting {
    fn reserve(&self, at_least: usize) -> Option<Memory> {
        self.0.reserve(at_least)
    }

    unsafe fn commit(&self, start: *mut u8, len: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.0.commit(start, len) }
    }

    unsafe fn release(&self, memory: Memory) {
        // SAFETY: the caller's promise.
        unsafe { self.0.release(memory) }
    }

    fn current_thread(&self) -> NonZeroUsize {
        self.0.current_thread()
    }

    fn spawn(&self, work: Box<dyn FnOnce() + Send>) -> bool {
        if self.2 == Threads::Refused {
            self.1.add();
        }
        self.2 == Threads::Started && self.0.spawn(work)
    }

    unsafe fn prefault(&self, start: *mut u8, len: usize) {
        self.1.add();
        thread::sleep(Duration::from_millis(50));
        // SAFETY: the caller's promise. A heap that had gone would make this read fault.
        unsafe { self.0.prefault(start, len + usize::from(start.add(len - 1).read_volatile())) }
    }

    fn fatal(&self, message: std::fmt::Arguments<'_>) -> ! {
        self.0.fatal(message)
    }
}

#[test]
fn a_thread_that_cannot_be_started_is_done_without() {
    let refusals = Counter::default();
    let builder = Builder::new(Counting(StdHost::default(), refusals.clone(), Threads::Refused))
        .collector_threads(2);
    builder.build::<Shared>().unwrap().enter(|s| {
        let _trees = [(); 4].map(|()| tree::<false>(s));
        s.collect();
        assert!(refusals.take() > 0 && s.stats().live_objects == 4 * NODES);
        end_cycle(s);
        assert!(refusals.take() > 0 && s.stats().live_objects == 4 * NODES);
    });
}

#[test]
fn a_growing_heap_is_prefaulted_within_its_limit_and_outlives_that() {
    let calls = Counter::default();
    let host = Counting(StdHost::default(), calls.clone(), Threads::Started);
    let builder = Builder::new(host).collector_threads(1).pause_goal(Duration::from_millis(1));
    let heap: Heap = builder.limit(14 * MIB).build().unwrap();
    heap.enter(|s| (0..9).for_each(|_| _ = s.alloc_filled(MIB, 1u8, |_| ())));
    let stats = heap.stats();
    assert!((stats.used_bytes + MIB..=14 * MIB).contains(&stats.committed_bytes), "{stats:?}");
    while calls.get() == 0 {
        thread::yield_now();
    }
    drop(heap);
    let at_close = calls.get();
    thread::sleep(Duration::from_millis(100));
    assert_eq!(calls.get(), at_close);
}
