//! Edges as a front end reports them when its own tracing trait cannot be generic over a visitor.

use super::RawGc;
use crate::{KeyName, Peek, Trace, Visitor, trace::visitor::Part};

/// Whether a `V` describes objects, for profilers or the verifier. Otherwise it marks them, and has
/// no use for names, weak edges or sizes.
#[inline(always)]
pub const fn inspects<V: Visitor>() -> bool {
    V::INSPECTS
}

/// Where in its object a pointer is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// It has no name.
    Unnamed,
    /// In a field.
    Field(&'static str),
    /// In the second field, which is part of the first.
    Nested(&'static str, &'static str),
    /// In an element.
    Index(usize),
    /// In a key of a map.
    Key,
    /// In a value of a map.
    Entry,
}

/// One pointer of an object.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// Its name.
    pub slot: Slot,
    /// Its own address, which is only measured.
    pub address: usize,
    /// What it points to.
    pub target: RawGc,
    /// It does not keep its target alive.
    pub weak: bool,
}

impl Edge {
    /// Shows the edge to `visitor`.
    ///
    /// # Safety
    /// The target is an object of the heap that is being traced, and has not been freed.
    pub unsafe fn show<V: Visitor>(self, visitor: &mut V) {
        let edge = |visitor: &mut V| match self.weak {
            true => visitor.weak(self.address, self.target.address()),
            false => visitor.edge(self.address, self.target.address()),
        };
        match self.slot {
            Slot::Unnamed => edge(visitor),
            Slot::Field(name) => visitor.within(Part::Field(name), edge),
            Slot::Nested(outer, inner) => visitor.under_key(&Path(outer, inner), edge),
            Slot::Index(index) => visitor.within(Part::Index(index), edge),
            Slot::Key => visitor.within(Part::Key, edge),
            Slot::Entry => visitor.within(Part::UnnamedEntry, edge),
        }
    }
}

/// A key that names its value `.outer.inner`.
struct Path(&'static str, &'static str);

// SAFETY: it has no pointers and no brand.
unsafe impl<'gc> Trace<'gc> for Path {
    type Of<'a> = Self;
    const HAS_EDGES: bool = false;

    fn trace<V: Visitor>(&self, _: &mut V) {}

    fn __name_key(&self, _: &Peek<'gc>, name: &mut KeyName<'_>) {
        name.property(format_args!("{}.{}", self.0, self.1));
    }
}
