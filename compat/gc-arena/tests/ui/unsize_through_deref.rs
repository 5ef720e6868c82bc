use gc_arena::{Gc, rootless_arena, unsize};

fn main() {
    rootless_arena(|mc| _ = unsize!(Gc::new(mc, String::new()) => str));
}
