//! The facade's tests. They use only gc-arena's API, except where they say so.

#![expect(
    clippy::redundant_closure,
    reason = "a function's brand is early-bound, a closure's is not"
)]
#![expect(clippy::type_complexity, clippy::arc_with_non_send_sync)]

mod api;
mod faults;
mod finalization;
mod model;
mod pacing;
mod profiling;
mod support;

#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
