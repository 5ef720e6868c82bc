//! Filtering the collector's protocol.

use profiler_api::testing::TestHeap;
use profiler_api::{Attachment, ClassId, Event, ObjectId, Profilable};
use profilers::analysis::grep::{Grep, Query};
use std::sync::mpsc;

/// The entries shown, as index, name and matching fields.
fn grep(query: Query) -> String {
    let (lines, shown) = mpsc::channel();
    let grep = Grep::new(query, move |entry| {
        let matching = entry.fields.iter().filter(|field| field.term.is_some());
        let fields: String = matching.map(|field| format!(":{}", field.name)).collect();
        lines.send(format!("{} {}{fields}", entry.index, entry.name)).map_err(std::io::Error::other)
    });
    let mut heap = TestHeap::new();
    let id = heap.attach(Attachment::new(grep).inline()).unwrap();
    let [list, job] = ["List", "app::Job<u8>"].map(|name| heap.object(name, 16));
    let base = heap.marker("go").base();
    base.event(&Event::ReferenceProcessed { object: list, slot: 0, name: "", value: Some(job) });
    base.event(&Event::ReferenceProcessed { object: list, slot: 1, name: "", value: None });
    base.event(&Event::Freed { object: job, class: ClassId::new(1), size: 16 });
    base.event(&Event::BlockFreed { first: ObjectId::new(0), size: 64 });
    heap.detach(id).unwrap();
    shown.try_iter().collect::<Vec<_>>().join(", ")
}

#[test]
fn an_id_matches_as_an_object_as_a_value_and_inside_a_range() {
    assert_eq!(
        grep(Query { ids: vec![1], ..Query::default() }),
        "1 AllocationRun:first, 2 Marker, 3 ReferenceProcessed:value, 5 Freed:object, 6 BlockFreed:first"
    );
    assert_eq!(grep(Query { ids: vec![4], ..Query::default() }), "2 Marker");
}

#[test]
fn a_type_matches_without_its_path() {
    assert_eq!(
        grep(Query { types: vec!["Job".into()], ..Query::default() }),
        "1 AllocationRun:class, 2 Marker, 5 Freed:class"
    );
}

#[test]
fn all_entries_can_be_shown_from_any_index() {
    assert_eq!(
        grep(Query { all: true, start_at: 4, ..Query::default() }),
        "4 ReferenceProcessed, 5 Freed, 6 BlockFreed"
    );
}
