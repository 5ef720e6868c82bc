//! The events around a collection, and those that a late profiler has missed.

use super::Profiling;
use crate::{
    collector::{Core, State, marker::Liveness},
    memory::{Address, PAGE, space::Space, span::Span},
    threads::mutator::Status,
};
use core::{mem, time::Duration};
use profiler_api::{
    Base, Collection, Event, Generation, Keywords, Level, ProfilerId, RootFlags, RootSource,
    ThreadId, event, source::HeapSource,
};

/// Counts that only events need.
#[derive(Default)]
pub(super) struct Ledger {
    /// The bytes of large objects: made since the last collection, and left by it.
    pub young_large: usize,
    old_large: usize,
    /// The bytes of small objects that the last collection left.
    old_small: usize,
    pub since_tick: usize,
    /// The pages that have been announced as segments.
    segment_pages: usize,
    /// The collection that began in this pause, and must end in it.
    unfinished: Option<Collection>,
}

/// The bytes that marking first reached from each source of roots, and from the remembered set.
#[derive(Default)]
pub(crate) struct MarkedBytes(smallvec::SmallVec<[(Option<RootSource>, usize); 18]>);

impl MarkedBytes {
    pub fn add(&mut self, source: Option<RootSource>, bytes: usize) {
        match self.0.iter_mut().find(|(other, _)| *other == source) {
            Some((_, sum)) => *sum += bytes,
            None if bytes > 0 => self.0.push((source, bytes)),
            None => {}
        }
    }

    pub fn report(&self, base: &mut Base) {
        self.0.iter().for_each(|&(source, bytes)| {
            base.event(&Event::MarkedFrom { source, bytes: bytes as u64 })
        });
    }
}

fn segments(space: &Space) -> impl Iterator<Item = (u64, u64)> {
    space.regions().iter().map(|region| (region.offset(region.start), region.bytes as u64))
}

impl Profiling {
    pub fn announce_finalizable(&mut self, space: &mut Space, object: Address, critical: bool) {
        if self.base.wants(Keywords::FINALIZATION, Level::Verbose) {
            let class = self.class_at(space, object);
            self.base.event(&Event::Finalizable {
                object: space.regions().id(object),
                class,
                critical,
            });
        }
    }
}

impl State {
    pub(super) fn announce_segments(&mut self) {
        let announced =
            mem::replace(&mut self.profiling.ledger.segment_pages, self.space.pages.total);
        for (offset, size) in
            segments(&self.space).filter(|&(offset, _)| offset >= announced as u64 * PAGE as u64)
        {
            self.profiling.base.event(&Event::SegmentCreated { offset, size });
        }
    }

    /// Calls `visit` once for each thread, although one may have several records.
    fn for_each_thread(&mut self, mut visit: impl FnMut(&mut Base, ThreadId, &str)) {
        let mut seen = hashbrown::HashSet::new();
        for thread in self.mutators.iter().map(|mutator| mutator.thread.borrow()) {
            if seen.insert(thread.id) {
                visit(&mut self.profiling.base, thread.id, &thread.name);
            }
        }
    }

    pub(super) fn announce_past(&mut self, id: ProfilerId) {
        for worker in self.marker.crew.iter().flat_map(|crew| crew.announced()) {
            self.profiling.base.event_for(id, &Event::WorkerStarted { worker });
        }
        for (offset, size) in segments(&self.space) {
            self.profiling.base.event_for(id, &Event::SegmentCreated { offset, size });
        }
        self.for_each_thread(|base, thread, name| {
            base.event_for(id, &Event::ThreadAttached { thread, name })
        });
    }

    pub fn announce_close(&mut self) {
        if !self.profiling.base.is_empty() {
            for worker in self.marker.crew.iter().flat_map(|crew| crew.announced()) {
                self.profiling.base.event(&Event::WorkerEnded { worker });
            }
            self.for_each_thread(|base, thread, _| base.event(&Event::ThreadDetached { thread }));
            for (offset, size) in segments(&self.space) {
                self.profiling.base.event(&Event::SegmentFreed { offset, size });
            }
        }
    }

    fn announce_stopped_threads(&mut self, event: fn(ThreadId) -> Event<'static>) {
        if self.profiling.base.wants(Keywords::THREADS, Level::Verbose) {
            for mutator in
                self.mutators.iter().filter(|mutator| mutator.status() == Status::Blocked)
            {
                self.profiling.base.event(&event(mutator.thread.borrow().id));
            }
        }
    }

    pub fn announce_start(
        &mut self,
        gc: &Collection,
        requested: Generation,
        thread: ThreadId,
        stopped: Duration,
    ) {
        let &Collection { generation, reason, start_ns, .. } = gc;
        let time_ns = self.profiling.nanos(stopped);
        self.profiling.base.event(&Event::Triggered { reason, generation: requested, thread });
        self.profiling.base.event(&Event::WorldStopping { generation, thread, time_ns: start_ns });
        self.announce_stopped_threads(|thread| Event::ThreadSuspended { thread });
        self.profiling.base.event(&Event::WorldStopped { generation, time_ns });
        self.announce_begin(gc, time_ns);
        self.expect_end(gc);
    }

    /// Says that `gc` must end in this pause.
    pub fn expect_end(&mut self, gc: &Collection) {
        self.profiling.ledger.unfinished = Some(*gc);
    }

    pub fn announce_begin(&mut self, gc: &Collection, time_ns: u64) {
        let &Collection { number: collection, generation, reason, background, .. } = gc;
        self.profiling.base.pre_gc(gc);
        self.profiling.base.event(&Event::Start {
            collection,
            generation,
            reason,
            background,
            time_ns,
        });
    }

    /// Reports who has survived and who has not, before anything is freed.
    pub fn announce_deaths(&mut self, live: Liveness, background: bool) {
        let Profiling { base, sampled, .. } = &mut self.profiling;
        sampled.retain(live.full, |&(object, id)| {
            let alive = live.has(object);
            if !alive {
                base.sample_died(id);
            }
            alive
        });
        sampled.promote();
        if base.wants(Keywords::SURVIVORS, Level::Verbose) {
            self.space.for_each_collected(live.full, |span| {
                announce_survivors(base, &self.space, span, live, background)
            });
        }
        if base.wants(Keywords::GC, Level::Verbose) && self.references.handles.pinned > 0 {
            self.references.handles.for_each(true, false, &mut |holder, object| {
                if holder.flags.intersects(RootFlags::PINNED) {
                    let span = Span::of(live.regions, object);
                    let size = span.slot_bytes(self.space.kind(span.kind()).stride) as u64;
                    let class = self.profiling.class_of(&mut self.space, span.kind());
                    self.profiling.base.event(&Event::Pinned {
                        object: live.regions.id(object),
                        class,
                        size,
                    });
                }
            });
        }
        #[cfg(feature = "heavy-protocol")]
        self.log_deaths(live);
    }

    pub fn announce_end(
        &mut self,
        core: &'static Core,
        gc: &Collection,
        requested: Option<Generation>,
        full_is_near: bool,
    ) {
        self.announce_spaces(gc);
        self.profiling.ledger.unfinished = None;
        if self.profiling.base.is_empty() {
            return self.profiling.base.post_gc(gc, None);
        }
        self.announce_segments();
        let &Collection { number: collection, generation, reason, .. } = gc;
        let (base, old) =
            (&mut self.profiling.base, gc.after.bytes.saturating_add(gc.after.external_bytes));
        let remaining_bytes = (self.pacer.full_at as u64).saturating_sub(old);
        base.event(&Event::GlobalHistory {
            requested: requested.unwrap_or(generation),
            chosen: generation,
            reason,
            young_budget: self.pacer.budget as u64,
            full_budget: remaining_bytes,
        });
        if full_is_near {
            base.event(&Event::FullCollectionNear { remaining_bytes });
        }
        let (marked_objects, time_ns) =
            (self.marker.found.objects as u64, gc.start_ns + gc.duration_ns);
        base.event(&Event::End { collection, generation, marked_objects, time_ns });
        let (base, mut source) = self.source(core);
        base.post_gc(gc, Some(&mut source as &mut dyn HeapSource));
        self.announce_stopped_threads(|thread| Event::ThreadResumed { thread });
        self.follow_interest();
    }

    /// Ends, for profilers, a collection that a panic or the verifier cut short. It freed nothing.
    pub fn announce_abandoned(&mut self) {
        if let Some(gc) = self.profiling.ledger.unfinished.take() {
            self.announce_cut_short(&gc);
        }
    }

    pub fn announce_cut_short(&mut self, gc: &Collection) {
        let &Collection { number: collection, generation, start_ns: time_ns, .. } = gc;
        let base = &mut self.profiling.base;
        base.event(&Event::End { collection, generation, marked_objects: 0, time_ns });
        base.post_gc(&Collection { after: gc.before, ..*gc }, None);
    }

    fn announce_spaces(&mut self, gc: &Collection) {
        let Profiling { base, ledger, .. } = &mut self.profiling;
        let large_before = (ledger.old_large + mem::take(&mut ledger.young_large)) as u64;
        let small_before = ledger.old_small as u64;
        let full = gc.generation == Generation::Full;
        ledger.old_large = if full { 0 } else { ledger.old_large } + self.marker.found.large_bytes;
        ledger.old_small = self.stats.live_bytes.saturating_sub(ledger.old_large);
        let (old_bytes, large_bytes) = (ledger.old_small as u64, ledger.old_large as u64);
        let young_before = gc.before.bytes.saturating_sub(small_before + large_before);
        let in_spans = (self.space.pages.used * PAGE) as u64;
        let rows = [
            (event::Space::Young, young_before, 0, self.pacer.budget as u64),
            (
                event::Space::Old,
                small_before,
                old_bytes,
                in_spans.saturating_sub(large_bytes).max(old_bytes),
            ),
            (event::Space::Large, large_before, large_bytes, large_bytes),
        ];
        for (space, bytes_before, bytes_after, reserved_bytes) in rows {
            base.event(&Event::HeapHistory {
                space,
                bytes_before,
                bytes_after,
                free_bytes: reserved_bytes - bytes_after,
            });
            base.event(&Event::GenerationRange { space, used_bytes: bytes_after, reserved_bytes });
        }
        base.event(&Event::HeapStats {
            young_bytes: 0,
            old_bytes,
            large_bytes,
            external_bytes: gc.after.external_bytes,
            promoted_bytes: self.marker.found.bytes as u64,
            finalizable_objects: self.references.finalization.len() as u64,
            pinned_objects: self.references.handles.pinned as u64,
            handles: self.references.handles.len() as u64,
        });
    }
}

fn announce_survivors(
    base: &mut Base,
    space: &Space,
    span: Span,
    live: Liveness,
    background: bool,
) {
    let stride = space.kind(span.kind()).stride;
    let mut announce = |run: core::ops::Range<Address>| {
        if !run.is_empty() {
            base.event(&Event::Survivors {
                first: live.regions.id(run.start),
                size: run.len() as u64,
                background,
            });
        }
    };
    let mut run = 0..0;
    span.for_each_in(live.bitmap(span.region), stride, |object| {
        if object != run.end {
            announce(mem::replace(&mut run, object..object));
        }
        run.end = object + span.slot_bytes(stride);
    });
    announce(run);
}
