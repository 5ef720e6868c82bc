//! Small pictures made of text.

use super::{BOLD, DIM, NAME, PLAIN, paint};
use profilers::graph::Path;
use profilers::text::{Bytes, share};
use std::fmt::{self, Display, Formatter};

/// A retaining path, with its ends picked out.
pub struct Trail<'a>(pub &'a Path);

impl Display for Trail<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let steps = &self.0.steps;
        steps.iter().enumerate().try_for_each(|(at, step)| match at {
            0 => paint(NAME, step).fmt(f),
            _ => write!(
                f,
                " {} {}",
                paint(DIM, "→"),
                paint(if at + 1 == steps.len() { BOLD } else { PLAIN }, step)
            ),
        })
    }
}

/// A fraction, as `12.5%`.
pub struct Percent(pub f64);

impl Display for Percent {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1}%", self.0 * 100.0)
    }
}

/// A change in size, as `+1.50 MiB`.
pub struct Signed(pub i128);

impl Display for Signed {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let sign = ["-", "", "+"][(self.0.signum() + 1) as usize];
        write!(f, "{sign}{}", Bytes(self.0.unsigned_abs() as u64))
    }
}

/// A bar that is ten characters long for the whole.
pub fn bar(part: u64, whole: u64) -> String {
    let halves = (share(part.min(whole), whole) * 20.0).round() as usize;
    format!("{:<10}", "━".repeat(halves / 2) + &"╸".repeat(halves % 2))
}

/// A series in at most 24 characters, its first and last values among them.
pub fn sparkline(series: &[u64]) -> String {
    const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let (most, points) = (series.iter().copied().max().unwrap_or(0), series.len().min(24));
    let value = |point: usize| series[point * (series.len() - 1) / (points - 1).max(1)];
    (0..points).map(|point| LEVELS[(share(value(point), most) * 7.0).round() as usize]).collect()
}
