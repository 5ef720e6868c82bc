//! Real Lox programs, from their source to the report.

use crate::support::{Place, assert_has};
use serde_json::{Value, json};
use std::fs;

const LEAKING: &str = r#"class Event { init() { this.payload = bytes(100); } }
class Log { init() { this.events = List(); } }
var logs = Map();
logs.set("audit", Log());
fun note() { logs.get("audit").events.push(Event()); }
for (var round = 0; round < 4; round = round + 1) {
  for (var i = 0; i < 50; i = i + 1) note();
  snapshot();
}
print "done";
"#;

fn with_program(source: &str) -> Place {
    let place = Place::new();
    fs::write(place.path("app.lox"), source).unwrap();
    place
}

fn steps(path: &Value) -> String {
    let steps = path["steps"].as_array().unwrap_or_else(|| panic!("{path}"));
    Vec::from_iter(steps.iter().map(|step| step.as_str().unwrap())).join(" → ")
}

fn files(place: &Place) -> Vec<String> {
    let names = fs::read_dir(place.path("")).unwrap().map(|file| file.unwrap().file_name());
    let mut names = Vec::from_iter(names.map(|name| name.into_string().unwrap()));
    names.sort();
    names
}

#[test]
#[cfg(target_pointer_width = "64")]
fn the_readme_shows_the_demos_real_output() {
    let (report, readme) = (Place::new().text("demo"), include_str!("../../../README.md"));
    let shown = readme.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    // Which user's session is shown differs from run to run.
    shown
        .lines()
        .filter(|line| !line.contains("held by"))
        .for_each(|line| assert_has(&report, line));
}

#[test]
fn the_demo_finds_its_leak_and_the_line_and_the_fix_cures_it() {
    let place = Place::new();
    let (report, source) = (place.text("demo"), place.text("demo --source"));
    let line = source.lines().position(|line| line.contains("= Request(")).unwrap() + 1;
    assert!(report.starts_with("09:00  served"), "{report}");
    assert_has(&report, "Likely leak: Request grew by");
    assert_has(&report, "sessions → Map[\"u");
    assert_has(&report, "\"] → Session.history → List[");
    assert_has(&report, &format!("handle (server.lox:{line})"));
    assert!(!report.contains("Also growing"), "the cache is bounded:\n{report}");
    assert_eq!(files(&place), ["app.gcprof"]);

    let push = "this.history.push(request);";
    let fixed = source.replace(push, &format!("if (this.history.length() < 5) {push}"));
    fs::write(place.path("fixed.lox"), fixed).unwrap();
    assert_has(&place.text("run fixed.lox --sample-interval 0"), "Nothing grows across");
}

#[test]
fn run_reports_after_the_programs_output_in_its_own_names() {
    let place = with_program(LEAKING);
    let ran = place.run("run app.lox --json");
    assert_eq!((ran.status, ran.out.lines().next(), &*ran.err), (0, Some("done"), ""));
    let report = ran.json();
    assert_eq!((&report["snapshots"], &report["recording"]), (&json!(5), &Value::Null));
    let leak = &report["leaks"][0];
    assert_eq!((&leak["class"], &leak["counts"]), (&json!("Event"), &json!([50, 100, 150, 200])));
    assert_eq!(steps(&leak["example"]), r#"logs → Map["audit"] → Log.events → List[199] → Event"#);
    assert_has(&place.text("run app.lox"), "note (app.lox:5)");
    assert_eq!(files(&place), ["app.gcprof", "app.lox"]);
}

#[test]
fn weak_tables_are_not_blamed_for_what_a_list_keeps() {
    let place = with_program(
        "var log = List(); var notes = WeakMap(); fun close(line) {}
        for (var round = 0; round < 4; round = round + 1) {
          for (var i = 0; i < 500; i = i + 1) {
            var line = str(log.length());
            log.push(line); notes.set(line, 1); onFinalize(line, close);
          }
          snapshot();
        }",
    );
    let report = place.json("run app.lox");
    let blamed = report["leaks"].as_array().unwrap().iter().map(|leak| steps(&leak["path"]));
    assert_eq!(Vec::from_iter(blamed), ["log → List[*] → String"]);
}

#[test]
fn run_and_record_keep_a_recording_that_other_commands_read() {
    let place = with_program(LEAKING);
    for (command, file) in [
        ("run app.lox -o run.gcprof", "run.gcprof"),
        ("record app.lox", "out.gcprof"),
        ("record app.lox -o after.gcprof", "after.gcprof"),
        ("record -o limit.gcprof -- app.lox --heap-limit 1M", "limit.gcprof"),
    ] {
        assert_has(&place.text(command), &format!("Next: gcprof why {file} Event"));
        assert_has(&place.text(&format!("why {file} Bytes")), "Event.payload");
    }
}

#[test]
fn a_redacted_recording_has_no_keys() {
    let place = with_program(LEAKING);
    let has_key = |options| {
        place.text(&format!("run app.lox -o app.gcprof {options}"));
        fs::read(place.path("app.gcprof")).unwrap().windows(5).any(|bytes| bytes == b"audit")
    };
    assert!(has_key("") && !has_key("--redact"));
}

#[test]
fn a_plugin_sets_the_status() {
    let place = with_program(LEAKING);
    assert_eq!(place.run("run app.lox --plugin budget,bytes=1M").status, 0);
    let over = place.run("run app.lox --plugin budget,bytes=1K");
    assert_eq!(over.status, 1);
    assert_has(&over.out, "snapshot (app.lox:8)");
}

#[test]
fn a_program_that_cannot_start_gives_one_line_and_keeps_the_old_recording() {
    let place = with_program("print 1;\nprint;");
    let before = fs::read(place.path("app.gcprof")).unwrap();
    for (file, status, message) in [("app.lox", 65, "[line 2] Error"), ("no.lox", 74, "no.lox")] {
        for command in ["run", "record"] {
            let ran = place.run(&format!("{command} -o app.gcprof {file}"));
            assert_eq!(
                (ran.status, &*ran.out, ran.err.lines().count()),
                (status, "", 1),
                "{ran:?}"
            );
            assert_has(&ran.err, message);
        }
    }
    assert_eq!(fs::read(place.path("app.gcprof")).unwrap(), before);
}

#[test]
fn endless_recursion_gives_one_line() {
    let ran = with_program("fun f() { f(); }\nf();").run("run app.lox");
    assert_eq!((ran.status, &*ran.err), (70, "Stack overflow. [line 1] in f()\n"));
}

#[test]
fn running_out_of_memory_reports_what_the_failed_call_held() {
    let place = with_program(
        "fun load() {\n var all = List();\n for (;;) all.push(bytes(9000));\n}\nload();",
    );
    let ran = place.run("run app.lox --heap-limit 1M");
    assert_eq!((ran.status, &*ran.err), (70, "Out of memory. [line 3] in load()\n"));
    assert_has(&ran.out, "The biggest class is Bytes");
    assert_has(&ran.out, "all in load() → List[");
}

#[test]
fn samples_add_up_to_what_the_heap_counted() {
    let place = Place::new();
    let report = place.run("demo -o demo.gcprof --sample-interval 16k --json").json();
    let sampled = place.json("allocs demo.gcprof")["total_bytes"].as_f64().unwrap();
    // One standard error is 2%.
    let ratio = sampled / report["pauses"]["allocated"].as_f64().unwrap();
    assert!((0.85..1.15).contains(&ratio), "{ratio}");
}
