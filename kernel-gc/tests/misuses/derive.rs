//! What the derive cannot make sense of.

use kernel_gc::prelude::*;

#[derive(Trace)]
struct TwoBrands<'a, 'b>(Gc<'a, u8>, Gc<'b, u8>); //~ a traced type has at most one lifetime, the brand of its pointers

#[derive(Trace)]
union Unknown { //~ a union cannot derive `Trace`: nothing says which field is in use
    number: u8,
}

#[derive(Trace)]
struct Misspelt(#[trace(skipp)] u8); //~ a field takes `skip` or `name = "..."`

// The macro behind the derive takes an `unsafe` first.
kernel_gc::__impl_trace! { brand: 'gc, } //~ no rules expected `brand`

fn main() {}
