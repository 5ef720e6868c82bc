//! Collector threads, and full collections that run between the mutators' steps.
//!
//! A slice of no time traces one object of a chain, so these cycles begin with most still to mark.

use crate::{
    harness::{Object, Probe, explore, explore_with},
    host::{REGION, on_collector_thread},
};
use kernel_gc::{AnyGc, Builder, GcAtomic, Shared, Visitor, WeakHandle, Weakness, prelude::*};
use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

/// Traces its value, reads its probe as it does, and notes when that is on a collector thread.
struct Watched<T> {
    value: T,
    probe: Object,
    helped: Arc<AtomicBool>,
}

// SAFETY: it visits its value, and the rest is `'static` and atomic.
unsafe impl<'gc, T: Trace<'gc>> Trace<'gc> for Watched<T> {
    type Of<'a> = Watched<T::Of<'a>>;
    const STEADY: bool = T::STEADY;

    fn trace<V: Visitor>(&self, visitor: &mut V) {
        self.probe.0.0.read();
        self.helped.fetch_or(on_collector_thread(), Relaxed);
        self.value.trace(visitor);
    }
}

impl<T> Watched<T> {
    fn new(value: T) -> Self {
        Self { value, probe: Probe::new().object(), helped: Arc::default() }
    }
}

#[derive(Trace)]
struct Node<'gc>(Watched<GcAtomic<'gc, Node<'gc>>>);

type Ref<'gc> = Gc<'gc, Node<'gc>>;

impl<'gc> Node<'gc> {
    fn new(s: &Scope<'gc, Shared>, next: Option<Ref<'gc>>) -> Ref<'gc> {
        s.alloc(Self(Watched::new(GcAtomic::new(next))))
    }

    fn next(&self) -> &GcAtomic<'gc, Node<'gc>> {
        &self.0.value
    }

    fn probe(&self) -> Probe {
        self.0.probe.0.0.clone()
    }
}

/// A chain of three that has grown old. Only its head is rooted.
fn chain<'s>(s: &mut Scope<'s, Shared>) -> Ref<'s> {
    let mut head = None::<Handle<Node<'static>>>;
    // One at a time, so that no minor collection has enough to call for help.
    for _ in 0..3 {
        s.scope((), |s, ()| {
            head = Some(Handle::new(s, Node::new(s, head.as_ref().map(|head| head.get(s)))));
            s.collect_young();
            out(())
        });
    }
    head.unwrap().get(s)
}

fn begin_cycle(s: &Scope<'_, Shared>) {
    assert!(!s.collect_for(Duration::ZERO));
}

fn end_cycle(s: &Scope<'_, Shared>) {
    assert!(s.collect_for(Duration::MAX));
    s.run_destructors();
}

fn with_a_helper(builder: Builder) -> Builder {
    builder.collector_threads(1)
}

/// The last node moves from the middle one, which is gray, to the head, which is black. The outcome
/// is whether the collector thread traced the middle one, and whether it traced the last.
#[test]
fn an_object_that_moves_behind_the_marker_is_found() {
    explore_with(with_a_helper, 2, &[(false, false), (true, false), (true, true)], |run| {
        run.heap.enter(|s| {
            let head = chain(s);
            begin_cycle(s);
            run.race_the_collector();
            let (probe, middle, last) = s.scope(head, |s, head| {
                let middle = head.next().load(s).unwrap();
                let last = middle.next().swap(s, None).unwrap();
                head.next().store(s, Some(last));
                out((Leaf(last.probe()), middle.0.helped.clone(), last.0.helped.clone()))
            });
            end_cycle(s);
            probe.read();
            (middle.load(Relaxed), last.load(Relaxed))
        })
    });
}

/// Of two young nodes that pass through a gray one, the first dies in a minor collection while the
/// cycle goes on. The outcome is whether the collector thread traced the gray one.
#[test]
fn objects_born_during_marking_live_and_die_by_minor_collections() {
    explore_with(with_a_helper, 2, &[false, true], |run| {
        run.heap.enter(|s| {
            let head = chain(s);
            begin_cycle(s);
            run.race_the_collector();
            let (Leaf([dies, stays]), helped) = s.scope(head, |s, head| {
                let middle = head.next().load(s).unwrap();
                let young = [(); 2].map(|()| Node::new(s, None));
                young.into_iter().for_each(|node| middle.next().store(s, Some(node)));
                out((Leaf(young.map(|node| node.probe())), middle.0.helped.clone()))
            });
            end_cycle(s);
            stays.read();
            assert!(dies.is_dead());
            let mut marked = 0;
            // The walk's own collection would trace a freed node that had been made old.
            s.walk_heap(|_| (marked += 1, std::ops::ControlFlow::Continue(())).1);
            assert_eq!(marked, 3);
            helped.load(Relaxed)
        })
    });
}

/// The outcome is whether the upgrade succeeded.
#[test]
fn an_upgrade_races_with_the_end_of_marking() {
    explore(2, &[false, true], |run| {
        let (weak, probe) = run.heap.enter(|s| {
            let target = Node::new(s, None);
            s.collect_young();
            (WeakHandle::new(s, target, Weakness::Short), target.probe())
        });
        let _head = run.heap.enter(|s| {
            let head = chain(s);
            begin_cycle(s);
            Handle::new(s, head)
        });
        let upgrade = move |heap: &Heap<Shared>| {
            heap.enter(|s| {
                let upgraded = weak.upgrade(s).is_some();
                s.safepoint();
                upgraded.then(|| probe.read()).is_some()
            })
        };
        run.race(upgrade, |heap| heap.enter(|s| end_cycle(s))).0
    });
}

/// A chain goes back and forth between two markers' parts of the heap, so each rests while the
/// other has the only work. The outcome is whether the collector thread took part.
#[test]
fn parallel_marking_does_not_end_while_work_is_in_the_mail() {
    type Hop<'gc, const PART: usize> = Watched<(Option<AnyGc<'gc>>, [u8; PART])>;
    explore_with(with_a_helper, 2, &[false, true], |run| {
        run.heap.enter(|s| {
            let (_head, helped) = s.no_gc((), |cx, ()| {
                let mut head = Gc::erase(cx.alloc(Hop::<0>::new((None, []))));
                // These fill the first region, and the second has another owner.
                (0..REGION / 2048).for_each(|_| _ = cx.alloc([0u8; 2048]));
                let helped = Arc::<AtomicBool>::default();
                for _ in 0..2 {
                    let far = Hop::<1> { helped: helped.clone(), ..Hop::new((Some(head), [0])) };
                    head = cx.alloc(Hop::<0>::new((Some(cx.alloc(far).into()), []))).into();
                }
                out((head, helped))
            });
            s.collect_young();
            assert_eq!(s.stats().live_objects, 5);
            helped.load(Relaxed)
        })
    });
}

/// After a cycle the collector thread sweeps, while the mutator takes spans. The outcome is whether
/// the new object got the dead one's slot.
#[test]
fn the_sweeper_leaves_new_spans_alone() {
    let settings = |builder| with_a_helper(builder).pause_goal(Duration::from_secs(1));
    explore_with(settings, 2, &[false, true], |run| {
        let dead = run.heap.enter(|s| {
            let kept = Handle::new(s, s.alloc(0u16));
            let dead = s.object_id(s.alloc(0u8));
            s.collect_young();
            (dead, kept)
        });
        run.heap.enter(|s| {
            assert!(s.collect_for(Duration::MAX));
            run.race_the_collector();
            let (first, second) = (s.alloc(1u32), s.alloc(2u64));
            s.collect_young();
            assert_eq!((*first, *second, s.stats().live_objects), (1, 2, 3));
            s.object_id(first) == dead.0
        })
    });
}

/// The outcome is whether the collector thread got to trace before the heap closed.
#[test]
fn a_heap_closes_in_the_middle_of_a_cycle() {
    explore_with(with_a_helper, 3, &[false, true], |run| {
        let helped = run.heap.enter(|s| {
            let head = chain(s);
            let helped =
                s.scope(head, |s, head| out(head.next().load(s).unwrap().0.helped.clone()));
            begin_cycle(s);
            run.race_the_collector();
            helped
        });
        drop(run);
        helped.load(Relaxed)
    });
}
