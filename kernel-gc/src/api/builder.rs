//! The settings of a heap.

use crate::{
    BuildError, Heap, Mode,
    collector::{Core, marker::crew::MOST_HELPERS},
    host::Host,
    memory::PAGE,
};
use alloc::{boxed::Box, sync::Arc};
use core::time::Duration;

const LEAST_LIMIT: usize = 16 << 10;

pub(crate) struct Settings {
    pub limit: usize,
    pub nursery: Option<usize>,
    pub generational: bool,
    pub stress: Option<u32>,
    pub verify: bool,
    pub defer_destructors: bool,
    pub safepoint_patience: Duration,
    pub collector_threads: Option<usize>,
    pub pause_goal: Option<Duration>,
}

type Hook = Option<Box<dyn Fn() + Send + Sync>>;

#[derive(Default)]
pub(crate) struct Hooks {
    pub finalizers_pending: Hook,
    pub full_collection_near: Hook,
}

/// Builds a [`Heap`]. The defaults need no tuning.
///
/// ```
/// use kernel_gc::{Heap, Shared};
///
/// let heap: Heap<Shared> = Heap::builder().limit(64 << 20).build()?;
/// # Ok::<(), kernel_gc::BuildError>(())
/// ```
#[must_use]
pub struct Builder {
    host: Arc<dyn Host>,
    settings: Settings,
    hooks: Hooks,
}

impl Builder {
    /// Starts from the defaults, on a host of your own.
    pub fn new(host: impl Host) -> Self {
        let settings = Settings {
            limit: usize::MAX,
            nursery: None,
            generational: true,
            stress: None,
            verify: false,
            defer_destructors: false,
            safepoint_patience: Duration::from_secs(1),
            collector_threads: None,
            pause_goal: None,
        };
        Self { host: Arc::new(host), settings, hooks: Hooks::default() }
    }

    /// Refuses allocations once the heap's pages, and what objects own outside them, would take
    /// more than `bytes` even after a full collection. At least 16 KiB. Only the roots of open
    /// scopes can take the heap past it.
    pub fn limit(mut self, bytes: usize) -> Self {
        self.settings.limit = bytes;
        self
    }

    /// Collects after every `bytes` of allocation, instead of adapting. From 2 KiB to 1 GiB.
    pub fn nursery(mut self, bytes: usize) -> Self {
        self.settings.nursery = Some(bytes);
        self
    }

    /// With `false`, every collection is a full one.
    pub fn generational(mut self, generational: bool) -> Self {
        self.settings.generational = generational;
        self
    }

    /// Aims to keep each pause below `goal`, at some cost in throughput. The nursery shrinks to fit,
    /// and full collections run in slices and on a collector thread. At least 10 µs.
    ///
    /// A pause is longer if the host asks for a [blocking collection](crate::Scope::collect), if
    /// memory runs out, or if one object that is not a slice takes longer to trace. The first and
    /// last pause of a full collection visit every root, and the last every weak reference.
    pub fn pause_goal(mut self, goal: Duration) -> Self {
        self.settings.pause_goal = Some(goal);
        self
    }

    /// The most threads that help to mark, up to 7. They start when a collection first has enough
    /// to share. The default is the host's [spare CPUs](Host::spare_cpus), up to 3. With 0, objects
    /// are traced only by the thread that collects.
    pub fn collector_threads(mut self, threads: usize) -> Self {
        self.settings.collector_threads = Some(threads);
        self
    }

    /// Collects at every `period`th allocation, overwrites what it frees, and holds that memory
    /// back for a while. For finding bugs in `unsafe` code, best with [`verify`](Self::verify).
    pub fn stress(mut self, period: u32) -> Self {
        self.settings.stress = Some(period);
        self
    }

    /// Checks every edge before and after each collection's marking, and panics with the owner and
    /// field of one that dangles or that a barrier missed.
    pub fn verify(mut self, verify: bool) -> Self {
        self.settings.verify = verify;
        self
    }

    /// With `true`, destructors run only in [`run_destructors`](crate::Scope::run_destructors), and
    /// their objects' memory is not reused before. Otherwise they run at the end of the collection,
    /// inside the allocation that caused it.
    pub fn defer_destructors(mut self, defer: bool) -> Self {
        self.settings.defer_destructors = defer;
        self
    }

    /// How long a collection waits for a thread before the host is warned with its name. The
    /// default is a second.
    pub fn safepoint_patience(mut self, patience: Duration) -> Self {
        self.settings.safepoint_patience = patience;
        self
    }

    /// Calls `hook` after a collection that has queued objects for their finalizers, once the world
    /// has restarted.
    pub fn on_finalizers_pending(mut self, hook: impl Fn() + Send + Sync + 'static) -> Self {
        self.hooks.finalizers_pending = Some(Box::new(hook));
        self
    }

    /// Calls `hook` once between full collections, when three quarters of the budget for the next
    /// are spent.
    pub fn on_full_collection_near(mut self, hook: impl Fn() + Send + Sync + 'static) -> Self {
        self.hooks.full_collection_near = Some(Box::new(hook));
        self
    }

    /// Makes the heap.
    pub fn build<M: Mode>(self) -> Result<Heap<M>, BuildError> {
        self.settings.check().map_err(BuildError::Setting)?;
        Core::new(self.host, self.settings, self.hooks, M::SHARED).map(Heap::from_core)
    }
}

impl Settings {
    fn check(&self) -> Result<(), &'static str> {
        Err(match *self {
            Self { limit: ..LEAST_LIMIT, .. } => "the heap's limit must be at least 16 KiB",
            Self { nursery: Some(bytes), .. } if !(PAGE..=1 << 30).contains(&bytes) => {
                "the nursery must be from 2 KiB to 1 GiB"
            }
            Self { nursery: Some(bytes), limit, .. } if bytes > limit => {
                "the nursery must not be larger than the heap's limit"
            }
            Self { collector_threads: Some(threads), .. } if threads > MOST_HELPERS => {
                "a heap has at most 7 collector threads"
            }
            Self { pause_goal: Some(goal), .. } if goal < Duration::from_micros(10) => {
                "the pause goal must be at least 10 µs"
            }
            Self { pause_goal: Some(_), generational: false, .. } => {
                "a pause goal needs a generational heap"
            }
            Self { stress: Some(0), .. } => "the stress period must be at least 1",
            Self { safepoint_patience: Duration::ZERO, .. } => {
                "the safepoint patience must be longer than zero"
            }
            _ => return Ok(()),
        })
    }

    /// Whether the heap must know which slots hold objects, whatever their type.
    pub fn tracks_all(&self) -> bool {
        self.verify || self.stress.is_some() || cfg!(feature = "heavy-protocol")
    }
}
