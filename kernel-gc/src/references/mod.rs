//! What refers to objects from outside the graph of strong edges: handles, the embedder's roots,
//! weak references, ephemerons and finalizers.

pub(crate) mod ephemeron;
pub(crate) mod finalization;
pub(crate) mod handle;
pub(crate) mod handle_slot;
pub(crate) mod handle_table;
pub(crate) mod registry;
pub(crate) mod roots;
pub(crate) mod weak;

use crate::{
    collector::marker::Liveness,
    raw::{CollectionHook, Registration, RootProvider},
};
use alloc::{boxed::Box, vec::Vec};
use finalization::Finalization;
use handle_table::HandleTable;
use profiler_api::{Base, event::HandleKind};
use roots::Origin;
use weak::WeakLinks;

/// When a weak reference lets go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weakness {
    /// As soon as its target is unreachable, before any finalizer can resurrect that.
    Short,
    /// Only when its target is freed, so it tracks resurrection.
    Long,
}

impl Weakness {
    fn kind(self) -> HandleKind {
        match self {
            Self::Short => HandleKind::WeakShort,
            Self::Long => HandleKind::WeakLong,
        }
    }
}

#[derive(Default)]
pub(crate) struct References {
    pub handles: HandleTable,
    pub providers: Vec<(Registration, Origin, Box<dyn RootProvider>)>,
    pub hooks: Vec<(Registration, Box<dyn CollectionHook>)>,
    pub finalization: Finalization,
    /// By `Weakness`.
    weak: [WeakLinks; 2],
    registrations: u64,
}

impl References {
    pub fn next_registration(&mut self) -> Registration {
        self.registrations += 1;
        Registration(self.registrations)
    }

    /// Clears the references of this weakness whose targets are not marked.
    pub fn clear_weak(&mut self, weakness: Weakness, live: Liveness, base: &mut Base) {
        self.handles.clear_weak(weakness, live, base);
        self.weak[weakness as usize].clear(weakness, live, base);
    }

    /// Forgets what has died. The rest is old from now on.
    pub fn prune(&mut self, live: Liveness) {
        self.weak.iter_mut().for_each(|links| links.prune(live));
        self.handles.promote();
        self.finalization.promote();
    }
}
