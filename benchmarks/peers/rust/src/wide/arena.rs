//! The wide workloads on `gc-arena`. What is alive at the end is leaked.

use super::{LETTERS, RELEASED, Resource, Rng, part};
use gc_arena::{Arena, Collect, DynamicRootSet, Gc, Mutation, Rootable, Static};
use gc_arena::{barrier::field, lock::Lock, lock::RefLock};
use std::{iter::successors, mem::ManuallyDrop};

type Link<'gc, T> = Option<Gc<'gc, T>>;

/// An arena whose root is an array of `$len` links.
macro_rules! links {
    ($target:ty, $len:expr) => {
        ManuallyDrop::new(Arena::<Rootable![Gc<'_, RefLock<Vec<Link<'_, $target>>>>]>::new(|mc| {
            Gc::new(mc, RefLock::new(vec![None; $len]))
        }))
    };
}

/// Runs the body for each step, with the root's array borrowed, and collects after each batch.
macro_rules! steps {
    ($arena:ident, $n:expr, $batch:expr, |$mc:ident, $links:ident, $i:ident| $body:block) => {
        for first in (0..$n).step_by($batch) {
            $arena.mutate(|$mc, root| {
                let $links = &mut root.borrow_mut($mc)[..];
                for $i in first..$n.min(first + $batch) $body
            });
            $arena.collect_debt();
        }
    };
}

#[derive(Collect)]
#[collect(no_drop)]
struct Splay<'gc> {
    key: usize,
    value: Gc<'gc, u32>,
    children: [Lock<Link<'gc, Splay<'gc>>>; 2],
}

fn set<'gc>(mc: &Mutation<'gc>, node: Gc<'gc, Splay<'gc>>, side: usize, to: Link<'gc, Splay<'gc>>) {
    field!(Gc::write(mc, node), Splay, children)[side].unlock().set(to);
}

fn splay_to<'gc>(
    mc: &Mutation<'gc>,
    mut top: Gc<'gc, Splay<'gc>>,
    key: usize,
) -> Gc<'gc, Splay<'gc>> {
    let (mut roots, mut tails) = ([None; 2], [None; 2]);
    while top.key != key {
        let (near, far) = (usize::from(key > top.key), usize::from(key < top.key));
        let Some(mut child) = top.children[near].get() else { break };
        if child.key != key && usize::from(key > child.key) == near {
            set(mc, top, near, child.children[far].get());
            set(mc, child, far, Some(top));
            top = child;
            let Some(next) = top.children[near].get() else { break };
            child = next;
        }
        match tails[far].replace(top) {
            Some(tail) => set(mc, tail, near, Some(top)),
            None => roots[far] = Some(top),
        }
        top = child;
    }
    for side in 0..2 {
        if let Some(tail) = tails[side] {
            set(mc, tail, 1 - side, top.children[side].get());
            set(mc, top, side, roots[side]);
        }
    }
    top
}

fn splay(n: usize) -> u64 {
    let (mut arena, mut rng, mut sum) = (links!(Splay<'_>, 1), Rng::new(), 0);
    steps!(arena, n, 1024, |mc, root, i| {
        let key = rng.below(part(n, 8));
        root[0] = match root[0].map(|top| splay_to(mc, top, key)) {
            Some(found) if found.key == key => {
                sum += u64::from(*found.value);
                let [left, right] = [0, 1].map(|side| found.children[side].get());
                let left = left.map(|left| splay_to(mc, left, key));
                left.inspect(|&left| set(mc, left, 1, right)).or(right)
            }
            top => {
                let mut children = [None; 2];
                if let Some(top) = top {
                    let near = usize::from(key > top.key);
                    (children[near], children[1 - near]) = (top.children[near].get(), Some(top));
                    set(mc, top, near, None);
                }
                let (value, children) = (Gc::new(mc, i as u32), children.map(Lock::new));
                Some(Gc::new(mc, Splay { key, value, children }))
            }
        };
    });
    sum
}

#[derive(Collect)]
#[collect(no_drop)]
struct Queued<'gc> {
    value: u32,
    next: Lock<Link<'gc, Queued<'gc>>>,
}

fn queue(n: usize) -> u64 {
    let (mut arena, mut sum) = (links!(Queued<'_>, 2), 0);
    steps!(arena, n + 1, 1024, |mc, ends, i| {
        let node = Gc::new(mc, Queued { value: i as u32, next: Lock::default() });
        if let Some(tail) = ends[1].replace(node) {
            field!(Gc::write(mc, tail), Queued, next).unlock().set(Some(node));
        }
        let head = *ends[0].get_or_insert(node);
        if i >= part(n, 32) {
            sum += u64::from(head.value);
            ends[0] = head.next.get();
        }
    });
    sum
}

#[derive(Clone, Copy, Collect)]
#[collect(no_drop)]
struct Map<'gc>(u32, u32, [Link<'gc, Map<'gc>>; 2]);

type Tree<'gc> = Link<'gc, Map<'gc>>;

fn put<'gc>(mc: &Mutation<'gc>, tree: Tree<'gc>, key: u32, bits: u32, value: u32) -> Tree<'gc> {
    let mut node = tree.map_or(Map(key, value, [None; 2]), |node| *node);
    if node.0 == key {
        node.1 = value;
    } else {
        let child = &mut node.2[bits as usize & 1];
        *child = put(mc, *child, key, bits >> 1, value);
    }
    Some(Gc::new(mc, node))
}

fn total(tree: &Tree<'_>) -> u64 {
    tree.map_or(0, |node| u64::from(node.1) + node.2.iter().map(total).sum::<u64>())
}

fn map(n: usize) -> u64 {
    let (mut arena, mut rng) = (links!(Map<'_>, 17), Rng::new());
    steps!(arena, n, 1024, |mc, versions, i| {
        let key = rng.below(part(n, 8)) as u32;
        versions[16] = put(mc, versions[16], key, key, i as u32);
        if i % 1024 == 0 {
            versions[i / 1024 % 16] = versions[16];
        }
    });
    arena.mutate(|_, versions| versions.borrow().iter().map(total).sum())
}

fn many_types(n: usize) -> u64 {
    #[inline(never)]
    fn replace<'gc, const A: u32, const B: u32>(
        mc: &Mutation<'gc>,
        row: &mut [Link<'gc, [u32; 4]>],
        round: u32,
    ) -> u64 {
        let object = Gc::new(mc, [round, 0, 0, 16 * A + B]);
        row[(16 * A + B) as usize].replace(object).map_or(0, |old| u64::from(old[0] ^ old[3]))
    }
    let (mut arena, mut sum) = (links!([u32; 4], 16 * 256), 0);
    steps!(arena, n / 256, 4, |mc, slots, round| {
        let row = &mut slots[round % 16 * 256..];
        sum += each_type!(replace(mc, row, round as u32));
    });
    sum
}

fn destructors(n: usize) -> u64 {
    let mut arena = ManuallyDrop::into_inner(links!(Static<Resource>, part(n, 256)));
    steps!(arena, n, 1024, |mc, ring, id| {
        let object = Gc::new(mc, Static(Resource(Box::new(id as u32))));
        if id % 16 == 0 {
            ring[id / 16 % ring.len()] = Some(object);
        }
    });
    drop(arena);
    RELEASED.get()
}

fn buffers(n: usize) -> u64 {
    let (mut arena, mut rng, mut sum) = (links!(Vec<u8>, 64), Rng::new(), 0);
    steps!(arena, n, 1, |mc, slots, i| {
        let (slot, len) = (rng.below(64), 4096 + rng.below(1 << 20));
        if let Some(old) = slots[slot].replace(Gc::new(mc, vec![i as u8; len])) {
            sum += old.len() as u64 + u64::from(old[old.len() / 2]);
        }
    });
    sum
}

fn strings(n: usize) -> u64 {
    let count = part(n, 256);
    let (mut arena, mut rng, mut sum) = (links!(String, count + 1), Rng::new(), 0);
    steps!(arena, n, 1024, |mc, lines, _i| {
        let open = lines[count].take().map_or("", |open| Gc::as_ref(open).as_str());
        let line = Gc::new(mc, [open, &LETTERS[rng.below(16)..]].concat());
        if line.len() < 200 {
            lines[count] = Some(line);
        } else {
            sum += line.len() as u64 + u64::from(line.as_bytes()[100]);
            lines[rng.below(count)] = Some(line);
        }
    });
    sum
}

fn handles(n: usize) -> u64 {
    let arena = Arena::<Rootable![DynamicRootSet<'_>]>::new(|mc| DynamicRootSet::new(mc));
    let mut arena = ManuallyDrop::new(arena);
    let (mut table, mut rng, mut sum) = (vec![None; part(n, 256)], Rng::new(), 0);
    for first in (0..n).step_by(1024) {
        arena.mutate(|mc, roots| {
            for i in first..n.min(first + 1024) {
                let handle = roots.stash::<Rootable![u32]>(mc, Gc::new(mc, i as u32));
                let old = table[rng.below(part(n, 256))].replace(handle);
                sum += old.map_or(0, |old| u64::from(*roots.fetch(&old)));
            }
        });
        arena.collect_debt();
    }
    sum
}

#[derive(Collect)]
#[collect(no_drop)]
struct List<'gc>(u32, Link<'gc, List<'gc>>);

fn tide(n: usize) -> u64 {
    let (mut arena, mut sum) = (links!(List<'_>, 1024), 0);
    for _ in 0..2 {
        steps!(arena, n, 1024, |mc, lists, i| {
            lists[i % 1024] = Some(Gc::new(mc, List(i as u32, lists[i % 1024])));
        });
        steps!(arena, n, 1024, |mc, lists, i| {
            let first = lists[i % 1024].expect("there are as many steps down as up");
            sum += u64::from(first.0);
            lists[i % 1024] =
                first.1.map(|second| Gc::new(mc, List(second.0 ^ i as u32, second.1)));
        });
    }
    sum
}

fn heaps(n: usize) -> u64 {
    let once = |request: u32| {
        Arena::<Rootable![()]>::new(|_| ()).mutate(|mc, _| {
            let list = (0..500).fold(None, |next, i| Some(Gc::new(mc, List(request ^ i, next))));
            successors(list, |node| node.1).map(|node| u64::from(node.0)).sum::<u64>()
        })
    };
    (0..n as u32).map(once).sum()
}

pub fn named(name: &str) -> Option<fn(usize) -> u64> {
    Some(match name {
        "splay" => splay,
        "queue" => queue,
        "map" => map,
        "many-types" => many_types,
        "destructors" => destructors,
        "buffers" => buffers,
        "strings" => strings,
        "handles" => handles,
        "tide" => tide,
        "heaps" => heaps,
        _ => return None,
    })
}
