//! Binary trees: short-lived objects, and a few long-lived ones.

use crate::{
    measure::{Outcome, timed},
    setup::Setup,
};
use bumpalo::Bump;
use clap::ValueEnum;
use kernel_gc::{Admits, Context as _, Gc, Heap, Local, NoGc, Scope, Shared, Trace, out};

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Context {
    /// In a scope, where any allocation may collect
    #[default]
    Scope,
    /// In a `NoGc` for each tree
    NoGc,
    /// In a bump arena that is reset after each tree: the floor, with no collector
    Arena,
}

#[derive(Trace)]
pub struct Node<'gc> {
    left: Option<Gc<'gc, Node<'gc>>>,
    right: Option<Gc<'gc, Node<'gc>>>,
}

/// Leaves are made without a call, as where a JIT or a C compiler inlines the recursion once.
#[inline(always)]
fn build<'s, M: Admits<Node<'static>>>(s: &mut Scope<'s, M>, depth: u32) -> Gc<'s, Node<'s>> {
    if depth == 0 { s.alloc(Node { left: None, right: None }) } else { branch(s, depth) }
}

fn branch<'s, M: Admits<Node<'static>>>(s: &mut Scope<'s, M>, depth: u32) -> Gc<'s, Node<'s>> {
    s.scope((), |s, ()| {
        let (left, right) = (Some(build(s, depth - 1)), Some(build(s, depth - 1)));
        out(s.alloc(Node { left, right }))
    })
}

fn build_unrooted<'gc>(cx: &NoGc<'gc>, depth: u32) -> Gc<'gc, Node<'gc>> {
    let child = || (depth > 0).then(|| build_unrooted(cx, depth - 1));
    cx.alloc(Node { left: child(), right: child() })
}

#[inline(always)]
fn count(node: &Node<'_>) -> u32 {
    fn both(left: &Node<'_>, right: &Node<'_>) -> u32 {
        count(left) + count(right)
    }
    match (node.left, node.right) {
        (Some(left), Some(right)) => 1 + both(&left, &right),
        _ => 1,
    }
}

/// The short-lived trees.
fn churn(most: u32, mut build_and_count: impl FnMut(u32) -> u32) -> u32 {
    let depths =
        (4..=most).step_by(4).flat_map(|depth| (0..1u32 << (most - depth + 4)).map(move |_| depth));
    depths.fold(0, |sum, depth| sum.wrapping_add(build_and_count(depth)))
}

fn in_heap<M: Admits<Node<'static>>>(
    heap: &Heap<M>,
    depth: u32,
    build: impl for<'s> Fn(&mut Scope<'s, M>, u32) -> Gc<'s, Node<'s>>,
) -> u32 {
    heap.enter(|s| {
        let once = |s: &mut Scope<'_, M>, depth| s.scope((), |s, ()| out(count(&build(s, depth))));
        let stretch = once(s, depth + 1);
        let kept = build(s, depth);
        stretch.wrapping_add(churn(depth, |depth| once(s, depth))).wrapping_add(count(&kept))
    })
}

fn in_arena(depth: u32) -> u32 {
    struct Node<'a>(Option<&'a Node<'a>>, Option<&'a Node<'a>>);
    fn build(arena: &Bump, depth: u32) -> &Node<'_> {
        let child = || (depth > 0).then(|| build(arena, depth - 1));
        arena.alloc(Node(child(), child()))
    }
    #[inline(always)]
    fn count(node: &Node<'_>) -> u32 {
        fn both(left: &Node<'_>, right: &Node<'_>) -> u32 {
            count(left) + count(right)
        }
        match node {
            Node(Some(left), Some(right)) => 1 + both(left, right),
            _ => 1,
        }
    }
    let (mut young, old) = (Bump::new(), Bump::new());
    let mut once = |depth| {
        young.reset();
        count(build(&young, depth))
    };
    let stretch = once(depth + 1);
    let kept = build(&old, depth);
    stretch.wrapping_add(churn(depth, once)).wrapping_add(count(kept))
}

pub fn run(setup: &Setup, depth: u32, context: Context) -> Outcome {
    let work = || match context {
        Context::Scope => setup.with_heap::<Local, _>(|heap| in_heap(heap, depth, build)),
        Context::NoGc => setup.with_heap(|heap| {
            in_heap(heap, depth, |s, depth| {
                s.safepoint();
                s.no_gc((), |cx, ()| out(build_unrooted(cx, depth)))
            })
        }),
        Context::Arena => in_arena(depth),
    };
    Outcome::new("trees", timed(work))
}

pub fn on_threads(setup: &Setup, depth: u32, threads: usize) -> Outcome {
    let work = |heap: &Heap<Shared>| {
        std::thread::scope(|scope| {
            let threads: Vec<_> =
                (0..threads).map(|_| scope.spawn(|| in_heap(heap, depth, build))).collect();
            threads
                .into_iter()
                .fold(0u32, |sum, thread| sum.wrapping_add(thread.join().expect("it works")))
        })
    };
    Outcome::new("trees", timed(|| setup.with_heap(work)))
}
