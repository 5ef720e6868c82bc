//! A live set that grows while nothing dies, and shrinks while allocation goes on.

use super::Link;
use kernel_gc::{Admits, prelude::*};

const LISTS: usize = 1024;

#[derive(Trace)]
pub struct Node<'gc> {
    value: u32,
    next: Option<Gc<'gc, Node<'gc>>>,
}

pub fn run<M>(s: &mut Scope<'_, M>, size: u32) -> u32
where
    M: Admits<Node<'static>> + Admits<Link<'static, Node<'static>>>,
{
    let (lists, mut sum) = (s.alloc_with(LISTS, |_| Link::<Node>::default()), 0u32);
    for growing in [true, false, true, false] {
        for step in 0..size {
            s.scope(lists, |s, lists| {
                let list = &lists[step as usize % LISTS];
                let head = list.load(s);
                let head = if growing {
                    Some(s.alloc(Node { value: step, next: head }))
                } else {
                    let first = head.expect("there are as many steps down as up");
                    sum = sum.wrapping_add(first.value);
                    first.next.map(|second| s.alloc(Node { value: second.value ^ step, ..*second }))
                };
                list.store(s, head);
                out(())
            });
        }
    }
    sum
}
