//! No input panics the decoder, or makes it allocate out of proportion.

#[path = "../../fuzz/src/harness.rs"]
pub mod harness;

use fastrand::Rng;
use profiler_api::wire::file_header;

use crate::format::{chunks, recording};

/// Changes a few bytes, often into the ends of a number's range.
fn mutate(payload: &mut Vec<u8>, rng: &mut Rng) {
    const HUGE: [u8; 10] = [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 1];
    let at = rng.usize(..=payload.len());
    let end = payload.len().min(at + rng.usize(..3));
    let random = [rng.u8(..), rng.u8(..20)];
    let choices = [&random[..1], &random[1..], &random, &[], &[0], &HUGE, &HUGE[5..]];
    payload.splice(at..end, choices[rng.usize(..choices.len())].iter().copied());
}

#[test]
fn mutated_recordings_are_decoded_or_refused() {
    for seed in 0..6 {
        let (rng, whole) = (&mut Rng::with_seed(seed), recording(seed, 12));
        let original: Vec<_> =
            chunks(&whole).iter().map(|c| (c.kind() as u8, c.payload().to_vec())).collect();
        for _ in 0..200 {
            let mut chunks = original.clone();
            for _ in 0..rng.u8(1..4) {
                let [a, b] = [(); 2].map(|()| rng.usize(..chunks.len()));
                match rng.u8(..12) {
                    0 => chunks.swap(a, b),
                    1 => chunks[a] = chunks[b].clone(),
                    2 => chunks[a].0 = rng.u8(..7),
                    _ => mutate(&mut chunks[a].1, rng),
                }
            }
            let mut file = file_header(rng.u32(..2)).to_vec();
            chunks.iter().for_each(|(kind, payload)| harness::seal(&mut file, *kind, payload));
            harness::decode(&file);
        }
    }
}
