//! What profilers see: Lox's names, and none of Rust's.

use crate::support::{run_in, stressed};
use kernel_gc::{
    Heap,
    profiler_api::{Attachment, Options},
};
use lox::Vm;
use profilers::stock::{Census, Retainers, Sampler};

/// The report of a profiler that watches `source`.
fn report(heap: Heap, profiler: Attachment, options: &str, source: &str) -> String {
    let mut vm = Vm::new(heap).unwrap();
    let id = vm.heap().attach(profiler.inline().options(Options::parse(options))).unwrap();
    run_in(&mut vm, source).unwrap();
    vm.heap().detach(id).unwrap().report.to_string()
}

#[test]
fn a_path_is_in_the_programs_own_words() {
    for (holder, path) in [
        ("var global = Leaf(); snapshot();", "global → Leaf"),
        ("{ var other = List(); var local = Leaf(); snapshot(); }", "local → Leaf"),
        ("fun f(a) { { var b; } var c = Leaf(); snapshot(); } f(1);", "c in f() → Leaf"),
        ("class A { f(a) { snapshot(); } } A().f(Leaf());", "a in A.f() → Leaf"),
        ("fun f() { Leaf() == snapshot(); } f();", "(temporary) in f() → Leaf"),
        ("fun f() { var a = Leaf(); fun g() { a; } snapshot(); } f();", "a in f() → Leaf"),
        (
            "fun f() { var kept = Leaf(); fun g() { kept; } return g; } var g = f(); snapshot();",
            "g → Function.kept → Leaf",
        ),
        ("class A {} var a = A(); a.one = 1; a.two = Leaf(); snapshot();", "a → A.two → Leaf"),
        (
            "class A { init(x) { this.x = x; } } A(1); var a = A(Leaf()); snapshot();",
            "a → A.x → Leaf",
        ),
        (
            "var m = Map(); m.set(7, Map()); m.get(7).set(\"k\", Leaf()); snapshot();",
            "m → Map[7] → Map[\"k\"] → Leaf",
        ),
        (
            "var l = List(); l.push(1); l.push(Leaf().f); snapshot();",
            "l → List[1] → BoundMethod.this → Leaf",
        ),
    ] {
        let source = format!("class Leaf {{ f() {{}} }} {holder}");
        let report = report(stressed(), Retainers::default().into(), "class=Leaf", &source);
        assert!(report.contains(path), "no `{path}` in:\n{report}");
    }
}

#[test]
fn a_sample_has_its_function_file_and_line() {
    let source =
        "class Leaf {}\nclass Tree {\n  grow() {\n    return Leaf();\n  }\n}\nTree().grow();";
    let report = report(Heap::new(), Sampler::default().into(), "interval=1", source);
    let has = |class, site| report.lines().any(|row| row.contains(class) && row.contains(site));
    assert!(
        has(" Leaf ", "Tree.grow (test.lox:4)") && has(" Tree ", "script (test.lox:7)"),
        "{report}"
    );
}

#[test]
fn no_rust_type_shows_in_a_census_or_a_sample() {
    let programs = [
        include_str!("../programs/collections.lox"),
        include_str!("../programs/weak.lox"),
        include_str!("../programs/finalizers.lox"),
    ];
    let source = programs.concat() + "snapshot();";
    let census = report(Heap::new(), Census::default().into(), "top=999", &source);
    let samples = report(Heap::new(), Sampler::default().into(), "top=999,interval=1", &source);
    for report in [census, samples] {
        assert!(report.contains(" Thing") && !report.contains(['<', '[']), "{report}");
    }
}
