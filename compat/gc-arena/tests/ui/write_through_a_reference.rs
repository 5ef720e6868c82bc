use gc_arena::{barrier::{Write, field}, lock::Lock};

struct Other {
    slot: Lock<u8>,
}

fn through_reference<'a>(write: &'a Write<&Other>) -> &'a Write<Lock<u8>> {
    field!(write, Other, slot)
}

fn main() {}
