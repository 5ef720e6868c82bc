//! What the tests share.

use kernel_gc::{
    Builder, Mode, Visitor,
    host::{FixedHost, Platform},
    prelude::*,
    profiler_api::{
        Attachment, Collection, Event, GCProfiler, HeapView, Interest, Keywords, Level, Marker,
    },
};
use std::{
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU32, AtomicUsize, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

pub const MIB: usize = 1 << 20;

#[derive(Trace)]
pub struct Link<'gc> {
    pub value: u64,
    pub next: GcCell<Option<Gc<'gc, Link<'gc>>>>,
}

pub fn link<'gc>(
    cx: &impl Context<'gc>,
    value: u64,
    next: Option<Gc<'gc, Link<'gc>>>,
) -> Gc<'gc, Link<'gc>> {
    cx.alloc(Link { value, next: GcCell::new(next) })
}

/// An inner scope that returns nothing.
pub fn inside<'s, M: Mode, A: Trace<'s>>(
    s: &mut Scope<'s, M>,
    args: A,
    work: impl for<'i> FnOnce(&mut Scope<'i, M>, A::Of<'i>),
) {
    s.scope(args, |s, args| {
        work(s, args);
        out(())
    })
}

/// A heap that overwrites what it frees and checks every edge, and collects only when asked.
pub fn strict() -> Builder {
    Heap::builder().stress(u32::MAX).verify(true)
}

pub fn strict_heap() -> Heap {
    strict().build().unwrap()
}

#[track_caller]
pub fn assert_panics<R>(expected: &str, work: impl FnOnce() -> R) {
    let Err(panic) = catch_unwind(AssertUnwindSafe(work)) else { panic!("it did not panic") };
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    let message = owned.or(panic.downcast_ref::<&str>().copied()).unwrap();
    assert!(message.contains(expected), "it panicked with: {message}");
}

#[derive(Clone, Default)]
pub struct Counter(Arc<AtomicUsize>);

impl Counter {
    /// Adds one, and returns the new count.
    pub fn add(&self) -> usize {
        self.0.fetch_add(1, SeqCst) + 1
    }

    pub fn get(&self) -> usize {
        self.0.load(SeqCst)
    }

    pub fn take(&self) -> usize {
        self.0.swap(0, SeqCst)
    }

    /// A value that counts its own drop.
    pub fn witness(&self) -> Witness {
        let counter = self.clone();
        on_drop(move || _ = counter.add())
    }
}

pub type Witness = Leaf<OnDrop<Box<dyn Fn() + Send + Sync>>>;

pub fn on_drop(action: impl Fn() + Send + Sync + 'static) -> Witness {
    Leaf(OnDrop(Box::new(action)))
}

pub struct OnDrop<F: Fn()>(pub F);

impl<F: Fn()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// Calls a function each time that it is traced, and then traces its value.
#[derive(Clone, Copy)]
pub struct Spy<T>(pub &'static (dyn Fn() + Sync), pub T);

// SAFETY: it visits its value. The tests' functions only count, or panic.
unsafe impl<'gc, T: Trace<'gc>> Trace<'gc> for Spy<T> {
    type Of<'a> = Spy<T::Of<'a>>;

    fn trace<V: Visitor>(&self, visitor: &mut V) {
        self.0();
        self.1.trace(visitor);
    }
}

/// A list that hooks and other threads add to.
pub struct Log<T = String>(Arc<Mutex<Vec<T>>>);

impl<T> Log<T> {
    pub fn push(&self, entry: T) {
        self.0.lock().unwrap().push(entry);
    }

    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().unwrap().is_empty()
    }
}

impl<T> Clone for Log<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

pub const ALL_EVENTS: Interest = Interest::NONE.collections().events(Keywords::ALL, Level::Verbose);

/// Attaches a profiler that logs each event as `Debug` shows it, and the hooks between them.
pub fn record<M: Mode>(heap: &Heap<M>, interest: Interest) -> Log {
    struct Recorder(Interest, Log);
    impl GCProfiler for Recorder {
        fn interest(&self) -> Interest {
            self.0
        }

        fn event(&mut self, event: &Event<'_>) {
            self.1.push(format!("{event:?}"));
        }

        fn marker(&mut self, marker: &Marker<'_>) {
            self.1.push(format!("marker {}", marker.text));
        }

        fn pre_gc(&mut self, gc: &Collection) {
            self.1.push(format!("pre_gc {}", gc.number));
        }

        fn post_gc(&mut self, gc: &Collection, heap: HeapView<'_>) {
            let Collection { number, generation, reason, after, .. } = gc;
            let (objects, scan) = (after.objects, heap.can_scan());
            self.1
                .push(format!("post_gc {number} {generation:?} {reason:?} {objects} scan: {scan}"));
        }
    }
    let log = Log::default();
    heap.attach(Attachment::new(Recorder(interest, log.clone())).inline()).unwrap();
    log
}

/// A heap in a fixed region that is full of rubbish, and the warnings that its host gets.
pub fn in_region(bytes: usize) -> (Builder, Log) {
    struct Threads(Instant, Log);
    impl Platform for Threads {
        fn current_thread(&self) -> u32 {
            static THREADS: AtomicU32 = AtomicU32::new(0);
            thread_local!(static NUMBER: u32 = THREADS.fetch_add(1, SeqCst));
            NUMBER.with(|number| *number)
        }

        fn thread_name(&self) -> Option<String> {
            std::thread::current().name().map(String::from)
        }

        fn now(&self) -> Duration {
            self.0.elapsed()
        }

        fn relax(&self) {
            std::thread::yield_now();
        }

        fn warn(&self, message: fmt::Arguments<'_>) {
            self.1.push(message.to_string());
        }
    }
    let (region, warnings) = (vec![std::mem::MaybeUninit::new(0xA5); bytes].leak(), Log::default());
    let host = FixedHost::with_platform(region, Threads(Instant::now(), warnings.clone()));
    (Builder::new(host), warnings)
}
