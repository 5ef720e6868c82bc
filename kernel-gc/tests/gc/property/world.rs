//! A graph in a heap beside its model, and the random steps that change both alike.

use super::{
    model::{self, Edge, Hold, Id, Model},
    nodes::{self, Body, Dropped, Flavor, Ref},
    roots::Root,
};
use crate::support::inside;
use fastrand::Rng;
use kernel_gc::{Finalizer, prelude::*};
use std::{collections::BTreeMap, time::Duration};

const ROOTS: usize = 16;
/// A node's id begins with the number of its world.
pub const IDS_PER_WORLD: Id = 1 << 24;

pub struct World {
    pub model: Model,
    pub roots: BTreeMap<usize, Root>,
    pub dropped: Dropped,
    pub ids: std::ops::Range<Id>,
    random: Rng,
    /// The most objects that one step makes and forgets.
    churn: usize,
}

impl World {
    pub fn new(number: Id, seed: u64, churn: usize) -> Self {
        Self {
            model: Model::default(),
            roots: BTreeMap::new(),
            dropped: Dropped::default(),
            ids: number * IDS_PER_WORLD..number * IDS_PER_WORLD,
            random: Rng::with_seed(seed << 8 | u64::from(number)),
            churn,
        }
    }

    /// Takes `steps` steps in nested scopes, each of which holds a node on the stack.
    pub fn run<M: Flavor>(&mut self, s: &mut Scope<'_, M>, steps: usize) {
        for _ in 0..steps.div_ceil(12) {
            inside(s, (), |s, ()| self.nest(s, Vec::new()));
            self.model.expose();
        }
    }

    fn nest<'s, M: Flavor>(&mut self, s: &mut Scope<'s, M>, mut stack: Vec<Ref<'s>>) {
        let held = s.scope(stack.clone(), |s, stack| out(self.pick(s, &stack)));
        stack.push(held);
        self.model.stack.push(held.id);
        for step in 0..4 {
            self.model.expose();
            inside(s, stack.clone(), |s, stack| self.step(s, &stack));
            self.model.expose();
            if step == 1 && stack.len() < 3 {
                inside(s, stack.clone(), |s, stack| self.nest(s, stack));
            }
        }
        self.model.stack.pop();
    }

    fn step<'s, M: Flavor>(&mut self, s: &mut Scope<'s, M>, stack: &[Ref<'s>]) {
        let (node, other) = (self.pick(s, stack), self.pick(s, stack));
        match self.random.u32(..100) {
            0..45 => {
                let child = self.make(s, Some(other));
                self.write(s, node, other, Some(child));
            }
            45..60 => {
                let target = self.pick(s, stack);
                self.write(s, node, other, Some(target));
            }
            60..66 => self.write(s, node, other, None),
            66..72 => self.hold(s, other, node),
            72..76 => self.toggle(s),
            76..83 => {
                let kind =
                    if self.random.bool() { Finalizer::Ordinary } else { Finalizer::Critical };
                s.register_finalizer(node, kind).unwrap();
                self.model.node(node.id).finalizer = Some(kind);
            }
            // One that has been unreachable may be in the queue, where it would stay a root.
            83..85 if !self.model.node(node.id).exposed => {
                s.suppress_finalizer(node);
                self.model.node(node.id).finalizer = None;
            }
            85..93 => {
                let count = self.random.usize(..self.churn);
                inside(s, (), |s, ()| (0..count).for_each(|_| _ = s.alloc([u64::MAX; 8])));
            }
            93..95 => s.collect_young(),
            95 => _ = s.collect_for(Duration::ZERO),
            96..98 => s.blocking(std::thread::yield_now),
            _ => s.safepoint(),
        }
    }

    fn make<'s, M: Flavor>(&mut self, s: &Scope<'s, M>, frozen: Option<Ref<'s>>) -> Ref<'s> {
        let (id, body) = (self.ids.end, self.random.choice(M::bodies()).unwrap());
        self.ids.end += 1;
        let frozen = frozen.filter(|_| body == Body::Frozen);
        let edges = frozen.iter().map(|node| (0, Edge { target: node.id, hold: Hold::Strong }));
        let node = model::Node { body, edges: edges.collect(), finalizer: None, exposed: false };
        self.model.nodes.insert(id, node);
        nodes::make(s, id, body, frozen, &self.dropped)
    }

    /// Walks from a root along edges of any strength.
    fn pick<'s, M: Flavor>(&mut self, s: &mut Scope<'s, M>, stack: &[Ref<'s>]) -> Ref<'s> {
        let start = self.random.usize(..ROOTS + stack.len());
        let start = stack.get(start).copied().or_else(|| self.read_root(s, start - stack.len()));
        let mut node = start.unwrap_or_else(|| self.make(s, None));
        for _ in 0..self.random.usize(..8) {
            let edges = &self.model.nodes[&node.id].edges;
            let Some(&slot) = self.random.choice(edges.keys()) else { break };
            node = self.read(s, node, slot).unwrap_or(node);
        }
        node
    }

    /// Compares what was read with the model's edge, and tells whether that edge still exists.
    fn agrees(&self, edge: Option<Edge>, found: Option<Ref<'_>>) -> bool {
        match (edge, found.map(|node| node.id)) {
            (Some(edge), None) => assert!(self.model.may_be_cleared(edge), "{edge:?} was cleared"),
            (edge, found) => assert_eq!(found, edge.map(|edge| edge.target)),
        }
        let is_dropped = |node: Ref<'_>| self.dropped.lock().unwrap().contains(&node.id);
        assert!(!found.is_some_and(is_dropped), "{edge:?} leads to a node that was dropped");
        found.is_some()
    }

    pub fn read_root<'s, M: Flavor>(&mut self, s: &Scope<'s, M>, index: usize) -> Option<Ref<'s>> {
        let found = self.roots.get(&index).and_then(|root| root.get(s));
        if !self.agrees(self.model.roots.get(&index).copied(), found) {
            self.model.roots.remove(&index);
        }
        found
    }

    pub fn read<'s, M: Flavor>(
        &mut self,
        s: &mut Scope<'s, M>,
        node: Ref<'s>,
        slot: u32,
    ) -> Option<Ref<'s>> {
        let model::Node { body, edges, .. } = &self.model.nodes[&node.id];
        let found = nodes::get(s, node, *body, slot);
        if !self.agrees(edges.get(&slot).copied(), found) {
            self.model.node(node.id).edges.remove(&slot);
        }
        found
    }

    fn write<'s, M: Flavor>(
        &mut self,
        s: &mut Scope<'s, M>,
        node: Ref<'s>,
        key: Ref<'s>,
        target: Option<Ref<'s>>,
    ) {
        let model::Node { body, edges, .. } = self.model.node(node.id);
        let used = self.random.choice(edges.keys()).filter(|_| target.is_none()).copied();
        let slot = used.unwrap_or_else(|| self.random.u32(..body.slots()));
        let (slot, hold) = match *body {
            Body::Frozen => return,
            Body::Weak(weakness) => (slot, Hold::Weak(weakness)),
            _ if body.is_weak_map() => (key.id, Hold::While(key.id)),
            _ => (slot, Hold::Strong),
        };
        nodes::set(s, node, *body, (slot, key), target);
        match target {
            Some(target) => edges.insert(slot, Edge { target: target.id, hold }),
            None => edges.remove(&slot),
        };
    }

    /// Puts `node` in a random root, of a random kind.
    fn hold<'s, M: Flavor>(&mut self, s: &Scope<'s, M>, key: Ref<'s>, node: Ref<'s>) {
        let index = self.random.usize(..ROOTS);
        let (root, edge) = Root::new(s, self.random.usize(..Root::KINDS), key, node);
        self.model.roots.insert(index, edge);
        self.roots.insert(index, root).into_iter().for_each(|before| before.release(s));
    }

    fn toggle<M: Flavor>(&mut self, s: &Scope<'_, M>) {
        for index in 0..ROOTS {
            if self.read_root(s, index).is_some()
                && let Some(hold) = self.roots[&index].toggle()
            {
                self.model.roots.entry(index).and_modify(|edge| edge.hold = hold);
            }
        }
    }

    /// Takes a node from the finalizer queue, and sometimes resurrects it.
    pub fn finalize<'s, M: Flavor>(&mut self, s: &Scope<'s, M>, node: Ref<'s>) {
        let model = self.model.node(node.id);
        assert!(model.exposed, "node {} was queued, but has always been reachable", node.id);
        assert!(model.finalizer.take().is_some(), "node {} has no finalizer", node.id);
        if self.random.u32(..4) == 0 {
            // It allocates nothing in the heap, so the queue does not change meanwhile.
            let index = self.random.usize(..ROOTS);
            let (root, edge) = Root::new(s, 0, node, node);
            self.model.roots.insert(index, edge);
            self.roots.insert(index, root).into_iter().for_each(|before| before.release(s));
        }
    }
}
