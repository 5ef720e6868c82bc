//! Files that are foreign, newer or damaged.

use std::io::Cursor;

use profiler_api::wire::{Chunk, ChunkKind, FILE_HEADER_LEN, file_header};
use profiler_api::*;

use crate::decoder::harness::seal;
use crate::support::{EVERYTHING, Tape, Transcript, assert_same, replay};
use crate::workload::run;

pub fn recording(seed: u64, objects: u64) -> Vec<u8> {
    let (tape, recorder) = Tape::new(EVERYTHING, 300);
    run(recorder, seed, objects).unwrap();
    tape.bytes()
}

pub fn chunks(recording: &[u8]) -> Vec<Chunk<'_>> {
    let mut rest = &recording[FILE_HEADER_LEN..];
    std::iter::from_fn(|| Chunk::take(&mut rest).ok()).collect()
}

#[test]
fn what_is_no_recording_is_refused_by_name() {
    let refusal = |bytes: &[u8]| Recording::new(Cursor::new(bytes)).err().unwrap().to_string();
    assert_eq!(refusal(b""), "the file is empty");
    assert_eq!(refusal(b"{\"snapshot\": {\"meta\": {}}}"), "the file is not a gcprof recording");
    let mut newer = file_header(0);
    newer[8] = 2;
    assert_eq!(
        refusal(&newer),
        "the recording has format version 2, and this build reads version 1"
    );
}

#[test]
fn chunks_records_and_fields_of_a_later_version_are_skipped() {
    let original = recording(1, 20);
    let mut later = file_header(0).to_vec();
    for chunk in chunks(&original) {
        seal(&mut later, 200, b"a new kind of chunk");
        let mut payload = chunk.payload().to_vec();
        if !matches!(chunk.kind(), ChunkKind::Objects | ChunkKind::End) {
            // Record 300, of two bytes; then the death of an unknown sample, with a new field.
            payload.extend([0xac, 0x02, 2, 7, 7]);
            payload.extend([14, 3, 0xff, 0x7f, 1].iter().filter(|_| !chunk.kind().is_scan()));
        }
        seal(&mut later, chunk.kind() as u8, &payload);
    }
    let [original, later] = [original, later].map(|b| replay(&b, Transcript::new(EVERYTHING)));
    assert_same(&later, &original, "a later version");
}

#[test]
fn damage_to_any_chunk_is_reported() {
    let whole = recording(2, 20);
    let mut start = FILE_HEADER_LEN;
    for length in chunks(&whole).iter().map(|chunk| chunk.bytes().len()) {
        // The checksum, the length, the kind and the payload.
        for at in [0, 4, 8, length - 1] {
            let mut damaged = whole.clone();
            damaged[start + at] ^= 1;
            let report = replay(&damaged, Transcript::new(EVERYTHING));
            assert!(report.incomplete.is_some(), "byte {at} of the chunk at {start}");
        }
        start += length;
    }
}

/// The file is never made again: every later version must read it as it is.
#[test]
fn a_recording_of_version_1_gives_the_callbacks_of_its_live_run() {
    let committed = include_bytes!("../recordings/invented-v1.gcprof");
    let live = run(Transcript::new(EVERYTHING), 4, 16).unwrap().report;
    assert_same(&replay(committed, Transcript::new(EVERYTHING)), &live, "version 1");
}
