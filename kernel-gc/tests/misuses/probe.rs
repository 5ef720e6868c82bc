//! A lookup shows its `Eq` keys that are not rooted. Any type can pose as a trait object, even one
//! that has a context or a plain cell to keep them in, so no lookup takes one.

use kernel_gc::{Interner, prelude::*, trait_object};
use std::hash::{Hash, Hasher};

trait Key {}
trait_object!('gc, Key);

impl Hash for dyn Key + '_ {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl PartialEq for dyn Key + '_ {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for dyn Key + '_ {}

fn in_a_map<'s>(s: &Scope<'s>, map: &GcMap<'s, Gc<'s, dyn Key + 's>, u8>, probe: &(dyn Key + 's)) {
    map.get(s, probe); //~ the trait bound `dyn Key: Concrete<'_>` is not satisfied
}

fn in_an_interner<'s>(s: &Scope<'s>, set: &Interner<'s, dyn Key + 's>, probe: &(dyn Key + 's)) {
    set.get(s, probe); //~ but its trait bounds were not satisfied
}

fn main() {}
