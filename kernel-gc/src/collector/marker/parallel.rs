//! Marking on several threads, with the world stopped.
//!
//! The heap is dealt out in parcels of 128 KiB, and only a parcel's owner writes its bits. An edge
//! into another's parcel is mailed to that owner. So marking needs no atomic read-modify-write,
//! each core caches only its own part of the bitmaps, and work spreads as the objects do.

use super::{
    EDGES, Marker, RUN,
    crew::{Crew, INBOX, Job},
    worklist::Worklist,
};
use crate::memory::{
    Address, PAGE,
    bitmap::WORD,
    kind::Kind,
    region::{Region, Regions},
};
use alloc::{boxed::Box, sync::Arc, vec::Vec};

pub(super) const OUTBOX: usize = 4 * EDGES;
/// A marker calls for help after this many runs with enough to share, which repay a wake-up.
const SOLO_RUNS: usize = if cfg!(gc_loom) { 1 } else { 48 };
/// A graph that keeps a marker waiting after every few objects, like a list, is not worth sharing.
const LEAST_PER_WAIT: usize = 8 * RUN;

/// A set of parcels, which repeats every 64.
#[derive(Clone, Copy)]
pub(super) struct Territory(u64);

impl Territory {
    pub const ALL: Self = Self(u64::MAX);

    /// A parcel is the pages of one word of a gray set's summary.
    #[inline(always)]
    pub fn parcel(region: &Region, page: usize) -> usize {
        (region.first_page + page / WORD) % 64
    }

    #[inline(always)]
    pub fn parcel_of(regions: Regions, object: Address) -> usize {
        let region = regions.of(object);
        Self::parcel(region, region.page(object))
    }

    fn of_worker(worker: usize, workers: usize) -> Self {
        Self((worker..64).step_by(workers).map(|parcel| 1 << parcel).sum())
    }

    #[inline(always)]
    pub fn has(self, parcel: usize) -> bool {
        self.0 >> (parcel % 64) & 1 != 0
    }
}

/// One worker's end of the crew's mail.
pub(super) struct Share {
    crew: Arc<Crew>,
    worker: usize,
    outbox: Box<[Address]>,
    unsent: usize,
    mail: Vec<Address>,
}

impl Share {
    /// `None` if there is no memory for it.
    pub fn new(crew: &Arc<Crew>) -> Option<Box<Self>> {
        let (mut outbox, mut mail) = (Vec::new(), Vec::new());
        outbox.try_reserve_exact(OUTBOX).and(mail.try_reserve_exact(INBOX)).ok()?;
        outbox.resize(OUTBOX, 0);
        Some(Box::new(Self {
            crew: Arc::clone(crew),
            worker: 0,
            outbox: outbox.into(),
            unsent: 0,
            mail,
        }))
    }

    /// Moves this worker's edges to the front and returns their number. The rest go to their owners.
    #[inline(never)]
    pub fn keep_mine(&mut self, edges: &mut [Address], work: &mut Worklist) -> usize {
        if self.unsent + edges.len() > OUTBOX {
            self.exchange(work);
        }
        let (regions, territory) = (work.live.regions, work.territory);
        let (start, bytes) = (regions.0.start, regions.0.bytes);
        let (outbox, mut kept) = (&mut self.outbox[self.unsent..], 0);
        for index in 0..edges.len() {
            let (object, offset) = (edges[index], edges[index].wrapping_sub(start));
            let parcel = if offset < bytes {
                offset / (PAGE * WORD)
            } else {
                Territory::parcel_of(regions, object)
            };
            debug_assert_eq!(parcel % 64, Territory::parcel_of(regions, object));
            (edges[kept], outbox[index - kept]) = (object, object);
            kept += usize::from(territory.has(parcel));
        }
        self.unsent += edges.len() - kept;
        kept
    }

    /// Sends all of the outbox, and shades the mail.
    fn exchange(&mut self, work: &mut Worklist) {
        loop {
            let sent = self.crew.exchange(self.worker, &self.outbox[..self.unsent], &mut self.mail);
            self.shade_mail(work);
            if sent {
                self.unsent = 0;
                return;
            }
        }
    }

    fn shade_mail(&mut self, work: &mut Worklist) {
        self.mail.chunks(EDGES).for_each(|edges| _ = work.shade(edges));
        self.mail.clear();
    }
}

impl Marker {
    /// Marks all that the listed and gray objects reach, with help if that would pay.
    ///
    /// # Panics
    /// If a `Trace` does, on any thread.
    pub(crate) fn drain(&mut self, kinds: &[Kind]) {
        struct HangUp(Arc<Crew>);
        impl Drop for HangUp {
            fn drop(&mut self) {
                self.0.hang_up();
            }
        }
        let (mut solo, mut runs, mut call) = (SOLO_RUNS, 0, None);
        while !self.run(kinds) {
            runs += usize::from(self.work.is_wide());
            let Some(crew) = self.crew.clone().filter(|_| runs >= solo && self.can_share()) else {
                continue;
            };
            if call.is_none() {
                crew.call();
                call = Some(HangUp(Arc::clone(&crew)));
            }
            if !crew.has_volunteers(runs > 2 * solo) {
                continue;
            }
            if let Some(share) = Share::new(&crew) {
                self.lead(&crew, share, kinds);
            }
            (solo, runs, call) = (solo * 8, 0, None);
        }
    }

    /// The table of ephemerons and the binary protocol's log are for one thread.
    fn can_share(&self) -> bool {
        #[cfg(feature = "heavy-protocol")]
        if self.log.is_some() {
            return false;
        }
        !self.found.ephemerons.is_watching()
    }

    fn lead(&mut self, crew: &Crew, share: Box<Share>, kinds: &[Kind]) {
        self.work.spill();
        let job = crew.start(self.live(), kinds);
        self.take_part(&job, 0, share);
        assert!(crew.finish(&mut self.found), "a `Trace` panicked on a collector thread");
        // A halted job leaves its work there.
        self.work.expect_gray();
    }

    /// Marks beside the other workers until all have run out of work, or the job is halted.
    pub(super) fn take_part(
        &mut self,
        job: &Job,
        worker: usize,
        mut share: Box<Share>,
    ) -> Option<Box<Share>> {
        /// The others rely on a worker whose `Trace` panics to take its mail until the end.
        struct Failing<'a>(&'a mut Marker, &'a Job);
        impl Drop for Failing<'_> {
            fn drop(&mut self) {
                if let Some(share) = &self.0.share {
                    share.crew.halt(true);
                    self.0.listed = 0;
                    self.0.work_on(self.1);
                }
            }
        }
        share.worker = worker;
        self.share = Some(share);
        self.work.territory = Territory::of_worker(worker, job.workers);
        self.work.expect_gray();
        Failing(self, job).0.work_on(job)
    }

    fn work_on(&mut self, job: &Job) -> Option<Box<Share>> {
        let crew = Arc::clone(&self.share.as_ref()?.crew);
        let (mut waits, mut traced, mut since) = (0, 0, crew.now());
        loop {
            // SAFETY: the leader lends the kinds until the job ends, which waits for this worker.
            let out_of_work = crew.is_halted() || self.run(unsafe { job.kinds.as_ref() });
            let share = self.share.as_mut()?;
            share.exchange(&mut self.work);
            if crew.is_halted() {
                self.work.spill();
            } else if !out_of_work || self.work.has_work() {
                continue;
            }
            (waits, traced) = (waits + 1, traced + self.found.objects);
            if waits > 64 && traced / waits < LEAST_PER_WAIT {
                crew.halt(false);
            }
            if !crew.rest(job, share.worker, &mut self.found, since, &mut share.mail) {
                self.work.territory = Territory::ALL;
                return self.share.take();
            }
            share.shade_mail(&mut self.work);
            since = crew.now();
        }
    }
}
