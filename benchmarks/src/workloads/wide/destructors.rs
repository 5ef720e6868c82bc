//! Objects that own native memory. Most die young.

use super::{Link, part};
use kernel_gc::{Admits, prelude::*};
use std::cell::Cell;

thread_local! {
    /// Destructors run on the thread that collects, and there is only one.
    static RELEASED: Cell<u32> = const { Cell::new(0) };
}

pub struct Resource(Box<u32>);

impl Drop for Resource {
    fn drop(&mut self) {
        RELEASED.set(RELEASED.get().wrapping_add(*self.0));
    }
}

pub fn run<M>(s: &mut Scope<'_, M>, size: u32) -> u32
where
    M: Admits<Leaf<Resource>> + Admits<Link<'static, Leaf<Resource>>>,
{
    s.scope((), |s, ()| {
        let ring = s.alloc_with(part(size, 256) as usize, |_| Link::<Leaf<Resource>>::default());
        for id in 0..size {
            s.scope(ring, |s, ring| {
                let object = s.alloc(Leaf(Resource(Box::new(id))));
                if id % 16 == 0 {
                    ring[id as usize / 16 % ring.len()].store(s, Some(object));
                }
                out(())
            });
        }
        out(())
    });
    s.collect();
    RELEASED.take()
}
