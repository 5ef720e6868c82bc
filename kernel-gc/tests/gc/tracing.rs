//! `Trace` finds every pointer: in each container, and in whatever the derive is given.

use crate::support::{inside, link, strict_heap};
use kernel_gc::{Keyed, Shown, prelude::*, trait_object, unsize};
use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque},
    num::{Saturating, Wrapping},
    ops::{Bound, ControlFlow},
};

/// Checks that each value keeps alive the object that `$it` points to, and nothing else does.
macro_rules! assert_each_holds {
    (|$it:ident| $($value:expr),* $(,)?) => {$(
        strict_heap().enter(|s| {
            s.scope((), |s, ()| {
                let $it = s.alloc(7u32);
                out(s.alloc($value))
            });
            s.collect_young();
            s.collect();
            assert_eq!(s.stats().live_objects, 2, "{}", stringify!($value));
        });
    )*};
}

#[test]
fn every_parameter_of_every_container_is_traced() {
    assert_each_holds!(
        |it| Some(it),
        Ok::<_, ()>(it),
        Err::<(), _>(it),
        ControlFlow::<_, ()>::Break(it),
        ControlFlow::<(), _>::Continue(it),
        Bound::Included(it),
        Bound::Excluded(it),
        Some(it)..None,
        None..Some(it),
        Some(it)..=None,
        None..=Some(it),
        Reverse(it),
        Wrapping(it),
        Saturating(it),
        [None, None, Some(it)],
        Box::new(it),
        Box::<[_]>::from([it]),
        vec![it],
        VecDeque::from([it]),
        LinkedList::from([it]),
        BinaryHeap::from([it]),
        BTreeSet::from([it]),
        HashSet::from([it]),
        BTreeMap::from([(it, 0)]),
        BTreeMap::from([(0, it)]),
        HashMap::from([(it, 0)]),
        HashMap::from([(0, it)]),
        Keyed { key: it, value: 0 },
        Keyed { key: Shown(0u32), value: it },
        (it,),
        (0, it),
        (it, 0, 0, 0, 0, 0, 0, 0),
        (0, 0, 0, 0, 0, 0, 0, it),
        GcCell::new(it),
        GcRefCell::new(it),
        kernel_gc::GcMutex::new(it),
        kernel_gc::GcAtomic::new(Some(it)),
        kernel_gc::ById(it),
        Gc::erase(it),
    );
}

#[test]
fn the_derive_traces_structs_enums_and_generics() {
    #[derive(Trace)]
    struct Named<'gc> {
        #[trace(skip)]
        _skipped: std::ops::RangeFull,
        #[trace(name = "other")]
        r#type: Gc<'gc, u32>,
    }
    #[derive(Trace)]
    struct Tuple<'gc>(u8, Gc<'gc, u32>);
    #[derive(Trace)]
    enum Either<A, B = ()> {
        Left(A),
        Right { value: B },
    }
    #[derive(Trace)]
    struct Mixed<T, S: 'static, const N: usize>([T; N], #[trace(skip)] S);
    assert_each_holds!(
        |it| Named { _skipped: .., r#type: it },
        Tuple(0, it),
        Either::<_>::Left(it),
        Either::<(), _>::Right { value: it },
        Mixed([it; 2], ..),
    );
}

#[test]
fn a_trait_object_keeps_its_fields_and_passes_through_handles() {
    trait Named<'gc> {
        fn name(&self) -> Gc<'gc, str>;
    }
    trait_object!('gc, Named<'gc>);
    impl<'gc> Named<'gc> for (u8, Gc<'gc, str>) {
        fn name(&self) -> Gc<'gc, str> {
            self.1
        }
    }
    let heap = strict_heap();
    let handle = heap
        .enter(|s| Handle::new(s, unsize!(s.alloc((0u8, s.alloc_str("kept"))) => dyn Named<'_>)));
    heap.collect();
    heap.enter(|s| assert_eq!(&*handle.get(s).name(), "kept"));
}

#[test]
fn a_long_list_needs_no_native_stack() {
    let heap = Heap::new();
    heap.enter(|s| {
        s.no_gc((), |cx, ()| out((0..200_000).fold(None, |rest, n| Some(link(cx, n, rest)))));
        s.collect();
    });
    assert_eq!(heap.stats().live_objects, 200_000);
}

#[test]
fn a_graph_wider_than_the_mark_stack_is_marked_whole() {
    for collect in [|s: &Scope<'_>| s.collect(), |s: &Scope<'_>| s.collect_young()] {
        strict_heap().enter(|s| {
            s.no_gc((), |cx, ()| {
                let pair = |n| link(cx, n, Some(link(cx, n, None)));
                let large = cx.alloc_with(3000, |n| pair(n as u64));
                out(cx.alloc((large, Vec::from_iter((0..12_000).map(pair)))))
            });
            collect(s);
            assert_eq!(s.stats().live_objects, 30_002);
        });
    }
}

#[test]
fn a_scope_holds_what_it_reads_and_lets_go_when_it_ends() {
    strict_heap().enter(|s| {
        let head = s.scope((), |s, ()| out(link(s, 0, Some(link(s, 1, None)))));
        inside(s, head, |s, head| {
            let unlinked = head.next.replace(s, None).unwrap();
            s.collect();
            assert_eq!((unlinked.value, s.stats().live_objects), (1, 2));
        });
        s.collect();
        assert_eq!(s.stats().live_objects, 1);
    });
}

#[test]
fn repeat_holds_only_its_state() {
    strict_heap().enter(|s| {
        s.repeat((0u64, None::<Gc<u64>>), |s, (turn, last)| {
            s.collect();
            assert_eq!(s.stats().live_objects, usize::from(turn > 0));
            assert_eq!(last.map_or(0, |last| *last), turn);
            let next = (turn + 1, Some(s.alloc(turn + 1)));
            out(if turn < 5 { ControlFlow::Continue(next) } else { ControlFlow::Break(()) })
        });
    });
}

#[test]
fn roots_on_many_pages_survive_as_scopes_come_and_go() {
    fn descend(s: &mut Scope<'_>, depth: u64) {
        let mine = Vec::from_iter((0..100).map(|_| s.alloc(depth)));
        for _ in 0..if depth % 4 == 1 { 2 } else { depth.min(1) } {
            inside(s, (), |s, ()| descend(s, depth - 1));
            s.collect_young();
        }
        assert!(mine.iter().all(|value| **value == depth));
    }
    strict_heap().enter(|s| descend(s, 9));
}

#[test]
fn a_chain_is_counted_once_through_large_links_and_round_a_cycle() {
    #[derive(Trace)]
    enum Chain<'gc> {
        Small(Gc<'gc, Self>),
        Large(Gc<'gc, [Option<Gc<'gc, Self>>]>),
        Back(GcCell<Option<Gc<'gc, Self>>>),
    }
    crate::support::strict_heap().enter(|s| {
        s.scope((), |s, ()| {
            let last = s.alloc(Chain::Back(GcCell::new(None)));
            let first = (1..3000).fold(last, |next, n| match n % 100 {
                0 => s.alloc(Chain::Large(s.alloc_with(9000, |at| (at == 8000).then_some(next)))),
                _ => s.alloc(Chain::Small(next)),
            });
            let Chain::Back(back) = &*last else { unreachable!() };
            back.set(s, Some(first));
            out(first)
        });
        s.collect();
        assert_eq!(s.stats().live_objects, 3000 + 29);
    });
}
