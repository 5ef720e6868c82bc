//! Running a model, and an object that shows loom when it is used and freed.

use crate::host::LoomHost;
use kernel_gc::{Builder, Heap, Leaf, Shared};
use loom::{cell::UnsafeCell, thread::JoinHandle};
use std::{
    collections::BTreeSet,
    fmt::Debug,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
};

pub fn spawn<R: Send + 'static>(work: impl FnOnce() -> R + Send + 'static) -> JoinHandle<R> {
    // Loom's own stacks are too small for an unoptimized collection.
    loom::thread::Builder::new().stack_size(64 << 10).spawn(work).unwrap()
}

/// One execution of a model.
pub struct Run {
    pub heap: Arc<Heap<Shared>>,
    swapped: bool,
    raced: Arc<AtomicBool>,
}

impl Run {
    /// Races the caller with a collector thread that it has just woken.
    pub fn race_the_collector(&self) {
        self.raced.store(true, Relaxed);
        if self.swapped {
            loom::thread::yield_now();
        }
    }

    /// Runs both at once.
    pub fn race<A: Send + 'static, B: Send + 'static>(
        &self,
        a: impl FnOnce(&Heap<Shared>) -> A + Send + 'static,
        b: impl FnOnce(&Heap<Shared>) -> B + Send + 'static,
    ) -> (A, B) {
        self.raced.store(true, Relaxed);
        let heap = Arc::clone(&self.heap);
        if self.swapped {
            let a = spawn(move || a(&heap));
            let b = b(&self.heap);
            (a.join().unwrap(), b)
        } else {
            let b = spawn(move || b(&heap));
            (a(&self.heap), b.join().unwrap())
        }
    }
}

/// Explores `model` on a heap with the default settings.
pub fn explore<R>(preemptions: usize, expected: &[R], model: fn(Run) -> R)
where
    R: Debug + Ord + Send + 'static,
{
    explore_with(|builder| builder, preemptions, expected, model);
}

/// Explores `model`, and checks that its outcomes are exactly those `expected`. Loom misses some
/// schedules that depend on which thread starts first, so each race runs both ways round.
pub fn explore_with<R>(
    settings: fn(Builder) -> Builder,
    preemptions: usize,
    expected: &[R],
    model: fn(Run) -> R,
) where
    R: Debug + Ord + Send + 'static,
{
    let (seen, executions) = (Arc::new(Mutex::new(BTreeSet::new())), Arc::new(AtomicUsize::new(0)));
    let raced = Arc::new(AtomicBool::new(false));
    for swapped in [false, true].into_iter().filter(|swapped| !swapped || raced.load(Relaxed)) {
        let mut builder = loom::model::Builder::new();
        builder.preemption_bound.get_or_insert(preemptions);
        builder.max_branches = 50_000;
        let (seen, executions, raced) = (seen.clone(), executions.clone(), raced.clone());
        builder.check(move || {
            let raced = Arc::clone(&raced);
            let outcome = spawn(move || {
                let heap = settings(Builder::new(LoomHost::default())).build().unwrap();
                model(Run { heap: Arc::new(heap), swapped, raced })
            });
            let outcome = outcome.join().unwrap();
            seen.lock().unwrap().insert(outcome);
            executions.fetch_add(1, Relaxed);
        });
    }
    println!("{executions:?} executions");
    assert_eq!(BTreeSet::from_iter(&*seen.lock().unwrap()), BTreeSet::from_iter(expected));
}

/// A value that fails the model if it is read after its destructor has run, or if its making, a
/// read and its destructor are not ordered. Its clones outside the heap can ask whether it is dead.
#[derive(Clone)]
pub struct Probe(Arc<(UnsafeCell<()>, AtomicBool)>);

// SAFETY: the cell holds nothing, and is there for loom to check.
unsafe impl Send for Probe {}
// SAFETY: as above.
unsafe impl Sync for Probe {}

/// The probe as a part of an object.
pub struct Body(pub Probe);

pub type Object = Leaf<Body>;

impl Probe {
    #[expect(clippy::arc_with_non_send_sync, reason = "`Probe` is both")]
    pub fn new() -> Self {
        Self(Arc::new((UnsafeCell::new(()), AtomicBool::new(false))))
    }

    pub fn object(&self) -> Object {
        self.0.0.with_mut(|_| ());
        Leaf(Body(self.clone()))
    }

    pub fn is_dead(&self) -> bool {
        self.0.1.load(Relaxed)
    }

    #[track_caller]
    pub fn read(&self) {
        assert!(!self.is_dead(), "an object was freed while it was in use");
        self.0.0.with(|_| ());
    }
}

impl Drop for Body {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.0.0.0.with_mut(|_| ());
            assert!(!self.0.0.1.swap(true, Relaxed), "a destructor ran twice");
        }
    }
}
