use crate::support::{List, Token, collect_as_paced, list, owe};
use gc_arena::{Arena, Collect, Collection, CollectionPhase, Gc, GcWeak, Rootable};
use std::{
    cell::Cell,
    panic::{AssertUnwindSafe, catch_unwind},
    rc::Rc,
};

#[track_caller]
fn panics<T>(work: impl FnOnce() -> T) {
    assert!(catch_unwind(AssertUnwindSafe(work)).is_err());
}

#[test]
fn a_callback_that_panics_keeps_what_it_stored() {
    let token = Token::default();
    let mut arena = Arena::<Rootable![List<'_, Gc<'_, Token>>]>::new(|mc| list(mc));
    arena.collect_all();
    panics(|| {
        arena.mutate(|mc, list| {
            let mut list = list.borrow_mut(mc);
            list.push(Gc::new(mc, token.clone()));
            panic!("in mutate");
        })
    });
    owe(&arena);
    panics(|| {
        arena.mark_debt().unwrap().finalize(|fc, list| {
            list.borrow_mut(fc).push(Gc::new(fc, token.clone()));
            panic!("in finalize");
        })
    });
    arena.collect_all();
    assert_eq!(token.alive(), 2);
    panics(|| arena.map_root::<Rootable![()]>(|_, _| panic!("in map_root")));
    assert_eq!(token.alive(), 0);
}

#[test]
fn a_trace_that_panics_between_two_children_loses_neither() {
    struct Fuse(Rc<Cell<bool>>);
    // SAFETY: it has no pointer.
    unsafe impl Collect for Fuse {
        fn trace(&self, _: &Collection) {
            assert!(!self.0.take(), "in trace");
        }
    }
    type Parent<'gc> = (Gc<'gc, Token>, GcWeak<'gc, Token>, Fuse, Gc<'gc, Token>);

    for way in 0..4 {
        let (token, armed) = (Token::default(), Rc::new(Cell::new(false)));
        let mut arena = Arena::<Rootable![List<'_, Gc<'_, Parent<'_>>>]>::new(|mc| list(mc));
        arena.collect_all();
        owe(&arena);
        if way == 3 {
            arena.mark_debt().unwrap();
        }
        arena.mutate(|mc, list| {
            let child = || Gc::new(mc, token.clone());
            let parent = (child(), Gc::downgrade(child()), Fuse(armed.clone()), child());
            list.borrow_mut(mc).push(Gc::new(mc, parent));
        });
        armed.set(true);
        panics(|| match way {
            0 => arena.collect_all(),
            1 => _ = arena.mark_debt(),
            _ => arena.collect_debt(),
        });
        assert_eq!((arena.collection_phase(), token.alive()), (CollectionPhase::Sleeping, 3));
        collect_as_paced(&mut arena);
        assert_eq!(token.alive(), 2);
        arena.mutate(|mc, list| assert!(list.borrow()[0].1.upgrade(mc).is_none()));
    }
}

#[test]
fn a_destructor_that_panics_runs_once_and_the_others_still_run() {
    #[derive(Collect)]
    #[collect(require_static)]
    struct Bomb(bool, #[expect(dead_code, reason = "it counts")] Token);
    impl Drop for Bomb {
        fn drop(&mut self) {
            assert!(!self.0, "in drop");
        }
    }

    for tombstones in [0, 10] {
        let token = Token::default();
        let mut arena = Arena::<Rootable![Vec<GcWeak<'_, Bomb>>]>::new(|mc| {
            let bombs: Vec<_> = (0..10).map(|n| Gc::new(mc, Bomb(n == 5, token.clone()))).collect();
            bombs.into_iter().take(tombstones).map(Gc::downgrade).collect()
        });
        panics(|| arena.collect_all());
        arena.mutate(|mc, bombs| {
            assert!(bombs.iter().all(|bomb| bomb.upgrade(mc).is_none()));
            Gc::new(mc, Bomb(false, token.clone()));
        });
        arena.collect_debt();
        assert_eq!(token.alive(), 1);
        arena.collect_all();
        assert_eq!(token.alive(), 0);
    }
}
