//! Recorders: files, rotation, redaction, and sinks that fail.

use profiler_api::testing::{Checker, TestHeap};
use profiler_api::{
    Error, Event, FaultKind, Frame, Interest, Keywords, Level, Profilable, Recording, Replayed,
    Scans, Slot, Strength,
};
use profilers::record::Settings;
use profilers::stock::Census;
use std::fs;
use std::io::{Cursor, ErrorKind};
use std::path::Path;
use std::sync::{Arc, Mutex};

/// Adds a labelled, sampled session under a map key, and takes a snapshot.
fn round(heap: &mut TestHeap, class: &str) {
    let [map, session] = [heap.object("Map", 32), heap.object(class, 48)];
    heap.describe(session).label = Some("secret label".into());
    heap.root("sessions", map);
    heap.edge(map, Slot::Entry(Some("secret key")), session, Strength::Strong);
    heap.sample(session, 2.0, &[Frame::Runtime { function: "open", file: "a.lox", line: 3 }]);
    heap.snapshot().unwrap();
}

fn record(settings: Settings, path: &Path, class: &str, rounds: usize) {
    let mut heap = TestHeap::new();
    let recorder = heap.attach(settings.to_file(path).unwrap()).unwrap();
    (0..rounds).for_each(|_| round(&mut heap, class));
    heap.detach(recorder).unwrap();
}

pub fn check(path: &Path) -> Replayed {
    let checker = Checker::new(Settings::default().interest());
    let replayed = Recording::open(path).unwrap().play([checker.into()]).unwrap();
    replayed.outcomes[0].as_ref().unwrap();
    replayed
}

fn mentions(path: &Path, text: &str) -> bool {
    String::from_utf8_lossy(&fs::read(path).unwrap()).contains(text)
}

fn names(directory: &Path) -> Vec<String> {
    let name = |entry: std::io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string();
    let mut names: Vec<_> = fs::read_dir(directory).unwrap().flat_map(name).collect();
    names.sort();
    names
}

#[test]
fn a_recording_is_whole_and_private() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("out.gcprof");
    record(Settings::default(), &path, "Session", 3);
    let replayed = check(&path);
    assert_eq!((replayed.snapshots, replayed.incomplete), (3, None));
    assert_eq!(names(directory.path()), ["out.gcprof"]);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
}

#[test]
fn redaction_leaves_out_labels_and_keys() {
    let directory = tempfile::tempdir().unwrap();
    for redact in [false, true] {
        let path = directory.path().join(format!("{redact}.gcprof"));
        record(Settings { redact, ..Settings::default() }, &path, "Session", 1);
        assert_eq!(check(&path).snapshots, 1);
        assert_eq!([mentions(&path, "secret label"), mentions(&path, "secret key")], [!redact; 2]);
    }
}

#[test]
fn failed_runs_do_not_destroy_an_earlier_recording() {
    let directory = tempfile::tempdir().unwrap();
    let (path, old) =
        (directory.path().join("out.gcprof"), directory.path().join("out.gcprof.old"));
    record(Settings::default(), &path, "Precious", 1);
    for _ in 0..3 {
        // A recorder that is dropped leaves what a killed program leaves.
        drop(Settings::default().to_file(&path).unwrap());
        assert!(check(&path).incomplete.unwrap().contains("cut off"));
        assert!(mentions(&old, "Precious"));
    }
    record(Settings::default(), &path, "Newer", 1);
    assert!(check(&path.with_added_extension("cut")).incomplete.is_some());
    record(Settings::default(), &path, "Newest", 1);
    assert!(mentions(&path, "Newest") && mentions(&old, "Newer"));
}

#[test]
fn a_path_that_cannot_be_taken_is_refused_by_name() {
    let directory = tempfile::tempdir().unwrap();
    let refusal = |path: &Path| {
        let error = Settings::default().to_file(path).err().unwrap();
        assert!(error.to_string().starts_with(&format!("cannot record to {}: ", path.display())));
        error.kind()
    };
    let (source, busy) = (directory.path().join("main.lox"), directory.path().join("out.gcprof"));
    fs::write(&source, "print 1;").unwrap();
    let _writer = Settings::default().to_file(&busy).unwrap();
    assert_eq!(refusal(&source), ErrorKind::AlreadyExists);
    assert_eq!(refusal(&busy), ErrorKind::ResourceBusy);
    assert_eq!(refusal(&directory.path().join("missing/out.gcprof")), ErrorKind::NotFound);
    assert_eq!(refusal(directory.path()), ErrorKind::IsADirectory);
    assert_eq!(fs::read_to_string(source).unwrap(), "print 1;");
    assert_eq!(names(directory.path()), ["main.lox", "out.gcprof"]);
}

#[test]
fn each_rotated_part_is_readable_alone() {
    let directory = tempfile::tempdir().unwrap();
    let settings = Settings { limit: Some(1000), ..Settings::default() };
    let mut heap = TestHeap::new();
    let recorder = settings.to_file(directory.path().join("out.gcprof")).unwrap();
    let recorder = heap.attach(recorder).unwrap();
    for _ in 0..20 {
        round(&mut heap, "Session");
        // An event's class was named in an earlier part.
        let (object, class) = (Default::default(), heap.base().names().intern_class("Session"));
        heap.base().event(&Event::MissingRemembered { object, class, offset: None, value: object });
    }
    heap.detach(recorder).unwrap();
    let parts = names(directory.path());
    let replays: Vec<_> = parts.iter().map(|name| check(&directory.path().join(name))).collect();
    assert!(parts.len() > 5, "{parts:?}");
    assert_eq!(replays.iter().map(|part| part.snapshots).sum::<u32>(), 20);
    assert!(replays.iter().all(|part| part.incomplete.as_ref().unwrap().contains("rotated")));
}

#[test]
fn rotation_can_keep_only_the_newest_parts() {
    let directory = tempfile::tempdir().unwrap();
    let settings = "limit=1, keep=2".parse().unwrap();
    record(settings, &directory.path().join("out.gcprof"), "Session", 6);
    assert_eq!(names(directory.path()), ["out.gcprof", "out.part3.gcprof", "out.part4.gcprof"]);
}

#[test]
fn settings_widen_no_further_than_a_profiler_needs() {
    let (default, wanted) = (Settings::default(), Interest::NONE.scans(Scans::All).samples(64));
    assert_eq!(default.including(&default.interest()), default);
    let wide = default.including(&wanted.events(Keywords::HANDLES, Level::Verbose));
    assert_eq!(Ok(wide), "scans=all, samples=64, events=verbose".parse());
}

#[test]
fn bad_settings_are_refused_by_name() {
    let refusal = |text: &str| text.parse::<Settings>().unwrap_err().0;
    assert!(refusal("sample=1k").starts_with("unknown option `sample` (it takes: scans, births"));
    assert_eq!(
        refusal("events=loud"),
        "option `events=loud`: expected one of `info` `verbose` `heavy`, or `off`"
    );
}

/// Records two rounds to a sink with room for `room` bytes.
fn record_to_sink(room: usize) -> (Vec<u8>, Result<(), Error>) {
    let written = Arc::new(Mutex::new(Vec::new()));
    let sink = written.clone();
    let recorder = Settings::default().to_sink(64, move |bytes| {
        let mut sink = sink.lock().unwrap();
        let fits = bytes.len().min(room - sink.len());
        sink.extend_from_slice(&bytes[..fits]);
        if fits == bytes.len() { Ok(()) } else { Err("the disk is full") }
    });
    let mut heap = TestHeap::new();
    let (recorder, census) =
        (heap.attach(recorder), heap.attach(Census::default().into()).unwrap());
    (0..2).for_each(|_| round(&mut heap, "Session"));
    let outcome = recorder.and_then(|recorder| heap.detach(recorder)).map(drop);
    assert!(heap.detach(census).unwrap().report.to_string().contains("Session"));
    (written.lock().unwrap().clone(), outcome)
}

#[test]
fn a_sink_that_fails_at_any_byte_ends_only_the_recording() {
    let (whole, outcome) = record_to_sink(usize::MAX);
    assert_eq!(outcome, Ok(()));
    let mut snapshots = Vec::new();
    for room in 0..whole.len() {
        let (written, Err(Error::Fault(fault))) = record_to_sink(room) else {
            panic!("the host did not hear of the failure at byte {room}");
        };
        assert!(fault.kind == FaultKind::Failed && fault.message.ends_with("the disk is full"));
        assert_eq!(written, whole[..room]);
        let Ok(mut recording) = Recording::new(Cursor::new(written)) else { continue };
        let replayed = recording.play([Checker::default().into()]).unwrap();
        let report = &replayed.outcomes[0].as_ref().unwrap().report;
        assert!(report.incomplete.as_ref().unwrap().contains("cut off"));
        snapshots.push(replayed.snapshots);
    }
    snapshots.dedup();
    assert_eq!(snapshots, [0, 1, 2]);
}

#[test]
fn a_tapering_interval_widens_as_samples_come_up_to_the_default() {
    let intervals = |settings: &str| {
        let (directory, mut heap) = (tempfile::tempdir().unwrap(), TestHeap::new());
        let recorder = settings.parse::<Settings>().unwrap().to_file(directory.path().join("out"));
        heap.attach(recorder.unwrap().inline()).unwrap();
        let mut seen = vec![heap.base().interest().sample_interval.unwrap() >> 10];
        for _ in 0..15 {
            for _ in 0..1000 {
                let object = heap.object("Garbage", 16);
                heap.sample(object, 1.0, &[]);
            }
            heap.collect();
            seen.push(heap.base().interest().sample_interval.unwrap() >> 10);
        }
        seen.dedup();
        seen
    };
    assert_eq!(intervals("samples=128k, taper"), [128, 256, 512]);
    assert_eq!(intervals("samples=128k"), [128]);
    assert_eq!(intervals("samples=1M, taper"), [1024]);
}
