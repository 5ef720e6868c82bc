//! A description can read, and nothing else.

use kernel_gc::{Describe, Description, Peek, prelude::*};
use std::cell::Cell;

#[derive(Trace)] //~ may not live long enough
#[trace(describe)]
struct OnlyStatic<'gc>(Gc<'gc, u8>);

impl Describe<'static> for OnlyStatic<'static> {}

struct Stashes<'gc>(Gc<'gc, u8>);

impl<'gc> Describe<'gc> for Stashes<'gc> {
    fn describe(&self, _: &Peek<'gc>, _: &mut Description<'_>) {
        thread_local!(static KEPT: Cell<Option<Gc<'static, u8>>> = Cell::new(None));
        KEPT.set(Some(self.0)); //~ escapes outside of method
    }
}

fn writes(peek: &Peek<'_>, cell: &GcCell<u8>) {
    cell.set(peek, 1); //~ the trait bound `Peek<'_>: Writer<'_>` is not satisfied
}

fn allocates(peek: &Peek<'_>) {
    peek.alloc(1); //~ no method named `alloc`
}

fn main() {}
