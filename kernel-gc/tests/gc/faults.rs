//! Bugs in the embedder's code: what the heap survives, and what the verifier says.

use crate::support::{
    ALL_EVENTS, Counter, Link, Spy, assert_panics, inside, link, on_drop, record, strict,
    strict_heap,
};
use kernel_gc::{
    Describe, Description, EdgeFault, Peek, Shared, Toggle, ToggleRef, Visitor,
    prelude::*,
    profiler_api::Interest,
    raw::{self, CollectionHook, Marking, Survivors},
};
use std::{
    cell::Cell,
    ops::ControlFlow::Continue,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

#[test]
fn a_trace_that_panics_between_two_children_loses_neither() {
    static ARMED: AtomicBool = AtomicBool::new(false);
    let bomb = Spy(&|| assert!(!ARMED.swap(false, SeqCst), "in trace"), ());
    for collect in [|s: &Scope<'_, Shared>| s.collect(), |s: &Scope<'_, Shared>| s.collect_young()]
    {
        let heap: Heap<Shared> = strict().verify(false).build().unwrap();
        let drops = Counter::default();
        let _parent = heap.enter(|s| {
            Handle::new(s, s.alloc((s.alloc(drops.witness()), bomb, s.alloc(drops.witness()))))
        });
        ARMED.store(true, SeqCst);
        assert_panics("in trace", || heap.enter(|s| collect(s)));
        std::thread::scope(|threads| _ = threads.spawn(|| heap.enter(|s| s.collect_young())));
        assert_eq!((drops.get(), heap.stats().live_objects), (0, 3));
    }
}

#[test]
fn a_collection_that_a_callback_cuts_short_still_ends_for_profilers() {
    /// Panics the first time that it comes to each step.
    #[derive(Default)]
    struct Bomb(Counter, Counter);
    impl CollectionHook for Bomb {
        fn after_marking(&mut self, _: &mut Marking<'_>) {
            assert!(self.0.add() > 1, "after marking");
        }

        fn before_sweep(&mut self, _: &Survivors) {
            assert!(self.1.add() > 1, "before the sweep");
        }
    }
    let (heap, asked) = (strict_heap(), Counter::default());
    let log = record(&heap, ALL_EVENTS);
    heap.enter(|s| {
        raw::add_hook(s, Bomb::default());
        let decide = move || if asked.add() > 1 { Toggle::Weak } else { panic!("in a toggleref") };
        let _toggle = ToggleRef::new(s, link(s, 7, Some(link(s, 8, None))), "", decide);
        for step in ["in a toggleref", "after marking", "before the sweep"] {
            assert_panics(step, || s.collect_young());
        }
        s.collect_young();
        assert_eq!(s.stats().live_objects, 2);
    });
    assert_eq!(log.take().iter().filter(|line| line.starts_with("post_gc")).count(), 4);
}

#[derive(Trace)]
#[trace(describe)]
struct Shy;

impl Describe<'_> for Shy {
    fn describe(&self, _: &Peek<'_>, _: &mut Description<'_>) {
        panic!("no comment");
    }
}

#[test]
fn a_description_that_panics_as_the_heap_closes_in_mid_cycle_loses_no_destructor() {
    #[derive(Trace)]
    struct Steady<'gc>(Option<Gc<'gc, Self>>);
    let heap: Heap = Heap::builder().collector_threads(1).build().unwrap();
    let drops = Counter::default();
    assert_panics("with a sample pending", || {
        heap.enter(|s| {
            (0..200_000).fold(None, |rest, _| Some(s.alloc(Steady(rest))));
            s.alloc(drops.witness());
            s.blocking(|| record(&heap, Interest::NONE.samples(1)));
            assert!(!s.collect_for(Duration::ZERO));
            s.alloc(Shy);
            panic!("with a sample pending");
        })
    });
    assert_panics("no comment", || drop(heap));
    assert_eq!(drops.get(), 1);
}

#[test]
fn a_slice_is_empty_to_profilers_while_it_is_being_edited() {
    #[derive(Clone, Copy, Trace)]
    #[trace(describe)]
    struct Draft(bool);
    impl Describe<'_> for Draft {
        fn describe_slice(slice: &[Self], _: &Peek<'_>, _: &mut Description<'_>) {
            assert!(slice.iter().all(|draft| draft.0), "it is borrowed mutably");
        }
    }
    let heap = Heap::new();
    heap.attach(profilers::stock::Retainers::default()).unwrap();
    heap.enter(|s| {
        let slice = s.alloc_filled(4, Draft(false), |drafts| {
            Scope::snapshot(s);
            drafts.fill(Draft(true));
        });
        assert_eq!(slice.len(), 4);
    });
}

#[test]
fn a_togglerefs_closure_may_use_the_heap_when_it_is_dropped() {
    let (heap, drops) = (Arc::new(Heap::shared()), Counter::default());
    let (inner, counter) = (Arc::clone(&heap), drops.clone());
    let captured = on_drop(move || _ = inner.enter(|_| counter.add()));
    let decide = move || (&captured, Toggle::Weak).1;
    heap.enter(|s| drop(ToggleRef::new(s, s.alloc(1), "", decide)));
    heap.collect();
    assert_eq!(drops.get(), 1);
}

#[test]
fn a_description_that_panics_leaves_the_heap_whole() {
    strict_heap().enter(|s| {
        s.alloc(Shy);
        assert_panics("no comment", || s.walk_heap(|_| Continue(())));
        s.collect();
        assert_eq!(s.stats().live_objects, 1);
    });
}

/// Breaks `Trace`'s rules: its edge has no barrier, and is not shown while it is hidden.
struct Careless<'gc> {
    hidden: Cell<bool>,
    edge: Cell<Option<Gc<'gc, Link<'gc>>>>,
}

// SAFETY: not so; but the tests only let the verifier follow the edge.
unsafe impl<'gc> Trace<'gc> for Careless<'gc> {
    type Of<'a> = Careless<'a>;

    fn trace<V: Visitor>(&self, visitor: &mut V) {
        visitor.field("edge", &self.edge.get().filter(|_| !self.hidden.get()));
    }
}

#[test]
fn the_verifier_names_the_owner_and_field_of_a_missed_barrier() {
    Heap::new().enter(|s| {
        let owner = s.alloc(Careless { hidden: false.into(), edge: None.into() });
        s.collect();
        inside(s, owner, |s, owner| owner.edge.set(Some(link(s, 1, None))));
        let error = s.verify().unwrap_err();
        assert_eq!(
            (error.fault, &*error.owner, &*error.target),
            (EdgeFault::MissedBarrier, "Careless.edge", "Link")
        );
        assert_eq!(s.verify(), Ok(()), "nothing was freed, and the next collection is a full one");
    });
}

#[test]
fn stress_poisons_what_a_forgetful_trace_loses_and_the_verifier_names_its_type() {
    strict_heap().enter(|s| {
        let owner = s.alloc(Careless { hidden: true.into(), edge: None.into() });
        inside(s, owner, |s, owner| owner.edge.set(Some(link(s, 1, None))));
        let lost = Gc::erase(owner.edge.get().unwrap());
        s.collect();
        (0..1000).for_each(|n| _ = link(s, n, None));
        // SAFETY: the heap's pages stay readable while it is open.
        assert_eq!(unsafe { lost.into_raw().as_ptr().cast::<[u8; 16]>().read() }, [0xDE; 16]);
        assert_eq!(s.check(lost).unwrap_err().target, "Link");
        owner.hidden.set(false);
        assert_panics("dangling edge: Careless.edge points to a freed Link", || s.collect());
    });
}

#[test]
fn a_panic_in_a_scope_lets_go_of_its_roots() {
    strict_heap().enter(|s| {
        let kept = s.alloc(1);
        assert_panics("inner", || inside(s, (), |s, ()| panic!("{}", s.alloc_str("inner"))));
        assert_panics("blocked", || s.blocking(|| panic!("blocked")));
        s.collect();
        assert_eq!((*kept, s.stats().live_objects), (1, 1));
    });
}
