//! The base's promises, in every delivery.

mod decoder;
mod deliveries;
mod faults;
mod format;
mod rules;
mod support;
mod threaded;
mod workload;

#[test]
fn the_ways_around_the_base_do_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
