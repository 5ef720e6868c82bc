//! V8's `.heapsnapshot`, for the Memory panel of Chrome DevTools.
//!
//! The nodes are, in order: V8's root, `(GC roots)`, one for each kind of root, the objects, and
//! fillers, which carry bytes that their owner's own entry cannot.

pub use super::numbering::{Numbered, Numbering};

use crate::graph::{Bits, Dominators, Names, Node, Reference, Via};
use hashbrown::HashMap;
use std::io::{self, Write};

/// About as many nodes as DevTools can hold in a browser tab.
pub const VIEWER_LIMIT: usize = 10_000_000;

const META: &str = r#"{"node_fields":["type","name","id","self_size","edge_count","object_id"],
"node_types":[["hidden","array","string","object","code","closure","regexp","number","native","synthetic"],"string","number","number","number","number"],
"edge_fields":["type","name_or_index","to_node"],
"edge_types":[["context","element","property","internal","hidden","shortcut","weak"],"string_or_number","node"]}"#;
const NODE_FIELDS: u64 = 6;
const OBJECT: u64 = 3;
const SYNTHETIC: u64 = 9;
/// The viewer reads every field as 32 bits.
const LARGEST_SIZE: u64 = 1 << 31;
/// More fillers than this for oversized objects mean sizes that no heap has.
const LARGEST_HEAP: u64 = LARGEST_SIZE << 20;

/// Writes the snapshot, and returns how many objects were left out.
///
/// Past `limit` objects, those that retain least are left out. Their bytes go to a `(pruned)` node
/// under their dominator, so the others keep their dominators and retained sizes.
pub fn write(heap: &Numbered, limit: usize, out: impl Write) -> io::Result<u64> {
    let too_big = |what| io::Error::other(format!("the format cannot hold so many {what}"));
    if heap.snapshot.total_bytes() > LARGEST_HEAP {
        return Err(too_big("bytes"));
    }
    let plan = Plan::new(heap, limit);
    let edge_counts: Vec<u64> = plan.entries().map(|entry| plan.count_edges(entry)).collect();
    let (nodes, edges) = (edge_counts.len() as u64, edge_counts.iter().sum::<u64>());
    if (nodes * NODE_FIELDS).max(edges * 3).max(u64::from(heap.issued) * 2) >= u32::MAX.into() {
        return Err(too_big("objects or references"));
    }
    let mut out = Output { out, strings: Names::default(), separator: "" };
    out.strings.intern("");
    write!(out.out, r#"{{"snapshot":{{"meta":{META},"node_count":{nodes},"edge_count":{edges},"#)?;
    out.open("\"trace_function_count\":0},\n\"nodes\":[")?;
    for ((ordinal, entry), edge_count) in plan.entries().enumerate().zip(edge_counts) {
        plan.write_node(entry, ordinal as u64, edge_count, &mut out)?;
    }
    out.open("],\n\"edges\":[")?;
    for entry in plan.entries() {
        plan.edges(entry, &mut |name, to| plan.write_edge(name, to, &mut out))?;
    }
    out.out.write_all(b"],\n\"strings\":")?;
    serde_json::to_writer(&mut out.out, &out.strings.iter().collect::<Vec<_>>())?;
    out.out.write_all(b"}\n")?;
    Ok(heap.snapshot.object_count() - plan.objects.len() as u64)
}

struct Output<W> {
    out: W,
    strings: Names,
    separator: &'static str,
}

impl<W: Write> Output<W> {
    fn open(&mut self, text: &str) -> io::Result<()> {
        self.separator = "";
        self.out.write_all(text.as_bytes())
    }

    fn row<const N: usize>(&mut self, numbers: [u64; N]) -> io::Result<()> {
        for number in numbers {
            self.out.write_all(std::mem::replace(&mut self.separator, ",").as_bytes())?;
            self.out.write_all(itoa::Buffer::new().format(number).as_bytes())?;
        }
        self.separator = "\n,";
        Ok(())
    }

    fn string(&mut self, text: &str) -> u64 {
        self.strings.intern(text).into()
    }
}

#[derive(Clone, Copy)]
enum Entry {
    Top,
    Roots,
    Source(&'static str),
    Object(Node),
    Filler(Filler),
}

#[derive(Clone, Copy)]
struct Filler {
    owner: Node,
    name: &'static str,
    bytes: u64,
}

#[derive(Clone, Copy)]
enum EdgeName<'a> {
    Element(u64),
    Internal(&'a str),
    Strong(Reference<'a>),
    Weak(Reference<'a>),
    /// Both the table and the key have this edge to the value.
    Pair(Pair),
}

#[derive(Clone, Copy)]
struct Pair {
    table: Node,
    key: Node,
    value: Node,
}

struct Plan<'a> {
    heap: &'a Numbered,
    sources: Vec<&'static str>,
    objects: Vec<Node>,
    /// The place of each node in the file; 0 for those left out.
    ordinals: Vec<u32>,
    /// In order of their owners.
    fillers: Vec<Filler>,
    /// When pruning, the dominator tree's edges stand in for the paths that are lost.
    dominated: HashMap<Node, Vec<Node>>,
    pairs: HashMap<Node, Vec<Pair>>,
}

type Visit<'v, 'a> = &'v mut dyn FnMut(EdgeName<'a>, usize) -> io::Result<()>;

impl<'a> Plan<'a> {
    fn new(heap: &'a Numbered, limit: usize) -> Self {
        let snapshot = &heap.snapshot;
        let mut sources: Vec<_> = snapshot.roots().map(|(source, _)| source).collect();
        sources.sort_unstable();
        sources.dedup();
        let mut plan = Self {
            heap,
            sources,
            objects: snapshot.objects().collect(),
            ordinals: vec![0; snapshot.node_count()],
            fillers: Vec::new(),
            dominated: HashMap::new(),
            pairs: HashMap::new(),
        };
        if plan.objects.len() > limit {
            plan.prune(limit / 2);
        }
        for at in 0..plan.objects.len() {
            let node = plan.objects[at];
            plan.ordinals[node.index()] = (2 + plan.sources.len() + at) as u32;
            plan.fill(node, "(continued)", snapshot.bytes(node).saturating_sub(LARGEST_SIZE));
        }
        plan.fillers.sort_by_key(|filler| filler.owner);
        for &key in &plan.objects {
            for pair in snapshot
                .references(key)
                .filter_map(|reference| plan.pair(key, reference))
                .collect::<Vec<_>>()
            {
                plan.pairs.entry(pair.table).or_default().push(pair);
            }
        }
        plan
    }

    fn prune(&mut self, keep: usize) {
        let dominators = Dominators::of(&self.heap.snapshot);
        let largest = dominators.largest(keep);
        let mut kept = Bits::new(self.ordinals.len());
        for &(subtree, dominator) in &largest {
            kept.insert(subtree.node().index());
            self.dominated.entry(dominator).or_default().push(subtree.node());
        }
        self.objects.retain(|node| kept.contains(node.index()));
        for subtree in largest.iter().map(|&(subtree, _)| subtree).chain([dominators.root()]) {
            let lost = subtree.children().filter(|child| !kept.contains(child.node().index()));
            self.fill(subtree.node(), "(pruned)", lost.map(|child| child.retained()).sum());
        }
    }

    fn fill(&mut self, owner: Node, name: &'static str, mut bytes: u64) {
        while bytes > 0 {
            self.fillers.push(Filler { owner, name, bytes: bytes.min(LARGEST_SIZE) });
            bytes = bytes.saturating_sub(LARGEST_SIZE);
        }
    }

    /// The ephemeron that `reference` stands for, if the viewer can show it as one. A pruned table
    /// cannot be shown, nor one that is its own key.
    fn pair(&self, key: Node, reference: Reference<'_>) -> Option<Pair> {
        let Via::Ephemeron(table) = reference.via else { return None };
        let shown = self.dominated.is_empty() && table != key && table != Node::ROOT;
        shown.then_some(Pair { table, key, value: reference.target })
    }

    fn entries(&self) -> impl Iterator<Item = Entry> {
        [Entry::Top, Entry::Roots]
            .into_iter()
            .chain(self.sources.iter().map(|&source| Entry::Source(source)))
            .chain(self.objects.iter().map(|&node| Entry::Object(node)))
            .chain(self.fillers.iter().map(|&filler| Entry::Filler(filler)))
    }

    fn count_edges(&self, entry: Entry) -> u64 {
        let mut count = 0;
        let mut tally = |_, _| {
            count += 1;
            Ok(())
        };
        self.edges(entry, &mut tally).expect("counting cannot fail");
        count
    }

    fn edges(&self, entry: Entry, visit: Visit<'_, 'a>) -> io::Result<()> {
        let snapshot = &self.heap.snapshot;
        let mut to = |name, node: Node| match self.ordinals[node.index()] {
            0 => Ok(()),
            ordinal => visit(name, ordinal as usize),
        };
        let owner = match entry {
            Entry::Top => return visit(EdgeName::Element(1), 1),
            Entry::Filler(_) => return Ok(()),
            Entry::Source(source) => {
                let mut roots = snapshot.roots().filter(|&(of, _)| of == source);
                return roots.try_for_each(|(_, root)| to(EdgeName::Strong(root), root.target));
            }
            Entry::Roots => {
                for at in 0..self.sources.len() {
                    visit(EdgeName::Element(at as u64 + 1), 2 + at)?;
                }
                Node::ROOT
            }
            Entry::Object(node) => {
                for reference in snapshot.references(node) {
                    let pair = self.pair(node, reference);
                    to(pair.map_or(EdgeName::Strong(reference), EdgeName::Pair), reference.target)?;
                }
                for reference in snapshot.weak_references(node) {
                    to(EdgeName::Weak(reference), reference.target)?;
                }
                for &pair in self.pairs.get(&node).into_iter().flatten() {
                    to(EdgeName::Pair(pair), pair.value)?;
                }
                node
            }
        };
        for node in self.dominated.get(&owner).into_iter().flatten() {
            visit(EdgeName::Internal("(dominates)"), self.ordinals[node.index()] as usize)?;
        }
        let first = self.fillers.partition_point(|filler| filler.owner < owner);
        let own = self.fillers[first..].iter().take_while(|filler| filler.owner == owner);
        own.zip(2 + self.sources.len() + self.objects.len() + first..)
            .try_for_each(|(filler, ordinal)| visit(EdgeName::Internal(filler.name), ordinal))
    }

    fn write_node(
        &self,
        entry: Entry,
        ordinal: u64,
        edges: u64,
        out: &mut Output<impl Write>,
    ) -> io::Result<()> {
        let snapshot = &self.heap.snapshot;
        let (kind, name, bytes) = match entry {
            Entry::Top => (SYNTHETIC, 0, 0),
            Entry::Roots => (SYNTHETIC, out.string("(GC roots)"), 0),
            Entry::Source(source) => (SYNTHETIC, out.string(&format!("({source} roots)")), 0),
            Entry::Filler(filler) => (OBJECT, out.string(filler.name), filler.bytes),
            Entry::Object(node) => {
                // The viewer takes such a name for an HTML tag, and cuts it at its first space.
                let name = match snapshot.class_name(node) {
                    tag if tag.starts_with('<') => out.string(&tag.replace(' ', "\u{a0}")),
                    name => out.string(name),
                };
                let bytes = snapshot.bytes(node).min(LARGEST_SIZE);
                return out.row([
                    OBJECT,
                    name,
                    self.heap.id(node),
                    bytes,
                    edges,
                    snapshot.id(node),
                ]);
            }
        };
        out.row([kind, name, 2 * ordinal + 2, bytes, edges, 0])
    }

    fn write_edge(
        &self,
        name: EdgeName<'_>,
        to: usize,
        out: &mut Output<impl Write>,
    ) -> io::Result<()> {
        const ELEMENT: u64 = 1;
        const PROPERTY: u64 = 2;
        const INTERNAL: u64 = 3;
        const WEAK: u64 = 6;
        let mut text_of = |reference: Reference<'_>| match (reference.within, reference.via) {
            (None, Via::Field(name)) => out.string(name),
            (None, Via::Unnamed) => out.string("(reference)"),
            _ => out.string(reference.to_string().trim_start_matches(['.', ' '])),
        };
        let (kind, name) = match name {
            EdgeName::Element(index)
            | EdgeName::Strong(Reference { within: None, via: Via::Index(index), .. }) => {
                (ELEMENT, index)
            }
            EdgeName::Strong(reference) => (PROPERTY, text_of(reference)),
            EdgeName::Weak(reference) => (WEAK, text_of(reference)),
            EdgeName::Internal(name) => (INTERNAL, out.string(name)),
            EdgeName::Pair(Pair { table, key, value }) => {
                // The viewer finds pairs by this exact wording, and only if it is on one line.
                let [key, value] = [key, value].map(|node| {
                    let class = profiler_api::Escaped(self.heap.snapshot.class_name(node));
                    format!("{class} @{}", self.heap.id(node))
                });
                let table = self.heap.id(table);
                let name = format!(
                    "1 / part of key ({key}) -> value ({value}) pair in WeakMap (table @{table})"
                );
                (INTERNAL, out.string(&name))
            }
        };
        out.row([kind, name, to as u64 * NODE_FIELDS])
    }
}
