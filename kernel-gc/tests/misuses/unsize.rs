//! `unsize!` only unsizes, and lends its `unsafe` to nobody.

use kernel_gc::{prelude::*, trait_object, unsize};

trait Shape {}
trait_object!('gc, Shape);
impl Shape for u8 {}

fn through_a_deref<'s>(s: &Scope<'s>) {
    unsize!(s.alloc(Box::new(1u8)) => dyn Shape + 's); //~ the trait bound `Box<u8>: Shape` is not satisfied
}

fn with_an_unsafe_argument<'s>(gc: *const Gc<'s, u8>) {
    unsize!(*gc => dyn Shape + 's); //~ dereference of raw pointer is unsafe and requires unsafe block
}

fn main() {}
