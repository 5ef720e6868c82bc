//! What the fuzzer and the seeded test both do with an input.

use std::io::Cursor;

use profiler_api::testing::Checker;
use profiler_api::wire::{Chunk, FILE_HEADER_LEN, file_header};
use profiler_api::*;

/// Appends a chunk with a right checksum.
pub fn seal(file: &mut Vec<u8>, kind: u8, payload: &[u8]) {
    let rest = [&(payload.len() as u32).to_le_bytes(), &[kind, 0, !kind, 0], payload].concat();
    file.extend(crc32fast::hash(&rest).to_le_bytes().into_iter().chain(rest));
}

/// Reads all that is on offer.
struct Reader;

impl GCProfiler for Reader {
    fn interest(&self) -> Interest {
        Checker::default().interest().samples(1).events(Keywords::ALL, Level::Heavy)
    }

    fn allocation_run(&mut self, run: &AllocationRun<'_>) {
        std::hint::black_box((run.bytes(), run.iter().next()));
    }

    fn post_gc(&mut self, _: &Collection, mut heap: HeapView<'_>) {
        let _ = (heap.census(|_| ()), heap.scan_roots(self), heap.scan_objects(self));
    }
}

/// Plays `input` as a recording, with its checksums put right so that the decoder sees it all.
/// Panics if the decoder does, or if it takes memory out of proportion.
pub fn decode(input: &[u8]) {
    let mut file = file_header(input.get(12).map_or(0, |&part| part.into())).to_vec();
    let mut rest = input.get(FILE_HEADER_LEN..).unwrap_or_default();
    while let Ok(chunk) = Chunk::take(&mut rest) {
        seal(&mut file, chunk.bytes()[8], chunk.payload());
    }
    file.extend(rest);
    let allocated = allocation_counter::measure(|| {
        let (pumped, pump) = Attachment::new(Reader).pumped(32 << 10).unwrap();
        let profilers = [Reader.into(), Checker::default().into(), pumped];
        let replayed = Recording::new(Cursor::new(&file)).unwrap().play(profilers).unwrap();
        for outcome in replayed.outcomes.into_iter().chain([pump.finish().map_err(Error::from)]) {
            if let Err(Error::Fault(fault)) = outcome {
                assert!(!matches!(fault.kind, FaultKind::Panicked(_)), "{fault}");
            }
        }
    });
    assert!(allocated.bytes_max <= (256 << 10) + 200 * input.len() as u64, "{allocated:?}");
}
