//! A profiler's options: `name=value` pairs, alike in every delivery.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

use crate::FaultKind;
use crate::delivery::Trouble;

/// Named settings for one profiler.
///
/// ```
/// # use profiler_api::Options;
/// let mut options = Options::parse("top=5, class=Session, verbose");
/// assert_eq!(options.take("top"), Ok(Some(5)));
/// assert_eq!(options.take("verbose"), Ok(Some(true)));
/// assert_eq!(options.take::<u32>("depth"), Ok(None));
/// assert!(options.take::<u32>("class").is_err());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pairs: Vec<(String, String)>,
    asked: Vec<String>,
}

impl Options {
    /// No options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads `name=value` pairs between commas. A bare name has the value `true`.
    pub fn parse(text: &str) -> Self {
        let pairs = text.split(',').filter(|pair| !pair.trim().is_empty());
        pairs.fold(Self::new(), |options, pair| {
            let (name, value) = pair.split_once('=').unwrap_or((pair, "true"));
            options.with(name.trim(), value.trim())
        })
    }

    /// Sets one option, in place of any earlier value.
    pub fn with(mut self, name: &str, value: impl fmt::Display) -> Self {
        self.pairs.retain(|(other, _)| other != name);
        self.pairs.push((name.into(), value.to_string()));
        self
    }

    /// Removes an option and parses its value.
    pub fn take<T: FromStr<Err: fmt::Display>>(
        &mut self,
        name: &str,
    ) -> Result<Option<T>, OptionError> {
        self.asked.push(name.into());
        let Some(at) = self.pairs.iter().position(|(other, _)| other == name) else {
            return Ok(None);
        };
        let (_, value) = self.pairs.remove(at);
        let refuse = |error| OptionError(format!("option `{name}={value}`: {error}"));
        value.parse().map(Some).map_err(refuse)
    }

    /// The names and values that have not been taken.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.pairs.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Fails if any option has not been taken, and names those that were asked for.
    pub fn refuse_rest(&self) -> Result<(), OptionError> {
        let Some((name, _)) = self.pairs.first() else { return Ok(()) };
        let known = if self.asked.is_empty() { "none".into() } else { self.asked.join(", ") };
        Err(OptionError(format!("unknown option `{name}` (it takes: {known})")))
    }

    /// Has `configure` take its options, and fails if it does or if any are left.
    pub(crate) fn apply(
        mut self,
        configure: impl FnOnce(&mut Self) -> Result<(), OptionError>,
    ) -> Result<(), Trouble> {
        let applied = configure(&mut self).and_then(|()| self.refuse_rest());
        applied.map_err(|error| Trouble::new(FaultKind::Options, error.0))
    }
}

/// Why a profiler refuses its options.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OptionError(pub String);

impl fmt::Display for OptionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl core::error::Error for OptionError {}
