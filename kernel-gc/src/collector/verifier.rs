//! The verifier: a second trace of the heap, as plain as can be, that shares none of the marker's
//! tricks. It runs before a collection, to find dangling edges, and again before anything is
//! freed, to find reachable objects that the marker missed.

use super::{State, marker::Liveness};
use crate::{
    memory::{Address, kind::KindId, space::Space, span::Span},
    profiling::{
        names::short_name,
        slots::{Found, Hold},
    },
    threads::root_stack::Extent,
    trace::visitor::Part,
};
use alloc::{format, string::String, vec::Vec};
use core::fmt;
use hashbrown::{HashMap, HashSet};
use profiler_api::Event;

/// What the verifier found wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VerifyError {
    /// What is wrong with the edge.
    pub fault: EdgeFault,
    /// Where the edge is: a type and its field, such as `Node.next`, or a root.
    pub owner: String,
    /// The type of the object that it leads to, or that was last there.
    pub target: String,
}

/// The ways in which an edge can be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EdgeFault {
    /// It leads to an object that has been freed, or to no object at all.
    Dangling,
    /// It leads from an old object to a young one, and was stored without a barrier.
    MissedBarrier,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { owner, target, .. } = self;
        match self.fault {
            EdgeFault::Dangling => write!(
                f,
                "dangling edge: {owner} points to a freed {target}; a hand-written `Trace` may have left it out"
            ),
            EdgeFault::MissedBarrier => {
                write!(
                    f,
                    "missed barrier: {owner} points to a young {target} that the collector was not told of"
                )
            }
        }
    }
}

impl core::error::Error for VerifyError {}

/// The span that `address` lies in, if that has objects.
fn span_at(space: &Space, address: Address) -> Option<Span> {
    let region = space.regions().find(address)?;
    let page = Some(region.page(address)).filter(|&page| page < region.frontier.get())?;
    (region.kinds[page].get() != KindId::NONE).then(|| Span::around(region, page))
}

fn type_at(space: &Space, address: Address) -> String {
    span_at(space, address)
        .map_or("object".into(), |span| short_name(space.kind(span.kind()).ty.name()))
}

/// Whether an object is there. A young one is certain only where its kind is tracked.
fn is_object(space: &Space, address: Address) -> bool {
    span_at(space, address).is_some_and(|span| {
        let (kind, granule) = (space.kind(span.kind()), span.region.granule(address));
        let young = !span.entry().doomed && (!kind.tracked || span.region.initialized.get(granule));
        span.slot_around(kind.stride, address) == address
            && (span.region.old.get().get(granule) || young)
    })
}

/// Checks one pointer. Every run must have been closed.
pub(crate) fn check(
    space: &Space,
    live: Option<Liveness>,
    target: Address,
    owner: impl FnOnce() -> String,
) -> Result<(), VerifyError> {
    let fault = match live {
        _ if !is_object(space, target) => EdgeFault::Dangling,
        Some(live) if !live.has(target) => EdgeFault::MissedBarrier,
        _ => return Ok(()),
    };
    Err(VerifyError { fault, owner: owner(), target: type_at(space, target) })
}

/// Checks every edge that the roots reach; with `live`, also that its target is marked.
pub(super) fn verify(state: &mut State, live: Option<Liveness>) -> Result<(), VerifyError> {
    let State { space, references, mutators, profiling, .. } = state;
    let (mut seen, mut work, mut result) = (HashSet::new(), Vec::new(), Ok(()));
    references.for_each_root(mutators, Extent::Inspect, &mut |holder, root| {
        if result.is_ok() {
            result = check(space, live, root, || {
                format!("the {} root {:?}", holder.source, holder.name)
            });
            work.extend(seen.insert(root).then_some(root));
        }
    });
    result?;
    // The edges of ephemerons whose keys have not been seen, by key.
    let mut waiting: HashMap<Address, Vec<(Address, Found)>> = HashMap::new();
    while let Some(object) = work.pop() {
        let mut edges = waiting.remove(&object).unwrap_or_default();
        let ty = &space.kind(space.regions().of(object).kind_at(object)).ty;
        // SAFETY: `check` found an object there.
        unsafe { ty.inspect(object, &mut |found| edges.push((object, found))) };
        for (owner, found) in edges {
            let Some(target) = found.target else { continue };
            let name = || match found.part {
                Some(Part::Field(name)) => format!("{}.{name}", type_at(space, owner)),
                Some(Part::Index(index)) => format!("{}[{index}]", type_at(space, owner)),
                _ => type_at(space, owner),
            };
            match found.hold {
                Hold::Weak => check(space, None, target, name)?,
                Hold::While(key) if !seen.contains(&key) => {
                    waiting.entry(key).or_default().push((owner, found))
                }
                _ => {
                    let checked = check(space, live, target, name);
                    if checked.as_ref().is_err_and(|error| error.fault == EdgeFault::MissedBarrier)
                    {
                        let (class, value) =
                            (profiling.class_at(space, owner), space.regions().id(target));
                        let (object, offset) = (
                            space.regions().id(owner),
                            found.slot.wrapping_sub(owner).try_into().ok(),
                        );
                        profiling.base.event(&Event::MissingRemembered {
                            object,
                            class,
                            offset,
                            value,
                        });
                    }
                    checked?;
                    work.extend(seen.insert(target).then_some(target));
                }
            }
        }
    }
    Ok(())
}
