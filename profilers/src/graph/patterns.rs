//! Merges the paths of many objects into patterns: `sessions → Map[*] → Session`.
//!
//! A pattern is a path with its indices and keys left out and its chains closed into loops, so a
//! heap has few of them however many objects it has. Patterns form a tree. They hold their own
//! text, so the objects of several snapshots can be sorted into the same ones.

use super::bits::Bits;
use super::names::Names;
use super::path::{Path, root_step};
use super::search::{Arrival, Paths};
use super::snapshot::{Class, Node, Slot, Snapshot, Via};
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use hashbrown::HashMap;

/// An object with more references than this is a dictionary: its field names are keys.
const MOST_FIELDS: usize = 64;
/// How many steps back a repeated step closes a loop.
const LONGEST_LOOP: usize = 16;
/// Deeper steps all hang from the pattern at this depth, behind a gap.
const DEEPEST: u32 = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Pattern(u32);

impl Pattern {
    /// The empty pattern, above all roots.
    pub const TOP: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// How a pattern goes on from its parent. The numbers are in [`Patterns::names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Turn {
    Root(&'static str, Option<u32>),
    Slot(u32),
    /// Any field that leads to the holder's own class: `left` and `right` are one chain.
    Link,
    Gap,
}

#[derive(Clone, Copy, Debug)]
struct Step {
    parent: Pattern,
    turn: Turn,
    class: u32,
    is_helper: bool,
    depth: u32,
    /// The text of a `Link`, while all its members agree on it.
    link: Option<u32>,
    repeats: bool,
}

#[derive(Debug)]
pub(crate) struct Patterns {
    names: Names,
    steps: Vec<Step>,
    next: HashMap<(Pattern, Turn, u32), Pattern>,
}

impl Default for Patterns {
    fn default() -> Self {
        let mut names = Names::default();
        let top = Step {
            parent: Pattern::TOP,
            turn: Turn::Gap,
            class: names.intern(""),
            is_helper: false,
            depth: 0,
            link: None,
            repeats: false,
        };
        Self { names, steps: vec![top], next: HashMap::new() }
    }
}

impl Patterns {
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    /// Every pattern but the top, parents first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Pattern> + use<> {
        (1..self.len() as u32).map(Pattern)
    }

    pub fn parent(&self, pattern: Pattern) -> Pattern {
        self.steps[pattern.index()].parent
    }

    pub fn class_name(&self, pattern: Pattern) -> &str {
        self.names.get(self.steps[pattern.index()].class)
    }

    /// The pattern of each node. With `wanted`, nodes off the paths to those are left at the top.
    pub fn assign(&mut self, paths: &Paths<'_>, wanted: Option<&[Node]>) -> Vec<Pattern> {
        let snapshot = paths.snapshot();
        let needed = wanted.map(|wanted| {
            let mut needed = Bits::new(snapshot.node_count());
            for mut node in wanted.iter().copied() {
                while needed.insert(node.index()) {
                    node = paths.holder(node);
                }
            }
            needed
        });
        let mut patterns = vec![Pattern::TOP; snapshot.node_count()];
        // Most nodes repeat a step already taken, and then no text is touched.
        let mut taken: HashMap<(Pattern, Option<u32>, Slot, Class), Pattern> = HashMap::new();
        for &node in paths.order() {
            if needed.as_ref().is_some_and(|needed| !needed.contains(node.index())) {
                continue;
            }
            let arrival = paths.arrival(node).expect("the search reached it");
            patterns[node.index()] = if arrival.from == Node::ROOT {
                self.start(snapshot, arrival, node)
            } else {
                let (from, edge) = (patterns[arrival.from.index()], arrival.edge as usize);
                let slot = match snapshot.slot(edge) {
                    Slot::Field(_) if snapshot.edge_range(arrival.from).len() > MOST_FIELDS => {
                        Slot::Index(0)
                    }
                    Slot::Index(_) | Slot::Key(_) => Slot::Index(0),
                    Slot::Ephemeron(_) => Slot::Ephemeron(0),
                    slot => slot,
                };
                *taken
                    .entry((from, snapshot.within(edge), slot, snapshot.class(node)))
                    .or_insert_with(|| self.extend(from, snapshot, edge, slot))
            };
        }
        patterns
    }

    fn start(&mut self, snapshot: &Snapshot, arrival: Arrival, node: Node) -> Pattern {
        let name = match snapshot.reference(arrival.edge as usize).via {
            Via::Field(name) | Via::Key(name) => Some(self.names.intern(name)),
            _ => None,
        };
        let turn = Turn::Root(snapshot.roots[arrival.edge as usize].source, name);
        let class = self.names.intern(snapshot.class_name(node));
        self.child(Pattern::TOP, turn, class, snapshot.is_helper(node))
    }

    fn extend(&mut self, from: Pattern, snapshot: &Snapshot, edge: usize, slot: Slot) -> Pattern {
        let reference = snapshot.reference(edge);
        let text = self.names.intern(&match slot {
            Slot::Index(_) => format!("{}[*]", reference.within.map_or(Via::Unnamed, Via::Field)),
            _ => format!("{reference}"),
        });
        let class = self.names.intern(snapshot.class_name(reference.target));
        let holder = self.steps[from.index()];
        let is_link = holder.class == class && matches!(slot, Slot::Field(_) | Slot::Unnamed);
        let turn = if is_link { Turn::Link } else { Turn::Slot(text) };

        let repeated = self.ancestry(from).take(LONGEST_LOOP).find(|&earlier| {
            let step = self.steps[earlier.index()];
            (self.steps[step.parent.index()].class, step.turn, step.class)
                == (holder.class, turn, class)
        });
        let is_helper = snapshot.is_helper(reference.target);
        let pattern = match repeated {
            Some(earlier) => earlier,
            None if holder.depth < DEEPEST => self.child(from, turn, class, is_helper),
            None if holder.turn == Turn::Gap => self.child(holder.parent, Turn::Gap, class, false),
            None => self.child(from, Turn::Gap, class, false),
        };
        let any_field = self.names.intern(".*");
        let step = &mut self.steps[pattern.index()];
        step.repeats |= repeated.is_some();
        step.link = Some(if step.link.is_none_or(|link| link == text) { text } else { any_field });
        pattern
    }

    fn child(&mut self, parent: Pattern, turn: Turn, class: u32, is_helper: bool) -> Pattern {
        *self.next.entry((parent, turn, class)).or_insert_with(|| {
            let depth = self.steps[parent.index()].depth + 1;
            let step = Step { parent, turn, class, is_helper, depth, link: None, repeats: false };
            self.steps.push(step);
            Pattern(self.steps.len() as u32 - 1)
        })
    }

    /// The pattern, its parent and so on, without the top.
    fn ancestry(&self, pattern: Pattern) -> impl Iterator<Item = Pattern> {
        core::iter::successors(Some(pattern), |&pattern| Some(self.parent(pattern)))
            .take_while(|&pattern| pattern != Pattern::TOP)
    }

    /// The pattern as a path. A step that may repeat ends in `…`.
    pub fn path(&self, pattern: Pattern) -> Path {
        let mut path = Path::default();
        let ancestry: Vec<_> = self.ancestry(pattern).collect();
        for step in ancestry.iter().rev().map(|pattern| self.steps[pattern.index()]) {
            let slot = match step.turn {
                Turn::Root(source, name) => {
                    path.root = source;
                    path.steps.push(root_step(source, name.map(|name| self.names.get(name))));
                    continue;
                }
                Turn::Slot(text) => self.names.get(text),
                Turn::Link => step.link.map_or("", |text| self.names.get(text)),
                Turn::Gap => " → …",
            };
            if !self.steps[step.parent.index()].is_helper {
                path.steps.push(self.class_name(step.parent).into());
            }
            let last: &mut String = path.steps.last_mut().expect("a root comes first");
            last.extend([slot, if step.repeats { "…" } else { "" }]);
        }
        path.steps.push(self.class_name(pattern).into());
        path
    }
}
