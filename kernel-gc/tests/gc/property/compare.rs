//! A full collection, and the comparison of all that it leaves with the models.

use super::{
    model::{Edge, Hold, Id},
    nodes::{Flavor, Node, Ref},
    world::{IDS_PER_WORLD, World},
};
use kernel_gc::{
    RootSource, Weakness,
    prelude::*,
    profiler_api::{HeapView, Interest, ObjectId, Scans, Slot, Step, Strength},
};
use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::ControlFlow::Continue,
};

/// How much the runs have exercised, so that none passes for want of anything to check.
#[derive(Debug, Default)]
pub struct Seen {
    pub survivors: usize,
    pub finalized: usize,
    pub weak_edges: usize,
    pub ephemerons: usize,
}

/// An edge as a scan can show it, which does not tell short from long.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Shown {
    Strong(Id),
    Weak(Id),
    Ephemeron { key: Id, value: Id },
}

impl From<&Edge> for Shown {
    fn from(&Edge { target, hold }: &Edge) -> Self {
        match hold {
            Hold::Strong => Self::Strong(target),
            Hold::Weak(_) => Self::Weak(target),
            Hold::While(key) => Self::Ephemeron { key, value: target },
        }
    }
}

#[derive(Default)]
struct Scan {
    nodes: HashMap<ObjectId, Id>,
    fields: HashMap<ObjectId, Vec<(ObjectId, Strength)>>,
    roots: Vec<(RootSource, ObjectId, Strength)>,
    bytes: u64,
}

impl Scan {
    fn of(mut heap: HeapView<'_>) -> Self {
        let (mut scan, mut owner) = (Self::default(), ObjectId::default());
        heap.walk(|step| {
            match step {
                Step::Start(object) => {
                    (owner, scan.bytes) = (object.id, scan.bytes + object.size);
                    assert!(scan.fields.insert(owner, Vec::new()).is_none(), "an id came twice");
                    scan.nodes.extend(object.label.map(|id| (owner, id.parse::<Id>().unwrap())));
                }
                // An ephemeron's key is also in its value's strength.
                Step::Field(field) if field.slot == Slot::Key => {}
                Step::Field(field) => {
                    scan.fields.entry(owner).or_default().push((field.target, field.strength))
                }
                Step::End => {}
            }
            Continue(())
        })
        .unwrap();
        heap.walk_roots(|root| {
            let strength = if root.is_weak() { Strength::Weak } else { Strength::Strong };
            scan.roots.push((root.source, root.target, strength));
            Continue(())
        })
        .unwrap();
        scan
    }

    /// The nodes that `fields` lead to, through the objects that make up a body.
    fn edges(&self, fields: &[(ObjectId, Strength)]) -> Vec<Shown> {
        let edges = fields.iter().flat_map(|(target, strength)| match self.nodes.get(target) {
            None => self.edges(&self.fields[target]),
            Some(&value) => vec![match strength {
                Strength::Strong => Shown::Strong(value),
                Strength::Weak => Shown::Weak(value),
                Strength::Ephemeron { key } => Shown::Ephemeron { key: self.nodes[key], value },
            }],
        });
        let mut edges: Vec<_> = edges.collect();
        edges.sort();
        edges
    }
}

fn world_of(worlds: &mut [World], id: Id) -> &mut World {
    &mut worlds[(id / IDS_PER_WORLD) as usize]
}

/// No other thread is in the heap.
pub fn collect_and_compare<M: Flavor>(heap: &Heap<M>, worlds: &mut [World], seen: &mut Seen) {
    heap.enter(|s| {
        while let Some(object) = s.next_finalizable() {
            let node = object.downcast::<Node>(s).expect("only nodes have finalizers");
            world_of(worlds, node.id).finalize(s, node);
            seen.finalized += 1;
        }
    });
    let interest = Interest::NONE.scans(Scans::All).weak_roots();
    let scan = heap.enter(|s| s.view_heap(interest, Scan::of));
    let stats = heap.stats();
    assert_eq!((scan.fields.len(), scan.bytes), (stats.live_objects, stats.live_bytes as u64));

    let mut roots: Vec<_> = (scan.roots.iter())
        .flat_map(|&(source, target, strength)| {
            scan.edges(&[(target, strength)]).into_iter().map(move |edge| (source as u32, edge))
        })
        .collect();
    let graph: BTreeMap<_, _> =
        scan.nodes.iter().map(|(object, &id)| (id, scan.edges(&scan.fields[object]))).collect();
    let mut expected_roots = Vec::new();
    for world in &mut *worlds {
        let queue = RootSource::FinalizerQueue as u32;
        expected_roots
            .extend(world.model.collect().into_iter().map(|id| (queue, Shown::Strong(id))));
        heap.enter(|s| read_everything(s, world));
        let source = |index| world.roots[index].source() as u32;
        expected_roots.extend(world.model.roots.iter().map(|(at, edge)| (source(at), edge.into())));
        compare_nodes(world, &graph, seen);
    }
    roots.sort();
    expected_roots.sort();
    assert_eq!(roots, expected_roots);
}

fn compare_nodes(world: &World, graph: &BTreeMap<Id, Vec<Shown>>, seen: &mut Seen) {
    let survivors = graph.range(world.ids.clone()).map(|(id, _)| id);
    assert_eq!(Vec::from_iter(survivors), Vec::from_iter(world.model.nodes.keys()));
    let mut dropped = world.dropped.lock().unwrap().clone();
    dropped.sort();
    assert_eq!(dropped, Vec::from_iter(world.ids.clone().filter(|id| !graph.contains_key(id))));

    for (id, node) in &world.model.nodes {
        // Nodes in the finalizer queue cannot be read, so the model may not know of a clearing.
        let is_there = |edge: &&Edge| {
            edge.hold != Hold::Weak(Weakness::Short)
                || !world.model.may_be_cleared(**edge)
                || graph[id].contains(&Shown::from(*edge))
        };
        let mut edges: Vec<_> = node.edges.values().filter(is_there).map(Shown::from).collect();
        let mut shown = graph[id].clone();
        edges.sort();
        if node.exposed {
            edges.dedup();
            shown.dedup();
        }
        assert_eq!(shown, edges, "the edges of node {id}, {node:?}");
        seen.survivors += 1;
        seen.weak_edges += edges.iter().filter(|edge| matches!(edge, Shown::Weak(_))).count();
        seen.ephemerons += edges.iter().filter(|e| matches!(e, Shown::Ephemeron { .. })).count();
    }
}

/// Reads every root, and every edge that can be reached from one.
pub fn read_everything<'s, M: Flavor>(s: &mut Scope<'s, M>, world: &mut World) {
    let indices = Vec::from_iter(world.roots.keys().copied());
    let mut work: Vec<Ref<'s>> = indices.iter().filter_map(|&at| world.read_root(s, at)).collect();
    let mut seen = BTreeSet::new();
    while let Some(node) = work.pop() {
        if seen.insert(node.id) {
            let slots = Vec::from_iter(world.model.node(node.id).edges.keys().copied());
            work.extend(slots.into_iter().filter_map(|slot| world.read(s, node, slot)));
        }
    }
}
