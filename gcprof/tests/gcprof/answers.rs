//! What each analysis prints.

use crate::support::*;
use serde_json::json;
use std::fs::{self, File};

#[test]
fn the_report_leads_with_the_leak_or_says_that_nothing_grows() {
    let place = Place::new();
    let report = place.text("report app.gcprof");
    assert!(report.starts_with("Likely leak: Request grew by 31.9 KiB"), "{report}");
    for part in ["log → List[39] → Request", "handle (app.lox:12)", "gcprof why app.gcprof Request"]
    {
        assert_has(&report, part);
    }
    assert!(report.lines().count() <= 24, "{report}");

    place.record("steady.gcprof", steady);
    assert!(place.text("report steady.gcprof").starts_with("Nothing grows across 3 snapshots."));
}

#[test]
fn top_gives_every_class_unless_limited() {
    let place = Place::new();
    let row = |name, count, bytes, retained| json!({"name": name, "count": count, "bytes": bytes, "retained": retained});
    let rows = [
        row("List", 1, 32, 43_552),
        row("Request", 40, 2560, 43_520),
        row("Bytes", 40, 40_960, 40_960),
    ];
    assert_eq!(place.json("top app.gcprof")["classes"], json!(rows));
    assert_eq!(place.json("top app.gcprof -n 1")["classes"], json!(rows[..1]));
    assert_eq!(place.json("top app.gcprof --snapshot 1")["classes"][1]["count"], 10);
    assert_has(&place.text("top app.gcprof -n 1"), "and 2 more");
}

#[test]
fn why_takes_a_class_or_an_id_from_top() {
    let place = Place::new();
    assert_has(&place.text("why app.gcprof Bytes"), "log → List[*] → Request.body → Bytes");
    let id = &place.json("top app.gcprof --objects -n 1")["objects"][0]["id"];
    assert_eq!(
        place.json(&format!("why app.gcprof @{id}"))["paths"][0]["path"]["steps"],
        json!(["log", "List"])
    );
}

#[test]
fn diff_compares_two_snapshots_or_two_runs() {
    let place = Place::new();
    let first = |arguments| {
        let row = &place.json(arguments)["classes"][0];
        json!([row["name"], row["added"], row["removed"]])
    };
    assert_eq!(first("diff app.gcprof"), json!(["Bytes", 30, 0]));
    assert_eq!(first("diff app.gcprof --from 2 --snapshot 3"), json!(["Bytes", 10, 0]));
    place.record("steady.gcprof", steady);
    assert_eq!(first("diff steady.gcprof app.gcprof"), json!(["Bytes", 40, 0]));
}

#[test]
fn allocs_and_pauses_give_their_totals() {
    let place = Place::new();
    let site = &place.json("allocs app.gcprof")["sites"][0];
    assert_eq!(
        json!([site["function"], site["count"], site["bytes"]]),
        json!(["handle", 40, 2560])
    );
    let pauses = place.json("pauses app.gcprof --snapshot 3");
    assert_eq!(json!([pauses["collections"], pauses["p99_ns"]]), json!([3, 1_000_000]));
    assert_eq!(place.text("grep app.gcprof --pause-times").lines().count(), 4);
}

#[test]
fn a_leak_check_passes_only_on_evidence() {
    let place = Place::new();
    place.record("steady.gcprof", steady);
    let status = |arguments| place.run(arguments).status;
    assert_eq!(status("leaks app.gcprof"), 0);
    assert_eq!(status("leaks app.gcprof --fail"), 1);
    assert_eq!(status("leaks app.gcprof --fail --min-growth 1MiB"), 0);
    assert_eq!(status("leaks steady.gcprof --fail"), 0);
    assert_eq!(status("leaks steady.gcprof --fail --snapshot 1"), 2);
}

#[test]
fn grep_finds_an_object_by_id_or_type() {
    let place = Place::new();
    let lines =
        |arguments| place.text(arguments).lines().filter(|line| line.contains("Sampled")).count();
    assert_eq!(lines("grep app.gcprof @1"), 1);
    assert_eq!(lines("grep app.gcprof --type Request"), 40);
    assert_eq!(lines("grep app.gcprof 1 --all --start-at 30"), 10);
    assert_has(&place.run("grep app.gcprof --type Reqest").err, "no type `Reqest`");
}

#[test]
fn exported_heapsnapshots_can_be_analysed_in_turn() {
    let place = Place::new();
    for n in 1..=3 {
        place.text(&format!("export app.gcprof --snapshot {n} -o {n}.heapsnapshot"));
    }
    assert_eq!(place.json("top 3.heapsnapshot")["total_bytes"], 32 + 30 * 1088);
    assert_eq!(
        place.json("leaks 1.heapsnapshot 2.heapsnapshot 3.heapsnapshot")["leaks"][0]["class"],
        "Request"
    );
    assert_has(&place.text("replay 1.heapsnapshot --plugin census"), "Request");
    place.refuses("pauses 1.heapsnapshot", "is a V8 snapshot");
    assert_has(
        &place.run("export app.gcprof -o small.heapsnapshot --max-objects 10").err,
        "Pruned 76 objects",
    );
}

#[test]
fn the_ending_picks_the_format_of_an_export() {
    let place = Place::new();
    for (name, start) in
        [("a.pb.gz", &b"\x1f\x8b"[..]), ("a.json", b"{\"traceEvents\""), ("a.HTML", b"<!doctype")]
    {
        place.text(&format!("export app.gcprof -o {name}"));
        assert!(fs::read(place.path(name)).unwrap().starts_with(start), "{name}");
    }
}

#[test]
fn standard_input_is_a_file_like_any_other() {
    let place = Place::new();
    let piped =
        place.command("top -").stdin(File::open(place.path("app.gcprof")).unwrap()).output();
    assert_eq!(Ran::from(piped.unwrap()).out, place.text("top app.gcprof"));
}

#[test]
fn colour_is_for_terminals_unless_asked_for() {
    let place = Place::new();
    for command in ["report app.gcprof", "grep app.gcprof 1"] {
        assert!(!place.text(command).contains('\x1b'));
        assert!(place.text(&format!("{command} --color always")).contains('\x1b'));
    }
}

#[test]
fn every_command_has_examples_and_completions() {
    let place = Place::new();
    let (help, completions) = (place.text("--help"), place.text("completions bash"));
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<_> = listed
        .map_while(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect();
    assert!(commands.contains(&"why"), "{help}");
    for command in commands {
        assert_has(&place.text(&format!("{command} --help")), "Examples:");
        assert_has(&completions, command);
    }
}
