//! Results, clocks and the workloads' random numbers.

use std::{
    fmt,
    time::{Duration, Instant},
};

pub struct Outcome {
    pub name: &'static str,
    pub checksum: u32,
    pub time: Duration,
    pub figures: Vec<(&'static str, f64)>,
}

impl Outcome {
    pub fn new(name: &'static str, (checksum, time): (u32, Duration)) -> Self {
        Self { name, checksum, time, figures: Vec::new() }
    }

    pub fn with(mut self, name: &'static str, figure: f64) -> Self {
        self.figures.push((name, figure));
        self
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} checksum={} ms={:.3}", self.name, self.checksum, ms(self.time))?;
        self.figures.iter().try_for_each(|(name, figure)| write!(f, "\n{name}={figure:.4}"))
    }
}

pub fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

pub fn timed<R>(work: impl FnOnce() -> R) -> (R, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

/// The time that `share` of `times` do not exceed.
pub fn quantile(times: &mut [Duration], share: f64) -> Duration {
    times.sort_unstable();
    let rank = (times.len() as f64 * share).ceil() as usize;
    times.get(rank.saturating_sub(1)).copied().unwrap_or_default()
}

pub fn median_of(runs: usize, run: impl FnMut() -> Duration) -> Duration {
    quantile(&mut std::iter::repeat_with(run).take(runs).collect::<Vec<_>>(), 0.5)
}

/// The process's resident memory that no file backs, in KiB. Linux only.
pub fn resident_kib() -> f64 {
    status_kib("RssAnon:")
}

/// Runs `work`, and gives how far it raised the resident memory at its peak, in KiB. Linux only.
pub fn with_peak_kib<R>(work: impl FnOnce() -> R) -> (R, f64) {
    std::fs::write("/proc/self/clear_refs", "5").expect("Linux can reset the peak");
    let before = status_kib("VmHWM:");
    (work(), status_kib("VmHWM:") - before)
}

fn status_kib(field: &str) -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("this needs Linux's /proc");
    let line = status.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"));
    line.and_then(|kib| kib.trim().parse().ok()).expect("/proc/self/status has the field")
}

/// The xorshift that every peer uses.
pub struct Random(u32);

impl Random {
    pub fn new() -> Self {
        Self(2_463_534_242)
    }

    #[inline]
    pub fn below(&mut self, bound: u32) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 17;
        self.0 ^= self.0 << 5;
        (self.0 % bound) as usize
    }
}
