//! Objects of every size and shape.

use crate::support::{Counter, MIB, assert_panics, inside, strict, strict_heap};
use kernel_gc::prelude::*;

#[test]
fn slices_of_every_size_class_keep_their_contents() {
    let lengths = (0..300).chain((300..9000).step_by(97)).chain([8183, 8184, 8185, MIB]);
    strict_heap().enter(|s| {
        let keep_every_other = |len: usize| {
            s.scope((), |s, ()| {
                s.alloc_slice(&vec![0xFFu8; len]);
                out(s.alloc_slice(&vec![len as u8; len]))
            })
        };
        let kept = Vec::from_iter(lengths.clone().map(keep_every_other));
        s.collect();
        for (slice, len) in kept.iter().zip(lengths) {
            assert!(**slice == *vec![len as u8; len], "{len}");
        }
    });
}

#[test]
fn objects_are_aligned_and_distinct_even_when_empty() {
    macro_rules! check {
        ($($align:literal $size:literal),*) => {$({
            #[derive(Trace)]
            #[repr(align($align))]
            struct Aligned([u8; $size]);
            Heap::new().enter(|s| {
                let address = |_| (&raw const *s.alloc(Aligned([0; $size]))).addr();
                let addresses = std::collections::BTreeSet::from_iter((0..300).map(address));
                assert!(addresses.len() == 300 && addresses.iter().all(|at| at.is_multiple_of($align)));
                s.collect();
                assert_eq!(s.stats().live_objects, 300);
            });
        })*};
    }
    check!(1 0, 1 17, 8 24, 16 48, 32 0, 64 130, 2048 1, 2048 9000);
    Heap::new().enter(|s| {
        assert!((0..40).all(|len| s.alloc_with(len, |_| 0u128).as_ptr().is_aligned()));
        assert_eq!(s.alloc_slice(&[(); usize::MAX]).len(), usize::MAX);
    });
}

#[test]
fn a_slice_survives_collections_while_it_is_filled() {
    let heap: Heap = strict().stress(3).build().unwrap();
    heap.enter(|s| {
        let slice = s.scope((), |s, ()| out(s.alloc_with(50, |n| s.alloc(n))));
        s.collect_young();
        assert!(slice.iter().enumerate().all(|(n, value)| **value == n));
    });
}

#[test]
fn a_panic_while_filling_drops_only_what_was_made() {
    let (heap, drops) = (strict_heap(), Counter::default());
    let element = |n| if n < 3 { drops.witness() } else { panic!("no more") };
    assert_panics("no more", || heap.enter(|s| _ = s.alloc_with(10, element)));
    heap.collect();
    assert_eq!(drops.get(), 3);
}

#[test]
fn an_iterator_that_lies_about_its_length_does_no_harm() {
    struct Liar(std::ops::Range<u32>, usize);
    impl Iterator for Liar {
        type Item = u32;

        fn next(&mut self) -> Option<u32> {
            self.0.next()
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.1, Some(self.1))
        }
    }
    Heap::new().enter(|s| {
        for claimed in [0, 2, 100] {
            assert_eq!(*s.alloc_from_iter(Liar(0..20, claimed)), *Vec::from_iter(0..20));
        }
    });
}

#[test]
fn a_downcast_needs_the_very_type() {
    Heap::new().enter(|s| {
        let (text, bytes) = (Gc::erase(s.alloc_str("é")), Gc::erase(s.alloc_slice(&[0xFFu8])));
        assert!(bytes.downcast::<str>(s).is_none() && text.downcast::<[u8]>(s).is_none());
        assert!(bytes.downcast::<u8>(s).is_none() && bytes.downcast::<[i8]>(s).is_none());
        assert!(Gc::erase(s.alloc_slice(&[0u8; 20_000])).downcast::<[u8]>(s).is_some());
    });
}

#[test]
fn a_minor_collection_frees_only_the_young() {
    let (heap, old, young) = (strict_heap(), Counter::default(), Counter::default());
    heap.enter(|s| {
        inside(s, (), |s, ()| {
            s.alloc(old.witness());
            s.collect_young();
            inside(s, (), |s, ()| _ = s.alloc(young.witness()));
        });
        s.collect_young();
        assert_eq!((old.get(), young.get()), (0, 1));
        s.collect();
        assert_eq!((old.get(), young.get()), (1, 1));
    });
}

#[test]
fn types_that_take_turns_do_not_spend_the_nursery_on_spans_alone() {
    fn eight<const A: usize>(s: &Scope<'_>) {
        macro_rules! each { ($($b:literal)*) => { $(s.alloc((1u8, [[(); A]; $b]));)* }; }
        each!(0 1 2 3 4 5 6 7);
    }
    let builder = crate::support::in_region(4 << 20).0;
    let heap: Heap = builder.pause_goal(std::time::Duration::from_micros(10)).build().unwrap();
    heap.enter(|s| {
        for _ in 0..1000 {
            s.scope((), |s, ()| {
                macro_rules! each { ($($a:literal)*) => { $(eight::<$a>(s);)* }; }
                each!(0 1 2 3 4 5 6 7);
                out(())
            });
        }
    });
    assert!((1..100).contains(&heap.stats().collections), "{heap:?}");
}
