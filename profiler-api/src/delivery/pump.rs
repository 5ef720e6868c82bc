//! Pumped delivery: the heap fills a fixed queue, and the host empties it when it has time.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

use spin::mutex::SpinMutex;

use super::guard::Guarded;
use super::{Consumer, Finished, Playback, Trouble};
use crate::wire::{Chunk, Encoder, Outlet, end_chunk};
use crate::{Attachment, Detached, Fault, FaultKind, Interest, Report};

/// The lock is held only to copy: never while a profiler runs.
struct Shared {
    /// Whole chunks, one after another.
    queue: VecDeque<u8>,
    /// The profiler's latest word.
    interest: Result<Interest, Trouble>,
    /// Why the queue lacks the rest of the stream, until the end chunk is in it.
    unfinished: Option<&'static str>,
}

/// Runs a profiler away from the heap's pauses without a thread: from an idle loop, say. It comes
/// from [`Attachment::pumped`]. Do not work it from an interrupt handler.
///
/// A profiler whose queue overflows is detached, and its report is marked incomplete.
pub struct Pump {
    shared: Arc<SpinMutex<Shared>>,
    playback: Playback,
    chunk: Vec<u8>,
}

impl Pump {
    pub(super) fn start(
        attachment: Attachment,
        budget: usize,
    ) -> Result<(Box<dyn Consumer>, Self), Fault> {
        let mut playback = Playback::start(attachment)?;
        let shared = Arc::new(SpinMutex::new(Shared {
            queue: VecDeque::with_capacity(budget),
            interest: Ok(playback.interest()?),
            unfinished: Some("the pump was finished before its profiler was detached"),
        }));
        let chunk_size = playback.chunk_size().min(budget / 4);
        let encoder = Encoder::new(Inlet { shared: shared.clone(), budget }, chunk_size);
        Ok((Box::new(encoder), Self { shared, playback, chunk: Vec::new() }))
    }

    /// Gives the profiler one chunk, and says whether there was one.
    pub fn step(&mut self) -> Result<bool, Fault> {
        {
            let queue = &mut self.shared.lock().queue;
            if queue.is_empty() {
                return Ok(false);
            }
            let (_, length) = Chunk::peek(&core::array::from_fn(|at| queue[at]));
            self.chunk.clear();
            self.chunk.extend(queue.drain(..length as usize));
        }
        let chunk = Chunk::take(&mut self.chunk.as_slice()).expect("the queue holds whole chunks");
        let interest = self.playback.feed(chunk).and_then(|()| self.playback.interest());
        self.shared.lock().interest = interest.clone().map_err(Into::into);
        interest.map(|_| true)
    }

    /// Gives the profiler all that is queued, and gives it back with its report. Detach it first:
    /// that detach's own report is empty.
    pub fn finish(mut self) -> Result<Detached, Fault> {
        let unfinished = {
            let mut shared = self.shared.lock();
            shared.interest = Err(Trouble::new(FaultKind::Failed, "its pump is gone".into()));
            shared.unfinished
        };
        let rest = Vec::from(core::mem::take(&mut self.shared.lock().queue));
        let end = unfinished.map(|why| end_chunk(Some(why))).unwrap_or_default();
        for mut input in [rest.as_slice(), end.as_slice()] {
            while let Ok(chunk) = Chunk::take(&mut input) {
                self.playback.feed(chunk)?;
            }
        }
        self.playback.finish()
    }
}

struct Inlet {
    shared: Arc<SpinMutex<Shared>>,
    budget: usize,
}

impl Outlet for Inlet {
    fn interest(&mut self) -> Result<Interest, Trouble> {
        self.shared.lock().interest.clone()
    }

    fn send(&mut self, chunk: Chunk<'_>) -> Result<(), Trouble> {
        let mut shared = self.shared.lock();
        shared.interest.clone()?;
        if shared.queue.len() + chunk.bytes().len() > self.budget {
            shared.unfinished = Some("its queue overflowed");
            let message = format!("its queue of {} bytes overflowed", self.budget);
            return Err(Trouble::new(FaultKind::Overrun, message));
        }
        shared.queue.extend(chunk.bytes());
        shared.unfinished.take_if(|_| chunk.kind() == crate::wire::ChunkKind::End);
        Ok(())
    }

    fn finish(self) -> Result<Finished, Trouble> {
        Ok((Report::new(), Guarded::new(Box::new(()))))
    }
}
