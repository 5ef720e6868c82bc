//! The plain model: a graph of numbers, and what a full collection must make of it.

use super::nodes::Body;
use kernel_gc::{Finalizer, Weakness};
use std::collections::{BTreeMap, BTreeSet};

pub type Id = u32;

/// How an edge or a root holds its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    Strong,
    Weak(Weakness),
    While(Id),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub target: Id,
    pub hold: Hold,
}

#[derive(Debug)]
pub struct Node {
    pub body: Body,
    /// By slot, which in a weak map is the key's id.
    pub edges: BTreeMap<u32, Edge>,
    pub finalizer: Option<Finalizer>,
    /// It has been unreachable, so any collection since may have cleared short references to it.
    pub exposed: bool,
}

#[derive(Default)]
pub struct Model {
    pub nodes: BTreeMap<Id, Node>,
    pub roots: BTreeMap<usize, Edge>,
    pub stack: Vec<Id>,
}

impl Model {
    pub fn node(&mut self, id: Id) -> &mut Node {
        self.nodes.get_mut(&id).unwrap_or_else(|| panic!("node {id} should have been freed"))
    }

    fn reachable(&self, also: &[Id]) -> BTreeSet<Id> {
        let strong = |&target| Edge { target, hold: Hold::Strong };
        let mut work: Vec<_> = self.stack.iter().chain(also).map(strong).collect();
        work.extend(self.roots.values());
        let (mut seen, mut waiting) = (BTreeSet::new(), BTreeMap::<Id, Vec<Edge>>::new());
        while let Some(edge) = work.pop() {
            match edge.hold {
                Hold::Weak(_) => {}
                Hold::While(key) if !seen.contains(&key) => {
                    waiting.entry(key).or_default().push(edge)
                }
                _ if seen.insert(edge.target) => {
                    work.extend(self.nodes[&edge.target].edges.values());
                    work.extend(waiting.remove(&edge.target).into_iter().flatten());
                }
                _ => {}
            }
        }
        seen
    }

    /// Notes what a collection at this moment could find unreachable.
    pub fn expose(&mut self) {
        let reachable = self.reachable(&[]);
        self.nodes.iter_mut().for_each(|(id, node)| node.exposed |= !reachable.contains(id));
    }

    /// Whether a collection that the model did not follow could have cleared `edge`.
    pub fn may_be_cleared(&self, edge: Edge) -> bool {
        match edge.hold {
            Hold::Strong => false,
            Hold::Weak(Weakness::Short) => self.nodes[&edge.target].exposed,
            Hold::Weak(Weakness::Long) => {
                !self.reachable(&self.registered()).contains(&edge.target)
            }
            Hold::While(key) => !self.reachable(&self.registered()).contains(&key),
        }
    }

    fn registered(&self) -> Vec<Id> {
        self.nodes.iter().filter(|(_, node)| node.finalizer.is_some()).map(|(&id, _)| id).collect()
    }

    /// A full collection. Returns the nodes that it queues for their finalizers.
    pub fn collect(&mut self) -> Vec<Id> {
        self.expose();
        let reachable = self.reachable(&[]);
        let mut queued = self.registered();
        queued.retain(|id| !reachable.contains(id));
        let alive = self.reachable(&queued);
        let lasts = |edge: &Edge| match edge.hold {
            Hold::Strong => true,
            Hold::Weak(Weakness::Short) => reachable.contains(&edge.target),
            Hold::Weak(Weakness::Long) => alive.contains(&edge.target),
            Hold::While(key) => alive.contains(&key),
        };
        self.nodes.retain(|id, _| alive.contains(id));
        self.nodes.values_mut().for_each(|node| node.edges.retain(|_, edge| lasts(edge)));
        self.roots.retain(|_, edge| lasts(edge));
        queued
    }
}
