//! The collector's threads, and the board on which they meet the thread that collects.
//!
//! That leader *calls*, and marks on alone. Helpers *volunteer* as they wake, and the leader starts
//! a job with those that have. So it never waits for a thread that is asleep, or that never
//! started. A job ends when every worker rests and no mail is left.
//!
//! Between pauses a helper may run an *errand*, step by step, until that is done or is recalled.
//! It breaks off to *prefault* pages, which no pause waits for.
//!
//! ORDERING: the board's lock orders everything. The two atomics only say when to look at it.

use super::{
    Findings, Liveness, Marker,
    parallel::{OUTBOX, Share, Territory},
};
use crate::{
    host::Host,
    memory::{Address, kind::Kind, pointer},
    sync::{AtomicUsize, spin_loop},
    threads::lock::{Guard, Lock},
};
use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::{mem, ops::Range, ptr::NonNull, sync::atomic::Ordering::Relaxed, time::Duration};
use profiler_api::{Base, Event, event::Phase};

/// With more, most edges are mail.
pub(crate) const MOST_HELPERS: usize = 7;
pub(super) const INBOX: usize = 16 * OUTBOX;
/// Mail usually comes within this many turns, which is cheaper than a sleep.
const SPINS: usize = if cfg!(gc_loom) { 0 } else { 2000 };

/// The bytes in one call of [`Host::prefault`], which may hold up the process's other mappings.
const PREFAULT_STEP: usize = 256 << 10;

/// Does one step, and tells whether more remain.
type Errand = Box<dyn FnMut() -> bool>;

enum Task {
    Mark(Job, usize),
    Run(Errand),
    Prefault(Range<Address>),
}

#[derive(Clone, Copy)]
pub(super) struct Job {
    /// The call that it came of.
    call: u64,
    pub workers: usize,
    live: Liveness,
    pub kinds: NonNull<[Kind]>,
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

    pub(super) fn now(&self) -> Duration {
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

    /// Asks for volunteers.
    pub(super) fn call(self: &Arc<Self>) {
        let mut board = self.board();
        board.calling = true;
        self.rouse(&mut board);
    }

    /// Leaves an errand for a helper. None is posted or running.
    ///
    /// # Safety
    /// The errand may run on another thread until `recall` returns.
    pub unsafe fn post(self: &Arc<Self>, errand: Errand) {
        let mut board = self.board();
        board.errand = Some(errand);
        self.halted.store(0, Relaxed);
        self.rouse(&mut board);
    }

    /// Ends the errand after its current step. False if one has panicked.
    pub fn recall(&self) -> bool {
        self.halted.store(1, Relaxed);
        self.wait_for(|board| {
            board.errand = None;
            (!board.on_errand).then(|| !mem::take(&mut board.failed))
        })
    }

    fn run_errand(&self, mut errand: Errand) {
        struct Return<'a>(&'a Crew, bool, Duration);
        impl Drop for Return<'_> {
            fn drop(&mut self) {
                let mut board = self.0.board();
                (board.on_errand, board.failed) = (false, self.1);
                board.errand_time += self.0.now().saturating_sub(self.2);
                self.0.ring(&mut board);
            }
        }
        let mut failed = Return(self, true, self.now());
        let mut broken_off = false;
        while !broken_off && !self.is_halted() && errand() {
            broken_off = self.board().can_prefault();
            spin_loop();
        }
        // `recall` takes it from there, as it waits for this thread.
        let rest = Some(errand).filter(|_| broken_off);
        self.board().errand = rest;
        failed.1 = false;
    }

    /// Leaves memory for a helper to prefault, in place of what it has not got to.
    ///
    /// # Safety
    /// The range lies in one of the host's blocks until `close` returns.
    pub unsafe fn prefault(self: &Arc<Self>, mut range: Range<Address>) {
        let mut board = self.board();
        if range.contains(&board.cold.start) {
            range.start = board.cold.start;
        }
        board.cold = range;
        self.rouse(&mut board);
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

    /// Whether all helpers have volunteered, or if the leader is `impatient`, any.
    pub(super) fn has_volunteers(&self, impatient: bool) -> bool {
        let board = self.board();
        board.volunteers > 0 && (impatient || board.volunteers == board.threads)
    }

    /// Ends the call, if no job has.
    pub(super) fn hang_up(&self) {
        let mut board = self.board();
        board.end_call();
        self.ring(&mut board);
    }

    pub(super) fn start(&self, live: Liveness, kinds: &[Kind]) -> Job {
        let mut board = self.board();
        let job =
            Job { call: board.calls, workers: board.volunteers + 1, live, kinds: kinds.into() };
        (board.job, board.failed, board.found) = (Some(job), false, Findings::default());
        board.desks.iter_mut().for_each(|desk| desk.resting = false);
        self.halted.store(0, Relaxed);
        board.end_call();
        self.ring(&mut board);
        job
    }

    /// Gives the leader what the ended job has found. False if a worker failed.
    pub(super) fn finish(&self, found: &mut Findings) -> bool {
        let mut board = self.board();
        found.absorb(&mut board.found);
        !mem::take(&mut board.failed)
    }

    /// Makes the workers leave what they have in the gray sets.
    pub(super) fn halt(&self, failed: bool) {
        self.board().failed |= failed;
        self.halted.store(1, Relaxed);
    }

    pub(super) fn is_halted(&self) -> bool {
        self.halted.load(Relaxed) != 0
    }

    /// Delivers `edges` if every inbox has room, and fetches the worker's own mail. It waits until
    /// it can do one or the other, and tells whether it delivered.
    pub(super) fn exchange(
        &self,
        worker: usize,
        edges: &[Address],
        mail: &mut Vec<Address>,
    ) -> bool {
        self.wait_for(|board| {
            let job = board.job.expect("a job does not end while a worker works");
            mem::swap(mail, &mut board.desks[worker].inbox);
            let desks = &mut board.desks[..job.workers];
            let fits = desks.iter().all(|desk| desk.inbox.len() + edges.len() <= INBOX);
            match desks {
                _ if !fits => {}
                [_, _] => desks[1 - worker].inbox.extend_from_slice(edges),
                _ => edges.iter().for_each(|&edge| {
                    desks[Territory::parcel_of(job.live.regions, edge) % job.workers]
                        .inbox
                        .push(edge);
                }),
            }
            if (fits && !edges.is_empty()) || mail.len() > INBOX - OUTBOX {
                self.ring(board);
            }
            (fits || !mail.is_empty()).then_some(fits)
        })
    }

    /// Hands in what a worker has found since `since`, and waits for mail. False if the job ended.
    pub(super) fn rest(
        &self,
        job: &Job,
        worker: usize,
        found: &mut Findings,
        since: Duration,
        mail: &mut Vec<Address>,
    ) -> bool {
        let mut worked = Some(self.now().saturating_sub(since));
        self.wait_for(|board| {
            if board.job.is_none_or(|current| current.call != job.call) {
                return Some(false);
            }
            let desk = &mut board.desks[worker];
            desk.objects += found.objects;
            desk.time += worked.take().unwrap_or_default();
            board.found.absorb(found);
            mem::swap(mail, &mut desk.inbox);
            desk.resting = mail.is_empty();
            if board.desks[..job.workers].iter().all(|desk| desk.resting && desk.inbox.is_empty()) {
                board.job = None;
            } else if mail.is_empty() {
                return None;
            }
            self.ring(board);
            Some(!mail.is_empty())
        })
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
                    // SAFETY: the promise of `prefault`'s caller; `close` waits for this.
                    unsafe { self.host.prefault(pointer(range.start), range.len()) };
                    let mut board = self.board();
                    board.prefaulting = false;
                    self.ring(&mut board);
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
                _ if board.can_prefault() => {
                    let start = board.cold.start;
                    board.cold.start = board.cold.end.min(start + PREFAULT_STEP);
                    board.prefaulting = true;
                    return Some(Some(Task::Prefault(start..board.cold.start)));
                }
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
    fn can_prefault(&self) -> bool {
        !self.prefaulting && !self.cold.is_empty()
    }

    fn end_call(&mut self) {
        (self.calls, self.calling, self.volunteers) = (self.calls + 1, false, 0);
    }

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
