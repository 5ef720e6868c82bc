//! Folds helper objects into their owners.
//!
//! A helper with a single holder is dominated by it, so merging the two changes no other object's
//! dominator or retained size. The named references of a helper that a root holds, such as a table
//! of globals, become roots under their own names.

use super::GraphError;
use super::bits::Bits;
use super::snapshot::{Node, Slot, Snapshot};
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

const NONE: u32 = u32::MAX;
const SEVERAL: u32 = u32::MAX - 1;

/// `has_fields` lists the helpers that have named references.
pub(super) fn fold_helpers(old: Snapshot, has_fields: &[u32]) -> Result<Snapshot, GraphError> {
    let folded = helpers_with_one_holder(&old);
    let mut fold = Fold {
        old: &old,
        folded: &folded,
        entered: Bits::new(old.node_count()),
        numbers: vec![NONE; old.node_count()],
        pending: Vec::new(),
        new: Snapshot::default(),
    };
    let kept = || (0..old.node_count() as u32).filter(|&node| !folded.contains(node as usize));
    kept().zip(0..).for_each(|(node, number)| fold.numbers[node as usize] = number);

    let opened = fold.copy_roots(has_fields);
    for node in kept().skip(1) {
        let size = match opened.binary_search_by_key(&node, |&(node, _)| node) {
            Ok(at) => opened[at].1,
            Err(_) => fold.copy_references(node),
        };
        fold.finish_node(node, size);
    }
    let Fold { numbers, mut new, .. } = fold;
    if let Some(lost) = numbers.iter().position(|&number| number == NONE) {
        return Err(GraphError::Unreachable(old.ids.get(lost)));
    }

    let renumber = |node: &mut u32| *node = numbers[*node as usize];
    let Snapshot { mut index, mut helpers, mut labels, mut weak, mut tables, .. } = old;
    index.renumber(&numbers);
    helpers.retain(|&node| !folded.contains(node as usize));
    labels.retain(|&(node, _)| !folded.contains(node as usize));
    new.targets.iter_mut().chain(&mut helpers).chain(&mut tables).for_each(renumber);
    labels.iter_mut().for_each(|(node, _)| renumber(node));
    weak.iter_mut().flat_map(|edge| [&mut edge.from, &mut edge.to]).for_each(renumber);
    weak.sort_by_key(|edge| edge.from);
    let Snapshot { class_names, names, total_bytes, .. } = old;
    Ok(Snapshot { class_names, names, total_bytes, index, helpers, labels, weak, tables, ..new })
}

fn helpers_with_one_holder(snapshot: &Snapshot) -> Bits {
    let mut is_helper = Bits::new(snapshot.node_count());
    snapshot.helpers.iter().for_each(|&node| _ = is_helper.insert(node as usize));
    let mut holders = vec![NONE; snapshot.node_count()];
    for node in core::iter::once(Node::ROOT).chain(snapshot.objects()) {
        for helper in snapshot.successors(node).filter(|&to| is_helper.contains(to.index())) {
            let holder = &mut holders[helper.index()];
            if helper != node && *holder != node.0 {
                *holder = if *holder == NONE { node.0 } else { SEVERAL };
            }
        }
    }
    let mut single = Bits::new(snapshot.node_count());
    for &helper in &snapshot.helpers {
        if !matches!(holders[helper as usize], 0 | NONE | SEVERAL) {
            single.insert(helper as usize);
        }
    }
    single
}

#[derive(Clone, Copy, Default)]
struct Size {
    bytes: u64,
    /// The elements of the folded helpers.
    length: u64,
}

struct Fold<'a> {
    old: &'a Snapshot,
    folded: &'a Bits,
    entered: Bits,
    /// The new number of each old node; a folded helper has its owner's.
    numbers: Vec<u32>,
    /// Edges still to be copied, with the slot that leads to their helper.
    pending: Vec<(Range<usize>, Slot)>,
    new: Snapshot,
}

impl Fold<'_> {
    /// Returns the helpers whose references became roots, in order, with their sizes.
    fn copy_roots(&mut self, has_fields: &[u32]) -> Vec<(u32, Size)> {
        let mut opened = Vec::new();
        let held = self.old.successors(Node::ROOT).zip(&self.old.roots);
        for (edge, (target, &kind)) in held.enumerate() {
            self.push_edge(target.0, self.old.slot(edge));
            if self.old.is_helper(target)
                && self.entered.insert(target.index())
                && self.has_fields(target, has_fields)
            {
                opened.push((target.0, self.copy_references(target.0)));
            }
            self.new.roots.resize(self.new.targets.len(), kind);
        }
        self.finish_node(0, Size::default());
        opened.sort_unstable_by_key(|&(node, _)| node);
        opened
    }

    /// Whether a helper's references are named, be they its own or those of its storage.
    fn has_fields(&self, helper: Node, has_fields: &[u32]) -> bool {
        let is_folded = |node: &Node| self.folded.contains(node.index());
        let mut storage = self.old.successors(helper).filter(is_folded).peekable();
        let named = |node: Node| has_fields.binary_search(&node.0).is_ok();
        if storage.peek().is_some() { storage.any(named) } else { named(helper) }
    }

    /// Copies the references of `owner` and of the helpers folded into it, and sums their sizes.
    fn copy_references(&mut self, owner: u32) -> Size {
        let mut size = Size { bytes: self.old.bytes(Node(owner)), length: 0 };
        let first_range = self.new.within.len();
        for edge in self.old.edge_range(Node(owner)) {
            let (target, slot) = (self.old.targets[edge], self.old.slot(edge));
            if !self.folded.contains(target as usize) {
                self.push_edge(target, slot);
                continue;
            }
            let start = self.new.targets.len() as u32;
            self.copy_helper(edge, owner, &mut size);
            let copied = start..self.new.targets.len() as u32;
            if let (Slot::Field(name), false) = (slot, copied.is_empty()) {
                self.new.within.push((copied, name));
            }
        }
        // `List[3]` reads better than `List.items[3]`, unless there is another field to mean.
        // An object that is no container keeps the name, or `Session.history[3]` would lose it.
        if self.new.within.len() == first_range + 1 && self.stands_for_storage(owner, &size) {
            self.new.within.pop();
        }
        size
    }

    /// Whether `owner` has a length, or the references just copied are its own named fields.
    fn stands_for_storage(&self, owner: u32, size: &Size) -> bool {
        let last = self.new.within.last().map(|(copied, _)| self.new.slot(copied.end as usize - 1));
        size.length.max(self.old.length(Node(owner))) > 0 || matches!(last, Some(Slot::Field(_)))
    }

    fn copy_helper(&mut self, edge: usize, owner: u32, size: &mut Size) {
        self.pending.push((edge..edge + 1, Slot::Unnamed));
        while let Some((edges, outer)) = self.pending.last_mut() {
            let Some(edge) = edges.next() else {
                self.pending.pop();
                continue;
            };
            let target = self.old.targets[edge];
            let slot = match self.old.slot(edge) {
                Slot::Unnamed => *outer,
                slot => slot,
            };
            if !self.folded.contains(target as usize) {
                self.push_edge(target, slot);
            } else if self.entered.insert(target as usize) {
                self.numbers[target as usize] = self.numbers[owner as usize];
                size.bytes += self.old.bytes(Node(target));
                size.length = size.length.saturating_add(self.old.length(Node(target)));
                self.pending.push((self.old.edge_range(Node(target)), slot));
            }
        }
    }

    #[inline]
    fn push_edge(&mut self, target: u32, slot: Slot) {
        self.new.slots.push_at(self.new.targets.len(), slot.pack());
        self.new.targets.push(target);
    }

    fn finish_node(&mut self, node: u32, size: Size) {
        let (node, number) = (Node(node), self.new.node_count());
        self.new.ids.push(self.old.id(node));
        self.new.births.push_at(number, self.old.birth(node));
        self.new.lengths.push_at(number, self.old.length(node).max(size.length));
        self.new.classes.push(self.old.class(node).0);
        self.new.sizes.push(size.bytes);
        self.new.edge_ends.push(self.new.targets.len() as u32);
    }
}
