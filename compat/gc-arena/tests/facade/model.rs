//! Random programs, with every call in every phase, checked against the destructors that have run.

use crate::support::{List, list};
use fastrand::Rng;
use gc_arena::{
    Arena, Collect, CollectionPhase, Gc, GcWeak, Mutation, Rootable, barrier::unlock, lock::Lock,
    metrics::Pacing,
};
use std::{cell::RefCell, collections::HashSet, rc::Rc};

/// The ids of the nodes that have not been dropped.
type Alive = Rc<RefCell<HashSet<u64>>>;

#[derive(Collect)]
#[collect(require_static)]
struct Life(u64, Alive);

impl Drop for Life {
    fn drop(&mut self) {
        assert!(self.1.borrow_mut().remove(&self.0), "node {} was dropped twice", self.0);
    }
}

/// Its 56 bytes end in mid-granule, so a barrier has its neighbour traced too. An edge carries the
/// id that its target must have.
#[derive(Collect)]
#[collect(no_drop)]
struct Node<'gc> {
    life: Life,
    strong: Lock<Option<(u64, Gc<'gc, Node<'gc>>)>>,
    weak: Lock<Option<(u64, GcWeak<'gc, Node<'gc>>)>>,
    also: Lock<Option<Gc<'gc, Node<'gc>>>>,
}

type Roots<'gc> = List<'gc, Gc<'gc, Node<'gc>>>;

/// Every node that can be reached, each checked.
fn reach<'gc>(
    mc: &Mutation<'gc>,
    roots: Roots<'gc>,
    weakly: bool,
    alive: &Alive,
) -> Vec<Gc<'gc, Node<'gc>>> {
    let (mut work, mut seen, mut found) = (roots.borrow().clone(), HashSet::new(), Vec::new());
    while let Some(node) = work.pop() {
        assert!(alive.borrow().contains(&node.life.0));
        if seen.insert(node.life.0) {
            found.push(node);
            let weak = node.weak.get().and_then(|(id, weak)| Some((id, weak.upgrade(mc)?)));
            for (id, target) in node.strong.get().into_iter().chain(weak.filter(|_| weakly)) {
                assert_eq!(target.life.0, id);
                work.push(target);
            }
            work.extend(node.also.get());
        }
    }
    found
}

fn scramble<'gc>(mc: &Mutation<'gc>, roots: Roots<'gc>, alive: &Alive, rng: &mut Rng) {
    let mut nodes = reach(mc, roots, true, alive);
    for _ in 0..rng.usize(1..8) {
        let life = Life(rng.u64(..), alive.clone());
        alive.borrow_mut().insert(life.0);
        let (strong, weak, also) = Default::default();
        nodes.push(Gc::new(mc, Node { life, strong, weak, also }));
        let recent = nodes[nodes.len() - 1];
        let [from, to] =
            [(); 2].map(|()| if rng.bool() { nodes[rng.usize(..nodes.len())] } else { recent });
        match rng.u8(..8) {
            0 | 1 => unlock!(Gc::write(mc, from), Node, strong).set(Some((to.life.0, to))),
            2 | 3 => {
                unlock!(Gc::write(mc, from), Node, weak).set(Some((to.life.0, Gc::downgrade(to))))
            }
            4 => unlock!(Gc::write(mc, from), Node, also).set(Some(to)),
            5 => _ = from.strong.take(),
            _ if roots.borrow().len() < 20 => roots.borrow_mut(mc).push(to),
            _ => roots.borrow_mut(mc)[rng.usize(..20)] = to,
        }
    }
}

#[test]
fn nothing_reachable_is_lost_and_nothing_else_outlasts_a_full_collection() {
    for seed in 0..20 {
        let (rng, alive) = (&mut Rng::with_seed(seed), &Alive::default());
        let mut arena = Arena::<Rootable![Roots<'_>]>::new(|mc| list(mc));
        arena.metrics().set_pacing(Pacing::default().with_min_sleep(0));
        for _ in 0..1000 {
            match rng.u8(..16) {
                0..8 => arena.mutate(|mc, &roots| scramble(mc, roots, alive, rng)),
                8..11 => arena.collect_debt(),
                11 => _ = arena.mark_debt().map(|marked| marked.start_collecting()),
                12..15 => {
                    let marked =
                        if rng.u8(..4) == 0 { arena.mark_all() } else { arena.mark_debt() };
                    let Some(marked) = marked else { continue };
                    marked.finalize(|fc, &roots| {
                        let strongly = reach(fc, roots, false, alive);
                        assert!(strongly.into_iter().all(|node| !Gc::is_dead(fc, node)));
                        let all = reach(fc, roots, true, alive);
                        all.into_iter()
                            .filter(|_| rng.u8(..8) == 0)
                            .for_each(|node| Gc::resurrect(fc, node));
                        scramble(fc, roots, alive, rng);
                    });
                }
                _ => {
                    let fresh = arena.collection_phase() == CollectionPhase::Sleeping;
                    arena.collect_all();
                    let reached = arena.mutate(|mc, &roots| reach(mc, roots, false, alive).len());
                    assert!(!fresh || reached == alive.borrow().len(), "seed {seed}");
                }
            }
        }
        drop(arena);
        assert!(alive.borrow().is_empty());
    }
}
