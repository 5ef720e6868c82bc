//! A profiler gets the same callbacks however it is run.

use profiler_api::*;

use crate::support::{EVERYTHING, Tape, Transcript, assert_same, lines, replay};
use crate::workload::run;

fn transcript(interest: Interest) -> Attachment {
    Transcript::new(interest).into()
}

#[test]
fn every_delivery_gives_the_callbacks_of_an_inline_run() {
    let plain = Interest::NONE.scans(Scans::All).without_descriptions();
    for (seed, objects) in (0..12).zip([0, 1, 60, 150].into_iter().cycle()) {
        let interest = if seed % 3 == 2 { plain } else { EVERYTHING };
        let report = |attachment| run(attachment, seed, objects).unwrap().report;
        let inline = report(transcript(interest));
        let scanned = lines(&inline).into_iter().filter(|line| line.starts_with("start_scan"));
        assert_eq!(scanned.count() as u64, objects * if interest == plain { 3 } else { 2 });

        for memory in [Limits::default().memory, 0] {
            let threaded = transcript(interest).threaded(Limits { memory, ..Limits::default() });
            assert_same(&report(threaded), &inline, (seed, "threaded", memory));
        }

        let (pumped, pump) = transcript(interest).pumped(1 << 20).unwrap();
        report(pumped);
        assert_same(&pump.finish().unwrap().report, &inline, (seed, "pumped"));

        for chunk_size in [0, 1000, 1 << 20] {
            let (tape, recorder) = Tape::new(interest, chunk_size);
            report(recorder);
            let replayed = replay(&tape.bytes(), transcript(interest));
            assert_same(&replayed, &inline, (seed, "replayed", chunk_size));
        }
    }
}

#[test]
fn a_replay_can_be_recorded_again() {
    let [(first, recorder), (second, again)] = [100, 3000].map(|size| Tape::new(EVERYTHING, size));
    run(recorder, 1, 100).unwrap();
    replay(&first.bytes(), again);
    let [first, second] = [first, second].map(|tape| replay(&tape.bytes(), transcript(EVERYTHING)));
    assert_same(&second, &first, "the copy");
}

#[test]
fn a_replay_gives_a_profiler_only_what_it_asks_for() {
    let (tape, recorder) = Tape::new(EVERYTHING, 1000);
    run(recorder, 1, 100).unwrap();
    let narrow = Interest::NONE.scans(Scans::Snapshots).without_descriptions();
    let report = replay(&tape.bytes(), transcript(narrow).withhold_labels()).to_string();
    assert!(report.contains("scan_one_object_field") && report.contains("marker"));
    for unwanted in
        ["\nallocation", "\nsample", "\nevent", "helper: true", "birth: 1", "Entry(Some"]
    {
        assert!(!report.contains(unwanted), "{unwanted}");
    }
}

#[test]
fn a_replay_says_what_the_recording_lacks() {
    let (tape, recorder) = Tape::new(Interest::NONE.census(Scans::All), 1000);
    run(recorder, 1, 10).unwrap();
    let report = replay(&tape.bytes(), transcript(EVERYTHING));
    assert!(report.to_string().contains("scanned (Ok(()), Err(Unavailable), Err(Unavailable))"));
    assert_eq!(report.incomplete.unwrap(), "the recording was made without allocations");
}

#[test]
fn a_long_run_is_split_and_loses_no_allocation() {
    #[derive(Default)]
    struct Last(u64, ObjectId);
    impl GCProfiler for Last {
        fn interest(&self) -> Interest {
            Interest::NONE.allocations()
        }
        fn allocation(&mut self, allocation: &Allocation<'_>) {
            *self = Self(self.0 + 1, allocation.id);
        }
    }
    let mut base = Base::new();
    let id = base.attach(Last::default()).unwrap();
    let (thread, rust_type, count) = (ThreadId::new(1), base.names().intern_class("Pair"), 200_000);
    let run = source::RunInfo { thread, rust_type, first_offset: 0, stride: 32, count, birth: 1 };
    base.allocation_run(&run);
    let Last(seen, last) = base.detach(id).unwrap().finish().unwrap().into_profiler().unwrap();
    assert_eq!((seen, last.get()), (count, 2 * (count - 1)));
}
