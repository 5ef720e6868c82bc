//! The `lox` binary.

use std::{
    fs,
    path::Path,
    process::{Command, Output},
};

fn lox(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lox"));
    command.current_dir(folder).env_remove("GCPROF");
    command
}

/// The exit status, standard output and standard error.
fn outcome(command: &mut Command) -> (i32, String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    (status.code().unwrap(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

fn run_file(contents: impl AsRef<[u8]>, options: &[&str]) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a b.lox"), contents).unwrap();
    outcome(lox(folder.path()).args(options).arg("a b.lox"))
}

#[test]
fn it_prints_only_what_the_program_prints() {
    let source = "\u{feff}gc();\r\nsnapshot();\r\nprint 1;";
    assert_eq!(run_file(source, &[]), (0, "1\n".into(), String::new()));
    assert_eq!(run_file(source, &["--stress", "1"]), (0, "1\n".into(), String::new()));
    let background = ["--pause-goal", "1ms", "--collector-threads", "1"];
    assert_eq!(run_file(source, &background), (0, "1\n".into(), String::new()));
    assert_eq!(run_file("", &[]), (0, String::new(), String::new()));
}

#[test]
fn each_failure_has_its_status_and_message() {
    let failed = |status, output: &str, message| (status, output.into(), format!("{message}\n"));
    assert_eq!(
        run_file("print 1;\nprint;", &[]),
        failed(65, "", "[line 2] Error at ';': Expect expression.")
    );
    assert_eq!(
        run_file(b"print 1;\n// caf\xe9", &[]),
        failed(65, "", "[line 2] Error: The file is not UTF-8 text.")
    );
    assert_eq!(
        run_file("print 1;\nfun f() { f(); } f();", &[]),
        failed(70, "1\n", "Stack overflow. [line 2] in f()")
    );
    assert_eq!(
        run_file("print 1;\nbytes(3000000);", &["--heap-limit", "2M"]),
        failed(70, "1\n", "Out of memory. [line 2] in script")
    );
    assert_eq!(
        run_file("", &["--heap-limit=1"]),
        failed(64, "", "Could not make the heap: the heap's limit must be at least 16 KiB.")
    );
    assert_eq!(run_file("", &["--heap-limit", "lots"]).0, 64);

    let (status, _, message) = outcome(lox(Path::new(".")).arg("missing.lox"));
    assert!(message.starts_with("Could not open file \"missing.lox\": No such file"), "{message}");
    assert_eq!((status, message.lines().count()), (74, 1));
}

#[test]
fn the_prompt_keeps_globals_and_goes_on_after_errors() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("input");
    fs::write(&input, "var a = 1;\nb;\nprint a;\n").unwrap();
    assert_eq!(
        outcome(lox(folder.path()).stdin(fs::File::open(input).unwrap())),
        (0, "1\n".into(), "Undefined variable 'b'.\n[line 1] in script\n".into())
    );
}

#[test]
fn it_records_when_the_environment_says_so() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("app.lox"), "class Kept {} var kept = Kept(); print 1;").unwrap();
    let record = |to| outcome(lox(folder.path()).arg("app.lox").env("GCPROF", to));
    assert_eq!(record("app.gcprof"), (0, "1\n".into(), String::new()));
    let recording = fs::read(folder.path().join("app.gcprof")).unwrap();
    assert!(recording.windows(4).any(|bytes| bytes == b"Kept"));

    let (status, output, message) = record("missing/app.gcprof");
    assert_eq!((status, &*output), (74, ""));
    assert!(message.starts_with("Profiling failed: cannot record to "), "{message}");
}
