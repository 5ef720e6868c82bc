//! A brand neither shrinks nor grows.

use kernel_gc::{AnyGc, GcAtomic, Weak, prelude::*};

fn shortened<'long: 'short, 'short>(gc: Gc<'long, u8>) -> Gc<'short, u8> {
    gc //~ may not live long enough
}

fn lengthened<'long: 'short, 'short>(gc: Gc<'short, u8>) -> Gc<'long, u8> {
    gc //~ may not live long enough
}

fn erased<'long: 'short, 'short>(gc: AnyGc<'long>) -> AnyGc<'short> {
    gc //~ may not live long enough
}

fn weak<'long: 'short, 'short>(weak: Weak<'long, u8>) -> Weak<'short, u8> {
    weak //~ may not live long enough
}

fn atomic<'a, 'long: 'short, 'short>(cell: &'a GcAtomic<'long, u8>) -> &'a GcAtomic<'short, u8> {
    cell //~ may not live long enough
}

fn vec<'a, 'long: 'short, 'short>(vec: &'a GcVec<'long, u8>) -> &'a GcVec<'short, u8> {
    vec //~ may not live long enough
}

fn scope<'a, 'long: 'short, 'short>(s: &'a Scope<'long>) -> &'a Scope<'short> {
    s //~ may not live long enough
}

fn main() {}
