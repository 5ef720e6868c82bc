//! Measures the stack that collections take, on the graphs that would overflow a recursive marker.

use crate::{log, machine::stack};
use core::convert::Infallible;
use core::ops::ControlFlow::{Break, Continue};
use core::time::Duration;
use kernel_gc::{Builder, Ephemeron, Finalizer, Weak, host::Host, prelude::*};
use profilers::record::Settings;

const MOST_BYTES: usize = 16 << 10;

#[derive(Trace)]
struct Link<'gc> {
    next: Option<Gc<'gc, Link<'gc>>>,
    tooth: Option<Gc<'gc, Link<'gc>>>,
}

pub fn run(host: impl Host) {
    let heap: Heap = Builder::new(host).build().expect("the region holds a heap");
    heap.enter(|s| {
        let (mut plain, mut recorded) = (0, 0);
        for deepest in [&mut plain, &mut recorded] {
            s.scope((), |s, ()| {
                build_graphs(s);
                *deepest = stack::used_by(&mut || {
                    while !s.collect_for(Duration::from_millis(1)) {}
                    s.snapshot();
                });
                out(())
            });
            let discard = |_: &[u8]| Ok::<_, Infallible>(());
            s.attach(Settings::default().to_sink(4096, discard)).expect("the recorder attaches");
        }
        log!("stack: {plain} bytes for a collection, {recorded} with a recorded snapshot");
        assert!(plain.max(recorded) <= MOST_BYTES);
    });
}

/// A long comb, a slice wider than the mark stack, and a chain of ephemerons.
fn build_graphs(s: &mut Scope<'_>) {
    fn leaf<'s>(s: &Scope<'s>) -> Gc<'s, Link<'s>> {
        s.alloc(Link { next: None, tooth: None })
    }
    s.repeat((0u32, None::<Gc<Link>>), |s, (length, next)| {
        let link = Some(s.alloc(Link { next, tooth: Some(leaf(s)) }));
        out(if length < 20_000 { Continue((length + 1, link)) } else { Break(link) })
    });
    s.scope((), |s, ()| out(s.alloc_with(10_000, |_| leaf(s))));
    s.scope((), |s, ()| {
        let (first, mut key) = (leaf(s), None);
        let chain = s.alloc_with(1000, |_| {
            let value = leaf(s);
            Ephemeron::new(s, key.replace(value).unwrap_or(first), value)
        });
        let doomed = leaf(s);
        s.register_finalizer(doomed, Finalizer::Ordinary).expect("there is room");
        out((first, chain, Weak::new(s, doomed)))
    });
}
