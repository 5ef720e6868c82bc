use gc_arena::{Gc, rootless_arena};

fn main() {
    rootless_arena(|mc| _ = Gc::new(mc, &*Box::leak(Box::new(Gc::new(mc, 1)))));
}
