use gc_arena::{Arena, Rootable};

fn main() {
    let mut arena = Arena::<Rootable![()]>::new(|_| ());
    arena.mutate(|_, _| arena.collect_all());
}
