//! The heavy entries of the binary protocol: one for each object, reference and barrier.
//!
//! The marker only logs its steps. They become events after each phase, so that no profiler runs
//! in the middle of it.

use super::slots::Hold;
use crate::{
    collector::{
        State,
        marker::{Liveness, Marker, Step},
    },
    memory::{Address, kind::KindId, span::Span},
    threads::mutator::Mutator,
    trace::visitor::Part,
};
use alloc::vec::Vec;
use profiler_api::{Base, Event, Keywords, Level, ObjectId, source::RunInfo};

impl Marker {
    pub(crate) fn start_log(&mut self, base: &Base) {
        self.log =
            base.wants(Keywords::MARKING | Keywords::ALLOCATION, Level::Heavy).then(Vec::new);
    }
}

impl Mutator {
    pub(crate) fn log_barrier(&self, cell: Address) {
        let Some(region) = self.core.regions.find(cell).filter(|_| self.watch.get().barriers)
        else {
            return;
        };
        let state = &mut *self.core.lock_for_callbacks();
        if region.page(cell) < region.frontier.get() && region.kind_at(cell) != KindId::NONE {
            // So that the object's birth comes first.
            self.close_runs(state);
            let span = Span::around(region, region.page(cell));
            let owner = span.slot_around(state.space.kind(span.kind()).stride, cell);
            state.profiling.base.event(&Event::Barrier { object: self.core.regions.id(owner) });
        }
    }
}

impl State {
    pub(super) fn log_run(&mut self, run: &RunInfo) {
        for offset in (0..run.count).map(|index| run.first_offset + index * run.stride) {
            let object = ObjectId::at_offset(offset);
            self.profiling.base.event(&Event::Allocated {
                object,
                class: run.rust_type,
                size: run.stride,
            });
        }
    }

    pub fn report_marking(&mut self, live: Liveness) {
        let Some(log) = self.marker.log.as_mut().map(core::mem::take) else { return };
        self.profiling.name_classes(&mut self.space);
        let base = &mut self.profiling.base;
        for (step, address) in log {
            let span = Span::of(live.regions, address);
            let kind = self.space.kind(span.kind());
            let (object, class, size) =
                (live.regions.id(address), kind.class, span.slot_bytes(kind.stride) as u64);
            match step {
                Step::Root(source) => base.event(&Event::RootProcessed { source, value: object }),
                Step::Remembered(card) => {
                    base.event(&Event::Remembered { object, card: Some(card as u64) })
                }
                // The later pages of a large object.
                Step::Enqueued if kind.is_large() && address != span.start() => {}
                Step::Enqueued => {
                    base.event(&Event::Marked { object, class, size });
                    base.event(&Event::GrayEnqueued { object });
                }
                Step::Dequeued => {
                    base.event(&Event::GrayDequeued { object });
                    if !live.full || !span.region.old.get().get(span.region.granule(address)) {
                        base.event(&Event::Promoted { object, class, size });
                    }
                    base.event(&Event::ScanBegin { object, class, size });
                    let mut slots = 0..;
                    let report = &mut |found: super::slots::Found| {
                        let name = if let Some(Part::Field(name)) = found.part { name } else { "" };
                        let (slot, value) =
                            (slots.next().unwrap_or(0), found.target.map(|at| live.regions.id(at)));
                        base.event(&Event::ReferenceProcessed { object, slot, name, value });
                        if let (Hold::While(key), Some(value)) = (found.hold, value)
                            && live.has(key)
                        {
                            base.event(&Event::EphemeronMarked {
                                key: live.regions.id(key),
                                value,
                            });
                        }
                    };
                    // SAFETY: the marker found an object there (I2).
                    unsafe { kind.ty.inspect(address, report) };
                }
            }
        }
    }

    pub(super) fn log_deaths(&mut self, live: Liveness) {
        let base = &mut self.profiling.base;
        if !base.wants(Keywords::ALLOCATION | Keywords::MEMORY, Level::Heavy) {
            return;
        }
        self.space.for_each_collected(live.full, |span| {
            let (kind, marks) = (self.space.kind(span.kind()), live.bitmap(span.region));
            let (class, size) = (kind.class, span.slot_bytes(kind.stride) as u64);
            // What waits for its destructor has been reported.
            let before =
                if span.entry().doomed { span.region.old.get() } else { span.region.initialized };
            let mut any_died = false;
            span.for_each_in(before, kind.stride, |object| {
                if !marks.get(span.region.granule(object)) {
                    any_died = true;
                    base.event(&Event::Freed { object: live.regions.id(object), class, size });
                }
            });
            if any_died && marks.count(span.words(kind.stride)) == 0 {
                base.event(&Event::BlockFreed {
                    first: live.regions.id(span.start()),
                    size: span.bytes() as u64,
                });
            }
        });
    }
}
