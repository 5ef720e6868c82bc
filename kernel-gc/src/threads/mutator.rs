//! The record of one thread's use of the heap, and its comings and goings.
//!
//! Records outlast their entries, so a thread that enters again finds its cursors as it left them.

use super::{
    attention::Attention, barrier::Home, lanes::Lanes, root_stack::RootStack, world::MAX_MUTATORS,
};
use crate::{
    collector::{Core, State},
    profiling::{allocations::Watch, samples::Sampler},
    references::handle_slot::Slot,
    sync::{AtomicUsize, UnsafeCell},
};
use alloc::{boxed::Box, string::String, vec::Vec};
use core::{
    cell::{Cell, RefCell},
    num::NonZeroUsize,
    sync::atomic::Ordering::{Acquire, Relaxed, Release},
};
use profiler_api::{Event, ThreadId};

/// A new thread takes over another's idle record once this many are idle.
const MAX_IDLE: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    /// No thread has it.
    Idle,
    /// Collections wait for it.
    Running,
    /// It has roots, but collections go on without it.
    Blocked,
    /// Blocked, and running destructors.
    Destroying,
}

/// Written under the heap's lock, while the record is idle.
pub(crate) struct Thread {
    pub key: NonZeroUsize,
    pub id: ThreadId,
    pub name: String,
}

/// Apart from `status` and `thread`, a record belongs to its thread while that runs, and to the
/// holder of the heap's lock while it is idle or the world is stopped (I5).
#[repr(C)]
pub struct Mutator {
    pub(crate) home: Home,
    pub(crate) attention: &'static Attention,
    pub(crate) lanes: Lanes,
    pub(crate) core: &'static Core,
    pub(crate) roots: RootStack,
    /// What profilers and the stress mode want of allocation. Changed in pauses.
    pub(crate) watch: Cell<Watch>,
    pub(crate) sampler: Sampler,
    /// Bytes in the runs closed since the last collection.
    pub(crate) allocated: Cell<usize>,
    /// Bytes outside the heap that the space has not been told of yet.
    pub(crate) external_debt: Cell<usize>,
    /// What `note_external` has declared since the last collection.
    pub(crate) external_growth: Cell<usize>,
    /// Counts collections, so that code can tell whether one has run.
    pub(crate) pauses: Cell<u32>,
    /// Slots for plain handles, so that making one takes no lock. Every pause takes them back.
    pub(crate) spare_slots: RefCell<Vec<Slot>>,
    pub(crate) thread: RefCell<Thread>,
    status: AtomicUsize,
    /// Stands for the plain cells above, which loom cannot see.
    witness: UnsafeCell<()>,
}

impl Mutator {
    pub(crate) fn status(&self) -> Status {
        // ORDERING: Acquire sees what the last thread did before it released an idle record.
        [Status::Idle, Status::Running, Status::Blocked, Status::Destroying]
            [self.status.load(Acquire)]
    }

    /// Says that the caller is using the record, so that loom checks its right to (I5).
    #[inline(always)]
    pub(crate) fn touch(&self) {
        self.witness.get_mut().with(|_| ());
    }

    /// Runs `work` with a running mutator for this thread.
    ///
    /// # Panics
    /// If the thread is in the heap already and is not blocked, or no page is left for its roots.
    pub(crate) fn enter<R>(core: &'static Core, work: impl FnOnce(&'static Self) -> R) -> R {
        Self::begin(core).run(work)
    }

    /// Runs `work` with a mutator that has just begun, and exits.
    pub(crate) fn run<R>(&'static self, work: impl FnOnce(&'static Self) -> R) -> R {
        struct Exit(&'static Mutator);
        impl Drop for Exit {
            fn drop(&mut self) {
                self.0.exit();
            }
        }
        let exit = Exit(self);
        let result = work(exit.0);
        exit.0.report_samples();
        result
    }

    pub(crate) fn begin(core: &'static Core) -> &'static Self {
        Self::try_begin(core).expect("out of memory: no page is left for a thread's roots")
    }

    pub(crate) fn try_begin(core: &'static Core) -> Option<&'static Self> {
        let mutator = Self::take(core, &mut core.lock_for_callbacks())?;
        let crowded = core.world.join(core.host());
        mutator.status.store(Status::Running as usize, Relaxed);
        if crowded && !core.shared {
            mutator.exit();
            panic!("{ENTERED_TWICE}");
        }
        mutator.touch();
        Some(mutator)
    }

    pub(crate) fn exit(&self) {
        self.touch();
        self.roots.publish(self.roots.bottom());
        self.status.store(Status::Idle as usize, Release);
        self.core.world.leave(self.core.host());
    }

    /// Finds or makes a record for this thread, and marks it blocked.
    fn take(core: &'static Core, state: &mut State) -> Option<&'static Self> {
        let key = core.host().current_thread();
        let with = |status| state.mutators.iter().copied().filter(move |m| m.status() == status);
        let is_mine = |mutator: &&Self| mutator.thread.borrow().key == key;
        assert!(!with(Status::Running).any(|mutator| is_mine(&mutator)), "{ENTERED_TWICE}");
        let mutator = match with(Status::Idle).find(is_mine) {
            Some(mutator) => mutator,
            None => {
                let spare = with(Status::Idle).nth(MAX_IDLE - 1);
                Self::bind(core, state, key, spare)?
            }
        };
        mutator.status.store(Status::Blocked as usize, Relaxed);
        Some(mutator)
    }

    #[cold]
    fn bind(
        core: &'static Core,
        state: &mut State,
        key: NonZeroUsize,
        spare: Option<&'static Self>,
    ) -> Option<&'static Self> {
        // A thread that enters again from a blocking region keeps its id.
        let known = state.thread_with(|thread| thread.key == key);
        let id = known.unwrap_or(ThreadId::new(state.threads_ever + 1));
        let thread = Thread { key, id, name: core.host().thread_name().unwrap_or_default() };
        let mutator = match spare {
            Some(mutator) => {
                mutator.close_runs(state);
                let gone = mutator.thread.replace(thread).id;
                if state.thread_with(|thread| thread.id == gone).is_none() {
                    state.profiling.base.event(&Event::ThreadDetached { thread: gone });
                }
                mutator
            }
            None => Self::create(core, state, thread)?,
        };
        if known.is_none() {
            state.threads_ever += 1;
            let name = &mutator.thread.borrow().name;
            state.profiling.base.event(&Event::ThreadAttached { thread: id, name });
        }
        Some(mutator)
    }

    fn create(core: &'static Core, state: &mut State, thread: Thread) -> Option<&'static Self> {
        assert!(state.mutators.len() < MAX_MUTATORS, "a heap has too many threads");
        let roots = RootStack::new(&mut state.space, core.host())?;
        let mutator = Box::leak(Box::new(Self {
            home: Home::new(core.regions.0),
            attention: &core.remote.attention,
            lanes: Lanes::new(),
            core,
            roots,
            watch: Cell::new(state.profiling.watch),
            sampler: Sampler::new(thread.id),
            allocated: Cell::new(0),
            external_debt: Cell::new(0),
            external_growth: Cell::new(0),
            pauses: Cell::new(0),
            spare_slots: RefCell::default(),
            thread: RefCell::new(thread),
            status: AtomicUsize::new(Status::Idle as usize),
            witness: UnsafeCell::new(()),
        }));
        state.mutators.push(mutator);
        Some(mutator)
    }

    /// Lets collections run during `work`. The top of the root stack must have been published.
    pub(crate) fn blocked<R>(&self, status: Status, work: impl FnOnce() -> R) -> R {
        struct Return<'a>(&'a Mutator);
        impl Drop for Return<'_> {
            fn drop(&mut self) {
                let Mutator { core, status, .. } = self.0;
                if core.world.join(core.host()) && !core.shared {
                    // Only interleaved coroutines get here. A panic could be caught in the scope.
                    core.host().fatal(format_args!("{ENTERED_TWICE}"));
                }
                status.store(Status::Running as usize, Relaxed);
                self.0.touch();
            }
        }
        self.touch();
        self.status.store(status as usize, Relaxed);
        self.core.world.leave(self.core.host());
        let _return = Return(self);
        work()
    }

    /// The caller holds the heap's lock, which guards `thread` and its borrow flag.
    pub(crate) fn thread_id(&self, _locked: &State) -> ThreadId {
        self.thread.borrow().id
    }
}

const ENTERED_TWICE: &str =
    "a thread entered a heap that it is in already; use the open scope, or enter inside `blocking`";

impl State {
    fn thread_with(&self, test: impl Fn(&Thread) -> bool) -> Option<ThreadId> {
        let mut threads = self.mutators.iter().map(|mutator| mutator.thread.borrow());
        threads.find(|thread| test(thread)).map(|thread| thread.id)
    }
}
