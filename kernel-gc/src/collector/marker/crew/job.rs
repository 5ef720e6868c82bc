//! Sharing a pause's marking.
//!
//! The thread that collects *calls*, and marks on alone. Helpers *volunteer* as they wake, and that
//! leader starts a job with those that have. So it never waits for a thread that is asleep, or that
//! never started. A job ends when every worker rests and no mail is left.

use super::{Board, Crew, INBOX};
use crate::{
    collector::marker::{
        Findings, Liveness,
        parallel::{OUTBOX, Territory},
    },
    memory::{Address, kind::Kind},
};
use alloc::{sync::Arc, vec::Vec};
use core::{mem, ptr::NonNull, sync::atomic::Ordering::Relaxed, time::Duration};

#[derive(Clone, Copy)]
pub struct Job {
    /// The call that it came of.
    pub(super) call: u64,
    pub workers: usize,
    pub(super) live: Liveness,
    pub kinds: NonNull<[Kind]>,
}

impl Crew {
    /// Asks for volunteers.
    pub fn call(self: &Arc<Self>) {
        let mut board = self.board();
        board.calling = true;
        self.rouse(&mut board);
    }

    /// Whether all helpers have volunteered, or if the leader is `impatient`, any.
    pub fn has_volunteers(&self, impatient: bool) -> bool {
        let board = self.board();
        board.volunteers > 0 && (impatient || board.volunteers == board.threads)
    }

    /// Ends the call, if no job has.
    pub fn hang_up(&self) {
        let mut board = self.board();
        board.end_call();
        self.ring(&mut board);
    }

    pub fn start(&self, live: Liveness, kinds: &[Kind]) -> Job {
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
    pub fn finish(&self, found: &mut Findings) -> bool {
        let mut board = self.board();
        found.absorb(&mut board.found);
        !mem::take(&mut board.failed)
    }

    /// Makes the workers leave what they have in the gray sets.
    pub fn halt(&self, failed: bool) {
        self.board().failed |= failed;
        self.halted.store(1, Relaxed);
    }

    /// Delivers `edges` if every inbox has room, and fetches the worker's own mail. It waits until
    /// it can do one or the other, and tells whether it delivered.
    pub fn exchange(&self, worker: usize, edges: &[Address], mail: &mut Vec<Address>) -> bool {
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
    pub fn rest(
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
}

impl Board {
    fn end_call(&mut self) {
        (self.calls, self.calling, self.volunteers) = (self.calls + 1, false, 0);
    }
}
