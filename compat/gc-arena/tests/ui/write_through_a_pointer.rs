use gc_arena::{Gc, barrier::{Write, field}, lock::Lock};

struct Other {
    slot: Lock<u8>,
}

fn through_gc<'a>(write: &'a Write<Gc<'_, Other>>) -> &'a Write<Lock<u8>> {
    field!(write, Other, slot)
}

fn without_write(other: &Other) -> &Write<Lock<u8>> {
    field!(other, Other, slot)
}

fn main() {}
