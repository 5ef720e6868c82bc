//! A cell is used only with the innermost context, of its own brand.

use kernel_gc::prelude::*;

fn outer_scope_in_scope(s: &mut Scope<'_>) {
    s.scope((), |_, ()| out(s.collect())); //~ cannot borrow `*s` as mutable
}

fn outer_scope_in_no_gc(s: &mut Scope<'_>) {
    s.no_gc((), |_, ()| out(s.collect())); //~ cannot borrow `*s` as mutable
}

fn outer_scope_in_blocking(s: &mut Scope<'_>) {
    s.blocking(|| s.collect()); //~ cannot borrow `*s` as mutable
}

fn outer_scope_in_a_walk(s: &mut Scope<'_>) {
    s.walk_heap(|_| std::ops::ControlFlow::Continue(s.collect())); //~ cannot borrow `*s` as mutable
}

fn outer_cell_read_in_scope<'s>(s: &mut Scope<'s>, cell: Gc<'s, GcCell<Gc<'s, u8>>>) {
    s.scope((), |inner, ()| out(*cell.get(inner))); //~ escapes outside of closure
}

fn borrowed_in_a_scope<'s>(s: &Scope<'s>, cell: Gc<'s, GcRefCell<'s, u8>>) {
    cell.borrow(s); //~ expected `&NoGc
}

fn cell_cloned<'s>(cell: &GcCell<Gc<'s, u8>>) {
    GcCell::clone(cell); //~ : Clone` is not satisfied
}

fn scope_forgotten(s: &mut Scope<'_>) {
    std::mem::forget(*s); //~ cannot move out of `*s` which is behind a mutable reference
}

fn main() {}
