//! The host's own look at the heap: the same walk that feeds profilers.

use crate::{Mode, Scope, collector::pause::Request};
use alloc::{borrow::ToOwned, string::String};
use core::ops::ControlFlow;
use profiler_api::{HeapView, Interest, ObjectId, Reason, Scans, Step, Strength};
use smallvec::SmallVec;

const MOST_REFERENCES: usize = 128;

/// One call of [`Scope::walk_heap`]. An object with more than 128 references takes several.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct WalkedObject<'a> {
    /// Its id.
    pub id: ObjectId,
    /// The class that the runtime gave it, or else its Rust type.
    pub class: &'a str,
    /// The bytes that it takes in the heap.
    pub size: u64,
    /// The objects that it keeps alive, each with the offset of its slot if that lies inside it.
    pub references: &'a [(ObjectId, Option<u32>)],
    /// This is the first call for the object.
    pub first: bool,
    /// This is the last call for the object.
    pub last: bool,
}

impl<M: Mode> Scope<'_, M> {
    /// Runs a full collection, and lends `look` the heap as a profiler would see it, before the
    /// world restarts. `interest` chooses descriptions and weak roots.
    pub fn view_heap<R>(&mut self, interest: Interest, look: impl FnOnce(HeapView<'_>) -> R) -> R {
        let request = Request { inspected: true, ..Request::full(Reason::Requested) };
        let (core, mut look, mut result) = (self.mutator.core, Some(look), None);
        let collected = self.mutator.collect_and(self.top.get(), request, &mut |state| {
            result = look.take().map(|look| state.view(core, interest, look));
        });
        collected.unwrap_or_else(|fault| panic!("{fault}"));
        result.expect("a requested collection runs")
    }

    /// Runs a full collection, and shows `visit` every live object until it breaks.
    pub fn walk_heap(&mut self, mut visit: impl FnMut(&WalkedObject<'_>) -> ControlFlow<()>) {
        let mut references = SmallVec::<[_; MOST_REFERENCES]>::new();
        let (mut id, mut class, mut size, mut first) =
            (ObjectId::default(), String::new(), 0, true);
        let step = |step: Step<'_>| {
            let next = match step {
                Step::Start(object) => {
                    (id, size, first) = (object.id, object.size, true);
                    object.class.name.clone_into(&mut class);
                    return ControlFlow::Continue(());
                }
                Step::Field(field) if field.strength == Strength::Weak => {
                    return ControlFlow::Continue(());
                }
                Step::Field(field) => Some((field.target, field.offset)),
                Step::End => None,
            };
            if next.is_none() || references.len() == MOST_REFERENCES {
                let (class, last) = (&*class, next.is_none());
                visit(&WalkedObject { id, class, size, references: &references, first, last })?;
                references.clear();
                first = false;
            }
            references.extend(next);
            ControlFlow::Continue(())
        };
        let walked = self.view_heap(Interest::NONE.scans(Scans::All), |mut heap| heap.walk(step));
        walked.expect("the host's view offers a scan");
    }
}
