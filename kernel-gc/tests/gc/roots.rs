//! Every root says what holds it.

use crate::support::{inside, strict, strict_heap};
use kernel_gc::{
    Ephemeron, Finalizer, Origin, PinnedHandle, RootSource, Shared, Toggle, ToggleRef, WeakHandle,
    Weakness,
    prelude::*,
    profiler_api::{Attachment, Interest, RootFlags, Scans, testing::Checker},
    raw::{self, CollectionHook, Marking, RawGc, RootRange, Survivors},
};
use std::{collections::HashMap, ops::ControlFlow::Continue, ptr::NonNull, sync::Barrier, thread};

#[test]
fn each_kind_of_root_is_rightly_labelled_and_no_object_lacks_one() {
    let heap: Heap<Shared> = strict().build().unwrap();
    let interest = Interest::NONE.scans(Scans::All);
    let checker = heap.attach(Attachment::new(Checker::new(interest)).inline()).unwrap();
    let (meeting, mut range) = (Barrier::new(2), [None, None]);
    let block = || {
        heap.enter(|s| {
            s.alloc(0);
            s.blocking(|| (meeting.wait(), meeting.wait()));
        })
    };
    let look = |s: &mut Scope<'_, Shared>| {
        let key = s.alloc(0);
        let handles = s.scope(key, |s, key| {
            s.register_finalizer(s.alloc(0), Finalizer::Ordinary).unwrap();
            s.register_finalizer(s.alloc(0), Finalizer::Critical).unwrap();
            range[1] = Some(Gc::erase(s.alloc(0)).into_raw());
            out(Leaf((
                Handle::named(s, s.alloc(0), "config"),
                Handle::named(
                    s,
                    s.alloc(0),
                    Origin::new(RootSource::ThreadStatic, "errno").key(77),
                ),
                PinnedHandle::new(s, s.alloc(0), "buffer"),
                Ephemeron::handle(Ephemeron::new(s, key, s.alloc(0)), s),
                ToggleRef::new(s, s.alloc(0), "peer", || Toggle::Strong),
                ToggleRef::new(s, key, "idle peer", || Toggle::Weak),
                WeakHandle::new(s, key, Weakness::Short),
            )))
        });
        // SAFETY: the range outlives its registration, and its one object has met no safepoint.
        let registration = unsafe {
            let range = RootRange::new(NonNull::from(&range[..]));
            raw::add_roots(s, Origin::new(RootSource::Jit, "constants"), range)
        };
        let listed = [interest, interest.weak_roots()].map(|interest| {
            let mut roots = HashMap::new();
            let walked = s.view_heap(interest, |mut heap| {
                heap.walk_roots(|root| {
                    roots.insert((root.source, root.flags, root.name.to_owned()), root.key);
                    Continue(())
                })
            });
            walked.map(|()| roots).unwrap()
        });
        // SAFETY: nothing uses the range's object again.
        unsafe { raw::remove(s, registration) };
        drop(handles);
        (listed, s.object_id(key).get())
    };
    let ([strong, all], key) = thread::scope(|threads| {
        let named = |name: &str| thread::Builder::new().name(name.into());
        named("sleeper").spawn_scoped(threads, block).unwrap();
        meeting.wait();
        let seen = named("looker").spawn_scoped(threads, || heap.enter(look)).unwrap().join();
        meeting.wait();
        seen.unwrap()
    });
    let (none, weak, counted) = (RootFlags::NONE, RootFlags::WEAK, RootFlags::REF_COUNTED);
    let expected = [
        (RootSource::Stack, none, "sleeper", 2),
        (RootSource::Stack, none, "looker", 3),
        (RootSource::FinalizerQueue, none, "", 0),
        (RootSource::FinalizerQueue, RootFlags::CRITICAL, "", 0),
        (RootSource::Jit, none, "constants", 0),
        (RootSource::Handle, none, "config", 1),
        (RootSource::ThreadStatic, none, "errno", 77),
        (RootSource::Handle, RootFlags::PINNED, "buffer", 3),
        (RootSource::Ephemeron, none, "", key),
        (RootSource::ToggleRef, counted, "peer", 5),
        (RootSource::ToggleRef, counted | weak, "idle peer", 6),
        (RootSource::Handle, weak, "", 7),
    ]
    .map(|(source, flags, name, key)| ((source, flags, name.to_owned()), key));
    assert_eq!(strong, HashMap::from_iter(expected[..10].to_vec()));
    assert_eq!(all, HashMap::from(expected));
    heap.detach(checker).unwrap();
}

#[test]
fn a_pinned_address_stays_valid_through_collections() {
    let heap = strict_heap();
    let pinned = heap.enter(|s| PinnedHandle::new(s, s.alloc_slice(b"foreign"), "buffer"));
    let address = heap.enter(|s| pinned.address(s));
    heap.collect();
    // SAFETY: the handle and the heap both live.
    assert_eq!(unsafe { address.cast::<[u8; 7]>().read() }, *b"foreign");
}

#[test]
fn a_hook_can_keep_objects_and_sweep_a_weak_table() {
    struct Table(Vec<RawGc>, crate::support::Log<usize>);
    impl CollectionHook for Table {
        fn after_marking(&mut self, marking: &mut Marking<'_>) {
            // SAFETY: `before_sweep` leaves only objects that have not been freed.
            unsafe { marking.resurrect(self.0[0]) };
        }

        fn before_sweep(&mut self, survivors: &Survivors) {
            // SAFETY: as above.
            self.0.retain(|&object| unsafe { survivors.contains(object) });
            self.1.push(self.0.len());
        }
    }
    let lengths = crate::support::Log::default();
    strict_heap().enter(|s| {
        inside(s, (), |s, ()| {
            let held = s.alloc(0u8);
            inside(s, held, |s, held| {
                let objects = [Gc::erase(s.alloc(s.alloc(1))), held.into(), s.alloc(2).into()];
                raw::add_hook(s, Table(objects.map(|it| it.into_raw()).into(), lengths.clone()));
            });
            s.collect_young();
        });
        s.collect();
        assert_eq!((lengths.take(), s.stats().live_objects), (vec![2, 1], 2));
    });
}

#[test]
fn handles_that_reuse_slots_keep_their_own_objects_and_no_others() {
    strict_heap().enter(|s| {
        let (mut held, mut random) = (vec![None::<(Handle<u32>, u32)>; 700], 1);
        for step in 0..10_000 {
            random = random * 75 % 65537;
            inside(s, (), |s, ()| {
                let first = Handle::new(s, s.alloc(step));
                if let Some((old, value)) = held[random % 700].replace((first.clone(), step)) {
                    assert_eq!(*old.get(s), value);
                }
            });
            if step % 1500 == 0 {
                s.collect_young();
            }
            if step % 4000 == 3999 {
                held[100..].fill(None);
                s.collect();
                assert_eq!(s.stats().live_objects, held.iter().flatten().count());
            }
        }
    });
}
