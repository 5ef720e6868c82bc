use gc_arena::{Arena, Gc, Rootable};

fn main() {
    let arena = Arena::<Rootable![()]>::new(|_| ());
    let _escaped = arena.mutate(|mc, _| Gc::new(mc, 1));
}
