//! Snapshots, dominators and paths.

use crate::heaps::*;
use petgraph::algo::{dijkstra, dominators::simple_fast};
use petgraph::graph::{DiGraph, NodeIndex};
use profiler_api::source::{Census, Edge, EdgeSlot, HeapSource, ObjectInfo, Scan};
use profiler_api::testing::TestHeap;
use profiler_api::{
    Base, Interest, ObjectId, Root, RootSource, ScanError, Slot, Strength, Summary,
};
use profilers::graph::{Detail, Dominators, GraphError, Node, Paths, Snapshot};
use std::collections::BTreeMap;
use std::ops::ControlFlow;

fn as_petgraph(snapshot: &Snapshot) -> DiGraph<(), ()> {
    let edges = |from: Node| {
        snapshot.successors(from).map(move |to| (from.index() as u32, to.index() as u32))
    };
    DiGraph::from_edges([Node::ROOT].into_iter().chain(snapshot.objects()).flat_map(edges))
}

/// Each object's id, with its dominator's and its retained size.
fn retention(snapshot: &Snapshot) -> BTreeMap<u64, (Option<u64>, u64)> {
    let dominators = Dominators::of(snapshot);
    let rows = profilers::analysis::top::objects(snapshot, &dominators, usize::MAX);
    rows.into_iter().map(|row| (row.id, (row.dominator, row.retained))).collect()
}

#[test]
fn dominators_and_retained_sizes_agree_with_petgraph() {
    for seed in 0..1500 {
        let snapshot = capture(&mut random_heap(seed), Detail::Sizes);
        let expected = simple_fast(&as_petgraph(&snapshot), NodeIndex::new(0));
        let mut retained = vec![0; snapshot.node_count()];
        for node in snapshot.objects() {
            let above = expected.dominators(NodeIndex::new(node.index())).unwrap();
            above.for_each(|dominator| retained[dominator.index()] += snapshot.bytes(node));
        }
        let dominators = Dominators::of(&snapshot);
        let all = dominators.largest(usize::MAX);
        assert_eq!(all.len() as u64, snapshot.object_count());
        for (subtree, dominator) in &all {
            let node = NodeIndex::new(subtree.node().index());
            assert_eq!(
                expected.immediate_dominator(node).unwrap().index(),
                dominator.index(),
                "seed {seed}"
            );
            assert_eq!(subtree.retained(), retained[node.index()], "seed {seed}");
        }
        let nodes = |rows: &[(profilers::graph::Subtree<'_>, Node)]| {
            rows.iter().map(|row| row.0.node()).collect::<Vec<_>>()
        };
        assert_eq!(nodes(&dominators.largest(2)), nodes(&all[..2]), "seed {seed}");
    }
}

#[test]
fn paths_are_as_short_as_petgraph_finds() {
    for seed in 0..300 {
        let snapshot = capture(&mut random_heap(seed), Detail::Paths);
        let expected = dijkstra(&as_petgraph(&snapshot), NodeIndex::new(0), None, |_| 1);
        let distances = Paths::shortest(&snapshot).distances();
        for node in snapshot.objects() {
            assert_eq!(
                distances[node.index()],
                expected[&NodeIndex::new(node.index())],
                "seed {seed}"
            );
        }
    }
}

#[test]
fn folding_helpers_changes_no_total_and_no_other_objects_retained_size() {
    for seed in 0..500 {
        let mut heap = random_heap(seed);
        let plain = capture(&mut heap, Detail::Sizes);
        let is_helper = |id: u64| (id + seed) % 3 == 1;
        for id in plain.objects().map(|node| plain.id(node)).filter(|&id| is_helper(id)) {
            heap.describe(ObjectId::new(id)).helper = true;
        }
        let folded = capture(&mut heap, Detail::Everything);
        assert_eq!(
            folded.census().iter().map(|class| class.bytes).sum::<u64>(),
            plain.total_bytes()
        );
        let after = retention(&folded);
        assert_eq!(after, retention(&capture(&mut heap, Detail::Sizes)), "seed {seed}");
        for (id, (_, retained)) in retention(&plain).into_iter().filter(|&(id, _)| !is_helper(id)) {
            assert_eq!(after[&id].1, retained, "seed {seed}");
        }
    }
}

#[test]
fn a_path_reads_in_the_runtimes_words() {
    let mut heap = TestHeap::new();
    let mut service = Service::new(&mut heap);
    (0..18).for_each(|_| service.log_in(&mut heap));
    let request = (0..4).map(|_| service.request(&mut heap, 17)).last().unwrap();
    assert_eq!(
        path_to(&mut heap, request),
        r#"sessions → Map["u17"] → Session.history → List[3] → Request"#
    );
}

#[test]
fn an_owner_of_several_containers_says_which_one() {
    let mut heap = TestHeap::new();
    let [process, message, child] =
        ["Process", "Message", "Process"].map(|name| heap.object(name, 16));
    let [inbox, children] = ["inbox", "children"].map(|name| storage(&mut heap, process, name, 64));
    heap.root("init", process).push(inbox, message).push(children, child);
    assert_eq!(path_to(&mut heap, message), "init → Process.inbox[0] → Message");
}

#[test]
fn a_path_passes_through_a_shared_helper_without_naming_it() {
    let mut heap = TestHeap::new();
    let [get, set, value] = ["Closure", "Closure", "Counter"].map(|name| heap.object(name, 16));
    let cell = helper(&mut heap, "Upvalue", 16);
    heap.root("get", get).root("set", set).field(get, "count", cell).field(set, "count", cell);
    heap.edge(cell, Slot::Unnamed, value, Strength::Strong);
    assert_eq!(path_to(&mut heap, value), "get → Closure.count → Counter");
}

#[test]
fn long_chains_are_folded() {
    let mut heap = TestHeap::new();
    let nodes = chain(&mut heap, 20_000);
    assert_eq!(path_to(&mut heap, nodes[19_999]), "head → Node.next ×19,999 → Node");

    let mut heap = TestHeap::new();
    let links: Vec<_> = (0..101).map(|n| heap.object(["Job", "Callback"][n % 2], 16)).collect();
    heap.root("queue", links[0]);
    (0..100).for_each(|n| _ = heap.field(links[n], ["then", "job"][n % 2], links[n + 1]));
    assert_eq!(path_to(&mut heap, links[100]), "queue → (Job.then → Callback.job) ×50 → Job");
}

#[test]
fn weak_edges_are_ignored_and_an_ephemerons_value_is_reached_through_its_key() {
    let mut heap = TestHeap::new();
    let [table, owner, key, value] =
        ["WeakMap", "Owner", "Key", "Value"].map(|name| heap.object(name, 16));
    heap.root("table", table).root("owner", owner).field(owner, "key", key);
    heap.edge(table, Slot::Key, key, Strength::Weak);
    heap.edge(table, Slot::Entry(None), value, Strength::Ephemeron { key });
    assert_eq!(path_to(&mut heap, value), "owner → Owner.key → Key (as a weak key) → Value");
    assert_eq!(retention(&capture(&mut heap, Detail::Sizes))[&value.get()].0, Some(key.get()));
}

#[test]
fn a_lasting_path_ignores_what_the_stack_happens_to_hold() {
    let mut heap = TestHeap::new();
    let nodes = chain(&mut heap, 2);
    heap.add_root(Root::new(RootSource::Stack, "", nodes[1]));
    let snapshot = capture(&mut heap, Detail::Paths);
    let node = snapshot.find(nodes[1].get()).unwrap();
    assert_eq!(Paths::shortest(&snapshot).to(node).to_string(), "(stack) → Node");
    assert_eq!(Paths::lasting(&snapshot).to(node).to_string(), "head → Node.next → Node");
}

/// Objects with these ids, each holding the next; the last holds `end`.
struct Chain<I> {
    ids: I,
    end: Option<u64>,
}

impl<I: Iterator<Item = u64> + Clone> Chain<I> {
    fn capture(ids: I, end: Option<u64>) -> Result<Snapshot, GraphError> {
        let interest = Interest::NONE.scans(profiler_api::Scans::All);
        Base::new().view(&mut Self { ids, end }, interest, |mut heap| {
            Snapshot::capture(&mut heap, Detail::Sizes)
        })
    }
}

impl<I: Iterator<Item = u64> + Clone> HeapSource for Chain<I> {
    fn summary(&mut self) -> Summary {
        let objects = self.ids.clone().count() as u64;
        Summary { objects, bytes: objects * 16, index_bound: self.ids.clone().max().unwrap() + 1 }
    }

    fn census(&mut self, _: &mut Census<'_>) -> Result<(), ScanError> {
        Err(ScanError::Unavailable)
    }

    fn roots(
        &mut self,
        _: bool,
        visit: &mut dyn FnMut(&Root<'_>) -> ControlFlow<()>,
    ) -> Result<(), ScanError> {
        _ = visit(&Root::new(
            RootSource::Static,
            "head",
            ObjectId::new(self.ids.clone().next().unwrap()),
        ));
        Ok(())
    }

    fn objects(&mut self, scan: &mut Scan<'_>) -> Result<(), ScanError> {
        let rust_type = scan.names().intern_class("Node");
        let mut targets = self.ids.clone().skip(1).chain(self.end).map(ObjectId::new);
        for id in self.ids.clone().map(ObjectId::new) {
            scan.object(ObjectInfo { id, rust_type, size: 16, birth: 0 });
            if let Some(target) = targets.next() {
                scan.edge(Edge::new(target, EdgeSlot::Field("next")));
            }
        }
        Ok(())
    }
}

#[test]
fn ids_may_be_huge_sparse_and_in_any_order() {
    let ids = [1 << 60, 7, 1 << 33, 5];
    let snapshot = Chain::capture(ids.into_iter(), Some(7)).unwrap();
    let expected = [
        (5, (Some(1 << 33), 16)),
        (7, (Some(1 << 60), 48)),
        (1 << 33, (Some(7), 32)),
        (1 << 60, (None, 64)),
    ];
    assert_eq!(retention(&snapshot), expected.into());
}

#[test]
fn a_scan_that_contradicts_itself_is_refused() {
    assert_eq!(Chain::capture([1, 2].into_iter(), Some(9)).unwrap_err(), GraphError::Dangling(9));
    assert_eq!(Chain::capture([1, 2, 1].into_iter(), None).unwrap_err(), GraphError::Repeated(1));
}
