//! No pointer ever has the brand `'static`.

use kernel_gc::prelude::*;
use std::cell::Cell;

#[derive(Trace)] //~ lifetime bound not satisfied
struct Forever<'gc: 'static>(Gc<'gc, u8>);

fn in_a_thread_local(s: &Scope<'_>) {
    thread_local!(static KEPT: Cell<Option<Gc<'static, u8>>> = Cell::new(None));
    KEPT.set(Some(s.alloc(1))); //~ escapes outside of function
}

fn leaked_and_passed(s: &mut Scope<'_>) {
    let leaked = &*Box::leak(Box::new(s.alloc(1u8)));
    s.scope(leaked, |_, _| out(())); //~ escapes outside of function
}

fn from_a_leaked_heap(heap: &'static Heap) -> Gc<'static, u8> {
    heap.enter(|s| s.alloc(1)) //~ may not live long enough
}

fn main() {}
