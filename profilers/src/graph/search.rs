//! Breadth-first search from the roots.

use super::bits::Bits;
use super::path::Path;
use super::snapshot::{Node, Snapshot, Tenure};
use alloc::vec;
use alloc::vec::Vec;

/// The edge by which the search first came to a node.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arrival {
    pub from: Node,
    pub edge: u32,
}

const NEVER: Arrival = Arrival { from: Node::ROOT, edge: u32::MAX };

/// One retaining path to every object. Weak references are not followed, and an ephemeron's value
/// is reached through its key.
#[derive(Clone, Debug)]
pub struct Paths<'a> {
    snapshot: &'a Snapshot,
    arrivals: Vec<Arrival>,
    order: Vec<Node>,
}

impl<'a> Paths<'a> {
    /// Finds a shortest path to each object. Among equals, it prefers a static root to a handle,
    /// and a handle to a stack.
    pub fn shortest(snapshot: &'a Snapshot) -> Self {
        Self::search(snapshot, false)
    }

    /// Finds the shortest path from the most lasting kind of root that reaches each object. It does
    /// not change with what the stacks happen to hold, so it suits comparing snapshots.
    pub fn lasting(snapshot: &'a Snapshot) -> Self {
        Self::search(snapshot, true)
    }

    fn search(snapshot: &'a Snapshot, tenure_by_tenure: bool) -> Self {
        let count = snapshot.node_count();
        let mut paths =
            Self { snapshot, arrivals: vec![NEVER; count], order: Vec::with_capacity(count) };
        let (mut seen, mut done) = (Bits::new(count), 0);
        for tenure in [Tenure::Static, Tenure::Handle, Tenure::Stack] {
            for (edge, root) in snapshot.roots.iter().enumerate() {
                if root.tenure == tenure {
                    paths.follow(Node::ROOT, edge, &mut seen);
                }
            }
            while (tenure_by_tenure || tenure == Tenure::Stack)
                && let Some(&node) = paths.order.get(done)
            {
                snapshot.edge_range(node).for_each(|edge| paths.follow(node, edge, &mut seen));
                done += 1;
            }
        }
        paths
    }

    #[inline]
    fn follow(&mut self, from: Node, edge: usize, seen: &mut Bits) {
        let target = Node(self.snapshot.targets[edge]);
        if seen.insert(target.index()) {
            self.arrivals[target.index()] = Arrival { from, edge: edge as u32 };
            self.order.push(target);
        }
    }

    /// The snapshot that was searched.
    pub fn snapshot(&self) -> &'a Snapshot {
        self.snapshot
    }

    /// The objects in the order found: each comes after its holder.
    pub fn order(&self) -> &[Node] {
        &self.order
    }

    /// The object before `node` on its path, or [`Node::ROOT`].
    pub fn holder(&self, node: Node) -> Node {
        self.arrivals[node.index()].from
    }

    /// The number of references on each node's path, by [`Node::index`].
    pub fn distances(&self) -> Vec<u32> {
        let mut distances = vec![0; self.arrivals.len()];
        for &node in &self.order {
            distances[node.index()] = distances[self.holder(node).index()] + 1;
        }
        distances
    }

    /// The path to `node`.
    pub fn to(&self, node: Node) -> Path {
        let step_back = |arrival: &Arrival| self.arrival(arrival.from);
        let mut hops: Vec<_> = core::iter::successors(self.arrival(node), step_back).collect();
        hops.reverse();
        Path::along(self.snapshot, &hops, node)
    }

    pub(super) fn arrival(&self, node: Node) -> Option<Arrival> {
        Some(self.arrivals[node.index()]).filter(|arrival| arrival.edge != NEVER.edge)
    }
}
