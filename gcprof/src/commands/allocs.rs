use super::{AS_RECORDED, SEE_MORE};
use crate::Status;
use crate::cli::{Format, Source, examples};
use crate::input::Input;
use crate::screen::Column::{Number, Text};
use crate::screen::{BOLD, DIM, NAME, Screen, Table, bar, paint, say};
use anyhow::Result;
use profilers::analysis::Survey;
use profilers::analysis::allocs::{self, SiteRow};
use profilers::text::{Bytes, Count, Counted};
use serde::Serialize;
use std::cmp::Reverse;

/// List the lines that allocate the most, and how much of that is still alive
///
/// The figures are scaled from samples, without bias. The column ± is one standard error of the
/// bytes allocated; a smaller --sample-interval when recording shrinks it.
#[derive(clap::Args)]
#[command(after_help = examples!(
    "gcprof allocs app.gcprof"
    "gcprof allocs app.gcprof --sort live"
))]
pub struct Allocs {
    #[command(flatten)]
    source: Source,
    /// The order of the lines
    #[arg(long, value_name = "BY", default_value = "bytes")]
    sort: Order,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Order {
    Bytes,
    Live,
    Count,
}

#[derive(Serialize)]
struct Answer {
    samples: u64,
    total_bytes: u64,
    total_live_bytes: u64,
    sites: Vec<SiteRow>,
}

impl Allocs {
    pub fn run(self) -> Result<Status> {
        let (survey, origin) = Input::open(&self.source.file)?
            .survey(Survey::new().samples(AS_RECORDED), self.source.snapshot)?;
        origin.need_recording("allocation samples")?;
        let mut sites = survey.sampler().map_or_else(Vec::new, allocs::sites);
        sites.sort_by_key(|site| match self.sort {
            Order::Bytes => Reverse(site.bytes),
            Order::Live => Reverse(site.live_bytes),
            Order::Count => Reverse(site.count),
        });
        let sum = |of: fn(&SiteRow) -> u64| sites.iter().map(of).fold(0, u64::saturating_add);
        let (samples, total_bytes, total_live_bytes) =
            (sum(|site| site.samples), sum(|site| site.bytes), sum(|site| site.live_bytes));
        let left_out = self.format.cut(&mut sites, 20);
        let answer = Answer { samples, total_bytes, total_live_bytes, sites };
        origin.answer(self.format.json, &answer, |screen| {
            show(screen, &answer);
            screen.more(left_out, SEE_MORE);
        })
    }
}

fn show(
    screen: &mut Screen,
    &Answer { samples, total_bytes, total_live_bytes, ref sites }: &Answer,
) {
    if samples == 0 {
        return say!(
            screen,
            "No allocation was sampled. Record again with a smaller --sample-interval."
        );
    }
    let (title, samples) = (paint(BOLD, "Allocated"), Counted(samples, "sample"));
    say!(
        screen,
        "{title}: about {}, of which {} is still alive, from {samples}",
        Bytes(total_bytes),
        Bytes(total_live_bytes)
    );
    let mut table = Table::new([
        Number("allocated"),
        Number("±"),
        Text("", NAME),
        Number("objects"),
        Number("live"),
        Text("site", BOLD),
        Text("classes", DIM),
    ]);
    for site in sites {
        let mut classes: Vec<&str> = site.classes.iter().take(3).map(String::as_str).collect();
        classes.extend((site.classes.len() > 3).then_some("…"));
        let error = format!("{:.0}%", (100.0 / (site.samples as f64).sqrt()).ceil());
        table.row([
            &Bytes(site.bytes),
            &error,
            &bar(site.bytes, total_bytes),
            &Count(site.count),
            &Bytes(site.live_bytes),
            &site.location,
            &classes.join(", "),
        ]);
    }
    screen.line(table);
}
