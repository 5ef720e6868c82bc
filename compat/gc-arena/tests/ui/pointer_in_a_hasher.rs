use gc_arena::{Gc, rootless_arena};
use std::collections::HashMap;

fn main() {
    rootless_arena(|mc| _ = Gc::new(mc, HashMap::<u8, u8, _>::with_hasher(Gc::new(mc, 1))));
}
