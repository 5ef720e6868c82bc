//! Nothing that has a brand leaves its context.

use kernel_gc::prelude::*;
use std::ops::ControlFlow::Break;

fn returned_from_enter(heap: &Heap) {
    heap.enter(|s| s.alloc(1)); //~ may not live long enough
}

fn reference_returned_from_enter(heap: &Heap) {
    heap.enter(|s| Gc::into_ref(s.alloc(1))); //~ may not live long enough
}

fn captured_from_scope(s: &mut Scope<'_>) {
    let mut kept = None;
    s.scope((), |s, ()| out(kept = Some(s.alloc(1)))); //~ escapes outside of closure
}

fn captured_from_repeat(s: &mut Scope<'_>) {
    let mut kept = None;
    s.repeat((), |s, ()| out(Break::<(), ()>(kept = Some(s.alloc(1))))); //~ escapes outside of closure
}

fn out_captured(s: &mut Scope<'_>) {
    let mut kept = None;
    s.scope((), |s, ()| out(kept = Some(out(s.alloc(1))))); //~ escapes outside of closure
}

fn guard_captured_from_no_gc(s: &mut Scope<'_>) {
    let mut kept = None;
    s.no_gc((), |cx, ()| out(kept = Some(Gc::into_ref(cx.alloc(GcRefCell::new(1))).borrow(cx)))); //~ escapes outside of closure
}

fn in_a_leaf(s: &mut Scope<'_>) {
    s.scope((), |s, ()| out(Leaf(s.alloc(1)))); //~ escapes outside of closure
}

fn in_a_future(heap: &Heap) {
    let _future = heap.enter(|s| {
        let number = s.alloc(1);
        async move { *number } //~ may not live long enough
    });
}

fn in_a_panic(s: &Scope<'_>) {
    std::panic::panic_any(s.alloc(1)); //~ escapes outside of function
}

fn main() {}
