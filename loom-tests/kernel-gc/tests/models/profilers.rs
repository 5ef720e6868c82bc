//! What an inline profiler hears while threads allocate and collect.

use crate::harness::explore;
use kernel_gc::{
    Heap, Shared,
    prelude::*,
    profiler_api::{
        Allocation, Attachment, Collection, GCProfiler, HeapView, Interest, ProfilerId,
    },
};

/// Writes `(` and `)` around each collection, and each allocation's birth number. Loom checks that
/// its hooks are ordered.
#[derive(Default)]
struct Transcript(loom::cell::UnsafeCell<()>, String);

impl Transcript {
    fn note(&mut self, text: impl ToString) {
        self.0.with_mut(|_| self.1 += &text.to_string());
    }
}

impl GCProfiler for Transcript {
    fn interest(&self) -> Interest {
        Interest::NONE.collections().allocations()
    }

    fn allocation(&mut self, allocation: &Allocation<'_>) {
        self.note(allocation.birth);
    }

    fn pre_gc(&mut self, _: &Collection) {
        self.note('(');
    }

    fn post_gc(&mut self, _: &Collection, _: HeapView<'_>) {
        self.note(')');
    }
}

fn attach(heap: &Heap<Shared>) -> ProfilerId {
    heap.attach(Attachment::new(Transcript::default()).inline()).unwrap()
}

fn detach(heap: &Heap<Shared>, id: ProfilerId) -> &'static str {
    heap.detach(id).unwrap().into_profiler::<Transcript>().unwrap().1.leak()
}

#[test]
fn an_allocation_is_reported_once_and_before_the_collection_that_follows_it() {
    explore(2, &["11()", "1()2", "()22"], |run| {
        let id = attach(&run.heap);
        run.race(
            |heap| heap.enter(|s| _ = (s.alloc(0u8), s.safepoint(), s.alloc(0u8))),
            |heap| heap.enter(|s| s.collect_young()),
        );
        detach(&run.heap, id)
    });
}

#[test]
fn a_profiler_that_comes_and_goes_hears_all_of_a_collection_or_none() {
    explore(1, &["", "()"], |run| {
        let collect = |heap: &Heap<Shared>| {
            heap.enter(|s| {
                s.alloc(0u8);
                s.collect_young();
            })
        };
        run.race(|heap| detach(heap, attach(heap)), collect).0.trim_start_matches('1')
    });
}
