//! `--plugin` and `new-plugin`. `.ci/quick/new-plugin` builds a real one for wasm.

use crate::support::*;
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
