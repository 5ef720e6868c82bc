//! Threaded delivery. The heap encodes and queues; the profiler's own thread plays the queue.
//!
//! - T1: the heap waits for the profiler only to attach and to finish it, and only to a deadline.
//! - T2: no profiler's code runs under a lock that the heap takes.
//! - T3: chunks arrive whole, once and in order, and the last is an end chunk.
//! - T4: once the heap has given up, the thread begins no more reports.

mod store;
mod sync;
mod worker;

use alloc::boxed::Box;
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::mem;
use core::sync::atomic::Ordering;
use core::time::Duration;
use std::io;
use std::path::PathBuf;
use std::time::Instant;

use store::{Parcel, Store};
use sync::{AtomicBool, Condvar, Mutex, MutexGuard, Sender, lock};

use super::{Consumer, Finished, Trouble};
use crate::wire::{Chunk, ChunkKind, Encoder, Outlet, end_chunk};
use crate::{Attachment, FaultKind, Interest};

/// Enough for an interpreter in a debug build. Only the pages that are used take memory.
const STACK_SIZE: usize = if cfg!(gc_loom) { 256 << 10 } else { 8 << 20 };
/// An attach waits at least this long, whatever the patience.
const LEAST_START: Duration = Duration::from_secs(5);

/// How far a threaded profiler may fall behind its heap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Bytes that may wait for it in memory. By default, 16 MiB.
    pub memory: usize,
    /// Bytes more that may wait in a temporary file. Past them it is detached, and its output is
    /// marked incomplete. By default, 4 GiB.
    pub spill: u64,
    /// Where that file goes. By default, the system's directory for temporary files.
    pub spill_directory: Option<PathBuf>,
    /// How long a detach, or the heap's shutdown, waits for it to take its next chunk of input, or
    /// to finish. By default, 30 seconds. It does not apply if it is [metered](Attachment::metered).
    pub patience: Duration,
    /// How long they wait in all, even if it makes progress. By default, 10 minutes.
    pub deadline: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            memory: 16 << 20,
            spill: 4 << 30,
            spill_directory: None,
            patience: Duration::from_secs(30),
            deadline: Duration::from_secs(600),
        }
    }
}

/// What the profiler's thread last said.
enum State {
    Starting,
    Running { interest: Interest, chunk_size: usize },
    Done(Finished),
    Failed(Trouble),
}

struct Shared {
    store: Store,
    state: Mutex<State>,
    changed: Condvar,
    /// Set by the heap when it stops caring (T4).
    abandoned: AtomicBool,
    /// When the profiler last took a chunk. It orders nothing, so loom need not see it.
    progressed: std::sync::Mutex<Instant>,
}

impl Shared {
    fn publish(&self, state: State) {
        *lock(&self.state) = state;
        self.changed.notify_one();
    }

    fn is_abandoned(&self) -> bool {
        // Relaxed: the flag publishes no data. Whoever learns that the detach has returned is
        // ordered after the store by that, and so sees it.
        self.abandoned.load(Ordering::Relaxed)
    }

    fn progressed(&self) -> std::sync::MutexGuard<'_, Instant> {
        self.progressed.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    /// Opens a parcel for the profiler, which counts as its progress.
    fn take<'a>(&self, parcel: &'a Parcel, buffer: &'a mut Vec<u8>) -> io::Result<Chunk<'a>> {
        *self.progressed() = Instant::now();
        self.store.open(parcel, buffer)
    }

    /// The state, once it is `ready` or no time is `left` (T1).
    fn wait(
        &self,
        left: impl Fn() -> Duration,
        ready: fn(&State) -> bool,
    ) -> MutexGuard<'_, State> {
        let mut state = lock(&self.state);
        loop {
            let left = left();
            if ready(&state) || left.is_zero() {
                return state;
            }
            let woken = self.changed.wait_timeout(state, left);
            state = woken.unwrap_or_else(std::sync::PoisonError::into_inner).0;
        }
    }
}

/// Starts the profiler's thread, and waits for it to take its options.
pub(super) fn start(attachment: Attachment, limits: &Limits) -> Result<Box<dyn Consumer>, Trouble> {
    let shared = Arc::new(Shared {
        store: Store::new(limits.clone()),
        state: Mutex::new(State::Starting),
        changed: Condvar::new(),
        abandoned: AtomicBool::new(false),
        progressed: Instant::now().into(),
    });
    let deadline = limits.deadline.max(limits.patience);
    let patience = if attachment.metered { deadline } else { limits.patience };
    let (queue, receiver) = sync::channel();
    let far = shared.clone();
    let thread = sync::thread::Builder::new().name("gc-profiler".into()).stack_size(STACK_SIZE);
    thread.spawn(move || worker::run(attachment, &receiver, &far)).map_err(|error| {
        Trouble::new(FaultKind::Failed, format!("its thread cannot start: {error}"))
    })?;
    let link = Link { shared, queue, patience, deadline, ended: None };
    let (start, patience) = (Instant::now(), patience.max(LEAST_START));
    let left = || patience.saturating_sub(start.elapsed());
    let started = |state: &State| !matches!(state, State::Starting);
    let chunk_size = match &*link.shared.wait(left, started) {
        State::Running { chunk_size, .. } => *chunk_size,
        State::Failed(trouble) => return Err(trouble.clone()),
        _ => return Err(stalled(patience)),
    };
    Ok(Box::new(Encoder::new(link, chunk_size)))
}

fn stalled(patience: Duration) -> Trouble {
    Trouble::new(FaultKind::Stalled, format!("the heap gave up waiting after {patience:?}"))
}

/// The heap's end.
struct Link {
    shared: Arc<Shared>,
    queue: Sender<Parcel>,
    patience: Duration,
    deadline: Duration,
    /// When the end chunk was queued. The waiting counts from then.
    ended: Option<Instant>,
}

impl Link {
    fn end(&mut self, why: &str) {
        if self.ended.is_none() {
            let end = end_chunk(Some(why));
            // If this fails, the thread has ended already.
            self.send(Chunk::take(&mut end.as_slice()).expect("it was just made")).ok();
        }
    }
}

impl Outlet for Link {
    fn interest(&mut self) -> Result<Interest, Trouble> {
        match &*lock(&self.shared.state) {
            State::Running { interest, .. } => Ok(*interest),
            State::Failed(trouble) => Err(trouble.clone()),
            State::Starting | State::Done(_) => Ok(Interest::NONE),
        }
    }

    fn send(&mut self, chunk: Chunk<'_>) -> Result<(), Trouble> {
        let parcel = self.shared.store.add(chunk).map_err(|why| {
            self.end(&format!("the profiler fell behind: {why}"));
            Trouble::new(FaultKind::Overrun, why)
        })?;
        if parcel.kind == ChunkKind::End {
            self.ended = Some(Instant::now());
        }
        // The thread says why it stopped before it drops its end of the queue.
        self.queue.send(parcel).or_else(|_| self.interest().map(drop))
    }

    fn finish(self) -> Result<Finished, Trouble> {
        let start = self.ended.unwrap_or_else(Instant::now);
        let over = |state: &State| matches!(state, State::Done(_) | State::Failed(_));
        let left = || {
            let idle = start.max(*self.shared.progressed()).elapsed();
            self.patience.saturating_sub(idle).min(self.deadline.saturating_sub(start.elapsed()))
        };
        match mem::replace(&mut *self.shared.wait(left, over), State::Starting) {
            State::Done(finished) => Ok(finished),
            State::Failed(trouble) => Err(trouble),
            _ if start.elapsed() >= self.deadline => Err(stalled(self.deadline)),
            _ => Err(stalled(self.patience)),
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.shared.abandoned.store(true, Ordering::Relaxed);
        self.end("the profiler was abandoned");
    }
}
