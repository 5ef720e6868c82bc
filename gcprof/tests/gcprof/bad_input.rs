//! Mistakes, damaged files and hostile names.

use crate::support::*;
use std::fs;

const ANALYSES: [&str; 7] = ["report", "leaks", "top", "diff", "allocs", "pauses", "replay"];

#[test]
fn each_mistake_gets_its_cause_and_a_remedy() {
    let place = Place::new();
    place.record("none.gcprof", |heap| heap.collect());
    for (name, bytes) in [
        ("empty", &b""[..]),
        ("text", b"print 1;"),
        ("zipped", b"\x1f\x8b\x08"),
        ("cut.heapsnapshot", b"{\"snapshot\":"),
    ] {
        fs::write(place.path(name), bytes).unwrap();
    }
    place.refuses("why app.gcprof Reqest", "did you mean `Request`?");
    place.refuses("why app.gcprof @9999", "--objects` lists ids");
    place.refuses("top app.gcprof --snapshot 5", "pick one from 1 to 4");
    place.refuses("top app.gcprof --snapshot 0", "pick one from 1 to 4");
    place.refuses("top none.gcprof", "has no snapshot; have the program take one");
    place.refuses("diff app.gcprof --snapshot 1", "both ends are snapshot 1");
    place.refuses("top missing", "cannot read missing");
    place.refuses("top .", "cannot read .");
    place.refuses("top empty", "the file is empty");
    place.refuses("top text", "neither a gcprof recording nor");
    place.refuses("top zipped", "gunzip");
    place.refuses("top cut.heapsnapshot", "is cut off");
    place.refuses("export app.gcprof -o out.txt", "end it in .heapsnapshot");
    place.refuses("export app.gcprof -o nowhere/out.json", "a directory that exists");
    place.refuses("report app.gcprof --html ./app.gcprof", "is the input");
    place.refuses("snapshot app.gcprof", "no running program");
}

#[test]
fn a_failed_export_leaves_the_earlier_file() {
    let place = Place::new();
    fs::write(place.path("out.heapsnapshot"), "earlier").unwrap();
    place.refuses("export app.gcprof --snapshot 9 -o out.heapsnapshot", "no snapshot 9");
    assert_eq!(fs::read_to_string(place.path("out.heapsnapshot")).unwrap(), "earlier");
    assert_eq!(fs::read_dir(place.path("")).unwrap().count(), 2);
}

#[test]
fn every_answer_from_a_cut_recording_says_so() {
    let place = Place::new();
    let whole = fs::read(place.path("app.gcprof")).unwrap();
    fs::write(place.path("cut"), &whole[..whole.len() * 7 / 8]).unwrap();
    let commands = ANALYSES.map(|command| format!("{command} cut"));
    for command in commands.iter().map(String::as_str).chain(["why cut Bytes"]) {
        assert_has(&place.run(command).out, "cut off");
        assert_has(
            place.run(&format!("{command} --json")).json()["incomplete"].as_str().unwrap(),
            "cut off",
        );
    }
    for command in [
        "grep cut",
        "export cut -o a.json",
        "export cut -o a.pb.gz",
        "export cut -o a.heapsnapshot",
    ] {
        assert_has(&place.run(command).err, "cut off");
    }
    assert_eq!(place.run("replay cut").status, 2);
    assert_eq!(place.run("leaks cut --fail --min-growth 1G").status, 2);
}

#[test]
fn names_stay_text_in_the_terminal_and_in_json() {
    const NAME: &str = "\x1b]0;title\x07\u{9b}2J\u{202e}\"\n";
    let place = Place::new();
    place.record("odd", |heap| leak(heap, NAME));
    let commands = ANALYSES.map(|command| format!("{command} odd"));
    for command in commands.iter().map(String::as_str).chain([
        "why odd Bytes",
        "top odd --objects",
        "grep odd --all",
    ]) {
        for format in ["--color always", "--json"] {
            let text = place.text(&format!("{command} {format}"));
            assert!(
                !text.contains("\x1b]") && !text.contains(['\x07', '\u{9b}', '\u{202e}']),
                "{command} {format}"
            );
        }
    }
    assert_eq!(place.json("top odd")["classes"][1]["name"], NAME);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let place = Place::new();
    for command in
        ["top app.gcprof", "top app.gcprof --json", "grep app.gcprof --all", "completions zsh"]
    {
        let (_, writer) = std::io::pipe().unwrap();
        let ran = Ran::from(place.command(command).stdout(writer).output().unwrap());
        assert_eq!((ran.status, ran.err.as_str()), (0, ""), "{command}");
    }
}
