//! A profiler on its way into a base.

use alloc::boxed::Box;
use alloc::string::String;

use super::inline::{Inline, Plugin};
use super::playback::{AnySink, Playback};
use super::{Consumer, Pump, Trouble};
use crate::wire::{Encoder, Sink};
use crate::{Fault, GCProfiler, Options};

/// Where a profiler's hooks run. The default is threaded with `std`, and inline without.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "std"), derive(Default))]
#[non_exhaustive]
pub enum Delivery {
    /// On the heap's own threads, with scans inside the pause.
    #[cfg_attr(not(feature = "std"), default)]
    Inline,
    /// On a thread of its own. Scans are captured in the pause and played after it, and a change
    /// of interest reaches the heap at a later collection.
    #[cfg(feature = "std")]
    Threaded(super::Limits),
}

#[cfg(feature = "std")]
impl Default for Delivery {
    fn default() -> Self {
        Self::Threaded(super::Limits::default())
    }
}

pub(super) enum Body {
    Profiler(Box<dyn Plugin>),
    Sink(Box<dyn AnySink>),
    /// A delivery that is set up already.
    Ready(Box<dyn Consumer>),
}

/// A profiler, and the terms on which to attach it. A profiler converts into one with `into()`.
pub struct Attachment {
    pub(super) name: String,
    pub(super) body: Body,
    pub(super) options: Options,
    delivery: Option<Delivery>,
    pub(crate) labels: bool,
    pub(super) metered: bool,
}

impl Attachment {
    /// `profiler`, with no options, its base's default delivery, and labels shown.
    pub fn new(profiler: impl GCProfiler + 'static) -> Self {
        Self::of(profiler.name().into(), Body::Profiler(Box::new(profiler)))
    }

    /// The same for a consumer of the encoded stream.
    pub fn sink(sink: impl Sink + 'static) -> Self {
        Self::of(sink.name().into(), Body::Sink(Box::new(sink)))
    }

    pub(super) fn of(name: String, body: Body) -> Self {
        Self { name, body, options: Options::new(), delivery: None, labels: true, metered: false }
    }

    /// What messages call the profiler.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Sets its options.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Sets where its hooks run.
    pub fn delivery(self, delivery: Delivery) -> Self {
        Self { delivery: Some(delivery), ..self }
    }

    /// Runs its hooks on the heap's own threads.
    pub fn inline(self) -> Self {
        self.delivery(Delivery::Inline)
    }

    /// Runs its hooks on a thread of its own, within `limits`.
    #[cfg(feature = "std")]
    pub fn threaded(self, limits: super::Limits) -> Self {
        self.delivery(Delivery::Threaded(limits))
    }

    /// Runs its hooks when the host works the [`Pump`], which needs no threads. Attach the
    /// attachment that this returns. It queues up to `budget` bytes, which it reserves now.
    pub fn pumped(self, budget: usize) -> Result<(Self, Pump), Fault> {
        let (name, labels) = (self.name.clone(), self.labels);
        let (inlet, pump) = Pump::start(self, budget)?;
        Ok((Self { labels, ..Self::of(name, Body::Ready(inlet)) }, pump))
    }

    /// Keeps objects' labels and maps' keys from it.
    pub fn withhold_labels(self) -> Self {
        Self { labels: false, ..self }
    }

    /// Says that fuel bounds each of its calls, as in a sandbox. A long call is then no sign of a
    /// stall, and a detach waits for it until the deadline of its limits.
    pub fn metered(mut self) -> Self {
        self.metered = true;
        self
    }

    /// Configures the profiler, and gives the heap's end of its delivery.
    pub(crate) fn start(mut self, default: &Delivery) -> Result<Box<dyn Consumer>, Trouble> {
        match (self.delivery.take().as_ref().unwrap_or(default), self.body) {
            (_, Body::Ready(consumer)) => Ok(consumer),
            (Delivery::Inline, Body::Profiler(profiler)) => {
                Ok(Box::new(Inline::start(profiler, self.options)?))
            }
            (Delivery::Inline, body) => {
                let playback = Playback::start(Self { body, ..self })?;
                let chunk_size = playback.chunk_size();
                Ok(Box::new(Encoder::new(playback, chunk_size)))
            }
            #[cfg(feature = "std")]
            (Delivery::Threaded(limits), body) => {
                super::threaded::start(Self { body, ..self }, limits)
            }
        }
    }
}

impl<P: GCProfiler + 'static> From<P> for Attachment {
    fn from(profiler: P) -> Self {
        Self::new(profiler)
    }
}
