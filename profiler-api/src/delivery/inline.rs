//! Inline delivery: hooks are called on the spot. The other deliveries end in this one.

use alloc::boxed::Box;
use core::any::Any;

use super::consumer::{Consumer, Finished, Notice, Trouble};
use super::guard::{Guarded, catch};
use crate::source::{Names, RunInfo, SampleInfo};
use crate::{
    AllocationRun, ClassId, Collection, FaultKind, GCProfiler, HeapView, Interest, Options, Sample,
};

/// A profiler that can be given back as its own type.
pub(crate) trait Plugin: GCProfiler + Any {}

impl<P: GCProfiler + Any> Plugin for P {}

pub(crate) struct Inline {
    profiler: Guarded<dyn Plugin>,
    /// How many classes `new_class` has been given.
    classes_told: usize,
}

impl Inline {
    pub fn start(profiler: Box<dyn Plugin>, options: Options) -> Result<Self, Trouble> {
        let mut inline = Self { profiler: Guarded::new(profiler), classes_told: 0 };
        inline
            .call("configure", |profiler| options.apply(|options| profiler.configure(options)))??;
        Ok(inline)
    }

    #[inline]
    fn call<R>(
        &mut self,
        hook: &'static str,
        work: impl FnOnce(&mut dyn Plugin) -> R,
    ) -> Result<R, Trouble> {
        let guarded = catch(|| {
            let result = work(&mut *self.profiler);
            self.check().map(|()| result)
        });
        guarded.unwrap_or_else(|panic| Err(Trouble::panicked(hook, &panic)))
    }

    fn check(&self) -> Result<(), Trouble> {
        let failed = |message: &str| Err(Trouble::new(FaultKind::Failed, message.into()));
        self.profiler.failure().map_or(Ok(()), failed)
    }
}

impl Consumer for Inline {
    fn interest(&mut self) -> Result<Interest, Trouble> {
        self.call("interest", |profiler| profiler.interest())
    }

    fn notify(&mut self, notice: Notice<'_>, names: &Names) -> Result<(), Trouble> {
        self.catch_up(names)?;
        match notice {
            Notice::PreGc(gc) => self.call("pre_gc", |profiler| profiler.pre_gc(gc)),
            Notice::Run(&RunInfo { thread, rust_type, first_offset, stride, count, birth }) => {
                let class = names.class(rust_type);
                let run = AllocationRun { class, size: stride, count, thread, birth, first_offset };
                self.call("allocation", |profiler| profiler.allocation_run(&run))
            }
            Notice::Sample(id, info) => {
                let SampleInfo { object, size, interval, weight, birth, thread, .. } = *info;
                let (class, rust_type) = (names.class(info.class), names.class(info.rust_type));
                let stack = names.stack(info.stack);
                let sample = Sample {
                    id,
                    object,
                    class,
                    rust_type,
                    size,
                    interval,
                    weight,
                    birth,
                    thread,
                    stack,
                };
                self.call("sample", |profiler| profiler.sample(&sample))
            }
            Notice::SampleDied(id) => self.call("sample_died", |profiler| profiler.sample_died(id)),
            Notice::Marker(marker) => self.call("marker", |profiler| profiler.marker(marker)),
            Notice::Event(event) => self.call("event", |profiler| profiler.event(event)),
        }
    }

    #[inline]
    fn catch_up(&mut self, names: &Names) -> Result<(), Trouble> {
        while self.classes_told < names.classes().len() {
            let class = names.class(ClassId::new(self.classes_told as u32));
            self.classes_told += 1;
            self.call("new_class", |profiler| profiler.new_class(class))?;
        }
        Ok(())
    }

    fn post_gc(&mut self, gc: &Collection, heap: HeapView<'_>) -> Result<(), Trouble> {
        self.profiler.post_gc(gc, heap);
        self.check()
    }

    fn close(&mut self, _incomplete: Option<&str>) -> Result<(), Trouble> {
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<Finished, Trouble> {
        self.call("shutdown", |profiler| profiler.shutdown())?;
        let report = self.call("report", |profiler| profiler.report())?;
        Ok((report, Guarded::new(self.profiler.into_inner())))
    }
}
