//! The flat arrays of a V8 snapshot, checked once so that they can be indexed freely.

use super::Error;
use super::parse::{FieldType, Parsed, Strings};
use crate::graph::Column;
use std::ops::Range;

/// What an edge's type means here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum EdgeKind {
    /// `name` is an element's number.
    Numbered,
    Named,
    /// V8's own link, which may be half of an ephemeron.
    Internal,
    Weak,
    /// It skips over objects that hold the target anyway.
    Shortcut,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub kind: EdgeKind,
    pub name: u64,
    pub target: usize,
}

/// An array of rows, and where in a row the wanted fields lie.
#[derive(Debug)]
struct Rows<const N: usize> {
    cells: Column,
    width: usize,
    fields: [usize; N],
}

impl<const N: usize> Rows<N> {
    fn new(cells: Column, all: &[String], wanted: [&str; N]) -> Result<Self, Error> {
        let mut fields = [0; N];
        for (field, name) in fields.iter_mut().zip(wanted) {
            let position = all.iter().position(|other| other == name);
            *field =
                position.ok_or_else(|| Error::Malformed(format!("it has no field `{name}`")))?;
        }
        check(cells.len().is_multiple_of(all.len()), "its last node or edge lacks fields")?;
        Ok(Self { cells, width: all.len(), fields })
    }

    fn len(&self) -> usize {
        self.cells.len() / self.width
    }

    #[inline]
    fn get(&self, row: usize, field: usize) -> u64 {
        self.cells.get(row * self.width + self.fields[field])
    }

    /// The names of the values of the first wanted field, which is the type.
    fn type_names(&self, mut types: Vec<FieldType>) -> Result<Vec<String>, Error> {
        match types.get_mut(self.fields[0]) {
            Some(FieldType::OneOf(names)) => Ok(std::mem::take(names)),
            _ => Err(Error::Malformed("it does not name its types".into())),
        }
    }
}

fn check(holds: bool, otherwise: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Malformed(otherwise.into())) }
}

#[derive(Debug)]
pub(super) struct Table {
    nodes: Rows<5>,
    /// Where each node's edges start, and one more entry for the end.
    edge_starts: Vec<u32>,
    edge_kinds: Vec<EdgeKind>,
    /// Each edge's name, then its target.
    edge_cells: Vec<u32>,
    pub node_types: Vec<String>,
    pub strings: Strings,
    pub total_bytes: u64,
}

impl Table {
    pub fn new(Parsed { meta, nodes, edges, strings }: Parsed) -> Result<Self, Error> {
        let nodes =
            Rows::new(nodes, &meta.node_fields, ["type", "name", "id", "self_size", "edge_count"])?;
        let edges = Rows::new(edges, &meta.edge_fields, ["type", "name_or_index", "to_node"])?;
        check(nodes.len() > 0, "it has no nodes")?;
        let fits = nodes.cells.len().max(edges.len()) < u32::MAX as usize;
        check(fits, "it has more nodes or edges than 32 bits can count")?;
        let node_types = nodes.type_names(meta.node_types)?;
        let is_string = |index: u64| index < strings.len() as u64;

        let (mut edge_starts, mut end, mut total_bytes) = (vec![0], 0u64, 0u64);
        for node in 0..nodes.len() {
            let known =
                nodes.get(node, 0) < node_types.len() as u64 && is_string(nodes.get(node, 1));
            check(known, "a node has an unknown type or name")?;
            total_bytes = total_bytes.saturating_add(nodes.get(node, 3));
            end = end.saturating_add(nodes.get(node, 4));
            edge_starts.push(end as u32);
        }
        check(end == edges.len() as u64, "its nodes do not account for its edges")?;

        let kind = |name: &String| match name.as_str() {
            "element" | "hidden" => EdgeKind::Numbered,
            "internal" => EdgeKind::Internal,
            "weak" => EdgeKind::Weak,
            "shortcut" => EdgeKind::Shortcut,
            _ => EdgeKind::Named,
        };
        let kinds: Vec<_> = edges.type_names(meta.edge_types)?.iter().map(kind).collect();
        let mut edge_kinds = Vec::with_capacity(edges.len());
        let Rows { cells, width, fields: [kind, name, target] } = edges;
        let mut cells = cells
            .into_narrow()
            .ok_or_else(|| Error::Malformed("an edge has a field of more than 32 bits".into()))?;
        // Each row shrinks in place, since fresh memory costs more than the work.
        for edge in 0..cells.len() / width {
            let row = &cells[edge * width..];
            let (kind, name, target) = (row[kind] as usize, row[name], row[target]);
            check(kind < kinds.len(), "an edge has an unknown type")?;
            check(
                is_string(name.into()) || kinds[kind] == EdgeKind::Numbered,
                "an edge has an unknown name",
            )?;
            let is_node =
                (target as usize) < nodes.cells.len() && target.is_multiple_of(nodes.width as u32);
            check(is_node, "an edge leads to no node")?;
            edge_kinds.push(kinds[kind]);
            (cells[2 * edge], cells[2 * edge + 1]) = (name, target / nodes.width as u32);
        }
        cells.truncate(2 * edge_kinds.len());
        cells.shrink_to_fit();
        Ok(Self {
            nodes,
            edge_starts,
            edge_kinds,
            edge_cells: cells,
            node_types,
            strings,
            total_bytes,
        })
    }

    pub fn node_count(&self) -> usize {
        self.edge_starts.len() - 1
    }

    /// An index into `node_types`.
    pub fn node_type(&self, node: usize) -> usize {
        self.nodes.get(node, 0) as usize
    }

    /// An index into `strings`.
    pub fn name(&self, node: usize) -> usize {
        self.nodes.get(node, 1) as usize
    }

    pub fn id(&self, node: usize) -> u64 {
        self.nodes.get(node, 2)
    }

    pub fn size(&self, node: usize) -> u64 {
        self.nodes.get(node, 3)
    }

    #[inline]
    pub fn edges(&self, node: usize) -> impl Iterator<Item = Edge> {
        let range: Range<usize> =
            self.edge_starts[node] as usize..self.edge_starts[node + 1] as usize;
        let cells = &self.edge_cells.as_chunks().0[range.clone()];
        let edge = |(&kind, &[name, target]): (_, &[u32; 2])| Edge {
            kind,
            name: name.into(),
            target: target as usize,
        };
        self.edge_kinds[range].iter().zip(cells).map(edge)
    }
}
