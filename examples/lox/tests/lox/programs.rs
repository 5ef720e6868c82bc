//! Each program in `tests/programs` prints what its `// expect:` comments say, in every heap.

use crate::support::{limited, run, stressed};
use kernel_gc::Heap;
use std::{fs, time::Duration};

fn all_pass(heap: impl Fn() -> Heap, save: impl Fn(&str) -> String) {
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs")).unwrap() {
        let path = file.unwrap().path();
        let source = fs::read_to_string(&path).unwrap();
        let expected = source.lines().filter_map(|line| line.split_once("// expect: "));
        let expected: String = expected.map(|(_, line)| format!("{line}\n")).collect();
        let output = run(heap(), &save(&source)).map_err(|error| error.to_string());
        assert_eq!(output, Ok(expected), "{}", path.display());
    }
}

#[test]
fn in_a_default_heap() {
    all_pass(Heap::new, str::to_owned);
}

#[test]
fn under_stress_with_the_verifier() {
    all_pass(stressed, str::to_owned);
}

#[test]
fn with_full_collections_only() {
    let heap = || Heap::builder().generational(false).stress(3).verify(true).build().unwrap();
    all_pass(heap, str::to_owned);
}

#[test]
fn with_marking_in_slices_and_in_the_background() {
    for threads in [0, 2] {
        let heap =
            || Heap::builder().pause_goal(Duration::from_micros(10)).collector_threads(threads);
        all_pass(|| heap().stress(1).verify(true).build().unwrap(), str::to_owned);
    }
}

#[test]
fn under_a_tight_limit() {
    all_pass(|| limited(192 << 10), str::to_owned);
}

#[test]
fn with_a_byte_order_mark_and_crlf() {
    all_pass(Heap::new, |source| format!("\u{feff}{}", source.replace('\n', "\r\n")));
}
