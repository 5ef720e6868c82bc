use gc_arena::{Arena, Collect, Gc, Mutation, Rootable, lock::RefLock};
use std::rc::Rc;

/// Counts its clones, and so the objects that hold one and have not been dropped.
#[derive(Clone, Default, Collect)]
#[collect(require_static)]
pub struct Token(Rc<()>);

impl Token {
    pub fn alive(&self) -> usize {
        Rc::strong_count(&self.0) - 1
    }
}

pub type List<'gc, T> = Gc<'gc, RefLock<Vec<T>>>;

pub fn list<'gc, T: Collect>(mc: &Mutation<'gc>) -> List<'gc, T> {
    Gc::new(mc, RefLock::default())
}

/// Makes debt, so that the next collection is the one that the pacing wants.
pub fn owe<R: for<'a> Rootable<'a>>(arena: &Arena<R>) {
    while arena.metrics().allocation_debt() == 0.0 {
        arena.mutate(|mc, _| _ = Gc::new(mc, [0u8; 4000]));
    }
}

pub fn collect_as_paced<R: for<'a> Rootable<'a>>(arena: &mut Arena<R>) {
    owe(arena);
    arena.collect_debt();
}
