//! Allocation reports. The fast path knows nothing of them: a run of neighbouring objects is
//! reported when it ends.

use crate::{
    collector::State,
    memory::{Address, cursor::Cursor, span::Span},
    threads::mutator::Mutator,
};
use core::ops::Range;
use profiler_api::{Event, Interest, Keywords, Level, Marker, ThreadId, source::RunInfo};

/// The bytes between allocation ticks, as in CoreCLR.
const TICK: usize = 100 << 10;

/// What is wanted of a mutator.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Watch {
    pub stress: Option<u32>,
    /// The mean bytes between samples, or 0.
    pub interval: usize,
    /// Every run is reported.
    pub runs: bool,
    #[cfg(feature = "heavy-protocol")]
    pub barriers: bool,
}

impl Watch {
    pub fn new(stress: Option<u32>, interest: &Interest) -> Self {
        let heavy =
            |keyword| cfg!(feature = "heavy-protocol") && interest.wants(keyword, Level::Heavy);
        Self {
            stress,
            interval: interest
                .sample_interval
                .map_or(0, |bytes| bytes.try_into().unwrap_or(usize::MAX)),
            runs: interest.allocations || heavy(Keywords::ALLOCATION),
            #[cfg(feature = "heavy-protocol")]
            barriers: heavy(Keywords::MARKING),
        }
    }

    /// Whether some allocations must leave the fast path.
    #[inline]
    pub fn limits_runs(self) -> bool {
        self.stress.is_some() || self.interval != 0
    }
}

impl Mutator {
    #[inline(never)]
    pub(crate) fn report_run(
        &self,
        cursor: &Cursor,
        run: Range<Address>,
        locked: Option<&mut State>,
    ) {
        let Some(state) = locked else {
            return self.report_run(cursor, run, Some(&mut self.core.lock_for_callbacks()));
        };
        let stride =
            if cursor.stride.bytes == 0 { run.len() } else { cursor.stride.bytes as usize };
        let run = RunInfo {
            thread: self.thread_id(state),
            rust_type: state.profiling.class_of(&mut state.space, cursor.kind),
            first_offset: self.core.regions.of(run.start).offset(run.start),
            stride: stride as u64,
            count: (run.len() / stride) as u64,
            birth: state.next_collection(),
        };
        state.profiling.base.allocation_run(&run);
        #[cfg(feature = "heavy-protocol")]
        state.log_run(&run);
    }

    pub(crate) fn marker(&self, text: &str) {
        let state = &mut *self.core.lock_for_callbacks();
        if !state.profiling.base.is_empty() {
            self.close_runs(state);
            self.report_samples_locked(state, None);
            let (thread, time_ns) = (self.thread_id(state), state.profiling.nanos(self.core.now()));
            state.profiling.base.marker(&Marker { text, thread, time_ns });
        }
    }
}

impl State {
    pub fn next_collection(&self) -> u32 {
        (self.stats.collections as u32).wrapping_add(1)
    }

    /// Hears that `thread` was given a span with `room` free bytes.
    #[inline]
    pub fn note_span(&mut self, span: Span, room: usize, thread: ThreadId) {
        let (kind, birth) = (self.space.kind(span.kind()), self.next_collection());
        let (stride, large) = (kind.stride, kind.is_large());
        self.profiling.ledger.young_large += if large { room } else { 0 };
        if self.profiling.base.is_empty() {
            return;
        }
        self.announce_segments();
        let profiling = &mut self.profiling;
        let class = profiling.class_of(&mut self.space, span.kind());
        profiling.births.note_handed_out(span, stride, birth);
        if cfg!(feature = "heavy-protocol") && span.entry().live == 0 {
            let (first, size) = (self.space.regions().id(span.start()), span.bytes() as u64);
            profiling.base.event(&Event::BlockAllocated { first, size, class });
        }
        profiling.ledger.since_tick += room;
        if profiling.ledger.since_tick >= TICK {
            let bytes = core::mem::take(&mut profiling.ledger.since_tick) as u64;
            profiling.base.event(&Event::AllocationTick { bytes, large, class, thread });
        }
    }
}
