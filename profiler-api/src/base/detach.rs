//! A profiler on its way out of a base.

use alloc::boxed::Box;
use alloc::string::String;
use core::any::Any;
use core::fmt;

use crate::delivery::guard::Guarded;
use crate::delivery::{Consumer, Finished, Trouble};
use crate::{Fault, FaultKind, ProfilerId, Report};

/// A profiler that its base has let go of. Finishing it runs its code or waits for it, so a heap
/// does that outside its locks. Dropping this finishes it too.
#[must_use = "finish it to get the report"]
pub struct Detaching {
    pub(super) id: ProfilerId,
    pub(super) name: String,
    /// Taken when it is finished.
    pub(super) consumer: Option<Box<dyn Consumer>>,
    pub(super) trouble: Option<Trouble>,
    pub(super) incomplete: Option<String>,
}

impl Detaching {
    /// The id that it was attached under.
    pub fn id(&self) -> ProfilerId {
        self.id
    }

    /// Shuts the profiler down, and gives it back with its report, or else its fault.
    pub fn finish(mut self) -> Result<Detached, Fault> {
        self.conclude().expect("only this and the destructor take the consumer")
    }

    /// Drops the profiler without calling another hook.
    #[cfg(feature = "std")]
    pub(crate) fn abandon(mut self) {
        self.consumer = None;
    }

    fn conclude(&mut self) -> Option<Result<Detached, Fault>> {
        let consumer = self.consumer.take()?;
        let (id, name) = (self.id, core::mem::take(&mut self.name));
        Some(match self.trouble.take() {
            Some(trouble) if trouble.kind == FaultKind::Overrun => {
                let partial = |(report, _): Finished| Box::new(report.incomplete(&trouble.message));
                let report = consumer.finish().ok().map(partial);
                Err(Fault { report, ..trouble.blame(id, &name) })
            }
            Some(trouble) => Err(trouble.blame(id, &name)),
            None => match consumer.finish() {
                Ok((mut report, profiler)) => {
                    report.incomplete = report.incomplete.or(self.incomplete.take());
                    Ok(Detached::new(id, name, (report, profiler)))
                }
                Err(trouble) => Err(trouble.blame(id, &name)),
            },
        })
    }
}

impl Drop for Detaching {
    fn drop(&mut self) {
        self.conclude();
    }
}

/// A profiler that has finished.
pub struct Detached {
    /// The id that it was attached under.
    pub id: ProfilerId,
    /// Its name.
    pub name: String,
    /// What it found.
    pub report: Report,
    profiler: Guarded<dyn Any + Send>,
}

impl Detached {
    pub(crate) fn new(id: ProfilerId, name: String, (report, profiler): Finished) -> Self {
        Self { id, name, report, profiler }
    }

    pub(crate) fn into_finished(self) -> Finished {
        (self.report, self.profiler)
    }

    /// The profiler, if it is a `P`.
    pub fn profiler<P: Any>(&self) -> Option<&P> {
        self.profiler.downcast_ref()
    }

    /// Takes the profiler, if it is a `P`.
    pub fn into_profiler<P: Any>(self) -> Option<P> {
        self.profiler.is::<P>().then(|| *self.profiler.into_inner().downcast().expect("checked"))
    }
}

impl fmt::Debug for Detached {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, name, report, .. } = self;
        let mut fields = f.debug_struct("Detached");
        fields.field("id", id).field("name", name).field("report", report).finish_non_exhaustive()
    }
}
