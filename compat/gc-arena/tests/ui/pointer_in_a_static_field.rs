use gc_arena::{Collect, Gc, rootless_arena};

#[derive(Collect)]
#[collect(no_drop, bound = "")]
struct Hidden<T>(#[collect(require_static)] T);

fn main() {
    rootless_arena(|mc| _ = Gc::new(mc, Hidden(Gc::new(mc, 1))));
}
