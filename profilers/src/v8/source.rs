//! V8's graph in the terms of a scan.
//!
//! - Every node is an object, so counts and sizes agree with DevTools.
//! - The synthetic nodes under V8's root only group roots, so their edges become roots.
//! - A `WeakMap` entry is two edges with one name, from the table and from the key. They become
//!   one ephemeron.
//! - A scan's objects are all reachable, so whatever V8 wrote and no root reaches gets a root.

use super::table::{Edge, EdgeKind, Table};
use crate::graph::Bits;
use hashbrown::HashMap;
use profiler_api::source::{
    self, Census, Description, EdgeSlot, HeapSource, Names, ObjectInfo, Scan,
};
use profiler_api::{ClassId, ObjectId, Root, RootSource, ScanError, Strength, Summary};
use std::collections::BTreeMap;
use std::hint::select_unpredictable;
use std::ops::ControlFlow;

#[derive(Debug)]
pub(super) struct Source {
    table: Table,
    ids: Vec<u32>,
    /// The synthetic nodes that group roots.
    groups: Bits,
    roots: Vec<(RootSource, String, usize)>,
    /// The strings that name half of an ephemeron, for a quick test.
    pair_names: Bits,
    /// What becomes of the edge with this name from this node: the table's has a key, and the
    /// key's is dropped.
    pairs: HashMap<(usize, u64), Option<usize>>,
}

/// The part of an ephemeron edge's name that both halves share, and the table's id.
fn pair_name(name: &str) -> Option<(&str, u64)> {
    let shared = name.strip_suffix(')')?.trim_start_matches(|c: char| c.is_ascii_digit());
    let (_, table) =
        shared.strip_prefix(" / part of key (")?.rsplit_once(" pair in WeakMap (table @")?;
    Some((shared, table.parse().ok()?))
}

/// V8's own ids, which DevTools shows, but for repeated ones and those of the embedder's nodes that
/// are made from addresses. These get small even ids that are free.
fn usable_ids(table: &Table) -> Vec<u32> {
    let ids = (0..table.node_count()).map(|node| table.id(node));
    let fits = |id: &u64| *id < u32::MAX.into();
    let highest_odd = ids.clone().filter(fits).filter(|id| id % 2 == 1).max().unwrap_or(0);
    let bound = highest_odd.saturating_add(2 * table.node_count() as u64).min(u32::MAX.into());
    let mut taken = Bits::new(bound as usize);
    let mut keep = |id: u64| (id < bound && taken.insert(id as usize)).then_some(id as u32);
    let kept: Vec<_> = ids.map(&mut keep).collect();
    let mut free = (0..bound).step_by(2).filter_map(keep);
    kept.into_iter()
        .map(|id| id.or_else(|| free.next()).expect("an even id for each node"))
        .collect()
}

impl Source {
    pub fn new(table: Table) -> Self {
        let mut source = Self {
            ids: usable_ids(&table),
            groups: Bits::new(table.node_count()),
            roots: Vec::new(),
            pair_names: Bits::new(table.strings.len()),
            pairs: HashMap::new(),
            table,
        };
        source.find_pairs();
        source.find_roots();
        source.root_the_unreachable();
        source
    }

    fn find_pairs(&mut self) {
        let table = &self.table;
        for name in
            (0..table.strings.len()).filter(|&name| pair_name(table.strings.get(name)).is_some())
        {
            self.pair_names.insert(name);
        }
        let mut halves: HashMap<&str, [Option<(usize, u64)>; 2]> = HashMap::new();
        for node in 0..table.node_count() {
            for edge @ Edge { name, .. } in table.edges(node) {
                if self.has_pair_name(edge) {
                    let (shared, table_id) =
                        pair_name(table.strings.get(name as usize)).expect("just found");
                    halves.entry(shared).or_default()[usize::from(table.id(node) != table_id)] =
                        Some((node, name));
                }
            }
        }
        for (from_table, from_key) in halves.into_values().filter_map(|[a, b]| a.zip(b)) {
            self.pairs.extend([(from_table, Some(from_key.0)), (from_key, None)]);
        }
    }

    fn find_roots(&mut self) {
        let table = &self.table;
        let is_synthetic = |node| table.node_types[table.node_type(node)] == "synthetic";
        let mut groups = vec![0];
        self.groups.insert(0);
        while let Some(group) = groups.pop() {
            let title = table.strings.get(table.name(group));
            let source = match title {
                _ if group == 0 => RootSource::Static,
                "(Stack roots)" | "(stack roots)" | "(Handle scope)" => RootSource::Stack,
                "(Global handles)" | "(Traced handles)" | "(handle roots)" => RootSource::Handle,
                "(static roots)" => RootSource::Static,
                _ => RootSource::External,
            };
            self.roots.push((RootSource::External, title.into(), group));
            for edge in table.edges(group).filter(|edge| edge.kind != EdgeKind::Weak) {
                if is_synthetic(edge.target) {
                    groups.extend(self.groups.insert(edge.target).then_some(edge.target));
                    continue;
                }
                let name = match edge.kind {
                    _ if group == 0 => "(global)",
                    EdgeKind::Named => table.strings.get(edge.name as usize),
                    _ => title,
                };
                self.roots.push((source, name.into(), edge.target));
            }
        }
    }

    fn root_the_unreachable(&mut self) {
        let count = self.table.node_count();
        let (mut reached, mut gray) = (Bits::new(count), Vec::new());
        let mut reach = |source: &Self, start: usize| {
            let is_new = reached.insert(start);
            gray.extend(is_new.then_some(start));
            while let Some(node) = gray.pop() {
                for edge in source.table.edges(node) {
                    if source.retains(node, edge) && reached.insert(edge.target) {
                        gray.push(edge.target);
                    }
                }
            }
            is_new
        };
        self.roots.iter().for_each(|&(.., target)| _ = reach(self, target));
        let lost: Vec<_> = (0..count).filter(|&node| reach(self, node)).collect();
        self.roots.extend(
            lost.into_iter().map(|node| (RootSource::Debugger, "(unreachable)".into(), node)),
        );
    }

    /// For half of an ephemeron: its key if it is the table's half.
    #[inline]
    fn pair(&self, node: usize, edge: Edge) -> Option<Option<usize>> {
        self.has_pair_name(edge).then(|| self.pairs.get(&(node, edge.name)).copied()).flatten()
    }

    /// It does not branch on the edge's kind, which cannot be predicted.
    #[inline]
    fn has_pair_name(&self, edge: Edge) -> bool {
        let is_internal = edge.kind == EdgeKind::Internal;
        is_internal
            & self.pair_names.contains(select_unpredictable(is_internal, edge.name as usize, 0))
    }

    #[inline]
    fn retains(&self, node: usize, edge: Edge) -> bool {
        !matches!(edge.kind, EdgeKind::Weak | EdgeKind::Shortcut)
            && !matches!(self.pair(node, edge), Some(Some(_)))
    }

    fn id(&self, node: usize) -> ObjectId {
        ObjectId::new(self.ids[node].into())
    }

    /// The class of each of V8's node types as DevTools has it, or `None` where a node's name is its class.
    fn type_classes(&self, names: &mut Names) -> Vec<Option<ClassId>> {
        let class = |kind: &String| match kind.as_str() {
            "object" | "native" => None,
            "closure" => Some(names.intern_class("Function")),
            "regexp" => Some(names.intern_class("RegExp")),
            "code" => Some(names.intern_class("(compiled code)")),
            "hidden" => Some(names.intern_class("(system)")),
            other => Some(names.intern_class(&format!("({other})"))),
        };
        self.table.node_types.iter().map(class).collect()
    }

    fn name(&self, node: usize) -> &str {
        self.table.strings.get(self.table.name(node))
    }
}

impl HeapSource for Source {
    fn summary(&mut self) -> Summary {
        let index_bound = self.ids.iter().max().map_or(0, |&id| u64::from(id) + 1);
        Summary { objects: self.ids.len() as u64, bytes: self.table.total_bytes, index_bound }
    }

    fn census(&mut self, census: &mut Census<'_>) -> Result<(), ScanError> {
        let classes = self.type_classes(census.names());
        let mut rows = BTreeMap::<ClassId, (u64, u64)>::new();
        for node in 0..self.table.node_count() {
            let class = classes[self.table.node_type(node)];
            let (count, bytes) = rows
                .entry(class.unwrap_or_else(|| census.names().intern_class(self.name(node))))
                .or_default();
            (*count, *bytes) = (*count + 1, bytes.saturating_add(self.table.size(node)));
        }
        rows.into_iter().for_each(|(class, (count, bytes))| census.add(class, count, bytes));
        Ok(())
    }

    fn roots(
        &mut self,
        _weak: bool,
        visit: &mut dyn FnMut(&Root<'_>) -> ControlFlow<()>,
    ) -> Result<(), ScanError> {
        let root = |(source, name, node): &(_, String, _)| {
            visit(&Root::new(*source, name, self.id(*node)))
        };
        _ = self.roots.iter().try_for_each(root);
        Ok(())
    }

    fn objects(&mut self, scan: &mut Scan<'_>) -> Result<(), ScanError> {
        let classes = self.type_classes(scan.names());
        let mut field_names = vec![None; self.table.strings.len()];
        for node in 0..self.table.node_count() {
            let (id, size) = (self.id(node), self.table.size(node));
            let info = |rust_type| ObjectInfo { id, rust_type, size, birth: 0 };
            match classes[self.table.node_type(node)] {
                Some(class) if scan.wants_descriptions() && !self.name(node).is_empty() => {
                    let label = Some(self.name(node).into());
                    scan.described_object(
                        info(class),
                        &Description { label, ..Description::default() },
                    );
                }
                Some(class) => scan.object(info(class)),
                None => {
                    let class = scan.names().intern_class(self.name(node));
                    scan.object(info(class));
                }
            }
            if self.groups.contains(node) {
                continue;
            }
            for edge in self.table.edges(node) {
                let strength = match (edge.kind, self.pair(node, edge)) {
                    (_, Some(None)) => continue,
                    (_, Some(Some(key))) => Strength::Ephemeron { key: self.id(key) },
                    (EdgeKind::Weak | EdgeKind::Shortcut, _) => Strength::Weak,
                    _ => Strength::Strong,
                };
                let slot = match (edge.kind, strength) {
                    (_, Strength::Ephemeron { .. }) => EdgeSlot::Entry(None),
                    (EdgeKind::Numbered, _) => EdgeSlot::Index(edge.name),
                    _ => *field_names[edge.name as usize].get_or_insert_with(|| {
                        // V8 names the elements of its own arrays with numbers.
                        let name = self.table.strings.get(edge.name as usize);
                        name.parse().map_or_else(
                            |_| EdgeSlot::Interned(scan.names().intern_name(name)),
                            EdgeSlot::Index,
                        )
                    }),
                };
                scan.edge(source::Edge {
                    strength,
                    ..source::Edge::new(self.id(edge.target), slot)
                });
            }
            if scan.is_stopped() {
                break;
            }
        }
        Ok(())
    }
}
