//! Exports in the real viewers. `.ci/parts/viewers` installs those, and runs these tests.

use crate::heaps::*;
use crate::timeline::{background_cycle, young};
use crate::v8::import;
use profiler_api::testing::TestHeap;
use profiler_api::{Profilable, Slot, Strength};
use profilers::analysis::{Pick, Survey, Tree, top};
use profilers::export::heapsnapshot::{self, Numbered, VIEWER_LIMIT};
use profilers::export::{perfetto, pprof};
use profilers::graph::{Detail, Dominators, Snapshot};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use tempfile::NamedTempFile;

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../.ci/viewers");

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn script(name: &str) -> Command {
    let mut node = Command::new("node");
    node.arg(Path::new(SCRIPTS).join(name));
    node
}

/// What one of DevTools' engines makes of a file, which must give it no warning.
fn devtools(command: &mut Command) -> Value {
    let answer: Value = serde_json::from_str(&output(command)).unwrap();
    assert_eq!(answer["warnings"], json!([]));
    answer
}

fn export(heap: &Numbered, limit: usize) -> NamedTempFile {
    let mut bytes = Vec::new();
    heapsnapshot::write(heap, limit, &mut bytes).unwrap();
    file_of(bytes, ".heapsnapshot")
}

fn file_of(bytes: impl AsRef<[u8]>, suffix: &str) -> NamedTempFile {
    let file = NamedTempFile::with_suffix(suffix).unwrap();
    fs::write(&file, bytes).map(|()| file).unwrap()
}

/// Checks each object that DevTools shows against our own dominator tree, and counts them.
fn assert_same_dominators(snapshot: &Snapshot, limit: usize) -> u64 {
    let file = export(&Numbered::new(snapshot.clone(), None), limit);
    let answer = devtools(script("heap.cjs").arg(file.path()).arg("--nodes"));
    assert_eq!(answer["totalSize"], snapshot.total_bytes());

    // A first export gives the objects the ids 3, 5, 7 and so on. All other nodes have even ids.
    let ids: BTreeMap<u64, u64> =
        (3..).step_by(2).zip(snapshot.objects().map(|node| snapshot.id(node))).collect();
    let ours = top::objects(snapshot, &Dominators::of(snapshot), usize::MAX);
    let ours: BTreeMap<_, _> =
        ours.into_iter().map(|row| (row.id, (row.dominator, Some(row.retained)))).collect();
    let id = |exported: &Value| ids.get(&exported.as_u64().unwrap()).copied();
    let objects = answer["nodes"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|node| Some((id(&node["id"])?, node)));
    objects
        .inspect(|(object, node)| {
            assert_eq!(
                (id(&node["dominator"]), node["retainedSize"].as_u64()),
                ours[object],
                "{node}"
            )
        })
        .count() as u64
}

#[test]
#[ignore = "needs the viewers"]
fn devtools_finds_our_dominators_and_retained_sizes() {
    for seed in 0..40 {
        let snapshot = capture(&mut random_heap(seed), Detail::Everything);
        assert_eq!(assert_same_dominators(&snapshot, VIEWER_LIMIT), snapshot.object_count());
        if seed % 4 == 0 {
            assert!((1..=10).contains(&assert_same_dominators(&snapshot, 10)));
        }
    }
}

#[test]
#[ignore = "needs the viewers"]
fn devtools_takes_helpers_huge_objects_and_odd_names() {
    let mut heap = TestHeap::new();
    leak(&mut heap);
    let [table, key, value] = [("<A as B>::C", 16), ("two\nlines", 16), ("Payload", 5 << 30)]
        .map(|(class, size)| heap.object(class, size));
    heap.root("table", table).root("key", key).edge(
        table,
        Slot::Entry(None),
        value,
        Strength::Ephemeron { key },
    );
    let snapshot = capture(&mut heap, Detail::Everything);
    assert_eq!(assert_same_dominators(&snapshot, VIEWER_LIMIT), snapshot.object_count());
}

#[test]
#[ignore = "needs the viewers"]
fn devtools_sees_a_reused_slot_as_a_death_and_a_birth() {
    let mut heap = TestHeap::new();
    let [dies, stays] = ["Job"; 2].map(|class| heap.object(class, 16));
    let first = Numbered::new(
        capture(heap.root("job", dies).root("stays", stays), Detail::Everything),
        None,
    );
    heap.unroot(dies).collect();
    let born = heap.object("Job", 16);
    let second = Numbered::new(capture(heap.root("job", born), Detail::Everything), Some(&first));
    let [before, after] = [first, second].map(|heap| export(&heap, VIEWER_LIMIT));
    let answer = devtools(script("heap.cjs").arg(after.path()).arg("--base").arg(before.path()));
    assert_eq!(
        answer["diff"],
        json!([{"name": "Job", "addedCount": 1, "removedCount": 1, "addedSize": 16, "removedSize": 16}])
    );
}

#[test]
#[ignore = "needs the viewers"]
fn a_heap_from_node_has_the_nodes_and_the_size_that_devtools_finds() {
    let file = file_of("", ".heapsnapshot");
    output(script("node-heap.cjs").arg("2000").arg(file.path()));
    // Node's own files may draw a warning, for nodes that only weak references reach.
    let theirs: Value = serde_json::from_str(&output(script("heap.cjs").arg(file.path()))).unwrap();
    let snapshot = import(File::open(&file).unwrap()).unwrap();
    assert_eq!(
        json!([snapshot.object_count(), snapshot.total_bytes()]),
        json!([theirs["nodeCount"], theirs["totalSize"]])
    );

    let ours = top::classes(&snapshot, &Dominators::of(&snapshot));
    for (class, count) in [("Session", 2000), ("Request", 4000)] {
        let is_it = |row: &&Value| row["name"] == class && row["count"] == count;
        let theirs = theirs["classes"].as_array().unwrap().iter().find(is_it).unwrap();
        assert_eq!(
            ours.iter().find(|row| row.name == class).unwrap().retained,
            theirs["retainedSize"]
        );
    }
    assert_eq!(assert_same_dominators(&snapshot, VIEWER_LIMIT), snapshot.object_count());
}

#[test]
#[ignore = "needs the viewers"]
fn devtools_places_every_slice_of_a_trace() {
    let mut bytes = Vec::new();
    perfetto::write("app", background_cycle().timeline(), &mut bytes).unwrap();
    let answer = devtools(script("trace.cjs").arg(file_of(bytes, ".json").path()));
    assert_eq!(answer["dropped"], json!([]));
    let micros = |track: &str, slice: &str| {
        let thread =
            answer["threads"].as_array().unwrap().iter().find(|thread| thread["thread"] == track);
        thread.unwrap()["totals"][slice]["dur"].as_u64().unwrap()
    };
    assert_eq!(micros("Pauses", "background pause"), 3000);
    assert_eq!(micros("Pauses", "mark"), 2000);
    assert_eq!(micros("Background collection", "background-mark"), 29_000);
    assert_eq!(micros("Collector thread 1", "background-mark"), 25_000);
}

#[test]
#[ignore = "needs the viewers"]
fn devtools_places_neighbouring_slices_whatever_their_times() {
    let (mut rng, mut bytes) = (fastrand::Rng::with_seed(3), Vec::new());
    let survey = survey(|heap| {
        (1..500)
            .for_each(|n| young(heap.base(), n, u64::from(n) * 1_000_003, rng.u64(1000..900_000)));
    });
    perfetto::write("app", survey.timeline(), &mut bytes).unwrap();
    assert_eq!(
        devtools(script("trace.cjs").arg(file_of(bytes, ".json").path()))["dropped"],
        json!([])
    );
}

/// Four snapshots of a service that keeps every request, and one buffer that it does not keep.
fn leak(heap: &mut TestHeap) {
    let mut service = Service::new(heap);
    service.log_in(heap);
    let scratch = heap.object("Scratch", 100);
    heap.sample(scratch, 50.0, &[at("Vec<T>::push", 1), at("main", 2)]);
    for _ in 0..4 {
        (0..10).for_each(|_| _ = service.request(heap, 0));
        heap.snapshot().unwrap();
    }
}

#[test]
#[ignore = "needs the viewers"]
fn pprof_gives_our_totals() {
    let (survey, mut bytes) = (survey(leak), Vec::new());
    let snapshot = survey.snapshot(Pick::Last).unwrap();
    let retained = Tree::of_dominators(snapshot, &Dominators::of(snapshot));
    pprof::write("app", survey.sampler(), Some(&retained), None, &mut bytes).unwrap();
    let file = file_of(bytes, ".pb.gz");
    let check = |index: &str, total: u64, function: &str, cumulative: u64| {
        let flags = ["tool", "pprof", "-top", "-unit=B", "-nodefraction=0", "-sample_index", index];
        let top = output(Command::new("go").args(flags).arg(file.path()));
        assert!(top.contains(&format!("of {total}B total")), "{top}");
        let row = top.lines().find(|row| row.ends_with(&format!(" {function}"))).unwrap();
        assert_eq!(row.split_whitespace().nth(3).unwrap(), format!("{cumulative}B"), "{top}");
    };
    check("alloc_space", 40 * 1088 + 5000, "Vec<T>::push", 5000);
    check("inuse_space", 40 * 1088, "read", 40 * 1024);
    check("retained_space", snapshot.total_bytes(), "Request", 40 * 1088);
}

/// What `use-page.js` saw of the survey's page. No page may fail, fetch, or take a name for markup.
fn browse(survey: &Survey, flag: &str) -> Value {
    let on_error = "<head><script>errors = []; onerror = text => errors.push(text)</script>";
    let reader = format!(
        "<script>{}</script></body>",
        fs::read_to_string(Path::new(SCRIPTS).join("use-page.js")).unwrap()
    );
    let file =
        file_of(page(survey).replacen("<head>", on_error, 1).replace("</body>", &reader), ".html");
    let profile = tempfile::tempdir().unwrap();
    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--dump-dom",
        flag,
    ]);
    let dom = output(
        chromium.arg(format!("--user-data-dir={}", profile.path().display())).arg(file.path()),
    );
    let (_, seen) = dom.split_once(r#"<html lang="en">"#).unwrap();
    let seen = seen
        .trim_end()
        .trim_end_matches("</html>")
        .replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&amp;", "&");
    let seen: Value = serde_json::from_str(&seen).unwrap();
    let faults =
        ["errors", "injected", "requests", "unfinished", "overflows"].map(|key| &seen[key]);
    assert_eq!(json!(faults), json!([[], 0, 0, null, false]));
    seen
}

const LIGHT: &str = "--blink-settings=preferredColorScheme=1";
const DARK: &str = "--blink-settings=preferredColorScheme=0";

#[test]
#[ignore = "needs the viewers"]
fn the_page_shows_the_leak_and_can_be_searched_and_zoomed() {
    let survey = survey(leak);
    let seen = browse(&survey, LIGHT);
    assert_eq!(seen["suspects"], json!(["Request grew by 31.9 KiB"]));
    assert_eq!(
        seen["path"],
        json!(["sessions", "Map[\"u0\"]", "Session.history", "List[39]", "Request"])
    );
    assert_eq!(seen["pauses"], 4);
    assert_eq!(seen["found"], json!(["sessions", "Map", "Session", "List", "Request", "Bytes"]));
    let calls = ["main (server.lox:40)", "handle (server.lox:11)", "read (server.lox:5)"];
    assert_eq!(seen["zoomed"], json!(["all allocations", calls[0], calls[1], calls[2], "Bytes"]));
    assert_ne!(seen["flame"], seen["zoomed"]);
    assert_ne!(seen["background"], browse(&survey, DARK)["background"]);
}

#[test]
#[ignore = "needs the viewers"]
fn the_page_shows_background_work_and_an_empty_run() {
    let work = json!([
        "allocation-wait: 3.00 ms",
        "collector-thread: 25.0 ms",
        "background-mark: 29.0 ms"
    ]);
    assert_eq!(browse(&background_cycle(), LIGHT)["work"], work);
    assert_eq!(browse(&survey(|_| ()), LIGHT)["pauses"], 0);
    assert_eq!(browse(&survey(|heap| heap.snapshot().unwrap()), LIGHT)["pauses"], 1);
}

#[test]
#[ignore = "needs the viewers"]
fn the_page_shows_hostile_names_as_text_on_a_phone() {
    let name = format!("</script><img src=x onerror=alert(1)><b>{}", "W".repeat(100));
    let survey = survey(|heap| {
        let object = heap.object(&name, 16);
        heap.root(&name, object).sample(object, 1.0, &[at(&name, 1)]).snapshot().unwrap();
    });
    assert_eq!(browse(&survey, "--window-size=400,800")["path"], json!([name, name]));
}
