//! `record` and `snapshot`. The recorded program is this test binary, running one of the first two tests.

use crate::support::*;
use profiler_api::testing::TestHeap;
use profilers::environment::attach;
use rustix::process::{Pid, Signal, kill_process};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

#[test]
fn a_program_is_recorded_only_if_asked() {
    let mut heap = TestHeap::new();
    assert_eq!(attach(&mut heap).unwrap().is_some(), env::var_os("GCPROF").is_some());
    leak(heap.marker("start"), "Request");
}

#[test]
#[ignore = "other tests run it, and end it"]
fn server() {
    let mut heap = TestHeap::new();
    attach(&mut heap).unwrap().unwrap();
    let config = heap.object("Config", 32);
    heap.root("config", config);
    for _ in 0..6000 {
        heap.safepoint();
        thread::sleep(Duration::from_millis(10));
    }
    panic!("nobody ended the server");
}

const PROGRAM: [&str; 2] = ["--exact", "record::a_program_is_recorded_only_if_asked"];

fn with_program(mut command: Command) -> Ran {
    command.arg(env::current_exe().unwrap()).args(PROGRAM).output().unwrap().into()
}

fn in_shell(place: &Place, script: &str) -> Ran {
    let mut command = place.command("record --json -- sh -c");
    command.args([script, "sh"]);
    with_program(command)
}

#[test]
fn record_ends_with_the_report_and_the_plugins_verdict() {
    let place = Place::new();
    let ran = with_program(
        place.command("record -o run.gcprof --html run.html --plugin fan-in,max=0 --"),
    );
    assert_eq!(ran.status, 1, "{ran:?}");
    for part in ["1 passed", &place.text("report run.gcprof"), "FAILED"] {
        assert_has(&ran.out, part);
    }
    assert_has(&fs::read_to_string(place.path("run.html")).unwrap(), "Request");
}

#[test]
fn record_gives_plugins_what_they_ask_for() {
    let place = Place::new();
    let ran = with_program(place.command("record --plugin budget --json --"));
    assert_eq!((ran.status, &ran.json()["plugins"][0]["incomplete"]), (0, &().into()), "{ran:?}");
    assert_has(&place.text("grep out.gcprof --all"), "AllocationRun");
}

#[test]
fn redact_leaves_labels_out_of_the_file() {
    let place = Place::new();
    let has_label = |flag| {
        assert_eq!(with_program(place.command(&format!("record {flag} --"))).status, 0);
        fs::read(place.path("out.gcprof")).unwrap().windows(6).any(|bytes| bytes == b"secret")
    };
    assert_eq!([has_label(""), has_label("--redact")], [true, false]);
}

#[test]
fn each_child_process_is_reported_and_the_programs_status_kept() {
    let ran = in_shell(&Place::new(), r#""$@"; "$@"; exit 70"#);
    assert_eq!((ran.status, ran.out.matches("\"recording\":").count()), (70, 2), "{ran:?}");
}

#[test]
fn a_run_that_records_nothing_leaves_the_earlier_recording() {
    let place = Place::new();
    let earlier = fs::read(place.path("app.gcprof")).unwrap();
    place.refuses("record -o app.gcprof -- true", "true recorded no heap");
    place.refuses("record -o app.gcprof -- ./missing", "cannot run ./missing");
    assert_eq!(fs::read(place.path("app.gcprof")).unwrap(), earlier);
}

fn start_server(place: &Place, flags: &str) -> Child {
    let mut command = place.command(&format!("record --json {flags} --"));
    command.arg(env::current_exe().unwrap()).args([
        "--ignored",
        "--exact",
        "record::server",
        "--quiet",
    ]);
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn wait_for(place: &Place, arguments: &str) {
    let succeeds = |_| {
        thread::sleep(Duration::from_millis(20));
        place.run(arguments).status == 0
    };
    assert!((0..2000).any(succeeds), "{:?}", place.run(arguments));
}

fn terminate(child: Child) -> Ran {
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_running_program_gives_a_snapshot_and_is_reported_when_killed() {
    let place = Place::new();
    let server = start_server(&place, "");
    wait_for(&place, "snapshot out.gcprof");
    assert_eq!(place.json("top out.gcprof")["snapshot"], 1);
    let ran = terminate(server);
    assert_eq!((ran.status, &ran.json()["snapshots"]), (128 + 15, &1.into()), "{ran:?}");
    assert_has(ran.json()["incomplete"].as_str().unwrap(), "cut off");
}

#[test]
fn snapshots_can_be_taken_by_the_clock() {
    let place = Place::new();
    let server = start_server(&place, "--snapshot-every 10ms");
    wait_for(&place, "top out.gcprof --snapshot 3");
    assert_eq!(terminate(server).json()["classes"][0]["name"], "Config");
}
