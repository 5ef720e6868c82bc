//! A recording of a real heap, in format version 1. It is never made again: every later version
//! must read it as it is. It came from
//! `gcprof run lox-v1.lox -o lox-v1.gcprof --allocations --events verbose --sample-interval 256`.

use crate::support::{Place, assert_has};
use profiler_api::{Interest, Recording, Scans, testing::Checker};
use std::{fs, io::Cursor};

const RECORDING: &[u8] = include_bytes!("../recordings/lox-v1.gcprof");

#[test]
fn it_is_whole_and_keeps_the_rules() {
    let checker = Checker::new(Interest::NONE.scans(Scans::Snapshots).births().allocations());
    let checked = Recording::new(Cursor::new(RECORDING)).unwrap().replay(checker).unwrap();
    assert_eq!(checked.report.incomplete, None);
    assert_eq!(checked.profiler::<Checker>().unwrap().scans(), 5);
}

#[test]
fn it_gives_the_answers_of_its_live_run() {
    let place = Place::new();
    fs::write(place.path("v1.gcprof"), RECORDING).unwrap();
    let top = place.json("top v1.gcprof");
    assert_eq!((&top["total_objects"], &top["total_bytes"]), (&231.into(), &21755.into()));
    let report = place.text("report v1.gcprof");
    assert_has(&report, "from 20 to 80 over 4 snapshots");
    assert_has(&report, "logs → Map[\"audit\"] → Log.events → List[");
    assert_has(&report, "note (lox-v1.lox:5)");
    assert_eq!(place.text("grep v1.gcprof --all").lines().count(), 348);
}
