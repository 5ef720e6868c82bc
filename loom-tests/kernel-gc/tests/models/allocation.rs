//! Handing out spans, sweeping them, and remembering stores into them.

use crate::harness::{Object, Probe, explore};
use kernel_gc::{GcAtomic, Shared, prelude::*};

/// Both threads want the one span that has room. The outcome is whether the first got it.
#[test]
fn a_span_goes_to_one_thread() {
    explore(2, &[false, true], |run| {
        let (old, id) = run.heap.enter(|s| {
            let old = s.alloc(0u64);
            s.collect_young();
            (Handle::new(s, old), s.object_id(old))
        });
        let allocate = |heap: &Heap<Shared>| heap.enter(|s| s.object_id(s.alloc(1u64)).get());
        let (first, second) = run.race(allocate, allocate);
        assert!(first != second && first.min(second) == id.get() + 1);
        assert_eq!(run.heap.enter(|s| *old.get(s)), 0);
        first < second
    });
}

/// The outcome is whether the new object took the dead one's slot.
#[test]
fn a_slot_is_reused_only_after_the_sweep_and_its_destructor() {
    explore(2, &[false, true], |run| {
        let (dead, young) = (Probe::new(), Probe::new());
        let (slot, _neighbour) = run.heap.enter(|s| {
            (s.object_id(s.alloc(dead.object())), Handle::new(s, s.alloc(Probe::new().object())))
        });
        let probe = young.clone();
        let ((id, _handle), ()) = run.race(
            move |heap| {
                heap.enter(|s| {
                    let object = s.alloc(probe.object());
                    (s.object_id(object), Handle::new(s, object))
                })
            },
            |heap| heap.collect(),
        );
        young.read();
        assert!(dead.is_dead());
        id == slot
    });
}

type Cells = Handle<[GcAtomic<'static, Object>]>;

fn old_cells(heap: &Heap<Shared>) -> Cells {
    heap.enter(|s| {
        let cells = s.alloc_with(3, |_| GcAtomic::<Object>::new(None));
        s.collect_young();
        Handle::new(s, cells)
    })
}

fn store(cells: &Cells, index: usize) -> impl FnOnce(&Heap<Shared>) -> Probe + use<> {
    let (cells, probe) = (cells.clone(), Probe::new());
    move |heap| {
        heap.enter(|s| cells.get(s)[index].store(s, Some(s.alloc(probe.object()))));
        probe
    }
}

/// The two cells have their dirty bits in one word.
#[test]
fn two_barriers_side_by_side_both_remember_their_cells() {
    explore(2, &[3], |run| {
        let cells = old_cells(&run.heap);
        let (first, second) = run.race(store(&cells, 0), store(&cells, 2));
        run.heap.enter(|s| s.collect_young());
        first.read();
        second.read();
        run.heap.stats().live_objects
    });
}

/// The outcome is whether the first collection found the stored object.
#[test]
fn a_store_is_remembered_on_either_side_of_a_minor_collection() {
    explore(2, &[false, true], |run| {
        let cells = old_cells(&run.heap);
        let (stored, ()) = run.race(store(&cells, 0), |heap| heap.enter(|s| s.collect_young()));
        let found = run.heap.stats().live_objects == 2;
        run.heap.enter(|s| s.collect_young());
        stored.read();
        found
    });
}

/// The outcome is whether the reader saw the object.
#[test]
fn an_atomic_cell_publishes_its_object_whole() {
    explore(2, &[false, true], |run| {
        let cells = old_cells(&run.heap);
        let write = store(&cells, 0);
        let read = move |heap: &Heap<Shared>| {
            heap.enter(|s| cells.get(s)[0].load(s).map(|object| object.0.0.read()).is_some())
        };
        run.race(write, read).1
    });
}
