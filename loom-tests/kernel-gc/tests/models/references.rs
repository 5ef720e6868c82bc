//! Weak references, finalizers and handles.

use crate::harness::{Object, Probe, explore};
use kernel_gc::{Finalizer, Shared, Weak, prelude::*};

/// The outcome is whether the upgrade succeeded, and whether the object was freed.
#[test]
fn an_upgrade_gives_nothing_or_an_object_that_outlasts_the_collection() {
    explore(2, &[(false, true), (true, false), (true, true)], |run| {
        let probe = Probe::new();
        let weak =
            run.heap.enter(|s| Handle::new(s, s.alloc(Weak::new(s, s.alloc(probe.object())))));
        let target = probe.clone();
        let upgrade = move |heap: &Heap<Shared>| {
            heap.enter(|s| {
                let upgraded = weak.get(s).upgrade(s).is_some();
                s.safepoint();
                upgraded.then(|| target.read()).is_some()
            })
        };
        (run.race(upgrade, |heap| heap.collect()).0, probe.is_dead())
    });
}

/// The outcome is which thread ran the finalizer.
#[test]
fn one_thread_takes_a_finalizable_object_and_keeps_it_through_the_next_collection() {
    explore(2, &[(false, true), (true, false)], |run| {
        let probe = Probe::new();
        run.heap
            .enter(|s| s.register_finalizer(s.alloc(probe.object()), Finalizer::Ordinary))
            .unwrap();
        run.heap.enter(|s| s.collect_young());
        let finalize = |then: fn(&Scope<'_, Shared>)| {
            let probe = probe.clone();
            move |heap: &Heap<Shared>| {
                heap.enter(|s| {
                    let taken = s.next_finalizable().is_some();
                    then(s);
                    taken.then(|| probe.read()).is_some()
                })
            }
        };
        run.race(finalize(|s| s.safepoint()), finalize(|s| s.collect()))
    });
}

/// The outcome is whether the collection freed the object.
#[test]
fn a_handle_is_cloned_and_dropped_outside_the_heap_during_a_collection() {
    explore(3, &[false, true], |run| {
        let probe = Probe::new();
        let handle: Handle<Object> = run.heap.enter(|s| Handle::new(s, s.alloc(probe.object())));
        let pinned = probe.clone();
        let foreign = move |_: &Heap<Shared>| {
            let clone = handle.clone();
            drop(handle);
            pinned.read();
            drop(clone);
        };
        run.race(foreign, |heap| heap.collect());
        probe.is_dead()
    });
}

/// The outcome is whether the first collection found the object.
#[test]
fn a_handle_that_is_made_during_a_collection_holds_its_object() {
    explore(2, &[false, true], |run| {
        let probe = Probe::new();
        let object = probe.object();
        let (_handle, ()) = run.race(
            |heap| heap.enter(|s| Handle::new(s, s.alloc(object))),
            |heap| heap.enter(|s| s.collect_young()),
        );
        let found = run.heap.stats().live_objects == 1;
        run.heap.enter(|s| s.collect_young());
        probe.read();
        found
    });
}
