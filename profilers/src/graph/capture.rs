//! From a scan to a [`Snapshot`].

use super::column::Column;
use super::ephemerons::{self, Ephemeron};
use super::fold::fold_helpers;
use super::ids::IdIndex;
use super::snapshot::{LooseEdge, RootKind, Slot, Snapshot, Tenure};
use alloc::vec::Vec;
use core::fmt::{self, Display, Formatter};
use core::ops::ControlFlow;
use profiler_api::{Field, HeapView, Object, Root, RootSource, ScanError, Step, Strength};

/// The most objects, and the most references, in one snapshot.
const LIMIT: usize = u32::MAX as usize - 16;

/// How much of a scan to keep. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Classes, sizes and the references that retain: enough for a census and for dominators.
    Sizes,
    /// Births, which tell objects apart across snapshots.
    Births,
    /// The names of slots, containers' lengths and weak references: enough for paths and leaks.
    Paths,
    /// Labels.
    Everything,
}

/// Why a scan gave no snapshot.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GraphError {
    /// No scan was on offer, or it broke off.
    Scan(ScanError),
    /// The heap has more objects or references than 32 bits can count, or more bytes than 64 can.
    TooLarge,
    /// Two objects have this id.
    Repeated(u64),
    /// Something refers to this id, and no object has it.
    Dangling(u64),
    /// No root reaches the helper with this id.
    Unreachable(u64),
}

impl Display for GraphError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scan(error) => error.fmt(f),
            Self::TooLarge => {
                write!(f, "the limit is {LIMIT} objects, as many references, and 16 EiB")
            }
            Self::Repeated(id) => write!(f, "the scan has two objects with the id {id}"),
            Self::Dangling(id) => write!(f, "the scan refers to object {id}, but does not have it"),
            Self::Unreachable(id) => write!(f, "the scan has object {id}, but no root reaches it"),
        }
    }
}

impl core::error::Error for GraphError {}

impl From<ScanError> for GraphError {
    fn from(error: ScanError) -> Self {
        Self::Scan(error)
    }
}

impl Snapshot {
    /// Scans the heap. Call it in `post_gc`.
    pub fn capture(heap: &mut HeapView<'_>, detail: Detail) -> Result<Self, GraphError> {
        let mut builder = Builder::new(detail);
        heap.walk_roots(|root| {
            builder.root(root);
            ControlFlow::Continue(())
        })?;
        builder.end_node();
        heap.walk(
            #[inline(always)]
            |step| {
                match step {
                    Step::Start(object) => builder.object(object),
                    Step::Field(field) => builder.field(field),
                    Step::End => builder.end_node(),
                }
                ControlFlow::Continue(())
            },
        )?;
        builder.finish()
    }
}

/// A snapshot whose references are still ids.
struct Builder {
    detail: Detail,
    snapshot: Snapshot,
    total_bytes: u128,
    targets: Column,
    weak: Vec<(u32, Slot, u64)>,
    /// The table's node, and the ids of the key and the value.
    ephemerons: Vec<(u32, u64, u64)>,
    /// The snapshot's class for each of the base's, or 0 until it is met.
    classes: Vec<u32>,
    in_helper: bool,
    helpers_with_fields: Vec<u32>,
}

impl Builder {
    fn new(detail: Detail) -> Self {
        let mut snapshot = Snapshot::default();
        snapshot.ids.push(0);
        snapshot.sizes.push(0);
        snapshot.classes.push(snapshot.class_names.intern("(roots)"));
        Self {
            detail,
            snapshot,
            total_bytes: 0,
            targets: Column::default(),
            weak: Vec::new(),
            ephemerons: Vec::new(),
            classes: Vec::new(),
            in_helper: false,
            helpers_with_fields: Vec::new(),
        }
    }

    fn root(&mut self, root: &Root<'_>) {
        if root.is_weak() {
            return;
        }
        if root.source == RootSource::Ephemeron {
            return self.ephemerons.push((0, root.key, root.target.get()));
        }
        let tenure = match root.source {
            RootSource::Static | RootSource::ThreadStatic | RootSource::ContextStatic => {
                Tenure::Static
            }
            RootSource::Stack | RootSource::LocalHandle | RootSource::FinalizerQueue => {
                Tenure::Stack
            }
            _ => Tenure::Handle,
        };
        self.snapshot.roots.push(RootKind { source: root.source.name(), tenure });
        let named = !root.name.is_empty();
        let slot =
            if named { Slot::Field(self.snapshot.names.intern(root.name)) } else { Slot::Unnamed };
        self.snapshot.slots.push(slot.pack());
        self.targets.push(root.target.get());
    }

    #[inline(always)]
    fn object(&mut self, object: &Object<'_>) {
        let class = match self.classes.get(object.class.id.index()) {
            None | Some(0) => self.new_class(object.class),
            Some(&class) => class,
        };
        let snapshot = &mut self.snapshot;
        let node = snapshot.classes.len();
        snapshot.classes.push(class);
        snapshot.ids.push(object.id.get());
        snapshot.sizes.push(object.size.wrapping_add(object.external_bytes));
        self.total_bytes += u128::from(object.size) + u128::from(object.external_bytes);
        self.in_helper = object.helper;
        if object.helper {
            snapshot.helpers.push(node as u32);
        }
        if self.detail >= Detail::Births {
            snapshot.births.push_at(node, object.birth.into());
        }
        if self.detail >= Detail::Paths {
            snapshot.lengths.push_at(node, object.length.unwrap_or(0));
        }
        if let (Detail::Everything, Some(label)) = (self.detail, object.label) {
            snapshot.labels.push((node as u32, snapshot.names.intern(label)));
        }
    }

    #[cold]
    fn new_class(&mut self, class: profiler_api::Class<'_>) -> u32 {
        let index = class.id.index();
        self.classes.resize(self.classes.len().max(index + 1), 0);
        self.classes[index] = self.snapshot.class_names.intern(class.name);
        self.classes[index]
    }

    #[inline(always)]
    fn field(&mut self, field: &Field<'_>) {
        let (node, target) = (self.snapshot.edge_ends.len() as u32, field.target.get());
        match field.strength {
            Strength::Strong => self.edge(field.slot, target),
            Strength::Ephemeron { key } => self.ephemerons.push((node, key.get(), target)),
            Strength::Weak if self.detail >= Detail::Paths => {
                let slot = self.slot(field.slot);
                self.weak.push((node, slot, target));
            }
            Strength::Weak => {}
        }
        if self.in_helper
            && matches!(field.slot, profiler_api::Slot::Field(_))
            && self.helpers_with_fields.last() != Some(&node)
        {
            self.helpers_with_fields.push(node);
        }
    }

    #[inline(always)]
    fn edge(&mut self, slot: profiler_api::Slot<'_>, target: u64) {
        self.targets.push(target);
        if self.detail >= Detail::Paths {
            let slot = self.slot(slot);
            self.snapshot.slots.push(slot.pack());
        }
    }

    fn slot(&mut self, slot: profiler_api::Slot<'_>) -> Slot {
        let names = &mut self.snapshot.names;
        match slot {
            profiler_api::Slot::Unnamed => Slot::Unnamed,
            profiler_api::Slot::Field(name) => Slot::Field(names.intern(name)),
            profiler_api::Slot::Index(index) => Slot::Index(index),
            profiler_api::Slot::Entry(key) => Slot::Key(names.intern(key.unwrap_or("…"))),
            profiler_api::Slot::Key => Slot::MapKey,
        }
    }

    #[inline(always)]
    fn end_node(&mut self) {
        self.snapshot.edge_ends.push(self.targets.len() as u32);
    }

    fn finish(self) -> Result<Snapshot, GraphError> {
        let mut snapshot = self.snapshot;
        if snapshot.node_count().max(self.targets.len() + self.ephemerons.len()) > LIMIT {
            return Err(GraphError::TooLarge);
        }
        snapshot.total_bytes = self.total_bytes.try_into().map_err(|_| GraphError::TooLarge)?;
        let index = IdIndex::new(snapshot.ids.iter().skip(1), snapshot.object_count() as u32)?;
        let node = |id| index.node(id).ok_or(GraphError::Dangling(id));
        snapshot.targets = self.targets.try_narrow(|ids, nodes| index.find_all(ids, nodes))?;
        // A weak reference that has not been cleared yet may outlive its target.
        let weak = |(from, slot, id)| Some(LooseEdge { from, to: index.node(id)?, slot });
        snapshot.weak = self.weak.into_iter().filter_map(weak).collect();
        let ephemeron =
            |(table, key, value)| Ok(Ephemeron { table, key: node(key)?, value: node(value)? });
        let ephemerons = self.ephemerons.into_iter().map(ephemeron);
        ephemerons::hang_from_keys(
            &mut snapshot,
            ephemerons.collect::<Result<_, GraphError>>()?,
            self.detail,
        );
        snapshot.index = index;
        if snapshot.helpers.is_empty() {
            return Ok(snapshot);
        }
        fold_helpers(snapshot, &self.helpers_with_fields)
    }
}
