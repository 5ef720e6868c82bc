//! The visitor that sees each slot with its name and strength, for scans and the verifier.

use crate::{
    Trace,
    memory::Address,
    references::ephemeron::Link,
    trace::visitor::{Part, Visit, address_of},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hold {
    Strong,
    Weak,
    /// Strong while this key is alive.
    While(Address),
}

#[derive(Clone, Copy)]
pub(crate) struct Found {
    pub slot: Address,
    pub target: Option<Address>,
    pub part: Option<Part>,
    /// The outermost index that it lies under.
    pub element: Option<usize>,
    pub hold: Hold,
}

pub(crate) trait Sink {
    fn found(&mut self, found: Found);

    /// The part that the value under `key` is.
    fn name_key<'gc, K: Trace<'gc>>(&mut self, _key: &K) -> Part {
        Part::UnnamedEntry
    }
}

impl Sink for &mut dyn FnMut(Found) {
    fn found(&mut self, found: Found) {
        self(found);
    }
}

/// A slot has one name: the outermost key that it lies under, or else its outermost field or index.
pub(crate) struct Slots<S> {
    sink: S,
    part: Option<Part>,
    element: Option<usize>,
    hold: Hold,
}

impl<S: Sink> Slots<S> {
    #[inline(always)]
    pub fn new(sink: S) -> Self {
        Self { sink, part: None, element: None, hold: Hold::Strong }
    }

    #[inline(always)]
    fn found(&mut self, slot: Address, target: Option<Address>, hold: Hold) {
        self.sink.found(Found { slot, target, part: self.part, element: self.element, hold });
    }

    #[inline(always)]
    fn is_keyed(&self) -> bool {
        !matches!(self.part, None | Some(Part::Field(_) | Part::Index(_)))
    }
}

impl<S: Sink> Visit for Slots<S> {
    const INSPECTS: bool = true;

    #[inline(always)]
    fn edge(&mut self, slot: Address, target: Address) {
        self.found(slot, Some(target), self.hold);
    }

    #[inline(always)]
    fn null(&mut self, slot: Address) {
        self.found(slot, None, self.hold);
    }

    #[inline(always)]
    fn weak(&mut self, slot: Address, target: Address) {
        self.found(slot, Some(target), Hold::Weak);
    }

    fn ephemeron(&mut self, link: &Link, value: impl FnOnce(&mut Self)) {
        if let Some(key) = link.key() {
            self.within(Part::Key, |slots| slots.weak(address_of(link), key));
            self.hold = Hold::While(key);
            value(self);
            self.hold = Hold::Strong;
        }
    }

    #[inline(always)]
    fn within(&mut self, part: Part, edges: impl FnOnce(&mut Self)) {
        let (outer, element) = (self.part, self.element);
        if outer.is_none() || !(self.is_keyed() || matches!(part, Part::Field(_) | Part::Index(_)))
        {
            self.part = Some(part);
        }
        if let Part::Index(index) = part {
            self.element.get_or_insert(index);
        }
        edges(self);
        (self.part, self.element) = (outer, element);
    }

    #[inline(always)]
    fn under_key<'gc, K: Trace<'gc>>(&mut self, key: &K, edges: impl FnOnce(&mut Self)) {
        let part = if self.is_keyed() { Part::UnnamedEntry } else { self.sink.name_key(key) };
        self.within(part, edges);
    }
}
