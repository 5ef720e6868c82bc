//! Hostile guests. Each gets one clear message, and the heap and its other profilers go on.

use profiler_api::testing::TestHeap;
use profiler_api::wire::Wire;
use profiler_api::{Attachment, Delivery, Interest, Options, Profilable, Report, Scans};
use profilers::sandbox::{Allowance, Plugin};
use profilers::stock::Census;

/// Small, since the interpreter is slow in a debug build.
const ALLOWANCE: Allowance = Allowance {
    fuel: 60_000,
    fuel_per_unit: 30,
    memory: 256 << 10,
    memory_per_unit: 64,
    memory_ceiling: 1 << 20,
    output: 1000,
};

/// A data segment with `bytes`, and an instruction that replies with them.
fn data(at: u64, bytes: &[u8]) -> (String, String) {
    let text: String = bytes.iter().map(|byte| format!("\\{byte:02x}")).collect();
    let place = at << 32 | bytes.len() as u64;
    (format!("(data (i32.const {at}) \"{text}\")"), format!("(i64.const {place})"))
}

fn reply<T: for<'a> Wire<'a>>(at: u64, value: Result<T, &str>) -> (String, String) {
    let mut bytes = Vec::new();
    value.put(&mut bytes);
    data(at, &bytes)
}

/// A guest that behaves, but for `code` at the start of `function`.
fn guest(function: &str, code: &str) -> String {
    let (interest_data, interest) = reply(0, Ok(Interest::NONE.scans(Scans::Snapshots)));
    let (report_data, report) = reply(100, Ok(Report::new().text("all is well")));
    let (refusal_data, refusal) = reply::<Report>(200, Err("no\x1b[2J thanks"));
    let (panic_data, panic) = data(300, b"it panicked at lib.rs:1:1: boom");
    let functions = [
        ("abi", "(result i32)", "(i32.const 1)"),
        ("input", "(param i32) (result i32)", "(i32.const 1024)"),
        ("start", "(result i64)", &interest),
        ("feed", "(result i64)", &interest),
        ("finish", "(result i64)", &report),
        (
            "panic",
            "(result i64)",
            &format!("(select {panic} (i64.const 0) (global.get $panicked))"),
        ),
    ];
    let functions = functions.map(|(name, signature, result)| {
        let code = if name == function { code } else { "" };
        format!("(func (export \"gcprof_{name}\") {signature} {code} {result})")
    });
    format!(
        "(module (memory (export \"memory\") 2) (table 1 funcref)
           (global $panicked (mut i32) (i32.const 0))
           (func $refusal (result i64) {refusal}) (func $recurse (call $recurse))
           {interest_data} {report_data} {refusal_data} {panic_data} {})",
        functions.concat()
    )
}

fn load(text: &str) -> Result<Plugin, String> {
    let wasm = wat::parse_str(text).unwrap();
    Plugin::load("guest.wasm", &wasm, ALLOWANCE).map_err(|error| error.to_string())
}

/// Runs a program of `objects` objects under `attachment` and under a census, which must not suffer.
fn run(attachment: Attachment, objects: u64) -> Result<Report, String> {
    let mut heap = TestHeap::new();
    let (guest, census) = (heap.attach(attachment), heap.attach(Census::default().into()).unwrap());
    for _ in 0..objects {
        let session = heap.object("Session", 32);
        heap.root("session", session);
    }
    heap.snapshot().unwrap();
    let outcome = guest.and_then(|guest| heap.detach(guest));
    assert!(heap.detach(census).unwrap().report.to_string().contains("Session"));
    outcome.map(|detached| detached.report).map_err(|error| error.to_string())
}

/// What the host is told, which must be the same inline and on a thread.
fn message(text: &str) -> String {
    let plugin = load(text).unwrap();
    let [inline, threaded] = [Delivery::Inline, Delivery::default()]
        .map(|delivery| run(plugin.attachment(Options::new()).delivery(delivery), 1).unwrap_err());
    assert_eq!(inline, threaded);
    assert!(inline.starts_with("profiler `guest.wasm` ") && !inline.contains('\n'), "{inline}");
    inline
}

#[test]
fn a_guest_that_behaves_gives_its_interest_and_its_report() {
    let plugin = load(&guest("", "")).unwrap();
    assert_eq!(plugin.interest(Options::new()), Ok(Interest::NONE.scans(Scans::Snapshots)));
    assert_eq!(run(plugin.attachment(Options::new()), 1), Ok(Report::new().text("all is well")));
}

#[test]
fn each_misdeed_in_each_function_is_named() {
    let misdeeds = [
        ("(loop (br 0))", "used up its fuel"),
        ("(loop (memory.fill (i32.const 0) (i32.const 0) (i32.const 99999)) (br 0))", "its fuel"),
        ("(loop (drop (memory.grow (i32.const 1))) (br 0))", "asked for more than its 2"),
        ("(drop (table.grow (ref.null func) (i32.const 100000000)))", "asked for more"),
        ("(call $recurse)", "its stack overflowed"),
        ("(drop (i32.load (i32.const -1)))", "it trapped: out of bounds memory access"),
        ("(unreachable)", "it trapped: wasm `unreachable`"),
        ("(global.set $panicked (i32.const 1)) (unreachable)", "it panicked at lib.rs:1:1: boom"),
    ];
    for function in ["abi", "input", "start", "feed", "finish"] {
        for (code, expected) in misdeeds {
            let message = message(&guest(function, code));
            assert!(message.contains(expected), "{code} in {function}: {message}");
        }
    }
}

#[test]
fn each_bad_reply_is_named() {
    let replies = [
        ("(i64.const 0xffffffff)", "its output of 4.00 GiB is over the limit of 1000 B"),
        ("(i64.const 0xffffffff00000010)", "it pointed outside its memory"),
        ("(i64.const 1)", "its reply is malformed: a record ends too soon"),
        ("(call $refusal)", r"no\u{1b}[2J thanks"),
    ];
    for function in ["start", "feed", "finish"] {
        for (reply, expected) in replies {
            let message = message(&guest(function, &format!("(return {reply})")));
            assert!(message.ends_with(expected), "{reply} from {function}: {message}");
        }
    }
    assert!(message(&guest("input", "(return (i32.const -1))")).ends_with("outside its memory"));
}

#[test]
fn a_guest_that_cannot_start_is_refused_at_the_attach() {
    let changed = |from, to| message(&guest("", "").replace(from, to));
    let version = message(&guest("abi", "(return (i32.const 2))"));
    assert!(version.ends_with("cannot start: it has ABI version 2, and this host has 1"));
    assert!(changed("gcprof_start", "begin").contains("it lacks `gcprof_start`"));
    assert!(changed("(export \"memory\")", "").contains("does not export `memory`"));
    assert!(changed("\"memory\") 2", "\"memory\") 60000").contains("memory"));
    let endless_start = "(start $spin) (func $spin (loop (br 0))) (func $recurse";
    assert!(changed("(func $recurse", endless_start).contains("used up its fuel"));
}

#[test]
fn a_file_that_is_no_plugin_is_refused_by_name() {
    let refusal = |wasm: &[u8]| Plugin::load("x", wasm, ALLOWANCE).err().unwrap().to_string();
    assert_eq!(refusal(b"\x7fELF"), "cannot load the plugin x: it is not a WebAssembly module");
    assert_eq!(refusal(b""), refusal(b"(module)"));
    assert!(refusal(&wat::parse_str(guest("", "")).unwrap()[..50]).contains("unexpected end"));
    assert!(load("(module)").err().unwrap().contains("does not export `gcprof_abi`"));
    let importer =
        guest("", "").replace("(module", "(module (import \"wasi\" \"fd_write\" (func))");
    assert!(load(&importer).err().unwrap().contains("it imports `wasi.fd_write`"));
    let missing = Plugin::open("missing.wasm").err().unwrap().to_string();
    assert!(missing.starts_with("cannot load the plugin missing.wasm: "));
}

#[test]
fn fuel_and_memory_grow_with_the_input() {
    let spin = "(local i32) (loop (br_if 0 (i32.ne (i32.const 15000)
                  (local.tee 0 (i32.add (local.get 0) (i32.const 1))))))";
    for (code, shortage) in [(spin, "fuel"), ("(drop (memory.grow (i32.const 6)))", "memory")] {
        let plugin = load(&guest("finish", code)).unwrap();
        assert!(run(plugin.attachment(Options::new()), 1).unwrap_err().contains(shortage));
        assert!(run(plugin.attachment(Options::new()), 1000).is_ok());
    }
}

#[test]
fn a_pump_runs_a_good_guest_and_outlives_an_endless_one() {
    let mut heap = TestHeap::new();
    let [(good, mut good_pump), (endless, mut endless_pump)] = ["", "feed"].map(|function| {
        let plugin = load(&guest(function, "(loop (br 0))")).unwrap();
        let (attachment, pump) = plugin.attachment(Options::new()).pumped(4096).unwrap();
        (heap.attach(attachment).unwrap(), pump)
    });
    heap.snapshot().unwrap();
    while good_pump.step().unwrap() {}
    assert!(endless_pump.step().unwrap_err().message.contains("fuel"));
    heap.snapshot().unwrap();
    assert!(heap.detach(endless).unwrap_err().to_string().contains("fuel"));
    heap.detach(good).unwrap();
    assert_eq!(good_pump.finish().unwrap().report, Report::new().text("all is well"));
}

#[test]
fn a_guest_cannot_hide_that_its_input_was_incomplete() {
    let mut heap = TestHeap::new();
    let attachment = load(&guest("", "")).unwrap().attachment(Options::new());
    let (attachment, pump) = attachment.pumped(256).unwrap();
    heap.attach(attachment).unwrap();
    (0..20).for_each(|_| heap.snapshot().unwrap());
    assert_eq!(pump.finish().unwrap().report.incomplete.unwrap(), "its queue overflowed");
}
