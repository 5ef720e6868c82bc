//! `--plugin` and `new-plugin`. `.ci/quick/new-plugin` builds a real one for wasm.

use crate::support::*;
use profiler_api::{Interest, Scans, wire::Wire};
use std::fs;

#[test]
fn a_verdict_sets_the_exit_status() {
    let place = Place::new();
    let ran = place.run("replay app.gcprof --plugin census:top=1 --plugin fan-in,max=0 --json");
    let plugins = &ran.json()["plugins"];
    assert_eq!(
        (ran.status, &plugins[0]["passed"], &plugins[1]["passed"]),
        (1, &true.into(), &false.into())
    );
    assert_eq!(
        plugins[0]["sections"].as_array().unwrap().last().unwrap()["rows"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_has(
        &place.text("replay app.gcprof --plugin retainers,class=Bytes"),
        "Request.body → Bytes",
    );
}

#[test]
fn a_plugin_that_cannot_start_gets_one_message() {
    let place = Place::new();
    let endless = r#"(module (memory (export "memory") 1) (func (export "gcprof_abi") (result i32) (loop (br 0)) (i32.const 1)))"#;
    fs::write(place.path("a,b.wasm"), wat::parse_str(endless).unwrap()).unwrap();
    place.refuses("replay app.gcprof --plugin a,b.wasm,top=1", "profiler `a,b.wasm`");
    place.refuses("replay app.gcprof --plugin app.gcprof", "not a WebAssembly module");
    place
        .refuses("replay app.gcprof --plugin gone.wasm,top=1", "cannot load the plugin gone.wasm:");
    place.refuses("replay app.gcprof --plugin sensus", "which are: budget, census");
    place.refuses("replay app.gcprof --plugin census,tops=1", "unknown option `tops`");
    place.refuses("record --plugin gone.wasm -- touch ran", "cannot load");
    assert!(!place.path("ran").exists());
}

/// A plugin that asks for snapshots, and runs `code` on the first one's objects. It has `extra` too.
fn hostile(extra: &str, version: u32, code: &str) -> Vec<u8> {
    let mut interest = Vec::new();
    Ok::<_, &str>(Interest::NONE.scans(Scans::Snapshots)).put(&mut interest);
    let data: String = interest.iter().map(|byte| format!("\\{byte:02x}")).collect();
    let reply = format!("(i64.const {})", interest.len());
    let module = format!(
        r#"(module {extra} (memory (export "memory") 4) (data (i32.const 0) "{data}")
           (data (i32.const 100) "it panicked at lib.rs:1:1: boom") (func $recurse (call $recurse))
           (func (export "gcprof_abi") (result i32) (i32.const {version}))
           (func (export "gcprof_input") (param i32) (result i32) (i32.const 1024))
           (func (export "gcprof_start") (result i64) {reply})
           (func (export "gcprof_feed") (result i64)
             (if (i32.eq (i32.load8_u (i32.const 1032)) (i32.const 4)) (then {code})) {reply})
           (func (export "gcprof_panic") (result i64) (i64.const 0x640000001f)))"#
    );
    wat::parse_str(module).unwrap()
}

#[test]
fn a_hostile_plugin_gets_one_message_and_harms_neither_the_program_nor_other_plugins() {
    let place = Place::new();
    fs::write(place.path("app.lox"), "class Box {} var box = Box(); print 6 * 7;").unwrap();
    let command = "run app.lox --plugin evil.wasm --plugin census --json";
    for (code, message) in [
        ("(unreachable)", "it panicked at lib.rs:1:1: boom"),
        ("(loop (br 0))", "used up its fuel"),
        ("(loop (drop (memory.grow (i32.const 600))) (br 0))", "asked for more than its"),
        ("(call $recurse)", "its stack overflowed"),
        ("(return (i64.const 0xffffffff))", "is over the limit of 1.00 MiB"),
    ] {
        fs::write(place.path("evil.wasm"), hostile("", 1, code)).unwrap();
        let ran = place.run(command);
        assert_eq!((ran.status, ran.out.lines().next(), &*ran.err), (2, Some("42"), ""));
        let plugins = &ran.json()["plugins"];
        assert_has(plugins[0]["fault"].as_str().unwrap(), message);
        assert_has(&plugins[1]["sections"].to_string(), "Box");
    }
    for (wasm, message) in [
        (hostile(r#"(import "wasi" "fd_write" (func))"#, 1, ""), "it imports `wasi.fd_write`"),
        (hostile("", 2, ""), "it has ABI version 2"),
        (b"print 1;".into(), "not a WebAssembly module"),
    ] {
        fs::write(place.path("evil.wasm"), wasm).unwrap();
        place.refuses(command, message);
    }
}

#[test]
fn a_new_plugin_is_named_for_its_directory_and_overwrites_nothing() {
    let place = Place::new();
    assert_has(&place.text("new-plugin deep/Big.Objects"), "release/big_objects.wasm");
    assert_has(
        &fs::read_to_string(place.path("deep/Big.Objects/Cargo.toml")).unwrap(),
        "name = \"big-objects\"",
    );
    place.refuses("new-plugin deep", "is not empty");
    place.refuses("new-plugin other --api nowhere", "say where it is with --api");
}
