//! The source's end of a scan: it fills the batch, and drains it whenever it is full.

use alloc::string::String;
use core::fmt::{self, Write};
use core::ops::ControlFlow;

use super::batch::{
    Batch, Details, EDGES, EdgeRecord, Filled, OBJECTS, ObjectRecord, Shape, SlotRecord, Span, TEXT,
};
use super::{NameId, Names};
use crate::{ClassId, Interest, ObjectId, Strength};

/// The most bytes in a label, key or property name. Longer text is cut, and ends in `…`.
pub const MAX_TEXT: usize = 1024;

/// Text that is copied, or formatted, only if someone will see it.
#[derive(Clone, Copy, Debug)]
pub enum Text<'a> {
    /// Ready-made text.
    Str(&'a str),
    /// Text to format.
    Format(fmt::Arguments<'a>),
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self::Str(text)
    }
}

impl<'a> From<fmt::Arguments<'a>> for Text<'a> {
    fn from(text: fmt::Arguments<'a>) -> Self {
        Self::Format(text)
    }
}

/// What a collector knows of every object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObjectInfo {
    /// Its id.
    pub id: ObjectId,
    /// Its Rust type.
    pub rust_type: ClassId,
    /// Bytes that it takes in the heap.
    pub size: u64,
    /// The number of the collection before which it was born, or 0.
    pub birth: u32,
}

/// What a runtime can add. The fields mean what [`Object`](crate::Object)'s do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Description<'a> {
    /// Its class, if that is not its Rust type.
    pub class: Option<ClassId>,
    /// Bytes that it owns outside the heap.
    pub external_bytes: u64,
    /// It is part of whatever refers to it.
    pub helper: bool,
    /// Text that tells it from others of its class.
    pub label: Option<Text<'a>>,
    /// Its elements.
    pub length: Option<u64>,
    /// The elements that it has room for.
    pub capacity: Option<u64>,
}

/// Where an object keeps a reference, as a source says it.
#[derive(Clone, Copy, Debug)]
pub enum EdgeSlot<'a> {
    /// Nothing is known.
    Unnamed,
    /// A field of a Rust type.
    Field(&'static str),
    /// A field whose name is known only at run time.
    Property(Text<'a>),
    /// A field whose name is in [`Names`].
    Interned(NameId),
    /// An element.
    Index(u64),
    /// A map's value, with its key as the runtime writes it, quotes included.
    Entry(Option<Text<'a>>),
    /// A map's key.
    Key,
}

/// One reference out of an object.
#[derive(Clone, Copy, Debug)]
pub struct Edge<'a> {
    /// The object that it refers to.
    pub target: ObjectId,
    /// Where its owner keeps it.
    pub slot: EdgeSlot<'a>,
    /// Bytes from the owner's start to the slot, if the slot lies inside the owner.
    pub offset: Option<u32>,
    /// Whether it keeps the target alive.
    pub strength: Strength,
}

impl<'a> Edge<'a> {
    /// A strong edge with no offset.
    #[inline(always)]
    pub const fn new(target: ObjectId, slot: EdgeSlot<'a>) -> Self {
        Self { target, slot, offset: None, strength: Strength::Strong }
    }
}

/// The optional parts of a scan that its consumer gets.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wanted {
    pub descriptions: bool,
    pub labels: bool,
    pub births: bool,
    pub weak_roots: bool,
}

impl Wanted {
    pub fn new(interest: &Interest, labels: bool) -> Self {
        let Interest { descriptions, births, weak_roots, .. } = *interest;
        Self { descriptions, labels, births, weak_roots }
    }
}

/// Takes objects and edges from a [`HeapSource`](super::HeapSource). An object's edges are those
/// given after it and before the next object; there may be any number. Nothing here allocates.
pub struct Scan<'a> {
    objects: &'a mut [ObjectRecord; OBJECTS],
    object_count: usize,
    edges: &'a mut [EdgeRecord; EDGES],
    edge_count: usize,
    details: &'a mut [Details; OBJECTS],
    keys: &'a mut [ObjectId; EDGES],
    text: &'a mut String,
    names: &'a mut Names,
    drain: &'a mut dyn FnMut(&Filled<'_>) -> ControlFlow<()>,
    wanted: Wanted,
    stopped: bool,
}

impl<'a> Scan<'a> {
    pub(crate) fn new(
        batch: &'a mut Batch,
        names: &'a mut Names,
        wanted: Wanted,
        drain: &'a mut dyn FnMut(&Filled<'_>) -> ControlFlow<()>,
    ) -> Self {
        let Batch { objects, details, edges, keys, text } = batch;
        text.clear();
        let (object_count, edge_count, stopped) = (0, 0, false);
        Self {
            objects,
            object_count,
            edges,
            edge_count,
            details,
            keys,
            text,
            names,
            drain,
            wanted,
            stopped,
        }
    }

    /// The base's names.
    #[inline]
    pub fn names(&mut self) -> &mut Names {
        self.names
    }

    /// Whether the consumer wants the runtime's descriptions.
    #[inline]
    pub fn wants_descriptions(&self) -> bool {
        self.wanted.descriptions
    }

    /// Whether the consumer wants birth numbers.
    #[inline]
    pub fn wants_births(&self) -> bool {
        self.wanted.births
    }

    /// Whether the consumer has seen enough. The rest is discarded, so the source may return.
    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.stopped
    }

    /// Begins an object.
    #[inline(always)]
    pub fn object(&mut self, object: ObjectInfo) {
        self.push_object(object, false);
    }

    /// Begins an object that the runtime has described.
    pub fn described_object(&mut self, object: ObjectInfo, description: &Description<'_>) {
        if self.object_count >= OBJECTS {
            self.flush();
        }
        let Description { class, external_bytes, helper, label, length, capacity } = *description;
        let label = label.filter(|_| self.wanted.labels).map(|text| self.copy(text));
        let class = class.unwrap_or(object.rust_type);
        self.details[self.object_count] =
            Details { class, helper, external_bytes, label, length, capacity };
        self.push_object(object, true);
    }

    /// Adds an edge to the current object.
    #[inline(always)]
    pub fn edge(&mut self, edge: Edge<'_>) {
        if self.edge_count >= EDGES {
            self.flush();
        }
        let other = |kind, number| (kind, SlotRecord::Other(number));
        let (kind, slot) = match edge.slot {
            EdgeSlot::Field(name) => (Shape::UNNAMED, SlotRecord::Static(name)),
            EdgeSlot::Unnamed => other(Shape::UNNAMED, 0),
            EdgeSlot::Index(index) => other(Shape::INDEX, index),
            EdgeSlot::Interned(name) => other(Shape::INTERNED, name.0.into()),
            EdgeSlot::Property(name) => other(Shape::PROPERTY, self.copy(name).pack()),
            EdgeSlot::Entry(Some(key)) if self.wanted.labels => {
                other(Shape::ENTRY, self.copy(key).pack())
            }
            EdgeSlot::Entry(_) => other(Shape::WITHHELD_ENTRY, 0),
            EdgeSlot::Key => other(Shape::KEY, 0),
        };
        let index = self.edge_count % EDGES;
        if let Strength::Ephemeron { key } = edge.strength {
            self.keys[index] = key;
        }
        let shape = Shape::new(kind, edge.offset, edge.strength);
        self.edges[index] = EdgeRecord { target: edge.target, slot, shape };
        self.edge_count = index + 1;
    }

    /// The edge that was just added.
    pub(crate) fn last_edge(&self) -> EdgeRecord {
        self.edges[self.edge_count - 1]
    }

    /// Adds an edge like an earlier one that had no text or key.
    #[inline(always)]
    pub(crate) fn edge_like(&mut self, template: &EdgeRecord, target: ObjectId) {
        if self.edge_count >= EDGES {
            self.flush();
        }
        let index = self.edge_count % EDGES;
        self.edges[index] = EdgeRecord { target, ..*template };
        self.edge_count = index + 1;
    }

    /// Begins an object, and gives the records of its first few edges to fill.
    #[inline(always)]
    pub(crate) fn object_with_edges(
        &mut self,
        object: ObjectInfo,
        count: usize,
    ) -> &mut [EdgeRecord] {
        if self.edge_count + count > EDGES {
            self.flush();
        }
        self.push_object(object, false);
        let first = self.edge_count;
        self.edge_count += count;
        &mut self.edges[first..self.edge_count]
    }

    #[inline(always)]
    fn push_object(&mut self, object: ObjectInfo, described: bool) {
        if self.object_count >= OBJECTS {
            self.flush();
        }
        let ObjectInfo { id, rust_type, size, birth } = object;
        let (index, first_edge) = (self.object_count % OBJECTS, self.edge_count as u32);
        self.objects[index] = ObjectRecord { id, size, rust_type, birth, first_edge, described };
        self.object_count = index + 1;
    }

    /// Copies text into the batch, which it may drain first.
    fn copy(&mut self, text: Text<'_>) -> Span {
        if self.text.len() + MAX_TEXT > TEXT {
            self.flush();
        }
        let start = self.text.len();
        let mut bounded = Bounded { text: self.text, end: start + MAX_TEXT };
        let written = match text {
            Text::Str(text) => bounded.write_str(text),
            Text::Format(arguments) => bounded.write_fmt(arguments),
        };
        if written.is_err() {
            self.text.truncate(self.text.floor_char_boundary(start + MAX_TEXT - '…'.len_utf8()));
            self.text.push('…');
        }
        Span { start: start as u16, end: self.text.len() as u16 }
    }

    /// Hands the batch to the consumer and empties it.
    #[cold]
    #[inline(never)]
    pub(crate) fn flush(&mut self) {
        if !self.stopped {
            let filled = Filled {
                objects: &self.objects[..self.object_count],
                details: self.details,
                edges: &self.edges[..self.edge_count],
                keys: self.keys,
                text: self.text,
                names: self.names,
            };
            self.stopped = (self.drain)(&filled).is_break();
        }
        (self.object_count, self.edge_count) = (0, 0);
        self.text.clear();
    }
}

/// Appends what fits before `end`, and fails if that is not all.
struct Bounded<'a> {
    text: &'a mut String,
    end: usize,
}

impl Write for Bounded<'_> {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        let fits = more.floor_char_boundary(self.end - self.text.len());
        self.text.push_str(&more[..fits]);
        if fits == more.len() { Ok(()) } else { Err(fmt::Error) }
    }
}
