//! The wide workloads on `dumpster`. What is alive at the end is leaked.

use super::{LETTERS, RELEASED, Resource, Rng, part};
use dumpster::{Trace, TraceWith, Visitor, unsync::Gc};
use std::{cell::RefCell, hint::black_box, mem::ManuallyDrop};

type Link<T> = RefCell<Option<Gc<T>>>;

fn links<T: Trace + ?Sized>(len: usize) -> ManuallyDrop<Gc<Vec<Link<T>>>> {
    ManuallyDrop::new(Gc::new((0..len).map(|_| Link::default()).collect()))
}

/// The old target is dropped after the borrow ends: a drop may start a collection.
fn set<T: Trace + ?Sized>(link: &Link<T>, target: Option<Gc<T>>) {
    link.replace(target);
}

#[derive(Trace)]
struct Splay {
    key: usize,
    value: Gc<u32>,
    children: [Link<Splay>; 2],
}

fn splay_to(mut top: Gc<Splay>, key: usize) -> Gc<Splay> {
    let (mut roots, mut tails) = ([None, None], [None::<Gc<Splay>>, None]);
    while top.key != key {
        let (near, far) = (usize::from(key > top.key), usize::from(key < top.key));
        let Some(mut child) = top.children[near].take() else { break };
        if child.key != key && usize::from(key > child.key) == near {
            set(&top.children[near], child.children[far].take());
            set(&child.children[far], Some(top));
            top = child;
            let Some(next) = top.children[near].take() else { break };
            child = next;
        }
        match tails[far].replace(top.clone()) {
            Some(tail) => set(&tail.children[near], Some(top)),
            None => roots[far] = Some(top),
        }
        top = child;
    }
    for side in 0..2 {
        if let Some(tail) = &tails[side] {
            set(&tail.children[1 - side], top.children[side].replace(roots[side].take()));
        }
    }
    top
}

fn splay(n: usize) -> u64 {
    let (mut root, mut rng, mut sum) = (ManuallyDrop::new(None), Rng::new(), 0);
    for i in 0..n {
        let key = rng.below(part(n, 8));
        *root = match root.take().map(|top| splay_to(top, key)) {
            Some(found) if found.key == key => {
                sum += u64::from(*found.value);
                let [left, mut right] = [0, 1].map(|side| found.children[side].take());
                let left = left.map(|left| splay_to(left, key));
                left.inspect(|left| set(&left.children[1], right.take())).or(right)
            }
            top => {
                let mut children = [None, None];
                if let Some(top) = top {
                    let near = usize::from(key > top.key);
                    children[near] = top.children[near].take();
                    children[1 - near] = Some(top);
                }
                let (value, children) = (Gc::new(i as u32), children.map(RefCell::new));
                Some(Gc::new(Splay { key, value, children }))
            }
        };
    }
    sum
}

#[derive(Trace)]
struct Queued(u32, Link<Queued>);

fn queue(n: usize) -> u64 {
    let mut tail = ManuallyDrop::new(Gc::new(Queued(0, Link::default())));
    let (mut head, mut sum) = (tail.clone(), 0);
    for i in 1..n + 1 {
        let node = Gc::new(Queued(i as u32, Link::default()));
        set(&tail.1, Some(node.clone()));
        *tail = node;
        if i >= part(n, 32) {
            sum += u64::from(head.0);
            *head = head.1.take().expect("the queue is never empty");
        }
    }
    sum
}

#[derive(Trace)]
struct Map(u32, u32, [Option<Gc<Map>>; 2]);

fn put(tree: &Option<Gc<Map>>, key: u32, bits: u32, value: u32) -> Option<Gc<Map>> {
    Some(Gc::new(match tree.as_deref() {
        None => Map(key, value, [None, None]),
        Some(Map(found, _, children)) if *found == key => Map(key, value, children.clone()),
        Some(Map(other, kept, children)) => {
            let side = bits as usize & 1;
            let mut copy = [None, None];
            copy[side] = put(&children[side], key, bits >> 1, value);
            copy[1 - side] = children[1 - side].clone();
            Map(*other, *kept, copy)
        }
    }))
}

fn total(tree: &Option<Gc<Map>>) -> u64 {
    tree.as_ref().map_or(0, |node| u64::from(node.1) + node.2.iter().map(total).sum::<u64>())
}

fn map(n: usize) -> u64 {
    let (mut versions, mut rng) = (ManuallyDrop::new([const { None }; 17]), Rng::new());
    for i in 0..n {
        let key = rng.below(part(n, 8)) as u32;
        versions[16] = put(&versions[16], key, key, i as u32);
        if i % 1024 == 0 {
            versions[i / 1024 % 16] = versions[16].clone();
        }
    }
    versions.iter().map(total).sum()
}

fn many_types(n: usize) -> u64 {
    #[inline(never)]
    fn replace<const A: u32, const B: u32>(row: &[Link<[u32; 4]>], round: u32) -> u64 {
        let object = Gc::new([round, 0, 0, 16 * A + B]);
        row[(16 * A + B) as usize].replace(Some(object)).map_or(0, |old| u64::from(old[0] ^ old[3]))
    }
    let (slots, mut sum) = (links(16 * 256), 0);
    for round in 0..n / 256 {
        let row = &slots[round % 16 * 256..];
        sum += each_type!(replace(row, round as u32));
    }
    sum
}

// SAFETY: a resource holds no `Gc`.
unsafe impl<V: Visitor> TraceWith<V> for Resource {
    fn accept(&self, _: &mut V) -> Result<(), ()> {
        Ok(())
    }
}

fn destructors(n: usize) -> u64 {
    let ring = ManuallyDrop::into_inner(links(part(n, 256)));
    for id in 0..n {
        let object = black_box(Gc::new(Resource(Box::new(id as u32))));
        if id % 16 == 0 {
            set(&ring[id / 16 % ring.len()], Some(object));
        }
    }
    drop(ring);
    RELEASED.get()
}

fn buffers(n: usize) -> u64 {
    let (slots, mut rng, mut sum) = (links::<Vec<u8>>(64), Rng::new(), 0);
    for i in 0..n {
        let (slot, len) = (rng.below(64), 4096 + rng.below(1 << 20));
        if let Some(old) = slots[slot].replace(Some(Gc::new(vec![i as u8; len]))) {
            sum += old.len() as u64 + u64::from(old[old.len() / 2]);
        }
    }
    sum
}

fn strings(n: usize) -> u64 {
    let (lines, mut rng, mut sum) = (links::<str>(part(n, 256)), Rng::new(), 0);
    let (mut open, mut joined) = (None::<Gc<str>>, String::new());
    for _ in 0..n {
        joined.clear();
        joined.extend([open.take().as_deref().unwrap_or(""), &LETTERS[rng.below(16)..]]);
        let line = Gc::<str>::from(joined.as_str());
        if line.len() < 200 {
            open = Some(line);
        } else {
            sum += line.len() as u64 + u64::from(line.as_bytes()[100]);
            set(&lines[rng.below(lines.len())], Some(line));
        }
    }
    sum
}

fn handles(n: usize) -> u64 {
    let (mut table, mut rng) = (ManuallyDrop::new(vec![None; part(n, 256)]), Rng::new());
    let replace = |i| table[rng.below(part(n, 256))].replace(Gc::new(i as u32));
    (0..n).filter_map(replace).map(|old| u64::from(*old)).sum()
}

#[derive(Trace)]
struct List(u32, Option<Gc<List>>);

fn tide(n: usize) -> u64 {
    let (lists, mut sum) = (links::<List>(1024), 0);
    for _ in 0..2 {
        for i in 0..n {
            set(&lists[i % 1024], Some(Gc::new(List(i as u32, lists[i % 1024].take()))));
        }
        for i in 0..n {
            let first = lists[i % 1024].take().expect("there are as many steps down as up");
            sum += u64::from(first.0);
            let copy = |second: &Gc<List>| Gc::new(List(second.0 ^ i as u32, second.1.clone()));
            set(&lists[i % 1024], first.1.as_ref().map(copy));
        }
    }
    sum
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
        _ => return None,
    })
}
