//! Reading V8's snapshots.

use profiler_api::Base;
use profilers::analysis::{Pick, Survey};
use profilers::graph::{Detail, Paths, Snapshot};
use profilers::v8::{Error, V8Heap};
use std::io::Read;

const SAMPLE: &str = r#"{"snapshot":{"meta":{
"node_fields":["type","name","id","self_size","edge_count"],
"node_types":[["hidden","string","object","closure","synthetic"],"string","number","number","number"],
"edge_fields":["type","name_or_index","to_node"],
"edge_types":[["element","property","internal","shortcut","weak"],"string_or_number","node"]},
"node_count":8,"edge_count":9},
"nodes":[4,0,1,0,1
,2,1,3,40,3
,2,2,5,64,2
,2,3,7,24,1
,2,4,9,12345678901,0
,3,5,11,32,1
,1,6,13,48,0
,0,0,13,16,1
],
"edges":[3,1,5
,1,7,10
,1,8,25
,4,8,35
,4,8,15
,2,9,20
,2,10,20
,1,8,15
,0,0,30
],
"locations":[1,2,3,4],
"strings":["","global","WeakMap","Key","Payload","handler","half \ud83d pair","table","key",
"1 / part of key (Key @7) -> value (Payload @9) pair in WeakMap (table @5)",
"2 / part of key (Key @7) -> value (Payload @9) pair in WeakMap (table @5)"]}"#;

pub fn import(file: impl Read) -> Result<Snapshot, Error> {
    let mut base = Base::new();
    let survey = profiler_api::Attachment::new(Survey::new().keep(Pick::Last, Detail::Everything));
    let id = base.attach(survey.inline()).unwrap();
    V8Heap::read(file)?.play(&mut base, 1);
    let mut survey: Survey = base.detach(id).unwrap().finish().unwrap().into_profiler().unwrap();
    Ok(survey.take_snapshot(Pick::Last).unwrap())
}

fn check_sample(snapshot: &Snapshot) {
    assert_eq!((snapshot.object_count(), snapshot.total_bytes()), (8, 12_345_678_901 + 224));
    let path = |id| Paths::shortest(snapshot).to(snapshot.find(id).unwrap()).to_string();
    assert_eq!(path(9), "(global) → global.key → Function.key → Key (as a weak key) → Payload");
    assert_eq!(path(13), "(unreachable) → (string)");
    assert!(snapshot.label(snapshot.find(13).unwrap()).unwrap().starts_with("half \u{fffd}"));
}

#[test]
fn every_node_is_an_object_with_a_path() {
    check_sample(&import(SAMPLE.as_bytes()).unwrap());
}

#[test]
fn a_file_that_was_reformatted_reads_the_same() {
    let sorted: serde_json::Value =
        serde_json::from_str(&SAMPLE.replace(r"\ud83d", r"\ufffd")).unwrap();
    check_sample(&import(format!("\u{feff}{sorted:#}").replace('\n', "\r\n").as_bytes()).unwrap());
}

#[test]
fn a_number_may_straddle_two_reads() {
    for at in 0..SAMPLE.len() {
        let (start, rest) = SAMPLE.as_bytes().split_at(at);
        check_sample(&import(start.chain(rest)).unwrap());
    }
}

#[test]
fn a_cut_file_says_so() {
    for length in 0..SAMPLE.len() {
        assert!(matches!(import(&SAMPLE.as_bytes()[..length]), Err(Error::Cut)), "{length}");
    }
}

#[test]
fn no_damage_to_a_file_causes_a_panic() {
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(5), 0);
    for _ in 0..3000 {
        let mut file = SAMPLE.as_bytes().to_vec();
        for _ in 0..rng.usize(1..4) {
            file[rng.usize(..SAMPLE.len())] = *rng.choice(b"0123456789,]\"-").unwrap();
        }
        refused += usize::from(import(&file[..]).is_err());
    }
    assert!((1..3000).contains(&refused));
}

#[test]
fn numbers_of_every_length_are_read_exactly() {
    let mut rng = fastrand::Rng::with_seed(8);
    let mut size = |_| {
        let digits = rng.u32(1..12);
        rng.u64(..10u64.pow(digits))
    };
    let sizes: Vec<u64> = (0..2000).map(&mut size).collect();
    let nodes = sizes.iter().zip(1..).map(|(size, id)| format!("2,0,{id},{size},0"));
    let (head, _) = SAMPLE.split_once(r#""nodes""#).unwrap();
    let file = format!(
        r#"{head}"nodes":[{}],"edges":[],"strings":[""]}}"#,
        Vec::from_iter(nodes).join("\n,")
    );
    let snapshot = import(file.as_bytes()).unwrap();
    assert_eq!(Vec::from_iter(snapshot.objects().map(|node| snapshot.bytes(node))), sizes);
}
