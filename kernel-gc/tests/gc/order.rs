//! The order inside one collection, with a test at each boundary: togglerefs, ephemerons, short weak
//! references, the finalizer queue, ephemerons again, and then the long weak references.

use crate::support::{Counter, Link, inside, link, strict_heap};
use kernel_gc::{
    Ephemeron, Finalizer::Ordinary, Toggle, ToggleRef, Weak, WeakHandle, Weakness, prelude::*,
};

/// Makes a scene in a scope of its own, collects once, and looks at what the scene returned. It
/// does so with a minor collection, a full one, and a full one after all has grown old.
macro_rules! after_one_collection {
    (|$s:ident| $make:expr, |$scene:pat_param| $look:expr) => {
        for (aged, full) in [(false, false), (false, true), (true, true)] {
            strict_heap().enter(|$s| {
                let $scene = $s.scope((), |$s, ()| {
                    let scene = $make;
                    if aged {
                        $s.collect_young();
                    }
                    out(scene)
                });
                if full {
                    $s.collect()
                } else {
                    $s.collect_young()
                }
                $look
            });
        }
    };
}

fn finalizable<'s>(s: &Scope<'s>, next: Option<Gc<'s, Link<'s>>>) -> Gc<'s, Link<'s>> {
    let object = link(s, 0, next);
    s.register_finalizer(object, Ordinary).unwrap();
    object
}

#[test]
fn a_strong_toggleref_is_marked_before_ephemerons_settle() {
    after_one_collection!(
        |s| {
            let key = s.alloc(0);
            (
                Leaf(ToggleRef::new(s, key, "", || Toggle::Strong)),
                Ephemeron::new(s, key, s.alloc(1)),
            )
        },
        |(_toggle, pair)| assert_eq!(pair.value(s).as_deref(), Some(&1))
    );
}

#[test]
fn ephemerons_settle_before_short_references_are_cleared_or_finalizers_queued() {
    after_one_collection!(
        |s| {
            let (key, middle, value) = (s.alloc(0), s.alloc(1), finalizable(s, None));
            let pairs = (Ephemeron::new(s, middle, value), Ephemeron::new(s, key, middle));
            (key, pairs, Weak::new(s, value), Leaf(WeakHandle::new(s, value, Weakness::Short)))
        },
        |(_, _, weak, handle)| {
            assert!(!weak.is_cleared() && handle.upgrade(s).is_some());
            assert!(s.next_finalizable().is_none());
        }
    );
}

#[test]
fn short_references_are_cleared_before_finalizers_revive_their_targets() {
    after_one_collection!(
        |s| {
            let child = link(s, 1, None);
            let object = finalizable(s, Some(child));
            (
                Weak::new(s, object),
                Weak::new(s, child),
                Leaf(WeakHandle::new(s, child, Weakness::Short)),
            )
        },
        |(to_object, to_child, handle)| {
            let _revived = s.next_finalizable().unwrap();
            s.collect();
            assert!(to_object.is_cleared() && to_child.is_cleared() && handle.upgrade(s).is_none());
        }
    );
}

#[test]
fn all_dead_objects_are_queued_before_any_is_traced() {
    after_one_collection!(
        |s| {
            let first = finalizable(s, None);
            first.next.set(s, Some(finalizable(s, Some(finalizable(s, Some(first))))));
            0
        },
        |_| assert_eq!(std::iter::from_fn(|| s.next_finalizable()).count(), 3)
    );
}

#[test]
fn a_key_that_a_finalizer_revives_keeps_its_value() {
    after_one_collection!(
        |s| {
            let (key, value) = (link(s, 1, None), link(s, 2, None));
            finalizable(s, Some(key));
            (
                Ephemeron::new(s, value, s.alloc(3)),
                Ephemeron::new(s, key, value),
                Weak::new(s, value),
            )
        },
        |(second, first, weak)| {
            assert_eq!((first.value(s).unwrap().value, *second.value(s).unwrap()), (2, 3));
            assert!(weak.is_cleared());
        }
    );
}

#[test]
fn an_ephemeron_that_a_finalizer_revives_is_settled_too() {
    after_one_collection!(
        |s| {
            let key = s.alloc(0);
            let pairs = [Ephemeron::new(s, key, s.alloc(1)), Ephemeron::new(s, s.alloc(0), key)];
            s.register_finalizer(s.alloc(pairs), Ordinary).unwrap();
            key
        },
        |_| {
            let pairs = s.next_finalizable().unwrap().downcast::<[Gc<Ephemeron<Gc<i32>>>; 2]>(s);
            let [kept, lost] = *pairs.unwrap();
            assert!(kept.value(s).as_deref() == Some(&1) && lost.is_cleared());
        }
    );
}

#[test]
fn long_references_ephemerons_and_weak_togglerefs_last_until_the_object_is_freed() {
    after_one_collection!(
        |s| {
            let object = finalizable(s, None);
            let handle = WeakHandle::new(s, object, Weakness::Long);
            let toggle = ToggleRef::new(s, object, "", || Toggle::Weak);
            let weak = Weak::try_new(s, object, Weakness::Long).unwrap();
            (weak, Ephemeron::new(s, object, ()), Leaf((handle, toggle)))
        },
        |(weak, pair, Leaf((handle, toggle)))| {
            for gone in [false, true] {
                assert_eq!((weak.is_cleared(), pair.is_cleared()), (gone, gone));
                inside(s, (), |s, ()| {
                    assert_eq!(
                        [handle.upgrade(s).is_none(), toggle.upgrade(s).is_none()],
                        [gone; 2]
                    );
                    assert_eq!(s.next_finalizable().is_none(), gone);
                });
                s.collect();
            }
        }
    );
}

#[test]
fn a_weak_toggleref_that_awaits_its_finalizer_is_still_asked_and_may_turn_strong() {
    let (heap, asked) = (strict_heap(), Counter::default());
    let decide = move || if asked.add() == 1 { Toggle::Weak } else { Toggle::Strong };
    let toggle = heap.enter(|s| ToggleRef::new(s, finalizable(s, None), "", decide));
    heap.collect();
    assert!(heap.enter(|s| s.next_finalizable().is_some()));
    heap.collect();
    assert!(heap.enter(|s| toggle.upgrade(s).is_some()));
}

#[test]
fn a_toggleref_is_not_asked_again_once_dropped_or_collected() {
    for word in [Toggle::Drop, Toggle::Weak] {
        let (heap, asked) = (strict_heap(), Counter::default());
        let counter = asked.clone();
        let decide = move || (counter.add(), word).1;
        let toggle = heap.enter(|s| ToggleRef::new(s, s.alloc(0), "", decide));
        heap.collect();
        heap.collect();
        assert!(heap.enter(|s| toggle.upgrade(s).is_none()));
        assert_eq!((asked.get(), heap.stats().live_objects), (1, 0));
    }
}

#[test]
fn an_old_key_keeps_its_young_value_through_a_minor_collection() {
    strict_heap().enter(|s| {
        let pair = s.scope((), |s, ()| {
            let key = s.alloc(0);
            s.collect_young();
            out(Ephemeron::new(s, key, s.alloc(1)))
        });
        s.collect_young();
        assert_eq!(pair.value(s).as_deref(), Some(&1));
    });
}

#[test]
fn minor_collections_never_free_clear_or_finalize_an_old_object() {
    for len in [1, 10_000] {
        let (heap, drops) = (strict_heap(), Counter::default());
        heap.enter(|s| {
            let weak = s.scope((), |s, ()| {
                let object = s.alloc_with(len, |n| (n == 0).then(|| drops.witness()));
                s.collect_young();
                s.register_finalizer(object, Ordinary).unwrap();
                out(Weak::new(s, object))
            });
            (0..3).for_each(|_| s.collect_young());
            assert!(!weak.is_cleared() && s.next_finalizable().is_none() && drops.get() == 0);
        });
    }
}
