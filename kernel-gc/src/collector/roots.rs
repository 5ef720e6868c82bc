//! The one enumeration of roots, for the marker, the verifier and profilers alike.

use crate::{
    memory::Address,
    references::References,
    threads::{mutator::Mutator, root_stack::Extent},
};
use profiler_api::{RootFlags, RootSource};

/// What holds a root.
pub(crate) struct Holder<'a> {
    pub source: RootSource,
    pub flags: RootFlags,
    pub key: u64,
    pub name: &'a str,
}

pub(crate) type VisitRoot<'a> = dyn FnMut(&Holder<'_>, Address) + 'a;

impl References {
    /// Visits the strong roots. The world is stopped.
    pub fn for_each_root(
        &mut self,
        mutators: &[&Mutator],
        extent: Extent,
        visit: &mut VisitRoot<'_>,
    ) {
        let all = extent != Extent::New;
        self.handles.for_each(all, false, visit);
        for (_, origin, provider) in &mut self.providers {
            let holder = origin.holder(RootFlags::NONE);
            provider.roots(&mut |root| visit(&holder, root.address()));
        }
        for mutator in mutators {
            let thread = mutator.thread.borrow();
            let (key, name) = (thread.id.get().into(), &*thread.name);
            let holder = Holder { source: RootSource::Stack, flags: RootFlags::NONE, key, name };
            mutator.touch();
            mutator.roots.for_each(extent, |root| visit(&holder, root));
        }
        // What an earlier collection queued is old.
        if all {
            self.finalization.for_each_queued(visit);
        }
    }
}
