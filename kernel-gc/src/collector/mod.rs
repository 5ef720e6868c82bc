//! The collector: what a heap's threads share, and the steps of a collection.

pub(crate) mod ahead;
mod background;
pub(crate) mod cycle;
pub(crate) mod destructors;
pub(crate) mod marker;
mod nursery;
pub(crate) mod pacer;
pub(crate) mod pause;
mod prefault;
pub(crate) mod roots;
pub(crate) mod verifier;

use crate::{
    BuildError, Stats,
    api::builder::{Hooks, Settings},
    host::Host,
    memory::{
        PAGE,
        pages::Pages,
        region::{Region, Regions},
        space::Space,
    },
    profiling::Profiling,
    references::References,
    sync::AtomicUsize,
    threads::{
        attention::{Attention, SNAPSHOT},
        lock::{Guard, Lock},
        mutator::Mutator,
        world::World,
    },
};
use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::{ptr, sync::atomic::Ordering::Relaxed, time::Duration};
use marker::{Marker, crew::Crew};
use pacer::Pacer;
use profiler_api::{Detaching, Reason, SnapshotRequester};

/// One heap. It is boxed, and the `'static` on references to it stands for its life (I1).
pub(crate) struct Core {
    host: Arc<dyn Host>,
    pub settings: Settings,
    pub hooks: Hooks,
    /// Several threads may run at once.
    pub shared: bool,
    pub largest_object: usize,
    pub regions: Regions,
    pub world: World,
    pub crew: Option<Arc<Crew>>,
    pub remote: Arc<Remote>,
    /// Nonzero while the remembered set is not enough for a minor collection: a barrier could not
    /// tell what changed, or a collection was abandoned.
    pub must_be_full: AtomicUsize,
    state: Lock<State>,
}

/// What the heap's lock guards.
pub(crate) struct State {
    pub space: Space,
    pub mutators: Vec<&'static Mutator>,
    pub threads_ever: u32,
    pub references: References,
    pub marker: Box<Marker>,
    /// Marks that the next collection goes on from.
    pub ahead: Option<ahead::Ahead>,
    /// Memory outside the heap that a front end counts itself, for profilers.
    pub declared_external: usize,
    /// The full collection that is under way between pauses.
    background: Option<background::Background>,
    /// Its marker while there is none. A heap with a pause goal has it from the start.
    spare_marker: Option<Box<Marker>>,
    pub pacer: Pacer,
    /// Why the `COLLECT` flag was raised.
    pub wanted_for: Reason,
    pub profiling: Profiling,
    pub stats: Stats,
}

/// The part of a heap that others may keep after it has closed.
pub(crate) struct Remote {
    pub attention: Attention,
    closed: AtomicUsize,
}

impl SnapshotRequester for Remote {
    fn request_snapshot(&self) -> bool {
        self.attention.raise(SNAPSHOT);
        self.closed.load(Relaxed) == 0
    }
}

impl Core {
    pub fn new(
        host: Arc<dyn Host>,
        settings: Settings,
        hooks: Hooks,
        shared: bool,
    ) -> Result<Box<Self>, BuildError> {
        let pages =
            Pages::new(&*host, settings.pause_goal.is_some()).ok_or(BuildError::NoMemory)?;
        let regions = pages.regions;
        let space =
            Space::new(pages, settings.limit, settings.stress.is_some(), settings.tracks_all());
        let helpers = settings.collector_threads.unwrap_or_else(|| host.spare_cpus().min(3));
        let crew = (helpers > 0).then(|| Arc::new(Crew::new(Arc::clone(&host), helpers)));
        let state = State {
            pacer: Pacer::new(&settings, &space),
            marker: Marker::new(regions, crew.clone()),
            space,
            background: None,
            spare_marker: settings.pause_goal.map(|_| Marker::new(regions, None)),
            mutators: Vec::new(),
            threads_ever: 0,
            ahead: None,
            declared_external: 0,
            references: References::default(),
            wanted_for: Reason::Allocation,
            profiling: Profiling::new(&settings, host.now()),
            stats: Stats::default(),
        };
        Ok(Box::new(Self {
            host,
            largest_object: settings.limit.min(isize::MAX as usize / 2),
            settings,
            hooks,
            shared,
            regions,
            world: World::new(),
            crew,
            remote: Arc::new(Remote { attention: Attention::new(), closed: AtomicUsize::new(0) }),
            must_be_full: AtomicUsize::new(0),
            state: Lock::new(state),
        }))
    }

    #[inline]
    pub fn host(&self) -> &dyn Host {
        &*self.host
    }

    /// Tells this heap from every other that is open.
    #[inline]
    pub fn identity(&self) -> usize {
        ptr::from_ref(self).addr()
    }

    #[inline]
    pub fn lock(&self) -> Guard<'_, State> {
        self.state.lock(self.host())
    }

    fn lock_if_unwanted(&self) -> Option<Guard<'_, State>> {
        self.state.lock_if_unwanted(self.host())
    }

    pub fn lock_for_callbacks(&self) -> Guard<'_, State> {
        self.state.lock_for_callbacks(self.host())
    }

    pub fn now(&self) -> Duration {
        self.host.now()
    }

    /// Reports what is still unreported, and lets go of the profilers. No thread is in the heap.
    pub fn dismiss_profilers(&self) -> Vec<Detaching> {
        // Before anything that can unwind.
        self.crew.iter().for_each(|crew| crew.close());
        let state = &mut *self.lock_for_callbacks();
        state.report_allocations();
        state.abandon_background();
        state.announce_close();
        state.profiling.base.shutdown()
    }
}

impl State {
    pub fn for_each_mutator(&mut self, mut visit: impl FnMut(&'static Mutator, &mut Self)) {
        (0..self.mutators.len()).for_each(|index| visit(self.mutators[index], self));
    }
}

impl Core {
    pub fn stats(&self) -> Stats {
        let State { stats, space, .. } = &*self.lock();
        Stats {
            used_bytes: space.pages.used * PAGE,
            committed_bytes: space.pages.committed * PAGE,
            ..*stats
        }
    }

    /// Shuts the profilers down, runs every destructor, and gives the memory back.
    ///
    /// # Safety
    /// No thread is in the heap, and none uses it again.
    pub unsafe fn close(&self) {
        /// Frees the memory even if a destructor panics.
        struct Release<'a>(&'a Core);
        impl Drop for Release<'_> {
            fn drop(&mut self) {
                for mutator in self.0.lock().mutators.drain(..) {
                    // SAFETY: each record is a leaked box, and no thread is in the heap.
                    drop(unsafe { Box::from_raw(ptr::from_ref(mutator).cast_mut()) });
                }
                // SAFETY: the destructors are done, and what is left of the state owns no object.
                unsafe { Region::release_all(self.0.regions.0, self.0.host()) };
            }
        }
        /// Runs the destructors even if a `Describe` panics.
        struct Destroy<'a>(&'a Core);
        impl Drop for Destroy<'_> {
            fn drop(&mut self) {
                self.0.destroy_everything();
            }
        }
        self.remote.closed.store(1, Relaxed);
        self.lock().references.handles.disown();
        let _release = Release(self);
        let _destroy = Destroy(self);
        for outcome in self.dismiss_profilers().into_iter().map(Detaching::finish) {
            if let Err(fault) = outcome {
                self.host.warn(format_args!("{fault}"));
            }
        }
    }
}
