use gc_arena::{Gc, rootless_arena};

fn main() {
    rootless_arena(|a| rootless_arena(|b| _ = Gc::new(b, Gc::new(a, 1))));
}
