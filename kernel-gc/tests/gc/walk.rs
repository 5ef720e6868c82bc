//! The host's heap walk, and what a runtime's descriptions add to it.

use crate::support::{assert_panics, inside, link};
use kernel_gc::{
    Describe, Description, KeyName, Peek, Shown, Weak,
    prelude::*,
    profiler_api::{Interest, Scans, Step},
};
use std::ops::ControlFlow::{Break, Continue};

#[test]
fn references_come_in_calls_of_128_marked_first_and_last() {
    for (len, expected) in [
        (0, vec![(0, true, true)]),
        (128, vec![(128, true, true)]),
        (129, vec![(128, true, false), (1, false, true)]),
        (300, vec![(128, true, false), (128, false, false), (44, false, true)]),
    ] {
        Heap::new().enter(|s| {
            let array = s.alloc_with(len, |n| s.alloc(n));
            let (id, mut calls, mut references) = (s.object_id(array), Vec::new(), Vec::new());
            s.walk_heap(|object| {
                if object.id == id {
                    calls.push((object.references.len(), object.first, object.last));
                    references.extend_from_slice(object.references);
                }
                Continue(())
            });
            let slot =
                |n: usize| (s.object_id(array[n]), Some((size_of::<usize>() * (n + 1)) as u32));
            assert_eq!((calls, references), (expected, (0..len).map(slot).collect()));
        });
    }
}

#[test]
fn a_walk_shows_no_dead_object_and_its_totals_are_the_heaps() {
    Heap::new().enter(|s| {
        for n in 0..1000 {
            link(s, n, None);
            inside(s, (), |s, ()| _ = (link(s, n, None), s.alloc(String::from("dead"))));
        }
        let (mut objects, mut bytes) = (0, 0);
        s.walk_heap(|object| {
            assert_eq!(object.class, "Link");
            (objects, bytes) = (objects + 1, bytes + object.size as usize);
            Continue(())
        });
        assert_eq!((objects, bytes), (1000, 16_000));
        assert_eq!((objects, bytes), (s.stats().live_objects, s.stats().live_bytes));
    });
}

#[test]
fn a_walk_stops_when_told_and_leaves_out_weak_references() {
    Heap::new().enter(|s| {
        (0..5000).for_each(|n| _ = Weak::new(s, s.alloc(n)));
        let mut calls = 0;
        s.walk_heap(|object| {
            assert!(object.references.is_empty());
            calls += 1;
            if calls < 7000 { Continue(()) } else { Break(()) }
        });
        assert_eq!(calls, 7000);
    });
}

#[test]
fn a_walk_that_turns_back_to_its_heap_is_refused() {
    let heap = Heap::new();
    heap.enter(|s| {
        s.alloc(0);
        assert_panics("tried to use the heap", || s.walk_heap(|_| (heap.stats(), Continue(())).1));
        s.collect();
    });
}

#[test]
fn a_runtime_names_its_classes_labels_edges_and_keys() {
    #[derive(Trace)]
    #[trace(describe)]
    struct Session<'gc> {
        user: GcCell<Gc<'gc, str>>,
        #[trace(name = "headers")]
        map: GcMap<'gc, Shown<Gc<'gc, str>>, Gc<'gc, Vec<u8>>>,
    }
    impl<'gc> Describe<'gc> for Session<'gc> {
        fn describe(&self, peek: &Peek<'gc>, description: &mut Description<'_>) {
            description.class("Account").label(self.user.get(peek)).length(self.map.len());
        }
    }
    Heap::new().enter(|s| {
        let session = s.alloc(Session { user: GcCell::new(s.alloc_str("u17")), map: GcMap::new() });
        session.map.insert(s, Shown(s.alloc_str("host")), s.alloc(vec![0; 100]));
        let mut said = Vec::new();
        let walked = s.view_heap(Interest::NONE.scans(Scans::All), |mut heap| {
            heap.walk(|step| {
                said.push(match step {
                    Step::Start(it) => {
                        format!(
                            "{} {:?} {:?} +{}",
                            it.class.name, it.label, it.length, it.external_bytes
                        )
                    }
                    Step::Field(field) => field.slot.to_string(),
                    Step::End => return Continue(()),
                });
                Continue(())
            })
        });
        walked.unwrap();
        let session = "Account Some(\"u17\") Some(1) +0";
        for part in [session, ".user", ".headers", "[key]", "[\"host\"]", "Vec<u8> None None +100"]
        {
            assert!(said.iter().any(|line| line == part), "{part} is not in {said:#?}");
        }
    });
}

#[test]
fn a_runtime_names_elements_slices_and_storage() {
    #[derive(Trace)]
    #[trace(describe)]
    struct Frame<'gc> {
        registers: Vec<Gc<'gc, u8>>,
        spills: [Gc<'gc, u8>; 1],
    }
    impl<'gc> Describe<'gc> for Frame<'gc> {
        fn name_element(&self, _: &Peek<'gc>, field: &str, index: usize, name: &mut KeyName<'_>) {
            if field == "registers" {
                name.property(format_args!("r{index}"));
            }
        }

        fn describe_slice(_: &[Self], _: &Peek<'gc>, description: &mut Description<'_>) {
            description.class("Stack");
        }

        fn name_in_slice(slice: &[Self], _: &Peek<'gc>, index: usize, name: &mut KeyName<'_>) {
            if index + 1 == slice.len() {
                name.property("top");
            }
        }
    }
    Heap::new().enter(|s| {
        let byte = s.alloc(0);
        s.alloc(Frame { registers: vec![byte; 2], spills: [byte] });
        s.alloc_with(2, |_| Frame { registers: Vec::new(), spills: [byte] });
        GcVec::<u16>::name_storage(s, "Words");
        s.alloc(GcVec::new()).push(s, 0u16);
        let mut said = Vec::new();
        let walked = s.view_heap(Interest::NONE.scans(Scans::All), |mut heap| {
            heap.walk(|step| {
                match step {
                    Step::Start(object) => said.push(object.class.name.to_owned()),
                    Step::Field(field) => *said.last_mut().unwrap() += &field.slot.to_string(),
                    Step::End => {}
                }
                Continue(())
            })
        });
        walked.unwrap();
        for object in ["Frame.r0.r1.spills", "Stack[0].top", "Words"] {
            assert!(said.iter().any(|line| line == object), "{object} is not in {said:#?}");
        }
    });
}
