//! Bytes summed along merged paths: the dominator tree by class, and the tree of call stacks.

use crate::graph::{Class, Dominators, Names, Node, Snapshot, Subtree, Via};
use hashbrown::HashMap;

/// Below this depth of the dominator tree, objects count for their ancestor there.
const DEEPEST: usize = 64;

/// A tree of names. Branch 0 is the top, and a branch comes after its parent.
#[derive(Debug)]
pub struct Tree {
    names: Names,
    branches: Vec<Branch>,
    children: HashMap<(usize, u32), usize>,
}

/// What was counted at one place in a [`Tree`], without what lies below it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Branch {
    name: u32,
    /// The branch above.
    pub parent: usize,
    /// Objects.
    pub count: u64,
    /// Their bytes.
    pub bytes: u64,
}

impl Tree {
    pub(crate) fn new(top: &str) -> Self {
        let mut names = Names::default();
        let top = Branch { name: names.intern(top), ..Branch::default() };
        Self { names, branches: vec![top], children: HashMap::new() }
    }

    pub(crate) fn child(&mut self, parent: usize, name: &str) -> usize {
        let name = self.names.intern(name);
        *self.children.entry((parent, name)).or_insert_with(|| {
            self.branches.push(Branch { name, parent, ..Branch::default() });
            self.branches.len() - 1
        })
    }

    pub(crate) fn add(&mut self, branch: usize, count: u64, bytes: u64) {
        let branch = &mut self.branches[branch];
        branch.count = branch.count.saturating_add(count);
        branch.bytes = branch.bytes.saturating_add(bytes);
    }

    /// Every branch.
    pub fn branches(&self) -> &[Branch] {
        &self.branches
    }

    /// The name of a branch.
    pub fn name(&self, branch: usize) -> &str {
        self.names.get(self.branches[branch].name)
    }

    /// The branch, its parent and so on, without the top.
    pub fn ancestry(&self, branch: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(branch), |&branch| Some(self.branches[branch].parent))
            .take_while(|&branch| branch != 0)
    }

    /// The bytes of each branch with all that lies below it.
    pub fn totals(&self) -> Vec<u64> {
        let mut totals: Vec<u64> = self.branches.iter().map(|branch| branch.bytes).collect();
        for (at, branch) in self.branches.iter().enumerate().skip(1).rev() {
            totals[branch.parent] = totals[branch.parent].saturating_add(totals[at]);
        }
        totals
    }

    /// The dominator tree with siblings of one class merged, and chains folded into their first
    /// link. The first level names the root that holds each object, or says that several do.
    pub fn of_dominators(snapshot: &Snapshot, dominators: &Dominators) -> Self {
        let mut root_of: HashMap<Node, (&str, Via<'_>)> = HashMap::new();
        for (source, reference) in snapshot.roots() {
            root_of.entry(reference.target).or_insert((source, reference.via));
        }
        let mut tree = Self::new("all objects");
        let mut steps: HashMap<(usize, Class), usize> = HashMap::new();
        let mut above: Vec<(Subtree<'_>, usize)> = Vec::new();
        for subtree in dominators.root().descendants() {
            let node = subtree.node();
            while above.pop_if(|(outer, _)| !outer.contains(subtree)).is_some() {}
            let parent = match above.last() {
                Some(&(_, branch)) => branch,
                None => match root_of.get(&node) {
                    Some((_, Via::Field(name) | Via::Key(name))) => tree.child(0, name),
                    Some((source, _)) => tree.child(0, &format!("({source})")),
                    None => tree.child(0, "(held in several ways)"),
                },
            };
            let branch = *steps
                .entry((parent, snapshot.class(node)))
                .or_insert_with(|| tree.step(parent, snapshot.class_name(node)));
            tree.add(branch, 1, snapshot.bytes(node));
            above.push((subtree, branch));
        }
        tree
    }

    /// The branch for objects of `class` under `parent`, which is an earlier one in a chain.
    fn step(&mut self, parent: usize, class: &str) -> usize {
        let depth = self.ancestry(parent).count();
        if depth >= DEEPEST || (depth > 1 && self.name(parent) == class) {
            return parent;
        }
        let repeats = |&earlier: &usize| {
            self.name(earlier) == class
                && self.name(self.branches[earlier].parent) == self.name(parent)
        };
        let earlier = self.ancestry(parent).find(repeats);
        earlier.unwrap_or_else(|| self.child(parent, class))
    }
}
