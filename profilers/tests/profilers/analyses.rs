//! `top`, `why`, `diff` and `allocs`.

use crate::heaps::*;
use profiler_api::Profilable;
use profiler_api::testing::TestHeap;
use profilers::analysis::diff::{self, Matching};
use profilers::analysis::{Tree, allocs, top, why};
use profilers::graph::{Detail, Dominators, Paths};

fn merged_paths(heap: &mut TestHeap, query: &str) -> Vec<(u64, String)> {
    let snapshot = capture(heap, Detail::Paths);
    let why = why::explain(&Paths::shortest(&snapshot), &why::select(&snapshot, query).unwrap());
    why.paths.into_iter().map(|group| (group.count, group.path.to_string())).collect()
}

#[test]
fn a_shared_payload_of_five_gibibytes_counts_once_under_the_common_dominator() {
    let mut heap = TestHeap::new();
    let [top, left, right, payload] =
        ["Top", "Side", "Side", "Payload"].map(|name| heap.object(name, 16));
    heap.describe(payload).external_bytes = 5 << 30;
    heap.root("top", top).field(top, "left", left).field(top, "right", right);
    heap.field(left, "data", payload).field(right, "data", payload).field(payload, "owner", top);
    let snapshot = capture(&mut heap, Detail::Sizes);
    let dominators = Dominators::of(&snapshot);
    let rows = top::classes(&snapshot, &dominators);
    let retained: Vec<_> = rows.iter().map(|row| (row.name.as_str(), row.retained)).collect();
    assert_eq!(retained, [("Top", (5 << 30) + 64), ("Payload", (5 << 30) + 16), ("Side", 32)]);
    assert_eq!(dominators.root().retained(), snapshot.total_bytes());
}

#[test]
fn a_class_retains_its_nested_instances_once() {
    let mut heap = TestHeap::new();
    chain(&mut heap, 1000);
    let snapshot = capture(&mut heap, Detail::Sizes);
    let dominators = Dominators::of(&snapshot);
    assert_eq!(top::classes(&snapshot, &dominators)[0].retained, 16_000);
    let tree = Tree::of_dominators(&snapshot, &dominators);
    assert_eq!(
        (0..tree.branches().len()).map(|at| tree.name(at)).collect::<Vec<_>>(),
        ["all objects", "head", "Node"]
    );
    assert_eq!(tree.totals(), [16_000; 3]);
}

#[test]
fn paths_that_differ_only_in_keys_are_merged_and_counted() {
    let mut heap = TestHeap::new();
    let mut service = Service::new(&mut heap);
    (0..3).for_each(|_| service.log_in(&mut heap));
    let last = (0..13).map(|n| service.request(&mut heap, n % 3)).last().unwrap();
    heap.root("current", last);
    let expected = [
        (12, "sessions → Map[*] → Session.history → List[*] → Request".into()),
        (1, "current → Request".into()),
    ];
    assert_eq!(merged_paths(&mut heap, "Request"), expected);
    assert_eq!(merged_paths(&mut heap, &format!("@{last}")), expected[1..]);
}

#[test]
fn a_list_or_a_tree_is_one_group_however_deep() {
    let mut heap = TestHeap::new();
    chain(&mut heap, 5000);
    let branches: Vec<_> = (0..255).map(|_| heap.object("Branch", 16)).collect();
    heap.root("tree", branches[0]);
    (1..255)
        .for_each(|n| _ = heap.field(branches[(n - 1) / 2], ["right", "left"][n % 2], branches[n]));
    assert_eq!(merged_paths(&mut heap, "Node")[0], (4999, "head → Node.next… → Node".into()));
    assert_eq!(merged_paths(&mut heap, "Branch")[0], (254, "tree → Branch.*… → Branch".into()));
}

#[test]
fn an_unknown_class_gets_a_suggestion() {
    let mut heap = TestHeap::new();
    for name in ["Request", "app::model::Session"] {
        let object = heap.object(name, 16);
        heap.root(name, object);
    }
    let snapshot = capture(&mut heap, Detail::Paths);
    let message = |query| why::select(&snapshot, query).unwrap_err().to_string();
    assert!(message("reqest").ends_with("did you mean `Request`?"));
    assert_eq!(why::select(&snapshot, "Session").unwrap().len(), 1);
    assert!(message("session").ends_with("did you mean `app::model::Session`?"));
    assert_eq!(message("Zebra"), "no live object has the class `Zebra`");
    assert_eq!(message("99"), "no live object has the id 99");
}

#[test]
fn a_reused_slot_is_one_death_and_one_birth() {
    let mut heap = TestHeap::new();
    let [stays, dies] = [(); 2].map(|()| heap.object("Job", 16));
    heap.root("stays", stays).root("job", dies);
    let before = capture(&mut heap, Detail::Births);
    heap.unroot(dies).collect();
    let born = heap.object("Job", 16);
    assert_eq!(born, dies);
    heap.root("job", born).describe(stays).external_bytes = 100;
    let after = capture(&mut heap, Detail::Births);
    let change = |matching| {
        diff::classes(&before, &after, matching)
            .iter()
            .map(|row| (row.added, row.removed, row.grown, row.growth()))
            .collect::<Vec<_>>()
    };
    assert_eq!(change(Matching::Identity), [(1, 1, 1, 100)]);
    assert_eq!(change(Matching::Class), [(0, 0, 0, 100)]);
}

#[test]
fn sites_sum_their_stacks_and_know_what_is_still_alive() {
    let survey = survey(|heap| {
        let [kept, dropped] = [heap.object("Page", 100), heap.object("Header", 10)];
        heap.root("kept", kept).sample(kept, 2.5, &[at("load", 3), at("main", 8)]);
        heap.sample(dropped, 20.5, &[at("load", 3), at("retry", 9)]).snapshot().unwrap();
    });
    let [site] = &allocs::sites(survey.sampler().unwrap())[..] else {
        panic!("one line allocates")
    };
    assert_eq!(
        (site.location.to_string().as_str(), site.count, site.bytes, site.live_bytes),
        ("load (server.lox:3)", 23, 455, 250)
    );
    assert_eq!(site.classes, ["Page", "Header"]);
}
