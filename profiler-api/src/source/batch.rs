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

/// A static name, or else a number that the edge's [`Shape`] explains.
#[derive(Clone, Copy)]
pub(crate) enum SlotRecord {
    Static(&'static str),
    Other(u64),
}

impl SlotRecord {
    /// Equal for equal slots. Static names are told by address, which at worst misses a likeness.
    #[inline(always)]
    fn identity(self) -> (usize, u64) {
        match self {
            Self::Static(name) => (name.as_ptr().addr(), name.len() as u64),
            Self::Other(number) => (0, number),
        }
    }
}

/// An edge's offset, kind of slot and strength. As one word, they take one store and one compare.
#[derive(Clone, Copy)]
pub(crate) struct Shape(u64);

impl Shape {
    pub const UNNAMED: u8 = 0;
    pub const INDEX: u8 = 1;
    pub const INTERNED: u8 = 2;
    pub const PROPERTY: u8 = 3;
    pub const ENTRY: u8 = 4;
    pub const WITHHELD_ENTRY: u8 = 5;
    pub const KEY: u8 = 6;

    const HAS_OFFSET: u64 = 1 << 8;
    const WEAK: u64 = 1 << 9;
    /// The batch's `keys` has the key at the edge's index.
    const EPHEMERON: u64 = 1 << 10;
    const OFFSET_SHIFT: u32 = 32;

    #[inline(always)]
    pub fn new(kind: u8, offset: Option<u32>, strength: Strength) -> Self {
        let offset = offset.map_or(0, |at| u64::from(at) << Self::OFFSET_SHIFT | Self::HAS_OFFSET);
        let strength = match strength {
            Strength::Strong => 0,
            Strength::Weak => Self::WEAK,
            Strength::Ephemeron { .. } => Self::EPHEMERON,
        };
        Self(u64::from(kind) | offset | strength)
    }

    #[inline(always)]
    fn kind(self) -> u8 {
        self.0 as u8
    }

    #[inline(always)]
    fn offset(self) -> Option<u32> {
        (self.0 & Self::HAS_OFFSET != 0).then_some((self.0 >> Self::OFFSET_SHIFT) as u32)
    }

    #[inline(always)]
    fn strength(self, key: ObjectId) -> Strength {
        match self.0 & (Self::WEAK | Self::EPHEMERON) {
            0 => Strength::Strong,
            Self::WEAK => Strength::Weak,
            _ => Strength::Ephemeron { key },
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct EdgeRecord {
    pub target: ObjectId,
    pub slot: SlotRecord,
    pub shape: Shape,
}

const_assert!(size_of::<ObjectRecord>() <= 32 && size_of::<EdgeRecord>() <= 32);
const_assert!(TEXT <= u16::MAX as usize);

/// An edge that no real one is like.
impl Default for EdgeRecord {
    fn default() -> Self {
        Self { target: ObjectId::default(), slot: SlotRecord::Other(0), shape: Shape(u64::MAX) }
    }
}

impl EdgeRecord {
    /// Whether it differs from `other` only in its target.
    #[inline(always)]
    pub fn is_like(&self, other: &Self) -> bool {
        self.shape.0 == other.shape.0 && self.slot.identity() == other.slot.identity()
    }

    /// Whether it is not the default.
    #[inline(always)]
    pub fn is_real(&self) -> bool {
        self.shape.0 != u64::MAX
    }

    /// Whether its name is in the batch's text.
    pub fn is_property(&self) -> bool {
        self.shape.kind() == Shape::PROPERTY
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
        Self {
            objects: array(ObjectRecord::default()),
            details: array(Details::default()),
            edges: array(EdgeRecord::default()),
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
        let mut next_edge = 0;
        for (index, object) in self.objects.iter().enumerate() {
            self.play_edges(&mut next_edge, object.first_edge as usize, state, visit)?;
            if *open {
                visit(state, Step::End)?;
            }
            *open = true;
            visit(state, Step::Start(&self.object(index, object)))?;
        }
        self.play_edges(&mut next_edge, self.edges.len(), state, visit)
    }

    /// The index wraps so that the loop is not vectorized, which costs more than a few edges do.
    #[inline(always)]
    fn play_edges<S: ?Sized>(
        &self,
        next: &mut usize,
        end: usize,
        state: &mut S,
        visit: &impl Fn(&mut S, Step<'_>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        while *next != end {
            visit(state, Step::Field(&self.field(*next, &self.edges[*next % EDGES])))?;
            *next += 1;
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
            SlotRecord::Other(number) => match record.shape.kind() {
                Shape::INDEX => Slot::Index(number),
                Shape::INTERNED => Slot::Field(self.names.name(NameId(number as u32))),
                Shape::PROPERTY => Slot::Field(self.text(Span::unpack(number))),
                Shape::ENTRY => Slot::Entry(Some(self.text(Span::unpack(number)))),
                Shape::WITHHELD_ENTRY => Slot::Entry(None),
                Shape::KEY => Slot::Key,
                _ => Slot::Unnamed,
            },
        };
        let strength = record.shape.strength(self.keys[index % EDGES]);
        Field { target: record.target, slot, offset: record.shape.offset(), strength }
    }
}
