//! What a `FixedHost` asks of its platform.

use crate::support::*;
use kernel_gc::host::{FixedHost, Platform};
use kernel_gc::{Builder, Shared, prelude::*};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Barrier, Mutex, mpsc};
use std::{cell::Cell, fmt, thread, time::Duration};

thread_local!(static TASK: Cell<u32> = const { Cell::new(0) });

/// Its clock advances only while somebody waits.
struct Tasks {
    milliseconds: AtomicU64,
    heard: Mutex<mpsc::Sender<String>>,
}

impl Platform for Tasks {
    fn current_thread(&self) -> u32 {
        TASK.get()
    }

    fn thread_name(&self) -> Option<String> {
        Some(format!("task {}", TASK.get()))
    }

    fn now(&self) -> Duration {
        Duration::from_millis(self.milliseconds.load(Relaxed))
    }

    fn relax(&self) {
        self.milliseconds.fetch_add(100, Relaxed);
        thread::yield_now();
    }

    fn request_safepoint(&self, thread: u32) {
        self.heard.lock().unwrap().send(format!("run {thread}")).unwrap();
    }

    fn warn(&self, message: fmt::Arguments<'_>) {
        self.heard.lock().unwrap().send(message.to_string()).unwrap();
    }
}

#[test]
fn a_collection_asks_for_a_preempted_task_and_then_names_it() {
    let (heard, hear) = mpsc::channel();
    let tasks = Tasks { milliseconds: AtomicU64::new(0), heard: heard.into() };
    let host = FixedHost::with_platform(region(128 * KIB), tasks);
    let (heap, entered) = (Builder::new(host).build::<Shared>().unwrap(), Barrier::new(2));
    TASK.set(7);
    thread::scope(|threads| {
        threads.spawn(|| {
            entered.wait();
            heap.collect();
        });
        heap.enter(|s| {
            let kept = s.alloc_str("kept");
            entered.wait();
            assert_eq!(hear.recv().unwrap(), "run 7");
            assert!(hear.recv().unwrap().contains("\"task 7\" to reach a safepoint"));
            s.safepoint();
            assert_eq!((&*kept, s.stats().live_objects), ("kept", 1));
        });
    });
}

#[test]
fn a_pause_goal_needs_neither_threads_nor_a_clock_to_keep_up() {
    let builder = Builder::new(FixedHost::new(region(512 * KIB))).collector_threads(2);
    let heap: Heap = builder.pause_goal(Duration::from_micros(100)).build().unwrap();
    heap.enter(|s| {
        let kept = grow(s, None, 5000);
        for _ in 0..20 {
            assert_eq!(s.scope((), |s, ()| out(checked_len(grow(s, None, 10_000)))), 10_000);
        }
        while !s.collect_for(Duration::from_micros(100)) {}
        s.verify().unwrap();
        assert_eq!(checked_len(kept), 5000);
    });
}
