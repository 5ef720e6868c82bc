//! Exports, read back. `.ci/parts/viewers` gives them to the real viewers.

use crate::heaps::*;
use crate::v8::import;
use profiler_api::Profilable;
use profiler_api::testing::TestHeap;
use profilers::export::heapsnapshot::{self, Numbered, VIEWER_LIMIT};
use profilers::graph::{Detail, Dominators, Snapshot};

fn export(heap: &Numbered, limit: usize) -> (Snapshot, u64) {
    let mut file = Vec::new();
    let left_out = heapsnapshot::write(heap, limit, &mut file).unwrap();
    (import(&file[..]).unwrap(), left_out)
}

/// The class and retained size of each of the program's objects, in order.
fn retained(snapshot: &Snapshot) -> Vec<(u64, String)> {
    let rows = profilers::analysis::top::objects(snapshot, &Dominators::of(snapshot), usize::MAX);
    let mut rows: Vec<_> = rows.into_iter().map(|row| (row.retained, row.class)).collect();
    rows.retain(|(_, class)| !class.starts_with('('));
    rows.sort();
    rows
}

#[test]
fn a_heapsnapshot_keeps_every_retained_size() {
    for seed in 0..200 {
        let snapshot = capture(&mut random_heap(seed), Detail::Everything);
        let (read, left_out) = export(&Numbered::new(snapshot.clone(), None), VIEWER_LIMIT);
        assert_eq!((retained(&read), left_out), (retained(&snapshot), 0), "seed {seed}");
    }
}

#[test]
fn a_pruned_heapsnapshot_keeps_the_total_and_the_biggest_retainers() {
    for seed in 0..200 {
        let snapshot = capture(&mut random_heap(seed), Detail::Everything);
        let (read, left_out) = export(&Numbered::new(snapshot.clone(), None), 10);
        let sizes = |snapshot| retained(snapshot).into_iter().map(|row| row.0).collect::<Vec<_>>();
        assert_eq!(sizes(&read), sizes(&snapshot)[left_out as usize..], "seed {seed}");
        assert_eq!(
            (read.total_bytes(), left_out > 0),
            (snapshot.total_bytes(), snapshot.object_count() > 10)
        );
    }
}

#[test]
fn an_object_too_big_for_the_viewer_is_split() {
    let mut heap = TestHeap::new();
    let payload = heap.object("Payload", 5 << 30);
    heap.root("payload", payload);
    let (read, _) =
        export(&Numbered::new(capture(&mut heap, Detail::Everything), None), VIEWER_LIMIT);
    assert_eq!(retained(&read), [(5 << 30, "Payload".into())]);
    assert!(read.objects().all(|node| read.bytes(node) <= u32::MAX.into()));
}

#[test]
fn ids_last_for_an_objects_life_and_are_never_reused() {
    let mut heap = TestHeap::new();
    let [dies, stays] = ["Old", "Stays"].map(|name| heap.object(name, 16));
    heap.root("job", dies).root("stays", stays);
    let first = Numbered::new(capture(&mut heap, Detail::Everything), None);
    heap.unroot(dies).collect();
    let born = heap.object("New", 16);
    let second = Numbered::new(capture(heap.root("job", born), Detail::Everything), Some(&first));
    let id = |heap, class| {
        let (read, _) = export(heap, VIEWER_LIMIT);
        read.id(read.instances(read.class_named(class).unwrap()).next().unwrap())
    };
    assert_eq!(
        [id(&first, "Old"), id(&first, "Stays"), id(&second, "Stays"), id(&second, "New")],
        [3, 5, 5, 7]
    );
}

#[test]
fn the_page_takes_no_name_for_markup() {
    let page = page(&survey(|heap| {
        let object = heap.object("</script><img src=x>", 16);
        heap.root("<b>", object).sample(object, 1.0, &[at("</script>", 1)]).snapshot().unwrap();
    }));
    let count = |text| page.matches(text).count();
    assert_eq!(["</script>", "</title>", "<img", "<b>", "<!--"].map(count), [2, 1, 0, 0, 0]);
    assert!(page.contains(r"\u003c/script>\u003cimg src=x>"));
}

#[test]
fn the_page_stays_small_with_many_classes_stacks_and_collections() {
    let page = page(&survey(|heap| {
        (0..5000).for_each(|_| heap.collect());
        for n in 0..10_000 {
            let name = format!("{n:0>500}");
            let object = heap.object(&name, 16);
            heap.root(&name, object).sample(object, 1.0, &[at(&name, 1)]);
        }
        heap.snapshot().unwrap();
    }));
    assert!(page.len() < 2 << 20, "{}", page.len());
}
