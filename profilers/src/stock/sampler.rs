//! Where memory is allocated, and how much of it is still alive, from samples.

use super::{DEFAULT_TOP, titled};
use crate::text::{Bytes, Count};
use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Display, Formatter};
use hashbrown::HashMap;
use profiler_api::{
    ClassId, Frame, GCProfiler, Interest, OptionError, Options, Report, Sample, SampleId, StackId,
    Table,
};

/// A frame that owns its text.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Location {
    /// The function, or for machine code that has not been named, its module and offset.
    pub function: String,
    /// The source file, or the module of machine code that has not been named.
    pub file: String,
    /// The line, or 0.
    pub line: u32,
    /// For machine code that has not been named, the offset in its module.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub offset: Option<u64>,
    /// For that too, the [build](Frame::build_of) of its module, or 0.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub build: u32,
}

impl From<&Frame<'_>> for Location {
    fn from(frame: &Frame<'_>) -> Self {
        match *frame {
            Frame::Runtime { function, file, line } => {
                Self { function: function.into(), file: file.into(), line, ..Self::default() }
            }
            Frame::Native { module, offset, build } => Self {
                function: frame.to_string(),
                file: module.into(),
                line: 0,
                offset: Some(offset),
                build,
            },
        }
    }
}

impl Display for Location {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self { line: 0, .. } => f.write_str(&self.function),
            Self { ref function, ref file, line, .. } => {
                Frame::Runtime { function, file, line }.fmt(f)
            }
        }
    }
}

/// Objects and bytes, scaled from samples without bias.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    objects: f64,
    bytes: f64,
    samples: u64,
}

impl Estimate {
    /// The objects.
    pub fn objects(self) -> u64 {
        (self.objects + 0.5) as u64
    }

    /// The bytes. Their relative standard error is at most 1 / √[`samples`](Self::samples).
    pub fn bytes(self) -> u64 {
        (self.bytes + 0.5) as u64
    }

    /// The samples that it rests on.
    pub fn samples(self) -> u64 {
        self.samples
    }
}

impl core::ops::AddAssign for Estimate {
    fn add_assign(&mut self, other: Self) {
        self.objects += other.objects;
        self.bytes += other.bytes;
        self.samples += other.samples;
    }
}

/// The allocations of one class from one stack.
#[derive(Clone, Debug)]
pub struct Site {
    /// The calls, innermost first. There is at least one.
    pub stack: Vec<Location>,
    /// The class.
    pub class: String,
    /// All that was allocated.
    pub allocated: Estimate,
}

/// A sampled object that no collection has found dead.
#[derive(Clone, Copy, Debug)]
pub struct LiveSample {
    /// Its id.
    pub object: u64,
    /// Its index in [`Sampler::sites`].
    pub site: usize,
    /// What it stands for.
    pub weight: Estimate,
}

/// Samples allocations. Options: `interval`, the mean bytes between samples (512 KiB by default),
/// and `top`, the rows to report.
#[derive(Debug)]
pub struct Sampler {
    interval: u64,
    sampled_at: Option<u64>,
    top: Option<usize>,
    sites: Vec<Site>,
    site_numbers: HashMap<(StackId, ClassId), usize>,
    live: BTreeMap<SampleId, LiveSample>,
}

impl Default for Sampler {
    fn default() -> Self {
        Self::every(512 << 10)
    }
}

impl Sampler {
    /// A sampler that asks for one sample in `interval` bytes, on average.
    pub fn every(interval: u64) -> Self {
        let (site_numbers, live) = Default::default();
        Self { interval, sampled_at: None, top: None, sites: Vec::new(), site_numbers, live }
    }

    /// The mean bytes between the latest samples.
    pub fn interval(&self) -> u64 {
        self.sampled_at.unwrap_or(self.interval)
    }

    /// Every site that was sampled.
    pub fn sites(&self) -> &[Site] {
        &self.sites
    }

    /// The sites, to name their machine code.
    pub fn sites_mut(&mut self) -> &mut [Site] {
        &mut self.sites
    }

    /// The samples that are alive, in the order in which they were taken.
    pub fn live_samples(&self) -> impl Iterator<Item = &LiveSample> {
        self.live.values()
    }

    /// What is still alive of each of the [`sites`](Self::sites).
    pub fn live(&self) -> Vec<Estimate> {
        let mut live = alloc::vec![Estimate::default(); self.sites.len()];
        self.live_samples().for_each(|sample| live[sample.site] += sample.weight);
        live
    }
}

impl GCProfiler for Sampler {
    fn name(&self) -> &str {
        "sampler"
    }

    fn configure(&mut self, options: &mut Options) -> Result<(), OptionError> {
        self.interval = options.take("interval")?.map_or(self.interval, |Bytes(bytes)| bytes);
        options.take("top").map(|top| self.top = top)
    }

    fn interest(&self) -> Interest {
        Interest::NONE.samples(self.interval)
    }

    fn sample(&mut self, sample: &Sample<'_>) {
        let site =
            *self.site_numbers.entry((sample.stack.id, sample.class.id)).or_insert_with(|| {
                let mut stack: Vec<Location> =
                    sample.stack.frames.iter().map(Location::from).collect();
                if stack.is_empty() {
                    stack.push(Location { function: "(no stack)".into(), ..Location::default() });
                }
                let class = sample.class.name.into();
                self.sites.push(Site { stack, class, allocated: Estimate::default() });
                self.sites.len() - 1
            });
        let bytes = sample.weight * sample.size as f64;
        let weight = Estimate { objects: sample.weight, bytes, samples: 1 };
        self.sites[site].allocated += weight;
        self.sampled_at = Some(sample.interval);
        self.live.insert(sample.id, LiveSample { object: sample.object.get(), site, weight });
    }

    fn sample_died(&mut self, sample: SampleId) {
        self.live.remove(&sample);
    }

    fn report(&mut self) -> Report {
        let mut rows: Vec<_> = self.sites.iter().zip(self.live()).collect();
        rows.sort_by_key(|(site, _)| core::cmp::Reverse(site.allocated.bytes()));
        let top = self.top.unwrap_or(DEFAULT_TOP);
        let title = titled("Allocations by stack and class", top, rows.len());
        let mut table = Table::new(title, &["allocated", "objects", "live", "class", "site"]);
        for (Site { stack, class, allocated }, live) in rows.into_iter().take(top) {
            let (bytes, objects) = (Bytes(allocated.bytes()), Count(allocated.objects()));
            table.row(&[&bytes, &objects, &Bytes(live.bytes()), class, &stack[0]]);
        }
        Report::new().table(table)
    }
}
