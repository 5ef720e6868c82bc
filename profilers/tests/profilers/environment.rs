//! `GCPROF`, with this test binary as the runtime that adopts it.

use crate::record::check;
use profiler_api::Profilable;
use profiler_api::testing::TestHeap;
use profilers::environment::{self, Run, request_snapshot};
use profilers::record::Settings;
use std::io::ErrorKind;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

/// Two heaps, one after the other. The other tests run this one with the variables set.
#[test]
fn a_heap_has_a_recorder_only_if_the_variable_is_set() {
    for _ in 0..2 {
        let mut heap = TestHeap::new();
        environment::attach(&mut heap).unwrap();
        assert_eq!(heap.base().is_empty(), env::var_os("GCPROF").is_none());
        heap.snapshot().unwrap();
    }
}

fn runtime() -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.arg("a_heap_has_a_recorder_only_if_the_variable_is_set").stdout(Stdio::piped());
    command
}

#[test]
fn every_heap_of_every_process_gets_a_recording() {
    let directory = tempfile::tempdir().unwrap();
    let (output, mut command) = (directory.path().join("a, b.gcprof"), runtime());
    let run = Run::new(&mut command, &output, &"allocations".parse().unwrap()).unwrap();
    assert!(run.recordings().unwrap().is_empty() && !output.exists());
    assert!(command.output().unwrap().status.success());
    let together = [(); 2].map(|()| command.spawn().unwrap());
    assert!(together.into_iter().all(|child| child.wait_with_output().unwrap().status.success()));

    let recordings = run.recordings().unwrap();
    assert_eq!((recordings.len(), &recordings[0]), (6, &output));
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 6);
    for replayed in recordings.iter().map(|path| check(path)) {
        assert!(replayed.interest.allocations);
        assert_eq!((replayed.snapshots, replayed.incomplete), (1, None));
    }
}

#[test]
fn a_file_in_use_is_left_to_its_writer() {
    let directory = tempfile::tempdir().unwrap();
    let output = directory.path().join("out.gcprof");
    let _writer = Settings::default().to_file(&output).unwrap();
    assert!(runtime().env("GCPROF", &output).output().unwrap().status.success());
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 3);
    assert_eq!(check(&output).snapshots, 0);
}

#[test]
fn bad_options_are_an_error_and_touch_no_file() {
    let directory = tempfile::tempdir().unwrap();
    let output = directory.path().join("out.gcprof");
    let ran = runtime().env("GCPROF", &output).env("GCPROF_OPTIONS", "loud").output().unwrap();
    assert!(String::from_utf8_lossy(&ran.stdout).contains("GCPROF_OPTIONS: unknown option `loud`"));
    assert!(!output.exists());
}

#[test]
fn a_snapshot_is_served_at_a_safepoint_and_an_idle_heap_times_out() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("out.gcprof");
    let mut heap = TestHeap::new();
    let recorder = environment::attach_to(&mut heap, &path, &Settings::default()).unwrap();
    thread::scope(|scope| {
        let asker = scope.spawn(|| request_snapshot(&path, Duration::from_secs(60)));
        while !asker.is_finished() {
            heap.safepoint();
            thread::sleep(Duration::from_millis(5));
        }
        asker.join().unwrap().unwrap();
    });
    assert_eq!(check(&path).snapshots, 1);

    let idle = request_snapshot(&path, Duration::from_millis(100)).unwrap_err();
    assert!(idle.kind() == ErrorKind::TimedOut && idle.to_string().contains("idle"));
    heap.detach(recorder).unwrap();
    let ended = request_snapshot(&path, Duration::from_secs(60)).unwrap_err();
    assert!(ended.to_string().ends_with("no running program is recording to it"));
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
}
