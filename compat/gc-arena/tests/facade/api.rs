use crate::support::{List, Token, collect_as_paced, list};
use gc_arena::{
    Arena, Collect, DynamicRootSet, Gc, GcWeak, Rootable, StaticCollect,
    barrier::{Write, field, unlock},
    lock::{Lock, RefLock},
    rootless_arena, unsize,
};
use std::{collections::*, fmt::Display, marker::PhantomData, rc::Rc, sync::Arc};

#[test]
fn only_the_unreachable_is_dropped_until_the_arena_is() {
    let token = Token::default();
    let mut arena = Arena::<Rootable![Gc<'_, Token>]>::new(|mc| Gc::new(mc, token.clone()));
    arena.mutate(|mc, _| _ = Gc::new(mc, token.clone()));
    assert_eq!(token.alive(), 2);
    arena.collect_all();
    assert_eq!(token.alive(), 1);
    let metrics = arena.metrics().clone();
    drop(arena);
    assert_eq!((token.alive(), metrics.total_allocation()), (0, 0));
    rootless_arena(|mc| _ = Gc::new(mc, token.clone()));
    assert_eq!(token.alive(), 0);
}

#[test]
fn the_root_can_be_changed_and_exchanged() {
    let token = Token::default();
    let mut arena = Arena::<Rootable![Option<Gc<'_, Token>>]>::new(|_| None);
    arena.collect_all();
    arena.mutate_root(|mc, root| *root = Some(Gc::new(mc, token.clone())));
    collect_as_paced(&mut arena);
    let mut arena = arena.map_root::<Rootable!['gc => Vec<Gc<'gc, Token>>]>(|mc, old| {
        vec![old.unwrap(), Gc::new(mc, token.clone())]
    });
    collect_as_paced(&mut arena);
    assert_eq!(token.alive(), 2);
    assert_eq!(arena.try_map_root::<Rootable![()], _>(|_, _| Err(7)).err(), Some(7));
    assert_eq!(token.alive(), 0);
    assert_eq!(Arena::<Rootable![()]>::try_new(|_| Err(8)).err(), Some(8));
}

#[test]
fn callbacks_and_arenas_nest() {
    let mut outer = Arena::<Rootable![List<'_, u32>]>::new(|mc| list(mc));
    outer.mutate(|mc, numbers| {
        let mut inner = Arena::<Rootable![Gc<'_, u32>]>::new(|mc| Gc::new(mc, 1));
        inner.collect_all();
        numbers.borrow_mut(mc).push(inner.mutate(|_, one| **one));
        outer.mutate(|mc, numbers| numbers.borrow_mut(mc).push(2));
    });
    outer.collect_all();
    outer.mutate(|_, numbers| assert_eq!(*numbers.borrow(), [1, 2]));
}

#[test]
fn every_container_keeps_each_of_its_parts() {
    #[derive(PartialEq, Eq, PartialOrd, Ord, Hash, Collect)]
    #[collect(no_drop)]
    struct Part<'gc>(Gc<'gc, Rc<()>>);

    let count = Rc::new(());
    let mut made = 0;
    let mut arena = Arena::<Rootable![Vec<Box<dyn Collect + '_>>]>::new(|mc| {
        let mut part = || {
            made += 1;
            Part(Gc::new(mc, count.clone()))
        };
        vec![
            Box::new((Some(part()), Ok::<_, ()>(part()), Err::<(), _>(part()), [part(), part()])),
            Box::new((Rc::new(part()), Arc::new(part()), Box::<[_]>::from([part()]))),
            Box::new((VecDeque::from([part()]), LinkedList::from([part()]))),
            Box::new((BTreeSet::from([part()]), BTreeMap::from([(part(), part())]))),
            Box::new((HashSet::from([part()]), HashMap::from([(part(), part())]))),
            Box::new((0..1000).map(|_| part()).collect::<Vec<_>>()),
            #[cfg(all(feature = "hashbrown", feature = "allocator-api2"))]
            {
                use allocator_api2::{boxed, vec};
                use std::hash::RandomState;
                let alloc = || gc_arena::allocator_api::MetricsAlloc::new(mc);
                let mut map = hashbrown::HashMap::with_hasher_in(RandomState::new(), alloc());
                let mut set = hashbrown::HashSet::with_hasher_in(RandomState::new(), alloc());
                let mut table = hashbrown::HashTable::new_in(alloc());
                let mut list = vec::Vec::new_in(alloc());
                map.insert(part(), part());
                set.insert(part());
                table.insert_unique(0, part(), |_| 0);
                list.push(part());
                Box::new((map, set, table, list, boxed::Box::new_in(part(), alloc())))
            },
        ]
    });
    arena.collect_all();
    assert_eq!(Rc::strong_count(&count) - 1, made);
}

#[test]
fn the_derive_knows_what_needs_tracing() {
    struct Foreign;
    #[derive(Collect)]
    #[collect(no_drop)]
    struct Plain<T, F>(T, #[collect(require_static)] F);
    #[derive(Collect)]
    #[collect(no_drop, bound = "")]
    struct Marker<T>(PhantomData<T>);
    #[derive(Collect)]
    #[collect(unsafe_drop, bound = "where T: Collect")]
    enum Tree<T> {
        Leaf { r#type: T },
        Branch(Vec<Tree<T>>),
    }
    #[derive(Collect)]
    #[collect(no_drop)]
    enum Never {}

    assert!(!Plain::<u8, Foreign>::needs_trace() && Plain::<Gc<u8>, Foreign>::needs_trace());
    assert!(!Marker::<Foreign>::needs_trace() && !StaticCollect::<Foreign>::needs_trace());
    assert!(!Never::needs_trace());
    let token = Token::default();
    let mut arena = Arena::<Rootable![Tree<Gc<'_, Token>>]>::new(|mc| {
        Tree::Branch(vec![Tree::Leaf { r#type: Gc::new(mc, token.clone()) }])
    });
    arena.collect_all();
    assert_eq!(token.alive(), 1);
}

#[test]
fn each_way_to_write_remembers_an_old_object() {
    type Slot<'gc> = Lock<Option<Gc<'gc, Token>>>;
    #[derive(Default, Collect)]
    #[collect(no_drop)]
    struct Big<'gc> {
        padding: [[u64; 32]; 32],
        far: Slot<'gc>,
        maybe: Option<Slot<'gc>>,
    }

    let token = Token::default();
    let mut arena =
        Arena::<Rootable![(Gc<'_, Big<'_>>, Gc<'_, Big<'_>>, Gc<'_, Slot<'_>>)]>::new(|mc| {
            let big = || Gc::new(mc, Big { maybe: Some(Lock::new(None)), ..Big::default() });
            (big(), big(), Gc::new(mc, Lock::new(None)))
        });
    arena.collect_all();
    arena.mutate(|mc, &(first, second, lock)| {
        let young = || Some(Gc::new(mc, token.clone()));
        unlock!(Gc::write(mc, first), Big, far).set(young());
        field!(Gc::write(mc, second), Big, maybe).as_write().unwrap().unlock().set(young());
        lock.set(mc, young());
    });
    collect_as_paced(&mut arena);
    assert_eq!(token.alive(), 3);

    let mut own = RefLock::new(1);
    *Write::from_mut(&mut own).unlock().borrow_mut() += 1;
    *Write::from_static(&own).unlock().borrow_mut() += 1;
    assert_eq!((own.take(), own.into_inner()), (3, 0));
}

#[test]
fn unsized_cast_aligned_and_empty_objects_keep_their_own_type() {
    #[derive(Collect)]
    #[collect(require_static)]
    #[repr(C, align(1024))]
    struct Aligned(u8, Token);

    let token = Token::default();
    type Pointers<'gc> = (Gc<'gc, dyn Display>, GcWeak<'gc, [u8]>, Gc<'gc, u8>, [Gc<'gc, ()>; 2]);
    let mut arena = Arena::<Rootable![Pointers<'_>]>::new(|mc| {
        // SAFETY: the struct starts with a `u8`.
        let first_byte = unsafe { Gc::cast::<u8>(Gc::new(mc, Aligned(5, token.clone()))) };
        let bytes = unsize!(Gc::downgrade(Gc::new(mc, [1u8, 2])) => [u8]);
        assert_eq!(*bytes.upgrade(mc).unwrap(), [1, 2]);
        (
            unsize!(Gc::new(mc, 42) => dyn Display),
            bytes,
            first_byte,
            [(); 2].map(|()| Gc::new(mc, ())),
        )
    });
    arena.collect_all();
    arena.mutate(|mc, &(shown, bytes, first_byte, [a, b])| {
        assert_eq!((shown.to_string().as_str(), *first_byte), ("42", 5));
        assert!(bytes.upgrade(mc).is_none() && !Gc::ptr_eq(a, b));
        assert_eq!(Gc::as_ptr(first_byte).addr() % 1024, 0);
        // SAFETY: it comes straight from `as_ptr`.
        assert!(Gc::ptr_eq(unsafe { Gc::from_ptr(Gc::as_ptr(a)) }, a));
    });
    drop(arena);
    assert_eq!(token.alive(), 0);
}

#[test]
fn a_dynamic_root_lasts_as_long_as_its_handles_and_fits_only_its_set() {
    let token = Token::default();
    let new = || Arena::<Rootable![DynamicRootSet<'_>]>::new(|mc| DynamicRootSet::new(mc));
    let (mut arena, other) = (new(), new());
    arena.collect_all();
    let stash = |arena: &Arena<Rootable![DynamicRootSet<'_>]>| {
        arena
            .mutate(|mc, set| set.stash::<Rootable![Gc<'_, Token>]>(mc, Gc::new(mc, token.clone())))
    };
    let kept = stash(&arena).clone();
    (0..100).for_each(|_| drop(stash(&arena)));
    collect_as_paced(&mut arena);
    assert_eq!(arena.mutate(|_, set| set.fetch(&kept).alive()), 1);
    other.mutate(|_, set| assert!(!set.contains(&kept) && set.try_fetch(&kept).is_err()));
    drop(kept);
    arena.collect_all();
    assert_eq!(token.alive(), 0);

    let outlives = stash(&arena);
    drop(arena);
    new().mutate(|_, set| assert!(!set.contains(&outlives)));
}

static_assertions::assert_not_impl_any!(Arena<Rootable![()]>: Send, Sync);
static_assertions::assert_not_impl_any!(Gc<'static, u8>: Send, Sync);
static_assertions::assert_not_impl_any!(gc_arena::Mutation<'static>: Send, Sync);
static_assertions::assert_not_impl_any!(gc_arena::Collection: Send, Sync);
static_assertions::assert_not_impl_any!(gc_arena::DynamicRoot<Rootable![()]>: Send, Sync);
static_assertions::assert_eq_size!(Option<Gc<u8>>, Option<GcWeak<u8>>, usize);
