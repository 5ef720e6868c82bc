//! What a recording holds.

use crate::text::Bytes;
use alloc::format;
use alloc::string::String;
use core::fmt::{self, Display, Formatter};
use core::str::FromStr;
use profiler_api::wire::Sink;
use profiler_api::{Attachment, Interest, Keywords, Level, OptionError, Options, Scans};

const USUAL_INTERVAL: u64 = 512 << 10;

/// What to record. It parses from, and displays as, options between commas that are named like
/// its fields:
///
/// ```
/// # use profilers::record::Settings;
/// let settings: Settings = "allocations, samples=off, events=verbose, limit=64MiB".parse()?;
/// assert_eq!((settings.samples, settings.limit), (None, Some(64 << 20)));
/// assert_eq!(settings.to_string().parse(), Ok(settings));
/// # Ok::<(), profiler_api::OptionError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// After which collections the heap is captured. By default, the host's snapshots. Every
    /// blocking full collection gets a census.
    pub scans: Scans,
    /// Whether captured objects have birth numbers, which comparing snapshots needs. On by default.
    pub births: bool,
    /// Whether every allocation is recorded. Off by default.
    pub allocations: bool,
    /// The mean bytes between sampled allocations. By default, 512 KiB.
    pub samples: Option<u64>,
    /// Whether a file's recorder doubles that interval every few thousand samples, up to the default
    /// one. A short run is then sampled densely, and a long one cheaply. Off by default.
    pub taper: bool,
    /// The level of the collector's events. By default, [`Level::Info`].
    pub events: Option<Level>,
    /// Whether objects' labels and maps' keys are left out. Off by default.
    pub redact: bool,
    /// The size at which a file is ended and the next begun. By default there is one file.
    pub limit: Option<u64>,
    /// How many ended files to keep, besides the one being written. By default, all.
    pub keep: Option<u32>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            scans: Scans::Snapshots,
            births: true,
            allocations: false,
            samples: Some(USUAL_INTERVAL),
            taper: false,
            events: Some(Level::Info),
            redact: false,
            limit: None,
            keep: None,
        }
    }
}

impl Settings {
    /// What a recorder with these settings asks of its heap.
    pub fn interest(&self) -> Interest {
        let mut interest = Interest::NONE.scans(self.scans).census(Scans::All).weak_roots();
        (interest.births, interest.allocations) = (self.births, self.allocations);
        let interest = self.samples.map_or(interest, |bytes| interest.samples(bytes));
        interest.union(events(self.events))
    }

    /// Their interest once samples and other notices have taken `bytes` of the recording.
    #[cfg(feature = "std")]
    pub(crate) fn interest_after(&self, bytes: u64) -> Interest {
        const BYTES_PER_DOUBLING: u64 = 64 << 10;
        let doublings = if self.taper { (bytes / BYTES_PER_DOUBLING).min(32) } else { 0 };
        let tapered =
            |first: u64| first.saturating_mul(1 << doublings).min(first.max(USUAL_INTERVAL));
        Self { samples: self.samples.map(tapered), ..*self }.interest()
    }

    /// Widens the settings until the recording can serve a profiler with this interest.
    pub fn including(self, interest: &Interest) -> Self {
        let suffices = |level: &Option<Level>| {
            let (held, all) = (events(*level), events(*level).union(*interest));
            (held.info_events, held.verbose_events) == (all.info_events, all.verbose_events)
                && held.heavy_events == all.heavy_events
        };
        let levels = [None, Some(Level::Info), Some(Level::Verbose)];
        let events = levels.into_iter().find(suffices).unwrap_or(Some(Level::Heavy));
        Self {
            scans: self.scans.max(interest.scans),
            births: self.births || interest.births,
            allocations: self.allocations || interest.allocations,
            samples: self.samples.into_iter().chain(interest.sample_interval).min(),
            taper: self.taper && interest.sample_interval.is_none(),
            events: self.events.max(events),
            ..self
        }
    }

    pub(crate) fn attachment(&self, recorder: impl Sink + 'static) -> Attachment {
        let attachment = Attachment::sink(recorder);
        if self.redact { attachment.withhold_labels() } else { attachment }
    }
}

/// Every level has the collector threads' slices of work, which are few and which timelines show.
fn events(level: Option<Level>) -> Interest {
    let slices = Interest::NONE.events(Keywords::BACKGROUND, Level::Verbose);
    level.map_or(Interest::NONE, |level| slices.events(Keywords::ALL, level))
}

/// A value that can be `off`.
struct OrOff<T>(Option<T>);

impl<T: FromStr<Err: Display>> FromStr for OrOff<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let value = (text != "off").then(|| text.parse()).transpose();
        value.map(Self).map_err(|error| format!("{error}, or `off`"))
    }
}

impl<T: Display> Display for OrOff<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(value) => value.fmt(f),
            None => f.write_str("off"),
        }
    }
}

impl FromStr for Settings {
    type Err = OptionError;

    fn from_str(text: &str) -> Result<Self, OptionError> {
        let (mut options, default) = (Options::parse(text), Self::default());
        let size = |OrOff(size): OrOff<Bytes>| size.map(|Bytes(bytes)| bytes);
        let settings = Self {
            scans: options.take("scans")?.unwrap_or(default.scans),
            births: options.take("births")?.unwrap_or(default.births),
            allocations: options.take("allocations")?.unwrap_or(default.allocations),
            samples: options.take("samples")?.map_or(default.samples, size),
            taper: options.take("taper")?.unwrap_or(default.taper),
            events: options.take("events")?.map_or(default.events, |OrOff(level)| level),
            redact: options.take("redact")?.unwrap_or(default.redact),
            limit: options.take("limit")?.map_or(default.limit, size),
            keep: options.take("keep")?.map_or(default.keep, |OrOff(keep)| keep),
        };
        options.refuse_rest().map(|()| settings)
    }
}

impl Display for Settings {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { scans, births, allocations, samples, taper, events, redact, limit, keep } =
            *self;
        let (samples, events) = (OrOff(samples), OrOff(events));
        write!(f, "scans={scans},births={births},allocations={allocations},samples={samples},")?;
        write!(
            f,
            "taper={taper},events={events},redact={redact},limit={},keep={}",
            OrOff(limit),
            OrOff(keep)
        )
    }
}
