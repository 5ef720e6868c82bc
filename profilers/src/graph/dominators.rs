//! The exact dominator tree, and the retained sizes that it gives.
//!
//! This is Lengauer and Tarjan's algorithm with path halving, O(edges × log nodes) on every graph.
//! Nothing recurses, and all tables are indexed by depth-first number:
//!
//! 1. Number the nodes depth first.
//! 2. An edge from a lower number bounds its target's semidominator at once. Only the others are
//!    kept, grouped by target.
//! 3. Find semidominators from the highest number down, and from them the dominators.
//! 4. Lay the tree out in its own preorder, so that a subtree is a range.

use super::bits::Bits;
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
        let search = Search::of(snapshot);
        let retreats = Retreats::of(snapshot, &search);
        let Search { order, numbers, parents } = search;
        let dominators = immediate_dominators(parents, retreats, numbers);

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

/// Step 2: the edges that lead from a higher number to a lower one.
struct Retreats {
    /// For each number, the lowest number with an edge to it.
    lowest: Vec<u32>,
    /// Where each number's sources start, and one more entry for the end.
    starts: Vec<u32>,
    sources: Vec<u32>,
}

impl Retreats {
    fn of(snapshot: &Snapshot, search: &Search) -> Self {
        let mut lowest = search.parents.clone();
        let mut starts = vec![0u32; lowest.len() + 1];
        for_each_edge(snapshot, &search.numbers, |edges| {
            for &(from, to) in edges {
                lowest[to as usize] = lowest[to as usize].min(from);
                starts[to as usize] += u32::from(from > to);
            }
        });
        let mut total = 0;
        for end in &mut starts {
            total += *end;
            *end = total;
        }
        // One spare cell takes the writes of the other edges, which spares the loop a branch.
        let mut sources = vec![0; total as usize + 1];
        for_each_edge(snapshot, &search.numbers, |edges| {
            for &(from, to) in edges {
                let start = &mut starts[to as usize];
                *start -= u32::from(from > to);
                sources[core::hint::select_unpredictable(from > to, *start, total) as usize] = from;
            }
        });
        Self { lowest, starts, sources }
    }
}

/// Gives every edge as two numbers, in batches. Looking up a batch in one tight loop, and using it
/// in another, lets the processor wait for many cache misses at once.
fn for_each_edge(snapshot: &Snapshot, numbers: &[u32], mut visit: impl FnMut(&[(u32, u32)])) {
    const BATCH: usize = 1024;
    let mut batch = Vec::with_capacity(BATCH);
    let mut node = 0;
    for (index, targets) in snapshot.targets.chunks(BATCH).enumerate() {
        batch.clear();
        batch.extend(targets.iter().map(|&target| (0, numbers[target as usize])));
        for ((from, _), edge) in batch.iter_mut().zip(index * BATCH..) {
            while snapshot.edge_ends[node] as usize <= edge {
                node += 1;
            }
            *from = numbers[node];
        }
        visit(&batch);
    }
}

/// A node of the forest that step 3 grows, and the least semidominator between it and `ancestor`.
#[derive(Clone, Copy)]
struct Link {
    ancestor: u32,
    semi: u32,
    holder: u32,
}

/// The least semidominator on the path up from `start` through the numbers above `floor`, which
/// are the linked ones.
#[inline]
fn least_on_path(forest: &mut [Link], start: u32, floor: u32) -> Link {
    let lesser = |a: Link, b: Link| if b.semi < a.semi { b } else { a };
    let (mut at, mut least) = (start, forest[start as usize]);
    while at > floor {
        let mut link = forest[at as usize];
        if link.ancestor > floor {
            let above = forest[link.ancestor as usize];
            link = Link { ancestor: above.ancestor, ..lesser(link, above) };
            forest[at as usize] = link;
        }
        (at, least) = (link.ancestor, lesser(least, link));
    }
    least
}

/// Step 3. `scratch` is any table with an entry for each node.
fn immediate_dominators(parents: Vec<u32>, retreats: Retreats, scratch: Vec<u32>) -> Vec<u32> {
    let Retreats { lowest: mut semis, starts, sources } = retreats;
    let link = |(&ancestor, holder)| Link { ancestor, semi: holder, holder };
    let mut forest: Vec<Link> = parents.iter().zip(0..).map(link).collect();
    // The numbers that share a semidominator form a list, which starts in `waiting`, runs through
    // their own entries in `dominators` and ends with 0.
    let (mut dominators, mut waiting) = (parents, scratch);
    waiting.fill(0);
    for number in (0..forest.len() as u32).rev() {
        let at = number as usize;
        let mut waiter = waiting[at];
        while waiter != 0 {
            let least = least_on_path(&mut forest, waiter, number);
            let stand_in = if least.semi < number { least.holder } else { number };
            waiter = core::mem::replace(&mut dominators[waiter as usize], stand_in);
        }
        let mut semi = semis[at];
        for &source in &sources[starts[at] as usize..starts[at + 1] as usize] {
            semi = semi.min(least_on_path(&mut forest, source, number).semi);
        }
        (semis[at], forest[at].semi) = (semi, semi);
        // Nothing lies between a node and its parent, and nothing above the root.
        if semi == forest[at].ancestor || semi == 0 {
            dominators[at] = semi;
        } else {
            dominators[at] = core::mem::replace(&mut waiting[semi as usize], number);
        }
    }
    for number in 1..dominators.len() {
        if dominators[number] != semis[number] {
            dominators[number] = dominators[dominators[number] as usize];
        }
    }
    dominators
}
