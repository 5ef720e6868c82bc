//! One heap's pointers never meet another's context.

use kernel_gc::prelude::*;

fn stored<'a, 'b>(a: &Scope<'a>, b: &Scope<'b>, cell: Gc<'b, GcCell<Gc<'b, u8>>>) {
    cell.set(b, a.alloc(1)); //~ may not live long enough
}

fn allocated(a: &Scope<'_>, b: &Scope<'_>) {
    b.alloc(a.alloc(1)); //~ may not live long enough
}

fn passed(a: &Scope<'_>, b: &mut Scope<'_>) {
    b.scope(a.alloc(1u8), |_, _| out(())); //~ may not live long enough
}

fn returned(a: &Scope<'_>, b: &mut Scope<'_>) {
    b.scope((), |_, ()| out(a.alloc(1))); //~ may not live long enough
}

fn made_a_handle(a: &Scope<'_>, b: &Scope<'_>) {
    Handle::new(b, a.alloc(1)); //~ may not live long enough
}

fn borrowed<'a>(b: &NoGc<'_>, cell: Gc<'a, GcRefCell<'a, u8>>) {
    cell.borrow(b); //~ explicit lifetime required in the type of `b`
}

fn swapped(one: &Heap, other: &Heap) {
    one.enter(|a| other.enter(|b| std::mem::swap(a, b))); //~ escapes outside of closure
}

fn main() {}
