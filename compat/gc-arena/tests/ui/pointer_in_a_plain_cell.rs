use gc_arena::{Gc, rootless_arena};
use std::cell::{Cell, RefCell};

fn main() {
    rootless_arena(|mc| _ = Gc::new(mc, Cell::new(Gc::new(mc, 1))));
    rootless_arena(|mc| _ = Gc::new(mc, RefCell::new(Gc::new(mc, 1))));
}
