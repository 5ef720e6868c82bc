//! A long queue: every node outlives the nursery, and a dead node still points at live ones.

use super::{Link, part};
use kernel_gc::{Admits, prelude::*};

#[derive(Trace)]
pub struct Node<'gc> {
    value: u32,
    next: Link<'gc, Node<'gc>>,
}

pub fn run<M>(s: &mut Scope<'_, M>, size: u32) -> u32
where
    M: Admits<Node<'static>> + Admits<[Link<'static, Node<'static>>; 2]>,
{
    let ends = s.scope((), |s, ()| {
        let first = Some(s.alloc(Node { value: 0, next: Link::default() }));
        out(s.alloc([first; 2].map(Link::new)))
    });
    let (length, mut sum) = (part(size, 32), 0u32);
    for value in 1..size + 1 {
        s.scope(ends, |s, ends| {
            let ([head, tail], node) = (&*ends, s.alloc(Node { value, next: Link::default() }));
            tail.load(s).expect("the queue is never empty").next.store(s, Some(node));
            tail.store(s, Some(node));
            if value >= length {
                let first = head.load(s).expect("the queue is never empty");
                sum = sum.wrapping_add(first.value);
                head.store(s, first.next.load(s));
            }
            out(())
        });
    }
    sum
}
