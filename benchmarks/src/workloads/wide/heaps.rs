//! A heap for each request: what it costs to make one and to drop it.

use crate::setup::Setup;
use kernel_gc::{Admits, prelude::*};
use std::iter::successors;

const NODES: u32 = 500;

#[derive(Trace)]
pub struct Node<'gc> {
    value: u32,
    next: Option<Gc<'gc, Node<'gc>>>,
}

fn serve<M: Admits<Node<'static>>>(s: &Scope<'_, M>, request: u32) -> u32 {
    let list = (0..NODES).fold(None, |next, i| Some(s.alloc(Node { value: request ^ i, next })));
    successors(list, |node| node.next).fold(0, |sum, node| sum.wrapping_add(node.value))
}

pub fn run<M: Admits<Node<'static>>>(setup: &Setup, size: u32) -> u32 {
    let once = |request| setup.with_heap::<M, _>(|heap| heap.enter(|s| serve(s, request)));
    (0..size).map(once).fold(0, u32::wrapping_add)
}
