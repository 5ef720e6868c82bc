use crate::support::{error_of, limited, run, run_in};
use kernel_gc::Heap;
use lox::Vm;

fn numbered(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    Vec::from_iter((0..count).map(item)).join(separator)
}

#[test]
fn endless_recursion_is_one_line_with_the_place() {
    let direct = error_of("fun f() {\n f();\n}\nf();");
    assert_eq!(direct.to_string(), "Stack overflow. [line 2] in f()");
    let native = "var l = List(); l.push(1); l.push(2);\nfun f(a, b) { l.sort(f); }\nf(1, 2);";
    assert_eq!(error_of(native).to_string(), "Stack overflow. [line 2] in f()");
}

#[test]
fn recursion_can_be_a_hundred_thousand_deep() {
    let source = "fun f(n) { if (n == 0) return 0; return 1 + f(n - 1); } print f(100000);";
    assert_eq!(run(Heap::new(), source).unwrap(), "100000\n");
}

#[test]
fn the_limits_on_variables_and_arguments_are_the_books() {
    let call = |count| {
        let names = numbered(count, ", ", |n| format!("a{n}"));
        let values = numbered(count, ", ", |n| n.to_string());
        format!("fun f({names}) {{ return a254 + (a1 + a2); }} print f({values});")
    };
    assert_eq!(run(Heap::new(), &call(255)).unwrap(), "257\n");
    let error = error_of(&call(256)).to_string();
    assert!(error.contains("at 'a255': Can't have more than 255 parameters."), "{error}");
    assert!(error.contains("at '255': Can't have more than 255 arguments."), "{error}");

    let locals = |prefix, count| numbered(count, " ", |n| format!("var {prefix}{n};"));
    assert_eq!(
        error_of(&format!("{{ {} }}", locals("a", 256))).to_string(),
        "[line 1] Error at 'a255': Too many local variables in function."
    );
    let uses = numbered(129, " ", |n| format!("a{n}; b{n};"));
    let (a, b) = (locals("a", 129), locals("b", 129));
    let error = error_of(&format!("fun f() {{ {a} fun g() {{ {b} fun h() {{ {uses} }} }} }}"));
    assert!(error.to_string().contains("at 'a128': Too many closure variables in function."));
}

#[test]
fn long_code_compiles_and_deep_code_is_refused() {
    let sum = numbered(20_000, " + ", |n| format!("{n}.5"));
    let chain = numbered(2_000, " else ", |n| format!("if (n == {n}) print {n};"));
    let source = format!("print {sum}; var n = 1999; {chain}");
    assert_eq!(run(Heap::new(), &source).unwrap(), "200000000\n1999\n");

    for opening in ["(", "{", "-", "f(", "if (1) ", "fun f() {", "class A { f() {", "a = "] {
        let error = error_of(&opening.repeat(100_000)).to_string();
        assert!(error.ends_with("Too much nesting.") && error.lines().count() == 1, "{error}");
    }
    let error = error_of(&format!("if (nil) {{ {} }}", "print 1;".repeat(40_000)));
    assert_eq!(error.to_string(), "[line 1] Error at '}': Too much code to jump over.");
}

#[test]
fn garbage_of_every_kind_churns_under_a_limit() {
    let source = "class Node { init(next) { this.next = next; } }
        var done = 0;
        fun finish(buffer) { done = done + 1; }
        var notes = WeakMap();
        var last;
        for (var i = 0; i < 3000; i = i + 1) {
          fun captured() { return i; }
          var list = List();
          var map = Map();
          for (var j = 0; j < 6; j = j + 1) { list.push(Node(captured).init); map.set(j, list); }
          notes.set(map, WeakRef(list));
          onFinalize(bytes(5000), finish);
          last = str(i) + \"!\";
        }
        gc();
        print last + str(done);";
    assert_eq!(run(limited(512 << 10), source).unwrap(), "2999!3000\n");
}

#[test]
fn a_refused_instruction_runs_again_after_a_collection() {
    // Two such buffers do not fit, and the first is old when the second is wanted.
    let source = "for (var i = 0; i < 20; i = i + 1) { var big = bytes(600000); gc(); } print 1;";
    assert_eq!(run(limited(1 << 20), source).unwrap(), "1\n");
}

#[test]
fn finalizers_run_before_the_heap_is_called_full() {
    let source = "fun note(big) { print \"closed\"; }
        { var big = bytes(600000); onFinalize(big, note); gc(); }
        print bytes(600000);";
    assert_eq!(run(limited(1 << 20), source).unwrap(), "closed\n<600000 bytes>\n");
}

#[test]
fn a_full_heap_is_an_error_that_the_vm_recovers_from() {
    for grow in [
        "kept.push(bytes(1000));",
        "kept.push(1);",
        "{ var next = Node(); next.next = kept; kept = next; }",
        "kept = str(kept) + str(kept);",
        "{ var before = kept; fun f() { return before; } kept = f; }",
        "bytes(1000000000000);",
    ] {
        let mut vm = Vm::new(limited(512 << 10)).unwrap();
        let source = format!("class Node {{}} var kept = List();\nwhile (true) {grow}");
        let error = run_in(&mut vm, &source).unwrap_err();
        assert_eq!(error.to_string(), "Out of memory. [line 2] in script", "{grow}");
        assert!(vm.heap().stats().used_bytes <= 512 << 10);
        let after = run_in(&mut vm, "kept = nil; print bytes(300000);");
        assert_eq!(after.unwrap(), "<300000 bytes>\n", "{grow}");
    }
}

#[test]
fn no_limit_is_too_small_for_a_clear_answer() {
    let source = include_str!("../programs/classes.lox");
    let expected = run(Heap::new(), source).unwrap();
    let outcomes = Vec::from_iter((16..160).step_by(3).map(|kib| run(limited(kib << 10), source)));
    for outcome in &outcomes {
        match outcome {
            Ok(output) => assert_eq!(*output, expected),
            Err(error) => assert!(error.to_string().starts_with("Out of memory"), "{error}"),
        }
    }
    assert!(outcomes[0].is_err() && outcomes[outcomes.len() - 1].is_ok());
}
