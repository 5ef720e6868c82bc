use kernel_gc::{Builder, host::FixedHost, prelude::*};
use std::mem::MaybeUninit;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::Mutex;

pub const KIB: usize = 1 << 10;
pub const MIB: usize = 1 << 20;

/// Memory that, like a machine's at boot, is not zero.
pub fn region(bytes: usize) -> &'static mut [MaybeUninit<u8>] {
    /// Keeps leak checkers quiet.
    static ALL: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    let region = vec![MaybeUninit::new(0xA5); bytes].leak();
    ALL.lock().unwrap().push(region.as_ptr().addr());
    region
}

pub fn heap_in(bytes: usize) -> Heap {
    Builder::new(FixedHost::new(region(bytes))).build().unwrap()
}

#[derive(Trace)]
pub struct Node<'gc> {
    pub next: List<'gc>,
    /// How many nodes follow.
    pub position: usize,
}

pub type List<'gc> = Option<Gc<'gc, Node<'gc>>>;

/// Lengthens a list to `most` nodes, or until the heap refuses.
pub fn grow<'s>(s: &mut Scope<'s>, list: List<'s>, most: usize) -> List<'s> {
    s.repeat(list, |s, next| {
        let position = next.map_or(0, |node| node.position + 1);
        let node = (position < most).then(|| s.try_alloc(Node { next, position }).ok()).flatten();
        out(if node.is_some() { Continue(node) } else { Break(next) })
    })
}

/// The length of a list, after a check of each node.
pub fn checked_len(list: List<'_>) -> usize {
    let len = list.map_or(0, |node| node.position + 1);
    let positions = std::iter::successors(list, |node| node.next).map(|node| node.position);
    assert!(positions.eq((0..len).rev()));
    len
}
