//! A splay tree: every operation rewrites links of old objects.

use super::{Link, part};
use crate::measure::Random;
use kernel_gc::{Admits, prelude::*};

#[derive(Trace)]
pub struct Node<'gc> {
    key: u32,
    value: Gc<'gc, u32>,
    children: [Link<'gc, Node<'gc>>; 2],
}

/// Brings `key`, or else a neighbour, to the top.
fn splay<'gc>(cx: &impl Writer<'gc>, mut top: Gc<'gc, Node<'gc>>, key: u32) -> Gc<'gc, Node<'gc>> {
    // The trees of the smaller and of the larger keys, and the node last added to each.
    let (mut roots, mut tails) = ([None; 2], [None::<Gc<Node>>; 2]);
    while top.key != key {
        let (near, far) = (usize::from(key > top.key), usize::from(key < top.key));
        let Some(mut child) = top.children[near].load(cx) else { break };
        if child.key != key && usize::from(key > child.key) == near {
            top.children[near].store(cx, child.children[far].load(cx));
            child.children[far].store(cx, Some(top));
            top = child;
            let Some(next) = top.children[near].load(cx) else { break };
            child = next;
        }
        match tails[far].replace(top) {
            Some(tail) => tail.children[near].store(cx, Some(top)),
            None => roots[far] = Some(top),
        }
        top = child;
    }
    for side in 0..2 {
        if let Some(tail) = tails[side] {
            tail.children[1 - side].store(cx, top.children[side].load(cx));
            top.children[side].store(cx, roots[side]);
        }
    }
    top
}

pub fn run<M>(s: &mut Scope<'_, M>, size: u32) -> u32
where
    M: Admits<Node<'static>> + Admits<u32> + Admits<Link<'static, Node<'static>>>,
{
    let (root, mut random, mut sum) = (s.alloc(Link::<Node>::default()), Random::new(), 0u32);
    for step in 0..size {
        let key = random.below(part(size, 8)) as u32;
        s.safepoint();
        s.no_gc(root, |s, root| {
            let top = root.load(s).map(|top| splay(s, top, key));
            if let Some(found) = top.filter(|top| top.key == key) {
                sum = sum.wrapping_add(*found.value);
                let [left, right] = [0, 1].map(|side| found.children[side].load(s));
                let left = left.map(|left| splay(s, left, key));
                left.inspect(|left| left.children[1].store(s, right));
                root.store(s, left.or(right));
            } else {
                let mut children = [None; 2];
                if let Some(top) = top {
                    let near = usize::from(key > top.key);
                    (children[near], children[1 - near]) = (top.children[near].load(s), Some(top));
                    top.children[near].store(s, None);
                }
                let (value, children) = (s.alloc(step), children.map(Link::new));
                root.store(s, Some(s.alloc(Node { key, value, children })));
            }
            out(())
        });
    }
    sum
}
