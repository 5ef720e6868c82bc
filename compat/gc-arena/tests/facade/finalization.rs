use crate::support::{List, Token, collect_as_paced, list, owe};
use gc_arena::{Arena, Collect, Collection, CollectionPhase::*, Gc, GcWeak, Rootable};
use std::cell::RefCell;

type Pair<'gc> = (Token, Gc<'gc, Token>);

fn weakly_held(token: &Token) -> Arena<Rootable![(GcWeak<'_, Pair<'_>>, List<'_, Gc<'_, Token>>)]> {
    Arena::new(|mc| {
        let pair = Gc::new(mc, (token.clone(), Gc::new(mc, token.clone())));
        (Gc::downgrade(pair), list(mc))
    })
}

#[test]
fn the_phases_follow_the_calls() {
    let token = Token::default();
    let mut arena = weakly_held(&token);
    assert!(arena.mark_debt().is_none());
    assert_eq!(arena.collection_phase(), Sleeping);
    arena.mark_all().unwrap().finalize(|fc, (weak, _)| assert!(weak.is_dead(fc)));
    assert_eq!(arena.collection_phase(), Marked);
    arena.mutate(|mc, (_, list)| list.borrow_mut(mc).clear());
    assert_eq!(arena.collection_phase(), Marking);
    arena.mark_all().unwrap().start_collecting();
    assert_eq!((arena.collection_phase(), token.alive()), (Collecting, 2));
    assert!(arena.mark_all().is_none());
    arena.mutate(|mc, (weak, _)| assert!(weak.upgrade(mc).is_none()));
    arena.collect_debt();
    assert_eq!((arena.collection_phase(), token.alive()), (Sleeping, 0));
}

#[test]
fn resurrection_is_transitive_after_marking_again_and_lasts_one_collection() {
    for minor in [false, true] {
        let token = Token::default();
        let mut arena = weakly_held(&token);
        owe(&arena);
        let marked = if minor { arena.mark_debt() } else { arena.mark_all() };
        marked.unwrap().finalize(|fc, (weak, _)| {
            let pair = weak.resurrect(fc).unwrap();
            assert!(!weak.is_dead(fc) && Gc::is_dead(fc, pair.1));
        });
        assert_eq!(arena.collection_phase(), Marking);
        arena.mark_all().unwrap().finalize(|fc, (weak, _)| {
            assert!(!Gc::is_dead(fc, weak.upgrade(fc).unwrap().1));
        });
        arena.collect_all();
        assert_eq!(token.alive(), 2);
        arena.collect_all();
        assert_eq!(token.alive(), 0);
        arena.mark_all().unwrap().finalize(|fc, (weak, _)| {
            assert!(weak.is_dead(fc) && weak.resurrect(fc).is_none());
        });
    }
}

#[test]
fn what_a_finalizer_stores_or_allocates_survives() {
    let token = Token::default();
    let mut arena = weakly_held(&token);
    arena.mark_all().unwrap().finalize(|fc, (weak, list)| {
        list.borrow_mut(fc).extend([weak.upgrade(fc).unwrap().1, Gc::new(fc, token.clone())]);
        Gc::new(fc, token.clone());
    });
    arena.collect_all();
    assert_eq!(token.alive(), 2);
}

#[test]
fn a_tombstone_keeps_its_address_until_no_weak_pointer_is_left() {
    let mut arena = Arena::<Rootable![Vec<GcWeak<'_, u64>>]>::new(|mc| {
        (0..1000).map(|n| Gc::downgrade(Gc::new(mc, n))).collect()
    });
    collect_as_paced(&mut arena);
    arena.collect_all();
    let with_tombstones = arena.metrics().total_gc_allocation();
    arena.mutate_root(|mc, dead| {
        for new in (0..2000).map(|n| Gc::downgrade(Gc::new(mc, n))) {
            assert!(dead.iter().all(|&old| !GcWeak::ptr_eq(old, new)));
        }
        assert!(dead.drain(..).all(|old| old.upgrade(mc).is_none()));
    });
    arena.collect_all();
    assert_eq!(with_tombstones - arena.metrics().total_gc_allocation(), 1000 * 16);
    arena.mutate(|mc, _| {
        assert!((0..4000u64).all(|n| Gc::downgrade(Gc::new(mc, n)).upgrade(mc).is_some()));
    });
}

#[test]
fn a_trace_can_prune_its_own_table() {
    struct Interner<'gc>(RefCell<Vec<GcWeak<'gc, String>>>);
    // SAFETY: it traces what it keeps, and gains nothing after it is made.
    unsafe impl Collect for Interner<'_> {
        fn trace(&self, cc: &Collection) {
            self.0.borrow_mut().retain(|weak| !weak.is_dropped(cc));
            self.0.borrow().trace(cc);
        }
    }

    let mut arena = Arena::<Rootable![(Gc<'_, String>, Interner<'_>)]>::new(|mc| {
        let words = ["kept", "lost"].map(|word| Gc::new(mc, word.to_owned()));
        (words[0], Interner(RefCell::new(words.map(Gc::downgrade).into())))
    });
    arena.collect_all();
    arena.collect_all();
    arena.mutate(|mc, (_, interner)| {
        let [word] = interner.0.borrow()[..] else { panic!("one word should be left") };
        assert_eq!(*word.upgrade(mc).unwrap(), "kept");
    });
}
