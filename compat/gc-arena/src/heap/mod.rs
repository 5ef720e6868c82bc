//! An arena's heap: the mapping on [`kernel_gc::raw`].

mod cycle;
mod environment;
mod object;
mod root;
mod weak;
mod written;

use crate::{Collect, CollectionPhase, metrics::Metrics};
use kernel_gc::{
    AllocError, NoGc, Origin, RootSource,
    profiler_api::Generation,
    raw::{self, CollectionHook, Marking, RawGc, Resident, RootProvider, Survivors},
};
use object::CollectType;
use std::{
    alloc::Layout,
    cell::{Cell, RefCell},
    collections::HashSet,
    ptr::NonNull,
    rc::Rc,
    thread,
};
use weak::WeakTargets;
use written::Written;

pub(crate) struct Heap {
    cx: NoGc<'static>,
    metrics: Metrics,
    shared: Rc<Shared>,
    written: Written,
    /// What has been marked ahead of the sweep.
    marks: RefCell<Option<Survivors>>,
    /// Those marks may be incomplete.
    changed: Cell<bool>,
    /// Destructors are waiting.
    collecting: Cell<bool>,
    stress: bool,
    recorded: bool,
    resident: Resident,
}

/// What the collector's calls back need.
pub(crate) struct Shared {
    pub metrics: Metrics,
    pub weak: WeakTargets,
    root: Cell<Option<RawGc>>,
    resurrected: RefCell<HashSet<RawGc>>,
    /// What the last collection turned out to be.
    generation: Cell<Generation>,
}

/// Lets the collector hold what is not for other threads.
struct OnOwnThread<T>(T);

// SAFETY: the heap is a local one, so it never leaves its thread, and it has no others (F4).
unsafe impl<T> Send for OnOwnThread<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for OnOwnThread<T> {}

type ListRoots = fn(&Shared, &mut dyn FnMut(RawGc));

// SAFETY: each list holds objects that have not been freed, and no callback runs in a collection.
unsafe impl RootProvider for OnOwnThread<(Rc<Shared>, ListRoots)> {
    fn roots(&mut self, visit: &mut dyn FnMut(RawGc)) {
        let (shared, list) = &self.0;
        list(shared, visit);
    }
}

impl CollectionHook for OnOwnThread<Rc<Shared>> {
    fn after_marking(&mut self, marking: &mut Marking<'_>) {
        let full = marking.survivors().is_full();
        self.0.generation.set(if full { Generation::Full } else { Generation::Young });
        self.0.metrics.count_tombstones(self.0.weak.after_marking(marking));
    }
}

const ROOTS: [(RootSource, &str, ListRoots); 3] = [
    (RootSource::Static, "root", |shared, visit| shared.root.get().into_iter().for_each(visit)),
    (RootSource::FinalizerQueue, "resurrected", |shared, visit| {
        shared.resurrected.borrow().iter().copied().for_each(visit);
    }),
    // Empty while marking. It tells a scan why these objects are there.
    (RootSource::External, "weak pointers", |shared, visit| {
        shared.weak.kept.borrow().iter().copied().for_each(visit);
    }),
];

impl Heap {
    pub fn new() -> Self {
        let (stress, metrics) = (environment::wants_stress(), Metrics::new());
        // SAFETY: the heap is new and has no threads, holds only `CollectType`s, and is dropped last.
        let resident = unsafe { Resident::new(environment::build(stress)) };
        let cx = resident.no_gc();
        let shared = Rc::new(Shared {
            metrics: metrics.clone(),
            weak: WeakTargets::new(resident.numbering()),
            root: Cell::new(None),
            resurrected: RefCell::default(),
            generation: Cell::new(Generation::Young),
        });
        for (source, name, list) in ROOTS {
            let provider = OnOwnThread((Rc::clone(&shared), list));
            // SAFETY: the lists hold only objects of this heap (F1).
            unsafe { raw::add_roots(&cx, Origin::new(source, name), provider) };
        }
        raw::add_hook(&cx, OnOwnThread(Rc::clone(&shared)));
        let (written, marks, changed, collecting) = Default::default();
        let recorded = environment::record(&resident);
        Self {
            cx,
            metrics,
            shared,
            written,
            marks,
            changed,
            collecting,
            stress,
            recorded,
            resident,
        }
    }

    #[inline(always)]
    pub fn metrics(&self) -> &Metrics {
        &self.metrics
    }

    /// The value's pointers, if it has any, are this heap's (F1).
    #[inline(always)]
    pub fn allocate<T: Collect>(&self, value: T, name: impl Fn() -> &'static str) -> NonNull<T> {
        let bytes = const { raw::slot_bytes(Layout::new::<T>()) };
        let describe = || CollectType::of::<T>(name(), &self.shared);
        // SAFETY: the id, the size and the description are all `T`'s, and the value is written
        // before the heap is used again.
        unsafe {
            let slot = raw::allocate_by_id(&self.cx, CollectType::id::<T>(), bytes, describe);
            let slot = slot.unwrap_or_else(|error| out_of_memory(error)).as_ptr().cast::<T>();
            slot.write(value);
            self.metrics.count_object(bytes);
            slot
        }
    }

    #[inline(always)]
    pub fn barrier(&self, object: RawGc) {
        if !self.written.contains(object) {
            self.remember(object);
        }
    }

    #[inline(never)]
    fn remember(&self, object: RawGc) {
        // SAFETY: the callers have a branded pointer to the object, or it is the root.
        unsafe { raw::barrier(&self.cx, object.as_ptr().as_ptr()) };
        self.written.insert(object);
        self.changed.set(true);
    }

    #[inline]
    pub fn is_tombstone(&self, object: RawGc) -> bool {
        self.shared.weak.is_tombstone(object)
    }
}

#[cold]
fn out_of_memory(_: AllocError) -> ! {
    panic!("out of memory: the arena cannot grow, and cannot collect inside a callback")
}

impl Drop for Heap {
    fn drop(&mut self) {
        if self.recorded && self.shared.root.get().is_some() && !thread::panicking() {
            if self.phase() != CollectionPhase::Sleeping {
                self.finish_cycle(Generation::Full);
            }
            self.snapshot(false);
        }
        self.metrics.close();
    }
}
