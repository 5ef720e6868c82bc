//! A context and its pointers stay on their thread, and a heap does not move while it is entered.

use kernel_gc::{Movable, Shared, prelude::*};

fn send(_: impl Send) {}

fn context(s: &mut Scope<'_, Shared>) {
    send(s); //~ cannot be sent between threads safely
}

fn pointer(s: &Scope<'_, Shared>) {
    send(s.alloc(1u8)); //~ escapes outside of function
}

fn moved_while_blocked(heap: Heap<Movable>) {
    heap.enter(|s| s.blocking(|| send(heap))); //~ cannot move out of `heap` because it is borrowed
}

fn main() {}
