//! The fixed buffer between a source and a scan's consumer. It is small enough to stay in the
//! first-level cache, and its records are plain, so that filling and draining both inline.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec;
use core::ops::ControlFlow;

use static_assertions::const_assert;

use super::{MAX_TEXT, NameId, Names};
use crate::{ClassId, Field, Object, ObjectId, Slot, Step, Strength};

pub(super) const OBJECTS: usize = 64;
pub(super) const EDGES: usize = 256;
pub(super) const TEXT: usize = 4 * MAX_TEXT;

/// A range of the batch's text.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    pub start: u16,
    pub end: u16,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct ObjectRecord {
    pub id: ObjectId,
    pub size: u64,
    pub rust_type: ClassId,
    pub birth: u32,
    /// Its edges run from here to the next object's first.
    pub first_edge: u32,
    /// The batch's `details` has an entry at the same index.
    pub described: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Details {
    pub class: ClassId,
    pub helper: bool,
    pub external_bytes: u64,
    pub label: Option<Span>,
    pub length: Option<u64>,
    pub capacity: Option<u64>,
}

/// A static name, or else a number that the edge's [`SlotKind`] explains.
#[derive(Clone, Copy)]
pub(crate) enum SlotRecord {
    Static(&'static str),
    Other(u64),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SlotKind {
    Unnamed,
    Index,
    Interned,
    Property,
    Entry,
    WithheldEntry,
    Key,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StrengthKind {
    Strong,
    Weak,
    /// The batch's `keys` has the key at the same index.
    Ephemeron,
}

#[derive(Clone, Copy)]
pub(crate) struct EdgeRecord {
    pub target: ObjectId,
    pub slot: SlotRecord,
    pub offset: u32,
    pub has_offset: bool,
    pub kind: SlotKind,
    pub strength: StrengthKind,
}

const_assert!(size_of::<ObjectRecord>() <= 32 && size_of::<EdgeRecord>() <= 32);
const_assert!(TEXT <= u16::MAX as usize);

impl EdgeRecord {
    /// Whether it differs from `other` only in its target. Static names are compared by address,
    /// which at worst misses a likeness.
    #[inline(always)]
    pub fn is_like(&self, other: &Self) -> bool {
        let same_slot = match (self.slot, other.slot) {
            (SlotRecord::Static(a), SlotRecord::Static(b)) => core::ptr::eq(a, b),
            (SlotRecord::Other(a), SlotRecord::Other(b)) => a == b,
            _ => false,
        };
        let rest = |edge: &Self| (edge.offset, edge.has_offset, edge.kind, edge.strength);
        same_slot && rest(self) == rest(other)
    }

    /// Whether its name is in the batch's text.
    pub fn is_property(&self) -> bool {
        self.kind == SlotKind::Property
    }
}

impl Span {
    pub fn pack(self) -> u64 {
        u64::from(self.start) | u64::from(self.end) << 16
    }

    #[inline]
    fn unpack(number: u64) -> Self {
        Self { start: number as u16, end: (number >> 16) as u16 }
    }
}

/// The storage, reserved once.
pub(crate) struct Batch {
    pub(super) objects: Box<[ObjectRecord; OBJECTS]>,
    pub(super) details: Box<[Details; OBJECTS]>,
    pub(super) edges: Box<[EdgeRecord; EDGES]>,
    pub(super) keys: Box<[ObjectId; EDGES]>,
    pub(super) text: String,
}

impl Batch {
    pub fn new() -> Self {
        /// Builds the array in place: a kernel's stack has no room for it.
        fn array<T: Clone, const N: usize>(item: T) -> Box<[T; N]> {
            vec![item; N].try_into().unwrap_or_else(|_| unreachable!("the length is N"))
        }
        let edge = EdgeRecord {
            target: ObjectId::default(),
            slot: SlotRecord::Other(0),
            offset: 0,
            has_offset: false,
            kind: SlotKind::Unnamed,
            strength: StrengthKind::Strong,
        };
        Self {
            objects: array(ObjectRecord::default()),
            details: array(Details::default()),
            edges: array(edge),
            keys: array(ObjectId::default()),
            text: String::with_capacity(TEXT),
        }
    }
}

/// A batch that is ready to drain. Edges before the first object's belong to the last object of
/// an earlier batch.
pub(crate) struct Filled<'a> {
    pub objects: &'a [ObjectRecord],
    pub details: &'a [Details; OBJECTS],
    pub edges: &'a [EdgeRecord],
    pub keys: &'a [ObjectId; EDGES],
    pub text: &'a str,
    pub names: &'a Names,
}

impl<'a> Filled<'a> {
    /// Shows `visit` the batch's steps. `open` says whether an object still lacks its end.
    ///
    /// As an argument of a function that is not inlined, `state` is known to alias nothing, so a
    /// profiler's counters stay in registers.
    #[inline(never)]
    pub fn play<S: ?Sized>(
        &self,
        open: &mut bool,
        state: &mut S,
        visit: &impl Fn(&mut S, Step<'_>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut first = 0;
        for index in 0..=self.objects.len() {
            let next = self.objects.get(index);
            let end = self.first_edge(index);
            for (at, edge) in (first..).zip(self.edges.get(first..end).unwrap_or_default()) {
                visit(state, Step::Field(&self.field(at, edge)))?;
            }
            first = end;
            if let Some(object) = next {
                if *open {
                    visit(state, Step::End)?;
                }
                *open = true;
                visit(state, Step::Start(&self.object(index, object)))?;
            }
        }
        ControlFlow::Continue(())
    }

    /// Where the edges of the object at `index` begin; past the last object, where all end.
    #[inline(always)]
    pub fn first_edge(&self, index: usize) -> usize {
        self.objects.get(index).map_or(self.edges.len(), |object| object.first_edge as usize)
    }

    #[inline(always)]
    fn text(&self, span: Span) -> &'a str {
        self.text.get(span.start.into()..span.end.into()).unwrap_or_default()
    }

    #[inline(always)]
    pub fn object(&self, index: usize, record: &ObjectRecord) -> Object<'a> {
        let plain = Details { class: record.rust_type, ..Details::default() };
        let details = if record.described { self.details[index % OBJECTS] } else { plain };
        Object {
            id: record.id,
            class: self.names.class(details.class),
            rust_type: self.names.class(record.rust_type),
            size: record.size,
            external_bytes: details.external_bytes,
            birth: record.birth,
            helper: details.helper,
            label: details.label.map(|span| self.text(span)),
            length: details.length,
            capacity: details.capacity,
        }
    }

    #[inline(always)]
    pub fn field(&self, index: usize, record: &EdgeRecord) -> Field<'a> {
        let slot = match record.slot {
            SlotRecord::Static(name) => Slot::Field(name),
            SlotRecord::Other(number) => match record.kind {
                SlotKind::Unnamed => Slot::Unnamed,
                SlotKind::Index => Slot::Index(number),
                SlotKind::Interned => Slot::Field(self.names.name(NameId(number as u32))),
                SlotKind::Property => Slot::Field(self.text(Span::unpack(number))),
                SlotKind::Entry => Slot::Entry(Some(self.text(Span::unpack(number)))),
                SlotKind::WithheldEntry => Slot::Entry(None),
                SlotKind::Key => Slot::Key,
            },
        };
        let strength = match record.strength {
            StrengthKind::Strong => Strength::Strong,
            StrengthKind::Weak => Strength::Weak,
            StrengthKind::Ephemeron => Strength::Ephemeron { key: self.keys[index % EDGES] },
        };
        let offset = record.has_offset.then_some(record.offset);
        Field { target: record.target, slot, offset, strength }
    }
}
