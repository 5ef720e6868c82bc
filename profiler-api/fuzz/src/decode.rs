//! No input panics the decoder, or makes it allocate out of proportion.

#![no_main]

mod harness;

libfuzzer_sys::fuzz_target!(|input: &[u8]| harness::decode(input));
