//! The graph itself: one array for each property of a node or an edge.

use super::column::Column;
use super::ids::IdIndex;
use super::names::Names;
use alloc::vec::Vec;
use core::fmt::{self, Display, Formatter};
use core::ops::Range;

/// An object of one [`Snapshot`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(pub(super) u32);

impl Node {
    /// Not an object: it stands for all the roots, and refers to what they hold.
    pub const ROOT: Self = Self(0);

    /// A number below [`Snapshot::node_count`], for tables with an entry for each node.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A class of one [`Snapshot`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Class(pub(super) u32);

impl Class {
    /// A number below [`Snapshot::class_count`], for tables with an entry for each class.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where in its holder a reference lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Via<'a> {
    /// The runtime did not say, or the snapshot was captured without names.
    Unnamed,
    /// A field, or for [`Node::ROOT`] the name of a root.
    Field(&'a str),
    /// An element.
    Index(u64),
    /// A map's entry, with the key as the runtime writes it.
    Key(&'a str),
    /// The holder is a key of this weak table, and the target is that key's value. An ephemeron
    /// that stands alone has [`Node::ROOT`] for a table.
    Ephemeron(Node),
}

impl Display for Via<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unnamed => Ok(()),
            Self::Field(name) => write!(f, ".{name}"),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Key(key) => write!(f, "[{key}]"),
            Self::Ephemeron(_) => f.write_str(" (as a weak key)"),
        }
    }
}

/// An edge of the graph. It displays as what follows its holder's class in a path: `.items[3]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference<'a> {
    /// The object referred to.
    pub target: Node,
    /// The holder's field that the folded storage hung from, where the holder has several such.
    pub within: Option<&'a str>,
    /// The slot.
    pub via: Via<'a>,
}

impl Display for Reference<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.within.map_or(Via::Unnamed, Via::Field), self.via)
    }
}

/// [`Via`] as it is stored, with text by its number in [`Snapshot::names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    Unnamed,
    Field(u32),
    Index(u64),
    Key(u32),
    /// The target is itself a map's key.
    MapKey,
    /// An index into [`Snapshot::tables`].
    Ephemeron(u32),
}

impl Slot {
    #[inline]
    pub fn pack(self) -> u64 {
        match self {
            Self::Unnamed => 0,
            Self::Field(name) => u64::from(name) << 3 | 1,
            Self::Index(index) => index << 3 | 2,
            Self::Key(key) => u64::from(key) << 3 | 3,
            Self::Ephemeron(table) => u64::from(table) << 3 | 4,
            Self::MapKey => 5,
        }
    }

    #[inline]
    pub fn unpack(packed: u64) -> Self {
        match (packed & 7, packed >> 3) {
            (1, name) => Self::Field(name as u32),
            (2, index) => Self::Index(index),
            (3, key) => Self::Key(key as u32),
            (4, table) => Self::Ephemeron(table as u32),
            (5, _) => Self::MapKey,
            _ => Self::Unnamed,
        }
    }
}

/// How long a kind of root usually holds on, from longest to shortest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tenure {
    Static,
    Handle,
    Stack,
}

/// What is known of an edge from [`Node::ROOT`], besides its name.
#[derive(Clone, Copy, Debug)]
pub(super) struct RootKind {
    pub source: &'static str,
    pub tenure: Tenure,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct LooseEdge {
    pub from: u32,
    pub to: u32,
    pub slot: Slot,
}

/// Every live object of a heap at one moment, with the references between them.
///
/// A helper that has one holder is no node: its bytes and references are its holder's. A helper
/// that is shared, or held by a root, stays a node, and paths pass through it without naming it.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub(super) class_names: Names,
    pub(super) names: Names,
    pub(super) index: IdIndex,
    pub(super) total_bytes: u64,

    // For each node.
    pub(super) ids: Column,
    pub(super) classes: Vec<u32>,
    pub(super) sizes: Column,
    pub(super) births: Column,
    pub(super) lengths: Column,
    pub(super) edge_ends: Vec<u32>,

    // For each edge that retains.
    pub(super) targets: Vec<u32>,
    pub(super) slots: Column,

    // For few nodes or edges, in their order.
    pub(super) roots: Vec<RootKind>,
    pub(super) helpers: Vec<u32>,
    pub(super) labels: Vec<(u32, u32)>,
    pub(super) within: Vec<(Range<u32>, u32)>,
    pub(super) weak: Vec<LooseEdge>,
    pub(super) tables: Vec<u32>,
}

impl Snapshot {
    /// The number of objects, plus one for [`Node::ROOT`].
    pub fn node_count(&self) -> usize {
        self.classes.len()
    }

    /// The number of objects.
    pub fn object_count(&self) -> u64 {
        self.node_count() as u64 - 1
    }

    /// The bytes of all objects, with what they own outside the heap.
    pub fn total_bytes(&self) -> u64 {
        self.total_bytes
    }

    /// Every object.
    pub fn objects(&self) -> impl DoubleEndedIterator<Item = Node> + Clone + use<> {
        (1..self.node_count() as u32).map(Node)
    }

    /// The object with this id, or the one that a helper with this id was folded into.
    pub fn find(&self, id: u64) -> Option<Node> {
        self.index.node(id).map(Node)
    }

    /// This snapshot's node for an object of another snapshot of the same heap, if it is alive here.
    pub fn find_same(&self, other: &Self, node: Node) -> Option<Node> {
        let identity = |of: &Self, node| (of.id(node), of.birth(node));
        self.find(other.id(node)).filter(|&here| identity(self, here) == identity(other, node))
    }

    /// The object's id in the scan.
    pub fn id(&self, node: Node) -> u64 {
        self.ids.get(node.index())
    }

    /// The collection before which the object was born, or 0. With its id it is unique for ever.
    pub fn birth(&self, node: Node) -> u64 {
        self.births.get_or_zero(node.index())
    }

    /// The object's own bytes: itself, its folded helpers, and what they own outside the heap.
    #[inline]
    pub fn bytes(&self, node: Node) -> u64 {
        self.sizes.get(node.index())
    }

    /// The elements of a container, or 0.
    pub fn length(&self, node: Node) -> u64 {
        self.lengths.get_or_zero(node.index())
    }

    /// The text that the runtime gave the object, such as the start of a string.
    pub fn label(&self, node: Node) -> Option<&str> {
        let at = self.labels.binary_search_by_key(&node.0, |&(node, _)| node).ok()?;
        Some(self.names.get(self.labels[at].1))
    }

    /// Whether the object is a helper that could not be folded.
    pub fn is_helper(&self, node: Node) -> bool {
        self.helpers.binary_search(&node.0).is_ok()
    }

    /// The object's class.
    #[inline]
    pub fn class(&self, node: Node) -> Class {
        Class(self.classes[node.index()])
    }

    /// The name of the object's class.
    pub fn class_name(&self, node: Node) -> &str {
        self.name_of(self.class(node))
    }

    /// A bound on [`Class::index`].
    pub fn class_count(&self) -> usize {
        self.class_names.len()
    }

    /// Every class, some perhaps with no objects.
    pub fn classes(&self) -> impl Iterator<Item = Class> + use<> {
        (0..self.class_count() as u32).map(Class)
    }

    /// The class's name.
    pub fn name_of(&self, class: Class) -> &str {
        self.class_names.get(class.0)
    }

    /// The class with exactly this name.
    pub fn class_named(&self, name: &str) -> Option<Class> {
        self.class_names.find(name).map(Class)
    }

    /// The objects of a class.
    pub fn instances(&self, class: Class) -> impl Iterator<Item = Node> + Clone {
        self.objects().filter(move |&node| self.class(node) == class)
    }

    /// The objects that `node` keeps alive directly, once for each reference.
    #[inline]
    pub fn successors(&self, node: Node) -> impl ExactSizeIterator<Item = Node> {
        self.targets[self.edge_range(node)].iter().map(|&target| Node(target))
    }

    /// The references by which `node` keeps objects alive.
    pub fn references(&self, node: Node) -> impl ExactSizeIterator<Item = Reference<'_>> {
        self.edge_range(node).map(|edge| self.reference(edge))
    }

    /// The references of `node` that keep nothing alive.
    pub fn weak_references(&self, node: Node) -> impl Iterator<Item = Reference<'_>> {
        let first = self.weak.partition_point(|edge| edge.from < node.0);
        let edges = self.weak[first..].iter().take_while(move |edge| edge.from == node.0);
        edges.map(|edge| Reference {
            target: Node(edge.to),
            within: None,
            via: self.via(edge.slot),
        })
    }

    /// The references of [`Node::ROOT`], each with the kind of its root, such as `stack`.
    pub fn roots(&self) -> impl Iterator<Item = (&'static str, Reference<'_>)> {
        self.roots.iter().map(|root| root.source).zip(self.references(Node::ROOT))
    }

    #[inline]
    pub(super) fn edge_range(&self, node: Node) -> Range<usize> {
        let start = node.index().checked_sub(1).map_or(0, |previous| self.edge_ends[previous]);
        start as usize..self.edge_ends[node.index()] as usize
    }

    pub(super) fn slot(&self, edge: usize) -> Slot {
        Slot::unpack(self.slots.get_or_zero(edge))
    }

    pub(super) fn within(&self, edge: usize) -> Option<u32> {
        let at = self.within.partition_point(|(edges, _)| edges.end as usize <= edge);
        self.within.get(at).filter(|(edges, _)| edges.start as usize <= edge).map(|&(_, name)| name)
    }

    pub(super) fn reference(&self, edge: usize) -> Reference<'_> {
        Reference {
            target: Node(self.targets[edge]),
            within: self.within(edge).map(|name| self.names.get(name)),
            via: self.via(self.slot(edge)),
        }
    }

    fn via(&self, slot: Slot) -> Via<'_> {
        match slot {
            Slot::Unnamed => Via::Unnamed,
            Slot::Field(name) => Via::Field(self.names.get(name)),
            Slot::Index(index) => Via::Index(index),
            Slot::Key(key) => Via::Key(self.names.get(key)),
            Slot::MapKey => Via::Key("key"),
            Slot::Ephemeron(table) => Via::Ephemeron(Node(self.tables[table as usize])),
        }
    }
}
