//! What a profiler asks for ahead of time. What nobody wants is not produced.

use crate::wire::{coded_enum, coded_struct};
use crate::{Collection, Keywords, Level};

coded_enum! {
    /// After which collections a profiler wants to look at the heap.
    #[derive(Default)]
    pub enum Scans {
        /// None.
        #[default]
        Never = 0 "never",
        /// Those that the host asked for as snapshots.
        Snapshots = 1 "snapshots",
        /// Every blocking full collection.
        All = 2 "all",
    }
}

impl Scans {
    /// Whether `gc` is one of them.
    pub fn includes(self, gc: &Collection) -> bool {
        gc.is_blocking_full() && (self == Self::All || self == Self::Snapshots && gc.snapshot)
    }
}

coded_struct! {
    /// What a profiler wants. Build it from [`Interest::NONE`], which is also the default:
    ///
    /// ```
    /// # use profiler_api::{Interest, Scans};
    /// let interest = Interest::NONE.scans(Scans::Snapshots).births().samples(512 << 10);
    /// assert!(interest.collections && !interest.allocations);
    /// ```
    #[non_exhaustive]
    pub struct Interest {
        /// `pre_gc` and `post_gc`.
        collections: bool,
        /// When roots and objects are on offer.
        scans: Scans,
        /// When a census is on offer. It also is whenever a scan is.
        census: Scans,
        /// The runtime's classes, labels and keys in scans, and not only Rust's types and fields.
        descriptions: bool,
        /// Birth numbers in scans.
        births: bool,
        /// Weak roots in scans.
        weak_roots: bool,
        /// Every allocation.
        allocations: bool,
        /// Samples of allocations, this many bytes apart on average, and their deaths.
        sample_interval: Option<u64>,
        /// The keywords wanted at [`Level::Info`].
        info_events: Keywords,
        /// The keywords wanted at [`Level::Verbose`].
        verbose_events: Keywords,
        /// The keywords wanted at [`Level::Heavy`].
        heavy_events: Keywords,
    }
}

impl Interest {
    /// Nothing but the host's markers.
    pub const NONE: Self = Self {
        collections: false,
        scans: Scans::Never,
        census: Scans::Never,
        descriptions: false,
        births: false,
        weak_roots: false,
        allocations: false,
        sample_interval: None,
        info_events: Keywords::NONE,
        verbose_events: Keywords::NONE,
        heavy_events: Keywords::NONE,
    };

    /// Adds `pre_gc` and `post_gc`.
    pub const fn collections(self) -> Self {
        Self { collections: true, ..self }
    }

    /// Adds collections, and scans with the runtime's descriptions.
    pub const fn scans(self, scans: Scans) -> Self {
        Self { scans, descriptions: true, ..self.collections() }
    }

    /// Leaves the runtime's descriptions out of scans, which makes them faster.
    pub const fn without_descriptions(self) -> Self {
        Self { descriptions: false, ..self }
    }

    /// Adds collections, and a census by Rust type, which costs far less than a scan.
    pub const fn census(self, census: Scans) -> Self {
        Self { census, ..self.collections() }
    }

    /// Adds birth numbers to scans. Objects older than the request have birth 0.
    pub const fn births(self) -> Self {
        Self { births: true, ..self }
    }

    /// Adds weak roots to scans.
    pub const fn weak_roots(self) -> Self {
        Self { weak_roots: true, ..self }
    }

    /// Adds every allocation.
    pub const fn allocations(self) -> Self {
        Self { allocations: true, ..self }
    }

    /// Adds samples, at most `mean_bytes` apart on average. Zero counts as one.
    pub const fn samples(self, mean_bytes: u64) -> Self {
        Self { sample_interval: Some(if mean_bytes == 0 { 1 } else { mean_bytes }), ..self }
    }

    /// Adds the events with these keywords, up to `level`.
    pub const fn events(mut self, keywords: Keywords, level: Level) -> Self {
        self.info_events = self.info_events.union(keywords);
        if !matches!(level, Level::Info) {
            self.verbose_events = self.verbose_events.union(keywords);
        }
        if matches!(level, Level::Heavy) {
            self.heavy_events = self.heavy_events.union(keywords);
        }
        self
    }

    /// Whether it asks for events with this keyword and level.
    #[inline]
    pub const fn wants(&self, keyword: Keywords, level: Level) -> bool {
        keyword.intersects(match level {
            Level::Info => self.info_events,
            Level::Verbose => self.verbose_events,
            Level::Heavy => self.heavy_events,
        })
    }

    /// Whether it asks for a census or a scan after `gc`.
    pub fn wants_heap(&self, gc: &Collection) -> bool {
        self.scans.max(self.census).includes(gc)
    }

    /// All that either asks for.
    pub fn union(self, other: Self) -> Self {
        Self {
            collections: self.collections | other.collections,
            scans: self.scans.max(other.scans),
            census: self.census.max(other.census),
            descriptions: self.descriptions | other.descriptions,
            births: self.births | other.births,
            weak_roots: self.weak_roots | other.weak_roots,
            allocations: self.allocations | other.allocations,
            sample_interval: self.sample_interval.into_iter().chain(other.sample_interval).min(),
            info_events: self.info_events | other.info_events,
            verbose_events: self.verbose_events | other.verbose_events,
            heavy_events: self.heavy_events | other.heavy_events,
        }
    }
}
