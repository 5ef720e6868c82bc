//! `--plugin`: sandboxed and stock profilers, and their reports.

use crate::Status;
use crate::input::Input;
use crate::screen::{BAD, BOLD, Screen, paint, say};
use anyhow::{Result, bail};
use profiler_api::{Attachment, Interest, Options, Playback, Report, Section, Verdict};
use profilers::sandbox::Plugin;
use profilers::stock::{Budget, Census, CollectionLog, FanIn, Retainers, Sampler, TypeCensus};
use serde_json::{Value, json};
use std::path::Path;

const STOCK: [fn() -> Attachment; 7] = [
    || Budget::default().into(),
    || Census::default().into(),
    || CollectionLog::default().into(),
    || FanIn::default().into(),
    || Retainers::default().into(),
    || Sampler::default().into(),
    || TypeCensus::default().into(),
];

#[derive(clap::Args)]
pub struct PluginArgs {
    /// Run a sandboxed plugin or a stock profiler, whose verdict sets the exit status; repeatable
    ///
    /// Options follow it: `slack.wasm,max=100`. The stock profilers are budget, census,
    /// collections, fan-in, retainers, sampler and types.
    #[arg(short, long = "plugin", value_name = "X.wasm[,NAME=VALUE...]", value_hint = clap::ValueHint::FilePath)]
    pub plugins: Vec<String>,
}

/// Profilers that have loaded and have accepted their options.
pub struct Plugins {
    loaded: Vec<(String, Code, Options)>,
    /// All that they ask of a heap.
    pub interest: Interest,
}

enum Code {
    Stock(fn() -> Attachment),
    Sandboxed(Plugin),
}

/// A plugin's name, with its report or its fault.
pub struct Outcome(String, Result<Report, String>);

impl PluginArgs {
    pub fn load(&self) -> Result<Plugins> {
        let mut plugins = Plugins { loaded: Vec::new(), interest: Interest::NONE };
        for argument in &self.plugins {
            let (name, options) = split(argument);
            let (code, options) = (Code::load(name)?, Options::parse(options));
            plugins.interest =
                plugins.interest.union(Playback::start(code.attachment(&options))?.interest()?);
            plugins.loaded.push((name.into(), code, options));
        }
        Ok(plugins)
    }
}

/// Parts a plugin from its options. A path may itself hold commas and colons.
fn split(argument: &str) -> (&str, &str) {
    let mut splits =
        argument.match_indices([',', ':']).map(|(at, _)| (&argument[..at], &argument[at + 1..]));
    let is_plugin =
        |name: &str| stock(name).is_some() || name.ends_with(".wasm") || Path::new(name).is_file();
    splits.find(|(name, _)| is_plugin(name)).unwrap_or((argument, ""))
}

fn stock(name: &str) -> Option<fn() -> Attachment> {
    STOCK.into_iter().find(|make| make().name() == name)
}

impl Code {
    fn load(name: &str) -> Result<Self> {
        match stock(name) {
            Some(make) => Ok(Self::Stock(make)),
            None if name.contains(['.', '/']) || Path::new(name).exists() => {
                Ok(Self::Sandboxed(Plugin::open(name)?))
            }
            None => {
                let names = STOCK.map(|make| make().name().to_owned()).join(", ");
                bail!("`{name}` is neither a file nor a stock profiler, which are: {names}")
            }
        }
    }

    fn attachment(&self, options: &Options) -> Attachment {
        match self {
            Self::Stock(make) => make().options(options.clone()),
            Self::Sandboxed(plugin) => plugin.attachment(options.clone()),
        }
    }
}

impl Plugins {
    /// Plays a file to a fresh instance of each.
    pub fn play(&self, input: &mut Input) -> Result<Vec<Outcome>> {
        if self.loaded.is_empty() {
            return Ok(Vec::new());
        }
        let detached = input.play_all(
            self.loaded.iter().map(|(_, code, options)| code.attachment(options)).collect(),
        )?;
        let reports = detached
            .into_iter()
            .map(|detached| detached.map(|done| done.report).map_err(|fault| fault.to_string()));
        Ok(self
            .loaded
            .iter()
            .zip(reports)
            .map(|((name, ..), report)| Outcome(name.clone(), report))
            .collect())
    }
}

impl Outcome {
    /// A pass counts only if it covers the whole run.
    pub fn status(&self) -> Status {
        match &self.1 {
            Ok(report) if !report.passed() => Status::CheckFailed,
            Ok(report) if report.incomplete.is_none() => Status::Success,
            _ => Status::Error,
        }
    }

    pub fn show(&self, screen: &mut Screen) {
        say!(screen, "{}", paint(BOLD, format_args!("── {} ──", self.0)));
        match &self.1 {
            Ok(report) => report.to_string().lines().for_each(|line| screen.line(line)),
            Err(fault) => say!(screen, "{} {fault}", paint(BAD, "error:")),
        }
    }

    pub fn to_json(&self) -> Value {
        let report = match &self.1 {
            Ok(report) => report,
            Err(fault) => return json!({"name": self.0, "passed": false, "fault": fault}),
        };
        let section = |section: &Section| match section {
            Section::Text(text) => json!({"text": text}),
            Section::Table(table) => {
                json!({"title": table.title, "columns": table.columns, "rows": table.rows})
            }
        };
        let failure = match &report.verdict {
            Verdict::Fail(why) => Some(why),
            Verdict::Pass => None,
        };
        let (passed, sections) = (
            self.status() == Status::Success,
            Value::from_iter(report.sections.iter().map(section)),
        );
        json!({"name": self.0, "passed": passed, "failure": failure, "incomplete": report.incomplete, "sections": sections})
    }
}

/// The worst of the plugins' statuses.
pub fn verdict(outcomes: &[Outcome]) -> Status {
    outcomes.iter().map(Outcome::status).max().unwrap_or(Status::Success)
}
