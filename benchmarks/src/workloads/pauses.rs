//! Pauses that must not grow with what is old. Each reports a median.

use crate::{
    measure::{Outcome, median_of, timed},
    setup::Setup,
};
use kernel_gc::{Finalizer, Local, Weak, WeakMap, prelude::*};
use std::time::Duration;

/// The minor pause after each thousand calls of `step`.
fn minor_pause<'s>(s: &mut Scope<'s>, mut step: impl FnMut(&mut Scope<'s>)) -> Duration {
    s.collect();
    median_of(201, || {
        (0..1000).for_each(|_| step(s));
        s.collect_young();
        s.stats().last_pause
    })
}

pub fn append(setup: &Setup, length: u32) -> Outcome {
    let work = |s: &mut Scope<'_>| {
        let list = s.alloc(GcVec::<Gc<u32>>::new());
        let append = |s: &mut _| {
            Scope::scope(s, list, |s: &mut Scope, list| {
                list.push(s, s.alloc(1u32));
                out(())
            })
        };
        (0..length).for_each(|_| append(s));
        let pause = minor_pause(s, append);
        (list.len() as u32, pause)
    };
    Outcome::new("append", setup.with_heap::<Local, _>(|heap| heap.enter(work)))
}

pub fn old_references(setup: &Setup, count: u32) -> Outcome {
    let work = |s: &mut Scope<'_>| {
        let (map, links) = (s.alloc(WeakMap::<u32>::new()), s.alloc(GcVec::<Weak<u32>>::new()));
        let hold = |value| {
            let object = s.alloc(value);
            map.insert(s, object, value);
            links.push(s, Weak::new(s, object));
            s.register_finalizer(object, Finalizer::Ordinary).expect("there is no limit");
            Handle::new(s, object)
        };
        let handles: Vec<_> = (0..count).map(hold).collect();
        let pause = minor_pause(s, |s| _ = s.alloc(0u32));
        ((handles.len() + map.count(s)) as u32, pause)
    };
    Outcome::new("old-references", setup.with_heap::<Local, _>(|heap| heap.enter(work)))
}

pub fn ephemerons(setup: &Setup, length: u32) -> Outcome {
    let work = |s: &mut Scope<'_>| {
        let map = s.alloc(WeakMap::<Gc<u32>>::new());
        // Each key is reached only through the entry before it, and the table scatters them.
        let _first = s.scope(map, |s, map| {
            out((0..length).fold(s.alloc(0u32), |value, index| {
                let key = s.alloc(index);
                map.insert(s, key, value);
                key
            }))
        });
        let time = median_of(5, || timed(|| s.collect()).1);
        (map.count(s) as u32, time)
    };
    Outcome::new("ephemerons", setup.with_heap::<Local, _>(|heap| heap.enter(work)))
}
