//! The collector's threads, and the board on which they meet the thread that collects.
//!
//! ORDERING: the board's lock orders everything. The two atomics only say when to look at it.

mod errand;
mod job;

pub(super) use job::Job;

use super::{
    Findings, Marker,
    parallel::{OUTBOX, Share},
};
use crate::{
    host::Host,
    memory::Address,
    sync::{AtomicUsize, spin_loop},
    threads::lock::{Guard, Lock},
};
use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::{mem, ops::Range, sync::atomic::Ordering::Relaxed, time::Duration};
use errand::Errand;
use profiler_api::{Base, Event, event::Phase};

/// With more, most edges are mail.
pub(crate) const MOST_HELPERS: usize = 7;
pub const INBOX: usize = 16 * OUTBOX;
/// Mail usually comes within this many turns, which is cheaper than a sleep.
const SPINS: usize = if cfg!(gc_loom) { 0 } else { 2000 };

enum Task {
    Mark(Job, usize),
    Run(Errand),
    Prefault(Range<Address>),
}

/// A worker's place on the board. The leader's is the first.
#[derive(Default)]
struct Desk {
    inbox: Vec<Address>,
    resting: bool,
    /// What it has done since profilers were last told.
    objects: usize,
    time: Duration,
}

#[derive(Default)]
struct Board {
    /// Counts the calls that have ended, with a job or without.
    calls: u64,
    calling: bool,
    volunteers: usize,
    job: Option<Job>,
    desks: Vec<Desk>,
    found: Findings,
    failed: bool,
    /// The errand that nobody has taken yet, and whether a helper is on one.
    errand: Option<Errand>,
    on_errand: bool,
    /// The time spent on errands since profilers were last told.
    errand_time: Duration,
    /// The memory that is still to prefault, and whether a helper is at it.
    cold: Range<Address>,
    prefaulting: bool,
    threads: usize,
    /// The threads that profilers know of.
    announced: usize,
    /// Someone waits in the host.
    sleepers: bool,
    closed: bool,
}

pub(crate) struct Crew {
    host: Arc<dyn Host>,
    most_threads: usize,
    board: Lock<Board>,
    version: AtomicUsize,
    halted: AtomicUsize,
}

// SAFETY: the board is behind its lock. A job's workers read the heap only while the world is
// stopped for it, each object on one thread, and write only their own territory's bits.
unsafe impl Send for Crew {}
// SAFETY: as above.
unsafe impl Sync for Crew {}

impl Crew {
    /// A crew whose threads start when they are first called.
    pub fn new(host: Arc<dyn Host>, most_threads: usize) -> Self {
        let (version, halted) = (AtomicUsize::new(0), AtomicUsize::new(0));
        Self { host, most_threads, board: Lock::new(Board::default()), version, halted }
    }

    pub fn now(&self) -> Duration {
        self.host.now()
    }

    fn board(&self) -> Guard<'_, Board> {
        self.board.lock(&*self.host)
    }

    /// Tells those who wait that the board has changed.
    fn ring(&self, board: &mut Board) {
        self.version.store(self.version.load(Relaxed).wrapping_add(1), Relaxed);
        if mem::take(&mut board.sleepers) {
            self.host.wake_all();
        }
    }

    fn wait_for<R>(&self, mut ready: impl FnMut(&mut Board) -> Option<R>) -> R {
        let mut spins = SPINS != 0;
        loop {
            let mut board = self.board();
            if let Some(result) = ready(&mut board) {
                return result;
            }
            board.sleepers |= !spins;
            let seen = self.version.load(Relaxed);
            drop(board);
            let changed = || self.version.load(Relaxed) != seen;
            spins = match spins {
                true => (0..SPINS).inspect(|_| spin_loop()).any(|_| changed()),
                false => self.host.wait_until(&changed, None) && SPINS != 0,
            };
        }
    }

    /// Wakes the helpers, and starts those that are missing.
    fn rouse(self: &Arc<Self>, board: &mut Board) {
        self.ring(board);
        while board.threads < self.most_threads && board.add_desks() {
            let crew = Arc::clone(self);
            if !self.host.spawn(Box::new(move || crew.serve())) {
                break;
            }
            board.threads += 1;
        }
    }

    pub fn is_halted(&self) -> bool {
        self.halted.load(Relaxed) != 0
    }

    /// The life of a helper thread. It touches the heap only in tasks, so nobody waits for its end.
    fn serve(self: Arc<Self>) {
        struct Leave<'a>(&'a Crew);
        impl Drop for Leave<'_> {
            fn drop(&mut self) {
                self.0.board().threads -= 1;
            }
        }
        let _leave = Leave(&self);
        let (mut share, mut marker) = (Share::new(&self), None);
        while let Some(mine) = share.take() {
            share = match self.next_task() {
                None => None,
                Some(Task::Run(errand)) => {
                    self.run_errand(errand);
                    Some(mine)
                }
                Some(Task::Prefault(range)) => {
                    self.run_prefault(range);
                    Some(mine)
                }
                Some(Task::Mark(job, worker)) => {
                    let marker = marker.get_or_insert_with(|| Marker::new(job.live.regions, None));
                    marker.reset(job.live);
                    marker.take_part(&job, worker, mine)
                }
            };
        }
    }

    /// Volunteers for each call, until one ends with a job or an errand comes. `None` if the heap has closed.
    fn next_task(&self) -> Option<Task> {
        let mut volunteered = None;
        self.wait_for(|board| {
            match (board.job, volunteered) {
                _ if board.closed => return Some(None),
                (Some(job), Some((call, worker))) if job.call == call => {
                    return Some(Some(Task::Mark(job, worker)));
                }
                (_, Some((call, _))) if call == board.calls => {}
                _ if board.calling => {
                    board.volunteers += 1;
                    volunteered = Some((board.calls, board.volunteers));
                }
                _ if board.can_prefault() => return Some(Some(Task::Prefault(board.take_cold()))),
                _ if board.errand.is_some() && !board.on_errand => {
                    board.on_errand = true;
                    return Some(board.errand.take().map(Task::Run));
                }
                _ => {}
            }
            None
        })
    }

    /// Lets the threads end.
    pub fn close(&self) {
        self.recall();
        self.wait_for(|board| {
            board.closed = true;
            (!board.prefaulting).then(|| self.ring(board))
        });
    }

    /// The collector threads that profilers have been told of.
    pub fn announced(&self) -> impl Iterator<Item = u32> + use<> {
        1..=self.board().announced as u32
    }

    /// Tells profilers of new threads, and of what each worker has done since the last time.
    pub fn report(&self, base: &mut Base, phase: Phase, time_ns: u64) {
        let board = &mut *self.board();
        for worker in board.announced + 1..=board.threads {
            base.event(&Event::WorkerStarted { worker: worker as u32 });
            board.announced = worker;
        }
        if matches!(phase, Phase::BackgroundMark | Phase::BackgroundSweep)
            && !board.errand_time.is_zero()
        {
            let work_ns = mem::take(&mut board.errand_time).as_nanos() as u64;
            base.event(&Event::Joined { worker: 1, phase, objects: 0, work_ns, time_ns });
        }
        for (worker, desk) in (0..).zip(&mut board.desks).filter(|(_, desk)| desk.objects > 0) {
            let (objects, work) = (mem::take(&mut desk.objects) as u64, mem::take(&mut desk.time));
            base.event(&Event::Joined {
                worker,
                phase,
                objects,
                work_ns: work.as_nanos() as u64,
                time_ns,
            });
        }
    }
}

impl Board {
    /// Makes desks for the leader and one more thread. False if there is no memory for them.
    fn add_desks(&mut self) -> bool {
        while self.desks.len() < self.threads + 2 {
            let mut inbox = Vec::new();
            if self.desks.try_reserve(1).and(inbox.try_reserve_exact(INBOX)).is_err() {
                return false;
            }
            self.desks.push(Desk { inbox, ..Desk::default() });
        }
        true
    }
}
