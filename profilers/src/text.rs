//! Numbers and text as people read and write them.

use alloc::format;
use alloc::string::{String, ToString};
use core::fmt::{self, Display, Formatter};
use core::str::FromStr;

/// A size in binary units: `1.50 MiB`.
#[derive(Clone, Copy, Debug)]
pub struct Bytes(pub u64);

impl Display for Bytes {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(&scaled(self.0, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]))
    }
}

impl FromStr for Bytes {
    type Err = &'static str;

    /// Reads `4096`, `64k`, `1.5 MiB` or `2GB`. All units are powers of 1024.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected a size such as 4096, 64KiB or 1.5M";
        let text = text.trim().to_ascii_lowercase().replace('_', "");
        let number = text.trim_end_matches(char::is_alphabetic);
        let shift = match &text[number.len()..] {
            "" | "b" => 0,
            "k" | "kb" | "kib" => 10,
            "m" | "mb" | "mib" => 20,
            "g" | "gb" | "gib" => 30,
            "t" | "tb" | "tib" => 40,
            _ => return Err(EXPECTED),
        };
        let bytes = number.trim().parse::<f64>().map_err(|_| EXPECTED)? * (1u64 << shift) as f64;
        (0.0..u64::MAX as f64).contains(&bytes).then_some(Self(bytes as u64)).ok_or(EXPECTED)
    }
}

/// A duration in nanoseconds: `1.25 ms`.
#[derive(Clone, Copy, Debug)]
pub struct Nanos(pub u64);

impl Display for Nanos {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(&scaled(self.0, 1000.0, &["ns", "µs", "ms", "s"]))
    }
}

/// Three significant digits of `value`, in the largest unit that leaves a whole part.
fn scaled(value: u64, step: f64, units: &[&str]) -> String {
    let (mut amount, mut unit) = (value as f64, 0);
    while amount >= step - 0.5 && unit + 1 < units.len() {
        (amount, unit) = (amount / step, unit + 1);
    }
    let decimals = match amount {
        _ if unit == 0 => 0,
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    format!("{amount:.decimals$} {}", units[unit])
}

/// A number with its thousands marked: `12,000`.
#[derive(Clone, Copy, Debug)]
pub struct Count(pub u64);

impl Display for Count {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut digits = self.0.to_string();
        for at in (1..digits.len()).rev().skip(2).step_by(3) {
            digits.insert(at, ',');
        }
        f.pad(&digits)
    }
}

/// A count and its noun, which takes an `s` unless there is one: `3 snapshots`.
#[derive(Clone, Copy, Debug)]
pub struct Counted<'a>(pub u64, pub &'a str);

impl Display for Counted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}{}", Count(self.0), self.1, if self.0 == 1 { "" } else { "s" })
    }
}

/// `part` as a fraction of `whole`, and 0 of nothing.
pub fn share(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

/// Cuts `text` after `most` characters, and marks the cut with `…`.
pub fn clip(text: &mut String, most: usize) {
    if let Some((end, _)) = text.char_indices().nth(most) {
        text.replace_range(end.., "…");
    }
}
