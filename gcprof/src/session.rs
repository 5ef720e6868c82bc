//! What the commands that run a program share: what to record, and the report that they end with.

use crate::Status;
use crate::commands::report;
use crate::input::Input;
use crate::output::Output;
use crate::plugins::{self, Outcome, PluginArgs, Plugins};
use crate::screen::say;
use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use profilers::analysis::Summary;
use profilers::record::Settings;
use profilers::text::Bytes;
use serde::Serialize;
use serde_json::Value;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct SessionArgs {
    #[command(flatten)]
    plugins: PluginArgs,
    /// Also write the report as a page with charts
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,
    /// Print the report as a line of JSON, after the program's own output
    #[arg(long)]
    json: bool,
    #[command(flatten, next_help_heading = "What to record")]
    what: What,
}

#[derive(clap::Args)]
struct What {
    /// Leave out labels and map keys, which may hold the program's data
    #[arg(long)]
    redact: bool,
    /// Every allocation, besides the samples
    #[arg(long)]
    allocations: bool,
    /// The mean bytes between sampled allocations; 0 takes no samples
    #[arg(long, value_name = "SIZE")]
    sample_interval: Option<Bytes>,
    /// How many of the collector's events [default: info]
    #[arg(long, value_name = "LEVEL", value_parser = PossibleValuesParser::new(["info", "verbose", "heavy"]).try_map(|level| level.parse::<profiler_api::Level>()))]
    events: Option<profiler_api::Level>,
    /// Capture the heap after every blocking full collection, and not only at snapshots
    #[arg(long)]
    scan_all: bool,
    /// Start a new file at this size; each can be read alone
    #[arg(long, value_name = "SIZE")]
    rotate: Option<Bytes>,
    /// Keep only so many of the files that have been ended
    #[arg(long, value_name = "FILES", requires = "rotate")]
    keep: Option<u32>,
}

/// A run that is about to be recorded.
pub struct Session {
    /// What to record, with all that the plugins need.
    pub settings: Settings,
    plugins: Plugins,
    page: Option<Output>,
    json: bool,
}

impl SessionArgs {
    /// Checks all that can be checked before the program runs. `default` has what no flag changes.
    pub fn prepare(self, recording: &Path, default: Settings) -> Result<Session> {
        let Self { plugins, html, json, what } = self;
        let settings = Settings {
            redact: what.redact,
            allocations: what.allocations,
            samples: what
                .sample_interval
                .map_or(default.samples, |Bytes(bytes)| (bytes > 0).then_some(bytes)),
            taper: default.taper && what.sample_interval.is_none(),
            events: what.events.or(default.events),
            scans: if what.scan_all { profiler_api::Scans::All } else { default.scans },
            limit: what.rotate.map(|Bytes(bytes)| bytes),
            keep: what.keep,
            ..default
        };
        let plugins = plugins.load()?;
        let page = html.map(|path| Output::create(&path, recording)).transpose()?;
        Ok(Session { settings: settings.including(&plugins.interest), plugins, page, json })
    }
}

#[derive(Serialize)]
struct Answer<'a> {
    recording: Option<&'a str>,
    #[serde(flatten)]
    summary: &'a Summary,
    plugins: Vec<Value>,
}

impl Session {
    /// Prints the summary of a recording and the plugins' reports, and gives their verdict. The
    /// first recording gets the page. If the file `is_kept`, the report says what to ask of it next.
    pub fn conclude(&mut self, mut input: Input, is_kept: bool) -> Result<Status> {
        let outcomes = self.plugins.play(&mut input)?;
        let (summary, origin) = report::summarize(input, None, self.page.take())?;
        let recording = is_kept.then_some(origin.name.as_str());
        let answer = Answer {
            recording,
            summary: &summary,
            plugins: outcomes.iter().map(Outcome::to_json).collect(),
        };
        origin.answer(self.json, &answer, |screen| {
            say!(screen);
            report::show(screen, &summary);
            recording.iter().for_each(|file| report::suggest(screen, &summary, file));
            for outcome in &outcomes {
                say!(screen);
                outcome.show(screen);
            }
        })?;
        Ok(plugins::verdict(&outcomes))
    }
}
