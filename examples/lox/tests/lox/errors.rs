use crate::support::{error_of, run, run_in, stressed};
use kernel_gc::Heap;
use lox::Vm;

#[test]
fn a_syntax_error_names_its_line_and_token() {
    for (source, at, message) in [
        ("print 1", " at end", "Expect ';' after value."),
        ("print ;", " at ';'", "Expect expression."),
        ("print \"open", "", "Unterminated string."),
        ("print 1 € 2;", "", "Unexpected character."),
        ("print 1.;", " at ';'", "Expect property name after '.'."),
        ("var 1;", " at '1'", "Expect variable name."),
        ("a + b = 1;", " at '='", "Invalid assignment target."),
        ("(a) = 1;", " at '='", "Invalid assignment target."),
        ("f(1,);", " at ')'", "Expect expression."),
        ("if (1) var a;", " at 'var'", "Expect expression."),
        ("{ var a; var a; }", " at 'a'", "Already a variable with this name in this scope."),
        ("fun f(a) { var a; }", " at 'a'", "Already a variable with this name in this scope."),
        ("{ var a = a; }", " at 'a'", "Can't read local variable in its own initializer."),
        ("return;", " at 'return'", "Can't return from top-level code."),
        ("print this;", " at 'this'", "Can't use 'this' outside of a class."),
        ("super.f();", " at 'super'", "Can't use 'super' outside of a class."),
        ("class A < A {}", " at 'A'", "A class can't inherit from itself."),
        (
            "class A { f() { super.f(); } }",
            " at 'super'",
            "Can't use 'super' in a class with no superclass.",
        ),
        (
            "class A { init() { return 1; } }",
            " at 'return'",
            "Can't return a value from an initializer.",
        ),
        ("var \"\x1b[2J\";", " at '\"\\u{1b}[2J\"'", "Expect variable name."),
    ] {
        let error = error_of(&format!("// A comment.\n{source}"));
        assert_eq!(error.to_string(), format!("[line 2] Error{at}: {message}"), "{source}");
        assert_eq!(error.exit_status(), 65);
    }
}

#[test]
fn each_bad_statement_is_reported_once() {
    assert_eq!(
        error_of("print 1 2 3;\nprint 1;\nvar;").to_string(),
        "[line 1] Error at '2': Expect ';' after value.\n\
         [line 3] Error at ';': Expect variable name."
    );
}

#[test]
fn a_runtime_error_names_its_cause_and_line() {
    for (source, message) in [
        ("missing;", "Undefined variable 'missing'."),
        ("missing = 1;", "Undefined variable 'missing'."),
        ("-nil;", "Operand must be a number."),
        ("nil - 1;", "Operands must be numbers."),
        ("1 * \"a\";", "Operands must be numbers."),
        ("if (\"a\" < 1) {}", "Operands must be numbers."),
        ("\"a\" + 1;", "Operands must be two numbers or two strings."),
        ("1 + \"a\";", "Operands must be two numbers or two strings."),
        ("1();", "Can only call functions and classes."),
        ("fun f(a) {} f();", "Expected 1 arguments but got 0."),
        ("class A {} A(1);", "Expected 0 arguments but got 1."),
        ("clock(1);", "Expected 0 arguments but got 1."),
        ("gc(1);", "Expected 0 arguments but got 1."),
        ("List().push();", "Expected 1 arguments but got 0."),
        ("nil.a;", "Only instances have properties."),
        ("nil.get();", "Only instances have methods."),
        ("List().a = 1;", "Only instances have fields."),
        ("class A {} A().a;", "Undefined property 'a'."),
        ("Map().push(1);", "Undefined property 'push'."),
        ("var B = 1; class A < B {}", "Superclass must be a class."),
        ("List().pop();", "Can't pop an empty list."),
        ("List().get(0);", "No index 0 in a list of 0."),
        ("var l = List(); l.push(1); l.set(0.5, 1);", "No index 0.5 in a list of 1."),
        ("List().get(nil);", "Index must be a number."),
        ("bytes(-1);", "Size must be a whole number, at least 0."),
        ("WeakRef(1);", "Target must be an object."),
        ("WeakMap().set(nil, 1);", "Key must be an object."),
        ("onFinalize(List(), clock);", "Finalizer must be a function of one argument."),
        (
            "var l = List(); l.push(1); l.push(2); fun f(a, b) { l.pop(); } l.sort(f);",
            "List changed its length while it was sorted.",
        ),
    ] {
        let error = error_of(&format!("print 1;\n{source}\nprint 2;"));
        assert_eq!(error.to_string(), format!("{message}\n[line 2] in script"), "{source}");
        assert_eq!(error.exit_status(), 70);
    }
}

#[test]
fn a_trace_goes_through_natives_and_finalizers() {
    let source = "fun less(a, b) { return a < b; }
        fun tidy(list) { list.sort(less); }
        { var list = List(); list.push(1); list.push(nil); onFinalize(list, tidy); }
        gc();";
    assert_eq!(
        error_of(source).to_string(),
        "Operands must be numbers.\n[line 1] in less()\n[line 2] in tidy()\n[line 4] in script"
    );
}

#[test]
fn a_long_trace_counts_its_middle() {
    let error = error_of("fun f(n) { if (n == 0) nil(); f(n - 1); }\nf(998);").to_string();
    let lines = Vec::from_iter(error.lines());
    assert_eq!(lines.len(), 22);
    assert_eq!((lines[11], lines[21]), ("... 980 more calls ...", "[line 2] in script"));
}

#[test]
fn a_vm_works_after_an_error_and_closures_keep_their_variables() {
    let mut vm = Vm::new(stressed()).unwrap();
    let failing = "var get; { var a = \"ke\" + \"pt\"; fun f() { return a; } get = f; nil(); }";
    run_in(&mut vm, failing).unwrap_err();
    run_in(&mut vm, "var = 1;").unwrap_err();
    assert_eq!(run_in(&mut vm, "gc(); print get();").unwrap(), "kept\n");
}

/// Whatever is left of a program, compiling it ends in errors or in code, never in a panic.
#[test]
fn a_mangled_program_is_refused_or_compiles() {
    let source = [include_str!("../programs/classes.lox"), include_str!("../programs/control.lox")];
    let source = source.concat().replace("//", ";//").replace('\n', " \n ");
    let words = Vec::from_iter(source.split(' ').filter(|word| !word.is_empty()));
    for seed in 0..300 {
        let (mut random, mut words) = (fastrand::Rng::with_seed(seed), words.clone());
        for _ in 0..random.usize(1..30) {
            let (one, other) = (random.usize(..words.len()), random.usize(..words.len()));
            words.swap(one, other);
        }
        let error = run(Heap::new(), &format!("nil();\n{}", words.join(" "))).unwrap_err();
        assert!(error.to_string().contains("[line "), "seed {seed}: {error}");
    }
}
