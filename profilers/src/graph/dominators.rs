//! The exact dominator tree, and the retained sizes that it gives.
//!
//! This is the semi-NCA algorithm, O(edges × log nodes) on every graph. Nothing recurses, and all
//! tables are indexed by depth-first number:
//!
//! 1. Number the nodes depth first.
//! 2. Find each node's semidominator: see [`semidominators`].
//! 3. A node's dominator is the first one, from its parent up the tree so far, whose number is no
//!    higher than its semidominator's.
//! 4. Lay the tree out in its own preorder, so that a subtree is a range.

use super::bits::Bits;
use super::semidominators::semidominators;
use super::{Node, Snapshot};
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;

/// Who keeps whom alive: an object's descendants are those that would die with it.
#[derive(Clone, Debug)]
pub struct Dominators {
    /// In preorder; the first is [`Node::ROOT`].
    nodes: Vec<Node>,
    /// Nodes in each subtree, its own top included.
    spans: Vec<u32>,
    /// Bytes before each position, and one more entry for the total.
    bytes_before: Vec<u64>,
}

/// An object with all that it dominates.
#[derive(Clone, Copy, Debug)]
pub struct Subtree<'a> {
    tree: &'a Dominators,
    position: usize,
}

impl<'a> Subtree<'a> {
    /// The object at the top.
    pub fn node(self) -> Node {
        self.tree.nodes[self.position]
    }

    /// The bytes that would be freed with the object, its own included.
    pub fn retained(self) -> u64 {
        self.tree.bytes_before[self.end()] - self.tree.bytes_before[self.position]
    }

    /// The objects that would be freed with the object, itself included.
    pub fn objects(self) -> u64 {
        self.tree.spans[self.position].into()
    }

    /// The objects whose immediate dominator this is.
    pub fn children(self) -> impl Iterator<Item = Subtree<'a>> {
        let at = move |position| (position < self.end()).then_some(Self { position, ..self });
        core::iter::successors(at(self.position + 1), move |child| at(child.end()))
    }

    /// Everything below the top, parents before their children.
    pub fn descendants(self) -> impl Iterator<Item = Subtree<'a>> {
        (self.position + 1..self.end()).map(move |position| Self { position, ..self })
    }

    /// Whether `other` is this subtree or lies within it.
    pub fn contains(self, other: Subtree<'_>) -> bool {
        (self.position..self.end()).contains(&other.position)
    }

    fn end(self) -> usize {
        self.position + self.tree.spans[self.position] as usize
    }
}

impl Dominators {
    /// Builds the tree over the edges that retain.
    pub fn of(snapshot: &Snapshot) -> Self {
        let Search { order, numbers, parents } = Search::of(snapshot);
        let semis = semidominators(snapshot, numbers, &parents);
        let dominators = immediate_dominators(parents, semis);

        let mut spans_by_number = vec![1u32; order.len()];
        for number in (1..order.len()).rev() {
            spans_by_number[dominators[number] as usize] += spans_by_number[number];
        }
        let (mut nodes, mut spans) = (vec![Node::ROOT; order.len()], vec![0; order.len()]);
        spans[0] = order.len() as u32;
        // Once a node is placed, its entry says where its next child goes.
        let mut next_child = spans_by_number;
        next_child[0] = 1;
        for number in 1..order.len() {
            let (span, dominator) = (next_child[number], dominators[number] as usize);
            let position = next_child[dominator];
            next_child[dominator] += span;
            next_child[number] = position + 1;
            (nodes[position as usize], spans[position as usize]) = (Node(order[number]), span);
        }
        drop((order, dominators, next_child));

        let mut total = 0;
        let sums = nodes.iter().map(|&node| {
            total += snapshot.bytes(node);
            total
        });
        Self { bytes_before: core::iter::once(0).chain(sums).collect(), nodes, spans }
    }

    /// The whole heap, under [`Node::ROOT`].
    pub fn root(&self) -> Subtree<'_> {
        Subtree { tree: self, position: 0 }
    }

    /// The `limit` objects that retain the most, each with its immediate dominator, largest first.
    /// An object never comes before its dominator.
    pub fn largest(&self, limit: usize) -> Vec<(Subtree<'_>, Node)> {
        let rank =
            |(subtree, _): &(Subtree<'_>, Node)| (Reverse(subtree.retained()), subtree.position);
        let (mut best, mut to_beat) = (Vec::new(), None);
        for parent in core::iter::once(self.root()).chain(self.root().descendants()) {
            for child in parent.children().map(|child| (child, parent.node())) {
                if to_beat.is_none_or(|to_beat| rank(&child) < to_beat) {
                    best.push(child);
                }
                if best.len() > limit.saturating_mul(2) {
                    to_beat = Some(rank(best.select_nth_unstable_by_key(limit, rank).1));
                    best.truncate(limit);
                }
            }
        }
        best.sort_unstable_by_key(rank);
        best.truncate(limit);
        best
    }
}

/// Step 1.
struct Search {
    /// The node of each number.
    order: Vec<u32>,
    /// The number of each node.
    numbers: Vec<u32>,
    /// The number of each number's parent.
    parents: Vec<u32>,
}

impl Search {
    fn of(snapshot: &Snapshot) -> Self {
        let count = snapshot.node_count();
        let (mut order, mut parents) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut seen = Bits::new(count);
        // A number, and the range of its edges that is still to be followed.
        let mut stack: Vec<(u32, u32, u32)> = Vec::new();
        // In an exact scan the first start reaches everything. Whatever it misses hangs under it.
        for start in 0..count as u32 {
            let mut next = seen.insert(start as usize).then_some((start, 0));
            while let Some((node, parent)) = next.take() {
                let edges = snapshot.edge_range(Node(node));
                stack.push((order.len() as u32, edges.start as u32, edges.end as u32));
                order.push(node);
                parents.push(parent);
                while next.is_none()
                    && let Some((number, from, to)) = stack.last_mut()
                {
                    while next.is_none() && from < to {
                        let target = snapshot.targets[*from as usize];
                        *from += 1;
                        next = seen.insert(target as usize).then_some((target, *number));
                    }
                    // Leaving a node with its last edge keeps the stack flat along a list.
                    if from == to {
                        stack.pop();
                    }
                }
            }
        }
        drop(stack);
        let mut numbers = vec![0; count];
        order.iter().zip(0..).for_each(|(&node, number)| numbers[node as usize] = number);
        Self { order, numbers, parents }
    }
}

/// Step 3. Each node also gets a jump to a farther ancestor, spaced as in a skew-binary list, so
/// that a climb takes logarithmic time however deep the tree is.
fn immediate_dominators(parents: Vec<u32>, semis: Vec<u32>) -> Vec<u32> {
    // A node's entries change their meaning once it has been placed.
    let (mut dominators, mut jumps) = (parents, semis);
    // A jump of rank r passes 2^r - 1 levels.
    let mut ranks = vec![0u8; dominators.len()];
    for number in 1..dominators.len() {
        let (mut above, semi) = (dominators[number], jumps[number]);
        while above > semi {
            let jump = jumps[above as usize];
            above = if jump > semi { jump } else { dominators[above as usize] };
        }
        let (rank, jump) = (ranks[above as usize], jumps[above as usize] as usize);
        let joins_two = rank > 0 && rank == ranks[jump];
        dominators[number] = above;
        (jumps[number], ranks[number]) =
            if joins_two { (jumps[jump], rank + 1) } else { (above, 1) };
    }
    dominators
}
