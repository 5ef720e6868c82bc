use crate::Status;
use crate::cli::{Source, examples};
use crate::input::Input;
use crate::screen::Column::{Number, Text};
use crate::screen::{BOLD, PLAIN, Percent, Screen, Table, paint, say};
use anyhow::Result;
use profilers::analysis::Survey;
use profilers::analysis::pauses::{self, Spread};
use profilers::text::{Bytes, Count, Counted, Nanos};

/// Show how long collections stopped the program, and why
///
/// The time that profilers took to scan snapshots is left out of the pauses.
#[derive(clap::Args)]
#[command(after_help = examples!(
    "gcprof pauses app.gcprof"
    "gcprof pauses app.gcprof --json | jq .p99_ns"
))]
pub struct Pauses {
    #[command(flatten)]
    source: Source,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Pauses {
    pub fn run(self) -> Result<Status> {
        let (survey, origin) =
            Input::open(&self.source.file)?.survey(Survey::new().events(), self.source.snapshot)?;
        origin.need_recording("collections")?;
        let answer = pauses::Pauses::of(survey.timeline());
        origin.answer(self.json, &answer, |screen| {
            show_overview(screen, &answer);
            show_details(screen, &answer);
        })
    }
}

pub fn show_overview(screen: &mut Screen, pauses: &pauses::Pauses) {
    let title = paint(BOLD, "Collections");
    if pauses.collections == 0 {
        return say!(screen, "{title}: none");
    }
    let (count, allocated) = (Count(pauses.collections), Bytes(pauses.allocated));
    say!(
        screen,
        "{title}: {count} in {}, with {allocated} allocated; the program had {} of the time",
        Nanos(pauses.run_ns),
        Percent(pauses.mutator_share)
    );
    let all = (pauses.kinds.len() > 1).then_some(("all", pauses.all));
    screen
        .line(spreads("pauses", pauses.kinds.iter().map(|row| (row.name, row.spread)).chain(all)));
}

fn show_details(screen: &mut Screen, pauses: &pauses::Pauses) {
    for (title, rows) in
        [("cause", &pauses.causes), ("phase", &pauses.phases), ("background", &pauses.background)]
    {
        if !rows.is_empty() {
            say!(screen, "\n{}", spreads(title, rows.iter().map(|row| (row.name, row.spread))));
        }
    }
    let steps = pauses
        .background_events
        .iter()
        .map(|(name, &count)| format!("{name} {}", Counted(count, "time")));
    if let Some(steps) = steps.reduce(|a, b| format!("{a}, {b}")) {
        say!(screen, "  The background marker {steps}.");
    }
    if !pauses.worst_windows.is_empty() {
        let mut table = Table::new([Number("worst stretch of"), Number("the program had")]);
        pauses.worst_windows.iter().for_each(|window| {
            table.row([&Nanos(window.window_ns), &Percent(window.mutator_share)])
        });
        say!(screen, "\n{table}");
    }
}

fn spreads(title: &'static str, rows: impl Iterator<Item = (&'static str, Spread)>) -> Table<7> {
    let mut table = Table::new([
        Number("count"),
        Number("total"),
        Number("median"),
        Number("p90"),
        Number("p99"),
        Number("longest"),
        Text(title, PLAIN),
    ]);
    for (name, Spread { count, total_ns, p50_ns, p90_ns, p99_ns, max_ns }) in rows {
        // One width for all times lines the tables up with each other.
        let [total, p50, p90, p99, max] =
            [total_ns, p50_ns, p90_ns, p99_ns, max_ns].map(|ns| format!("{:>7}", Nanos(ns)));
        table.row([&Count(count), &total, &p50, &p90, &p99, &max, &name]);
    }
    table
}
