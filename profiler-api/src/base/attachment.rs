//! A profiler on its way into a base, and out again.

use alloc::boxed::Box;
use alloc::string::String;
use core::any::Any;
use core::fmt;

use super::consumer::{Consumer, Trouble};
use super::inline::{Inline, Plugin};
use crate::{Fault, GCProfiler, Options, ProfilerId, Report};

/// Where a profiler's hooks run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delivery {
    /// On the heap's own threads, with scans inside the pause.
    #[default]
    Inline,
}

/// A profiler, and the terms on which to attach it. A profiler converts into one with `into()`.
pub struct Attachment {
    profiler: Box<dyn Plugin>,
    options: Options,
    delivery: Delivery,
    pub(super) labels: bool,
}

impl Attachment {
    /// `profiler`, with no options, the default delivery, and labels shown.
    pub fn new(profiler: impl GCProfiler + 'static) -> Self {
        let profiler = Box::new(profiler);
        Self { profiler, options: Options::new(), delivery: Delivery::default(), labels: true }
    }

    /// Sets its options.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Sets where its hooks run.
    pub fn delivery(self, delivery: Delivery) -> Self {
        Self { delivery, ..self }
    }

    /// Runs its hooks on the heap's own threads.
    pub fn inline(self) -> Self {
        self.delivery(Delivery::Inline)
    }

    /// Keeps objects' labels and maps' keys from it.
    pub fn withhold_labels(self) -> Self {
        Self { labels: false, ..self }
    }

    /// Configures the profiler, and gives its name and its end of the delivery.
    pub(super) fn start(self) -> (String, Result<Box<dyn Consumer>, Trouble>) {
        let (name, inline) = Inline::start(self.profiler, self.options);
        match self.delivery {
            Delivery::Inline => (name, inline.map(|inline| Box::new(inline) as _)),
        }
    }
}

impl<P: GCProfiler + 'static> From<P> for Attachment {
    fn from(profiler: P) -> Self {
        Self::new(profiler)
    }
}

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

    fn conclude(&mut self) -> Option<Result<Detached, Fault>> {
        let consumer = self.consumer.take()?;
        let outcome = match self.trouble.take() {
            Some(trouble) => Err(trouble),
            None => consumer.finish(),
        };
        let (id, name) = (self.id, core::mem::take(&mut self.name));
        Some(match outcome {
            Ok((mut report, profiler)) => {
                report.incomplete = report.incomplete.or(self.incomplete.take());
                Ok(Detached { id, name, report, profiler })
            }
            Err(trouble) => Err(trouble.blame(id, &name)),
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
    profiler: super::guard::Guarded<dyn Any + Send>,
}

impl Detached {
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
