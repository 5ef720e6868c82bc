//! A persistent map: each update copies a path, and versions share the rest.

use super::{Link, part};
use crate::measure::Random;
use kernel_gc::{Admits, prelude::*};

const VERSIONS: usize = 16;

type Tree<'gc> = Option<Gc<'gc, Node<'gc>>>;

#[derive(Clone, Copy, Trace)]
pub struct Node<'gc> {
    key: u32,
    value: u32,
    children: [Tree<'gc>; 2],
}

fn put<'s, M>(s: &Scope<'s, M>, tree: Tree<'s>, key: u32, bits: u32, value: u32) -> Tree<'s>
where
    M: Admits<Node<'static>>,
{
    let mut node = tree.map_or(Node { key, value, children: [None; 2] }, |node| *node);
    if node.key == key {
        node.value = value;
    } else {
        let child = &mut node.children[bits as usize & 1];
        *child = put(s, *child, key, bits >> 1, value);
    }
    Some(s.alloc(node))
}

fn total(tree: Tree<'_>) -> u32 {
    tree.map_or(0, |node| node.children.map(total).into_iter().fold(node.value, u32::wrapping_add))
}

pub fn run<M>(s: &mut Scope<'_, M>, size: u32) -> u32
where
    M: Admits<Node<'static>> + Admits<Link<'static, Node<'static>>>,
{
    // The last one is the current version.
    let versions = s.alloc_with(VERSIONS + 1, |_| Link::<Node>::default());
    let mut random = Random::new();
    for step in 0..size {
        let key = random.below(part(size, 8)) as u32;
        s.scope(versions, |s, versions| {
            let tree = put(s, versions[VERSIONS].load(s), key, key, step);
            versions[VERSIONS].store(s, tree);
            if step % 1024 == 0 {
                versions[step as usize / 1024 % VERSIONS].store(s, tree);
            }
            out(())
        });
    }
    versions.iter().map(|version| total(version.load(s))).fold(0, u32::wrapping_add)
}
