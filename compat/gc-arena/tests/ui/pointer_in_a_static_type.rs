use gc_arena::{Collect, Gc, rootless_arena};

#[derive(Collect)]
#[collect(require_static)]
struct Hidden<'gc>(Gc<'gc, i32>);

fn main() {
    rootless_arena(|mc| _ = Gc::new(mc, Hidden(Gc::new(mc, 1))));
}
