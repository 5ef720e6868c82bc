//! Objects and their edges, as a scan shows them.

use core::fmt;

use crate::wire::coded_struct;
use crate::{Class, ObjectId};

/// One live object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Object<'a> {
    /// Its id.
    pub id: ObjectId,
    /// The class that the runtime gave it, or else its Rust type.
    pub class: Class<'a>,
    /// Its Rust type.
    pub rust_type: Class<'a>,
    /// Bytes that it takes in the heap.
    pub size: u64,
    /// Bytes that it owns outside the heap.
    pub external_bytes: u64,
    /// The number of the collection before which it was born, or 0 if that is not known.
    pub birth: u32,
    /// It is part of whatever refers to it, as a list's storage is. Analyses fold it in.
    pub helper: bool,
    /// The text that the runtime gave it, unless the host withholds labels.
    pub label: Option<&'a str>,
    /// Its elements, if it is a container.
    pub length: Option<u64>,
    /// The elements that it has room for.
    pub capacity: Option<u64>,
}

/// One reference out of an object. Null slots are not reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field<'a> {
    /// The object that it refers to.
    pub target: ObjectId,
    /// Where its owner keeps it.
    pub slot: Slot<'a>,
    /// Bytes from the owner's start to the slot, if the slot lies inside the owner.
    pub offset: Option<u32>,
    /// Whether it keeps the target alive.
    pub strength: Strength,
}

/// Where an object keeps a reference. It displays as a step of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot<'a> {
    /// Nothing is known. Displays as nothing.
    Unnamed,
    /// A named field: `.name`.
    Field(&'a str),
    /// An element: `[3]`.
    Index(u64),
    /// A map's value, under its key as the runtime writes it: `["k"]`. If the host withholds
    /// labels, the key is `None`: `[…]`.
    Entry(Option<&'a str>),
    /// A map's key: `[key]`.
    Key,
}

impl fmt::Display for Slot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unnamed => Ok(()),
            Self::Field(name) => write!(f, ".{name}"),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Entry(key) => write!(f, "[{}]", key.unwrap_or("…")),
            Self::Key => f.write_str("[key]"),
        }
    }
}

/// Whether a reference keeps its target alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Strength {
    /// It does.
    Strong,
    /// It does not.
    Weak,
    /// It does while `key` is alive too.
    Ephemeron {
        /// The entry's key.
        key: ObjectId,
    },
}

/// The live objects of one Rust type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CensusRow<'a> {
    /// The type.
    pub class: Class<'a>,
    /// How many there are.
    pub count: u64,
    /// Bytes that they take in the heap.
    pub bytes: u64,
}

coded_struct! {
    /// What a scan will show.
    pub struct Summary {
        /// How many objects.
        objects: u64,
        /// The sum of their sizes.
        bytes: u64,
        /// Every [`ObjectId::index`] is below this.
        index_bound: u64,
    }
}
