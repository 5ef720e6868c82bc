//! The collector's side of the sealed base: what it reports, and when.

pub(crate) mod allocations;
mod births;
pub(crate) mod events;
#[cfg(feature = "heavy-protocol")]
mod heavy;
pub(crate) mod names;
pub(crate) mod samples;
pub(crate) mod slots;
pub(crate) mod source;

use crate::{
    api::{builder::Settings, describe::Scratch},
    collector::{Core, State},
    host::Host,
    memory::{Address, cursor::Cursor},
    references::registry::Registry,
};
use allocations::Watch;
use births::Births;
use core::time::Duration;
use events::Ledger;
use names::Classes;
use profiler_api::{
    Attachment, Base, Detaching, Error, Event, Keywords, Level, ProfilerId, SampleId,
};

pub(crate) struct Profiling {
    pub base: Base,
    pub watch: Watch,
    born: Duration,
    classes: Classes,
    births: Births,
    /// The sampled objects that are alive.
    sampled: Registry<(Address, SampleId)>,
    /// The samples that mutators have taken and not yet reported.
    expected_samples: usize,
    ledger: Ledger,
    scratch: Scratch,
}

impl Profiling {
    pub fn new(settings: &Settings, now: Duration) -> Self {
        let mut base = Base::new();
        if settings.verify {
            base.check_order();
        }
        Self {
            watch: Watch::new(settings.stress, base.interest()),
            base,
            born: now,
            classes: Classes::default(),
            births: Births::default(),
            sampled: Registry::default(),
            expected_samples: 0,
            ledger: Ledger::default(),
            scratch: Scratch::default(),
        }
    }

    pub fn nanos(&self, time: Duration) -> u64 {
        time.saturating_sub(self.born).as_nanos() as u64
    }

    /// Reports an event of a pause with the time, if anyone wants it.
    pub fn timed(&mut self, core: &Core, event: impl FnOnce(u64) -> Event<'static>) {
        if self.base.wants(Keywords::GC, Level::Info) {
            self.base.event(&event(self.nanos(core.now())));
        }
    }

    pub fn report_faults(&mut self, host: &dyn Host) {
        while let Some(fault) = self.base.take_fault() {
            host.warn(format_args!("{fault}"));
        }
    }
}

/// The world is stopped for each of these.
impl State {
    pub fn attach(&mut self, attachment: Attachment) -> Result<ProfilerId, Error> {
        self.report_allocations();
        self.announce_segments();
        let id = self.profiling.base.attach(attachment)?;
        self.profiling.scratch.reserve();
        self.profiling.name_classes(&mut self.space);
        self.announce_past(id);
        self.follow_interest();
        Ok(id)
    }

    pub fn detach(&mut self, id: ProfilerId) -> Result<Detaching, Error> {
        self.report_allocations();
        let detaching = self.profiling.base.detach(id)?;
        self.follow_interest();
        Ok(detaching)
    }

    /// Reports every allocation and sample that mutators still hold back.
    pub fn report_allocations(&mut self) {
        // First all that destructors rest on, as a `Describe` may panic.
        self.for_each_mutator(|mutator, state| mutator.close_runs(state));
        self.for_each_mutator(|mutator, state| mutator.report_samples_locked(state, None));
    }

    /// Tells the mutators what profilers want of them now.
    fn follow_interest(&mut self) {
        let Profiling { base, watch, births, .. } = &mut self.profiling;
        births.enable(base.interest().births);
        let wanted = Watch::new(watch.stress, base.interest());
        if core::mem::replace(watch, wanted) != wanted {
            for mutator in &self.mutators {
                mutator.watch.set(wanted);
                mutator.lanes.for_each_active(Cursor::interrupt);
            }
        }
    }
}
