use crate::Status;
use crate::cli::examples;
use crate::input::Input;
use crate::plugins::{self, Outcome, PluginArgs};
use crate::screen::say;
use anyhow::Result;
use serde_json::{Value, json};
use std::path::PathBuf;

/// Play a file to plugins, and print their reports
///
/// Without --plugin, it plays to the stock profilers `collections` and `census`.
#[derive(clap::Args)]
#[command(after_help = examples!(
    "gcprof replay app.gcprof --plugin slack.wasm,max=100"
    "gcprof replay node.heapsnapshot --plugin fan-in,top=5"
))]
pub struct Replay {
    /// A recording, or a V8 .heapsnapshot; `-` is standard input
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file: PathBuf,
    #[command(flatten)]
    plugins: PluginArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Replay {
    pub fn run(mut self) -> Result<Status> {
        if self.plugins.plugins.is_empty() {
            self.plugins.plugins = vec!["collections".into(), "census".into()];
        }
        let (plugins, mut input) = (self.plugins.load()?, Input::open(&self.file)?);
        let outcomes = plugins.play(&mut input)?;
        let answer = json!({"plugins": Value::from_iter(outcomes.iter().map(Outcome::to_json))});
        input.close().answer(self.json, &answer, |screen| {
            for (rank, outcome) in outcomes.iter().enumerate() {
                (rank > 0).then(|| say!(screen));
                outcome.show(screen);
            }
        })?;
        Ok(plugins::verdict(&outcomes))
    }
}
