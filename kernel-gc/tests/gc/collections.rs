//! The containers, against `std`'s, and against keys that misbehave.

use crate::support::{inside, strict, strict_heap};
use fastrand::Rng;
use kernel_gc::{ById, Interner, Shown, WeakMap, prelude::*};
use std::{
    collections::BTreeMap,
    hash::{Hash, Hasher},
    ops::ControlFlow::Continue,
    rc::Rc,
    time::Duration,
};

#[test]
fn a_vec_behaves_as_stds_does() {
    let heap: Heap = strict().stress(5).build().unwrap();
    heap.enter(|s| {
        let (real, mut model, mut random) =
            (s.alloc(GcVec::<Gc<u32>>::new()), Vec::new(), Rng::with_seed(1));
        for n in 0..1500u32 {
            inside(s, real, |s, real| {
                let (at, value) = (random.usize(..=model.len()), |gc: Gc<'_, u32>| *gc);
                let exists = at < model.len();
                match random.u32(..100) {
                    0..60 => (real.push(s, s.alloc(n)), model.push(n)).0,
                    60..70 if exists => (real.set(s, at, s.alloc(n)), model[at] = n).0,
                    70..80 => assert_eq!(real.pop(s).map(value), model.pop()),
                    80..88 => {
                        assert_eq!(real.remove(s, at).map(value), exists.then(|| model.remove(at)))
                    }
                    88..97 => assert_eq!(
                        real.swap_remove(s, at).map(value),
                        exists.then(|| model.swap_remove(at))
                    ),
                    97 => (real.truncate(s, at), model.truncate(at)).0,
                    98 => (real.clear(s), model.clear()).0,
                    _ => real.try_reserve(s, at).unwrap(),
                }
                assert_eq!(Vec::from_iter(real.iter(s).map(value)), model);
            });
        }
    });
}

/// Its hash has so few values that probes collide and wrap around.
#[derive(Clone, Copy, PartialEq, Eq, Trace)]
struct Colliding(u32);

impl Hash for Colliding {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.0 % 5).hash(hasher);
    }
}

#[test]
fn a_map_behaves_as_stds_does() {
    let heap: Heap = strict().stress(5).build().unwrap();
    heap.enter(|s| {
        let (real, mut model, mut random) =
            (s.alloc(GcMap::<Colliding, Gc<u32>>::new()), BTreeMap::new(), Rng::with_seed(1));
        for n in 0..1500u32 {
            inside(s, real, |s, real| {
                let (key, value) = (random.u32(..40), |gc: Gc<'_, u32>| *gc);
                let (found, expected) = match random.u32(..100) {
                    0..50 => (real.insert(s, Colliding(key), s.alloc(n)), model.insert(key, n)),
                    50..85 => (real.remove(s, &Colliding(key)), model.remove(&key)),
                    85 => (real.clear(s), model.clear(), (None, None)).2,
                    _ => (real.get(s, &Colliding(key)), model.get(&key).copied()),
                };
                assert_eq!((found.map(value), real.len()), (expected, model.len()));
                assert_eq!(BTreeMap::from_iter(real.iter(s).map(|(k, v)| (k.0, *v))), model);
            });
        }
    });
}

#[test]
fn a_map_of_many_buckets_behaves_as_stds_does() {
    let heap: Heap = Heap::builder().pause_goal(Duration::from_micros(500)).build().unwrap();
    heap.enter(|s| {
        let (real, mut model, mut random) =
            (s.alloc(GcMap::<u32, Gc<u32>>::new()), BTreeMap::new(), Rng::with_seed(2));
        for n in 0..260_000u32 {
            inside(s, real, |s, real| {
                let key = random.u32(..2_000_000);
                let (found, expected) = match n % 16 {
                    0 => (real.remove(s, &key), model.remove(&key)),
                    _ => (real.insert(s, key, s.alloc(n)), model.insert(key, n)),
                };
                assert_eq!((found.map(|value| *value), real.len()), (expected, model.len()));
            });
        }
        assert_eq!(s.verify(), Ok(()));
        assert_eq!(real.iter(s).count(), model.len());
        assert!(real.iter(s).all(|(key, value)| model[&key] == *value));
        s.walk_heap(|object| {
            assert!(object.size < 256 << 10, "growing this would be a stall");
            Continue(())
        });
    });
}

#[test]
fn a_map_grows_past_the_last_split_of_keys_that_hash_alike() {
    #[derive(Clone, Copy, PartialEq, Eq, Trace)]
    struct Alike(u32);
    impl Hash for Alike {
        fn hash<H: Hasher>(&self, _: &mut H) {}
    }
    Heap::new().enter(|s| {
        let map = GcMap::new();
        (0..3100).for_each(|n| assert_eq!(map.insert(s, Alike(n), n), None));
        assert_eq!((map.len(), map.get(s, &Alike(7))), (3100, Some(7)));
    });
}

#[test]
fn a_destructor_may_change_a_map_while_it_splits() {
    type Map = GcMap<'static, u32, u32>;
    struct Meddler(Rc<Heap>, Handle<Map>, bool);
    impl Drop for Meddler {
        fn drop(&mut self) {
            self.0.enter(|s| match self.1.get(s) {
                map if self.2 => map.clear(s),
                map => (5000..5400).for_each(|n| _ = map.insert(s, n, n)),
            });
        }
    }
    for (clears, expected) in [(true, 1), (false, 3473)] {
        let heap: Rc<Heap> = Rc::new(strict().verify(false).stress(1).build().unwrap());
        heap.enter(|s| {
            let map = s.alloc(GcMap::new());
            (0..3072u32).for_each(|n| _ = map.insert(s, n, n));
            let meddler = Meddler(Rc::clone(&heap), Handle::new(s, map), clears);
            inside(s, (), |s, ()| _ = s.alloc(Leaf(meddler)));
            map.insert(s, 3072, 3072);
            assert_eq!((map.len(), map.iter(s).count()), (expected, expected));
            assert!(map.iter(s).all(|(key, value)| map.get(s, &key) == Some(value)));
            assert_eq!(s.verify(), Ok(()));
        });
    }
}

#[test]
fn a_path_through_a_large_map_shows_only_the_key() {
    let heap = Heap::new();
    let _map = heap.enter(|s| {
        let map = s.alloc(GcMap::<Shown<u32>, Gc<[u8]>>::new());
        (7_770_000..7_774_000)
            .for_each(|key| _ = map.insert(s, Shown(key), s.alloc_slice(&[0; 500])));
        Handle::named(s, map, "files")
    });
    let profiler = heap.attach(profilers::stock::Retainers::default()).unwrap();
    heap.snapshot();
    let report = heap.detach(profiler).unwrap().report.to_string();
    assert!(report.starts_with("files → GcMap<Shown<u32>, Gc<[u8]>>[777"), "{report}");
}

#[test]
fn keys_go_by_value_unless_they_ask_for_identity() {
    Heap::new().enter(|s| {
        let (by_value, by_id) = (GcMap::new(), GcMap::new());
        for key in [s.alloc_str("same"), s.alloc_str("same")] {
            by_value.insert(s, key, ());
            by_id.insert(s, ById(key), ());
        }
        assert_eq!((by_value.len(), by_id.len()), (1, 2));
    });
}

#[test]
fn a_container_on_the_native_stack_keeps_its_storage() {
    strict_heap().enter(|s| {
        let vec = s.scope((), |s, ()| {
            let vec = GcVec::new();
            (0..20).for_each(|n| vec.push(s, s.alloc(n)));
            s.collect();
            out(vec)
        });
        s.collect();
        assert!(vec.iter(s).map(|value| *value).eq(0..20));
    });
}

#[test]
fn an_interner_keeps_nothing_alive_and_does_not_grow_with_the_dead() {
    Heap::new().enter(|s| {
        let names = s.alloc(Interner::<str>::new());
        let kept = names.intern_str(s, "kept");
        for round in 0..50 {
            inside(s, names, |s, names| {
                (0..100).for_each(|n| _ = names.intern_str(s, &format!("{round} {n}")))
            });
            s.collect();
        }
        assert!(Gc::ptr_eq(kept, names.intern_str(s, "kept")));
        assert_eq!(names.count(s), 1);
        assert!(s.stats().live_bytes < 32 << 10, "{:?}", s.stats());
    });
}

#[test]
fn a_chain_of_ephemerons_lives_and_dies_with_its_first_key_in_any_order() {
    for seed in 0..3 {
        strict_heap().enter(|s| {
            let map = s.alloc(WeakMap::<Gc<usize>>::new());
            inside(s, map, |s, map| {
                s.scope(map, |s, map| {
                    let keys = Vec::from_iter((0..=2000).map(|n| s.alloc(n)));
                    let mut order = Vec::from_iter(0..2000);
                    Rng::with_seed(seed).shuffle(&mut order);
                    order.into_iter().for_each(|n| _ = map.insert(s, keys[n], keys[n + 1]));
                    out(keys[0])
                });
                s.collect_young();
                s.collect();
                assert_eq!(map.count(s), 2000);
            });
            s.collect();
            assert_eq!(map.count(s), 0);
        });
    }
}
