// The workloads on gc-arena. examples/piccolo/measure includes this file, for version 0.5.

use crate::{Rng, depths, fold, median_of_five};
use gc_arena::lock::{Lock, RefLock};
use gc_arena::{Arena, Collect, Gc, Mutation, Rootable, barrier::unlock};
use std::{iter::successors, mem::ManuallyDrop, ops::Range};

#[derive(Collect)]
#[collect(no_drop)]
struct Tree<'gc>(Option<Gc<'gc, Tree<'gc>>>, Option<Gc<'gc, Tree<'gc>>>);

#[derive(Collect)]
#[collect(no_drop)]
struct Entry<'gc> {
    key: u32,
    payload: Gc<'gc, Box<[u8]>>,
}

#[derive(Collect)]
#[collect(no_drop)]
struct Node<'gc> {
    id: u32,
    prev: Option<Gc<'gc, Node<'gc>>>,
    random: Lock<[Option<Gc<'gc, Node<'gc>>>; 3]>,
}

type Array<'gc> = Gc<'gc, RefLock<Vec<Option<Gc<'gc, Entry<'gc>>>>>>;

/// Splits `0..n` into the pieces that run in one `mutate` call.
fn batches(n: usize) -> impl Iterator<Item = Range<usize>> {
    (0..n).step_by(1024).map(move |i| i..n.min(i + 1024))
}

fn build<'gc>(mc: &Mutation<'gc>, depth: usize) -> Gc<'gc, Tree<'gc>> {
    let child = || (depth > 0).then(|| build(mc, depth - 1));
    Gc::new(mc, Tree(child(), child()))
}

fn count(tree: &Tree) -> u64 {
    match tree {
        Tree(Some(left), Some(right)) => 1 + count(left) + count(right),
        _ => 1,
    }
}

pub fn trees(depth: usize) -> u64 {
    let arena = Arena::<Rootable![Option<Gc<'_, Tree<'_>>>]>::new(|_| None);
    let mut arena = ManuallyDrop::new(arena);
    let mut sum = arena.mutate(|mc, _| count(&build(mc, depth + 1)));
    arena.collect_debt();
    arena.mutate_root(|mc, kept| *kept = Some(build(mc, depth)));
    for d in depths(depth) {
        arena.collect_debt();
        sum += arena.mutate(|mc, _| count(&build(mc, d)));
    }
    sum + arena.mutate(|_, kept| kept.map_or(0, |tree| count(&tree)))
}

fn entry<'gc>(mc: &Mutation<'gc>, rng: &mut Rng, key: usize) -> Gc<'gc, Entry<'gc>> {
    let payload = rng.payload(key, |bytes| Gc::new(mc, bytes.into()));
    let key = key as u32;
    Gc::new(mc, Entry { key, payload })
}

pub fn cache(n: usize, ops: usize) -> u64 {
    let mut arena = ManuallyDrop::new(Arena::<Rootable![[Array<'_>; 2]]>::new(|mc| {
        [n, 64].map(|len| Gc::new(mc, RefLock::new(vec![None; len])))
    }));
    let (mut rng, mut sum, mut parked) = (Rng::new(), 0, 0);
    for batch in batches(n) {
        arena.mutate(|mc, [slots, _]| {
            for i in batch {
                slots.borrow_mut(mc)[i] = Some(entry(mc, &mut rng, i));
            }
        });
        arena.collect_debt();
    }
    for batch in batches(ops) {
        arena.mutate(|mc, [slots, ring]| {
            for i in batch {
                let slot = rng.below(n);
                let e = entry(mc, &mut rng, i);
                if i % 4 == 0 {
                    slots.borrow_mut(mc)[slot] = Some(e);
                } else {
                    ring.borrow_mut(mc)[parked % 64] = Some(e);
                    parked += 1;
                    sum += fold(e.key, &e.payload);
                }
            }
        });
        arena.collect_debt();
    }
    arena.mutate(|_, [slots, ring]| {
        for e in slots.borrow().iter().chain(ring.borrow().iter()).flatten() {
            sum += fold(e.key, &e.payload);
        }
    });
    sum
}

fn link<'gc>(mc: &Mutation<'gc>, n: usize) -> Gc<'gc, Node<'gc>> {
    let mut rng = Rng::new();
    let mut all = Vec::with_capacity(n);
    for id in 0..n as u32 {
        let (prev, random) = (all.last().copied(), Lock::default());
        all.push(Gc::new(mc, Node { id, prev, random }));
    }
    for &node in &all {
        let random = [(); 3].map(|()| Some(all[rng.below(n)]));
        unlock!(Gc::write(mc, node), Node, random).set(random);
    }
    all[n - 1]
}

pub fn graph(n: usize) -> (u64, f64) {
    let arena = Arena::<Rootable![Gc<'_, Node<'_>>]>::new(|mc| link(mc, n));
    let mut arena = ManuallyDrop::new(arena);
    let ms = median_of_five(|| arena.finish_cycle());
    let sum = arena.mutate(|_, &last| {
        successors(Some(last), |node| node.prev)
            .flat_map(|node| node.random.get().into_iter().flatten().chain([node]))
            .map(|node| u64::from(node.id))
            .sum()
    });
    (sum, ms)
}
