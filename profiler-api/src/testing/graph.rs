//! The plainest heap that can be a source.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::ControlFlow;

use crate::source::{
    Census, Description, Edge, EdgeSlot, HeapSource, ObjectInfo, SampleInfo, Scan, Text,
};
use crate::{ClassId, ObjectId, Root, SampleId, ScanError, Slot, Strength, Summary, Usage};

/// What a runtime would say of an object of a [`TestHeap`](super::TestHeap). The fields mean what
/// [`Object`](crate::Object)'s do.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TestObject {
    /// Its class, if that is not its Rust type.
    pub class: Option<String>,
    /// Bytes that it owns outside the heap.
    pub external_bytes: u64,
    /// It is part of whatever refers to it.
    pub helper: bool,
    /// Its label.
    pub label: Option<String>,
    /// Its elements.
    pub length: Option<u64>,
    /// The elements that it has room for.
    pub capacity: Option<u64>,
}

pub(super) struct Node {
    pub info: ObjectInfo,
    pub description: TestObject,
    pub links: Vec<Link>,
    pub sample: Option<SampleId>,
}

impl Node {
    pub fn sample_info(&self, class: ClassId, stack: crate::StackId, weight: f64) -> SampleInfo {
        let ObjectInfo { id: object, rust_type, size, birth } = self.info;
        let (interval, thread) = ((size as f64 * weight) as u64, super::heap::THREAD);
        SampleInfo { object, rust_type, class, size, interval, weight, birth, thread, stack }
    }
}

pub(super) struct Link {
    pub target: ObjectId,
    pub strength: Strength,
    /// The slot, with its text moved to `text`.
    slot: Slot<'static>,
    text: String,
}

impl Link {
    pub fn new(slot: Slot<'_>, target: ObjectId, strength: Strength) -> Self {
        let (slot, text) = match slot {
            Slot::Field(name) => (Slot::Field(""), name),
            Slot::Entry(key) => (Slot::Entry(key.map(|_| "")), key.unwrap_or_default()),
            Slot::Index(index) => (Slot::Index(index), ""),
            Slot::Key => (Slot::Key, ""),
            Slot::Unnamed => (Slot::Unnamed, ""),
        };
        Self { target, strength, slot, text: text.into() }
    }

    fn edge(&self) -> Edge<'_> {
        let slot = match self.slot {
            Slot::Field(_) => EdgeSlot::Property(Text::Str(&self.text)),
            Slot::Entry(key) => EdgeSlot::Entry(key.map(|_| Text::Str(&self.text))),
            Slot::Index(index) => EdgeSlot::Index(index),
            Slot::Key => EdgeSlot::Key,
            Slot::Unnamed => EdgeSlot::Unnamed,
        };
        Edge { strength: self.strength, ..Edge::new(self.target, slot) }
    }

    /// Whether its target, and its key if it has one, are among `live`.
    fn is_within(&self, live: &BTreeSet<ObjectId>) -> bool {
        live.contains(&self.target)
            && !matches!(self.strength, Strength::Ephemeron { key } if !live.contains(&key))
    }
}

#[derive(Default)]
pub(super) struct Graph {
    pub nodes: BTreeMap<ObjectId, Node>,
    /// Each root, with its name moved beside it.
    pub roots: Vec<(Root<'static>, String)>,
}

impl Graph {
    pub fn usage(&self) -> Usage {
        let bytes = self.nodes.values().map(|node| node.info.size).sum();
        let external_bytes = self.nodes.values().map(|node| node.description.external_bytes).sum();
        Usage { objects: self.nodes.len() as u64, bytes, external_bytes, committed_bytes: bytes }
    }

    /// Removes and returns what no root reaches.
    pub fn collect(&mut self) -> Vec<Node> {
        let strong = self.roots.iter().filter(|(root, _)| !root.is_weak());
        let mut gray: Vec<_> = strong.map(|(root, _)| root.target).collect();
        let mut waiting = BTreeMap::<ObjectId, Vec<ObjectId>>::new();
        let mut live = BTreeSet::new();
        while let Some(id) = gray.pop() {
            if !live.insert(id) {
                continue;
            }
            gray.extend(waiting.remove(&id).unwrap_or_default());
            for link in &self.nodes[&id].links {
                match link.strength {
                    Strength::Weak => {}
                    Strength::Ephemeron { key } if !live.contains(&key) => {
                        waiting.entry(key).or_default().push(link.target);
                    }
                    _ => gray.push(link.target),
                }
            }
        }
        self.roots.retain(|(root, _)| live.contains(&root.target));
        self.nodes.values_mut().for_each(|node| node.links.retain(|link| link.is_within(&live)));
        self.nodes.extract_if(.., |id, _| !live.contains(id)).map(|(_, node)| node).collect()
    }
}

impl HeapSource for Graph {
    fn summary(&mut self) -> Summary {
        let Usage { objects, bytes, .. } = self.usage();
        let index_bound = self.nodes.last_key_value().map_or(0, |(id, _)| id.get() + 1);
        Summary { objects, bytes, index_bound }
    }

    fn census(&mut self, census: &mut Census<'_>) -> Result<(), ScanError> {
        let mut rows = BTreeMap::<ClassId, (u64, u64)>::new();
        for Node { info, .. } in self.nodes.values() {
            let (count, bytes) = rows.entry(info.rust_type).or_default();
            *count += 1;
            *bytes += info.size;
        }
        rows.into_iter().for_each(|(class, (count, bytes))| census.add(class, count, bytes));
        Ok(())
    }

    fn roots(
        &mut self,
        _weak: bool,
        visit: &mut dyn FnMut(&Root<'_>) -> ControlFlow<()>,
    ) -> Result<(), ScanError> {
        let _ = self.roots.iter().try_for_each(|(root, name)| visit(&Root { name, ..*root }));
        Ok(())
    }

    fn objects(&mut self, scan: &mut Scan<'_>) -> Result<(), ScanError> {
        for node in self.nodes.values() {
            let birth = if scan.wants_births() { node.info.birth } else { 0 };
            let info = ObjectInfo { birth, ..node.info };
            if scan.wants_descriptions() {
                let TestObject { ref class, external_bytes, helper, ref label, length, capacity } =
                    node.description;
                let class = class.as_deref().map(|name| scan.names().intern_class(name));
                let label = label.as_deref().map(Text::Str);
                let description =
                    Description { class, external_bytes, helper, label, length, capacity };
                scan.described_object(info, &description);
            } else {
                scan.object(info);
            }
            node.links.iter().for_each(|link| scan.edge(link.edge()));
        }
        Ok(())
    }
}
