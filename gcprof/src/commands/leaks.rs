use super::{AS_RECORDED, SEE_MORE};
use crate::Status;
use crate::cli::{Format, examples};
use crate::input::Input;
use crate::screen::{BAD, BOLD, DIM, GOOD, NAME, NOTE, Screen, Trail, paint, say, sparkline};
use anyhow::{Result, ensure};
use profilers::analysis::Survey;
use profilers::analysis::leaks::Suspect;
use profilers::text::{Bytes, Count, Counted};
use serde::Serialize;
use std::path::PathBuf;

/// Find what keeps growing across snapshots, what holds it and which line allocates it
///
/// A cache that fills up and stays full is not reported, nor a queue that comes and goes. Telling
/// those from a leak takes three snapshots or more.
#[derive(clap::Args)]
#[command(after_help = examples!(
    "gcprof leaks app.gcprof"
    "gcprof leaks app.gcprof --fail --min-growth 1MiB     Fail a CI job"
    "gcprof leaks 1.heapsnapshot 2.heapsnapshot 3.heapsnapshot"
))]
pub struct Leaks {
    /// A recording, or several .heapsnapshot files of one process, oldest first
    #[arg(required = true, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    files: Vec<PathBuf>,
    /// The snapshot to stop at, counting from 1 [default: the last]
    #[arg(long, value_name = "N")]
    snapshot: Option<usize>,
    /// Exit with 1 if anything leaks, and with 2 if the file cannot tell
    #[arg(long)]
    fail: bool,
    /// Ignore what grew by less than this
    #[arg(long, value_name = "SIZE", default_value = "0")]
    min_growth: Bytes,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Answer {
    snapshots: usize,
    leaks: Vec<Suspect>,
}

impl Leaks {
    pub fn run(self) -> Result<Status> {
        let mut input = Input::open_series(&self.files)?;
        let snapshots = input.pick(self.snapshot)?;
        let (survey, origin) =
            input.survey(Survey::new().samples(AS_RECORDED).growth(), Some(snapshots))?;
        let mut leaks = survey.leaks();
        leaks.retain(|leak| leak.growth >= self.min_growth.0);
        let found = !leaks.is_empty();
        let left_out = self.format.cut(&mut leaks, 10);
        let answer = Answer { snapshots, leaks };
        origin.answer(self.format.json, &answer, |screen| {
            if !found {
                show_no_leak(screen, snapshots);
            }
            for (rank, leak) in answer.leaks.iter().enumerate() {
                (rank > 0).then(|| say!(screen));
                show_leak(screen, leak, rank == 0);
            }
            screen.more(left_out, SEE_MORE);
        })?;
        if self.fail && !found {
            ensure!(snapshots > 1, "one snapshot cannot pass a leak check; take at least two");
            ensure!(
                origin.incomplete.is_none() || self.snapshot.is_some(),
                "an incomplete recording cannot pass a leak check; check its whole part with --snapshot {snapshots}"
            );
        }
        Ok(if self.fail && found { Status::CheckFailed } else { Status::Success })
    }
}

pub fn show_no_leak(screen: &mut Screen, snapshots: usize) {
    let taken = Counted(snapshots as u64, "snapshot");
    match snapshots {
        0 | 1 => say!(
            screen,
            "{} in {taken}: growth shows only across two or more.",
            paint(BOLD, "Nothing grows")
        ),
        _ => say!(screen, "{} across {taken}.", paint(GOOD, "Nothing grows")),
    }
}

pub fn show_leak(screen: &mut Screen, leak: &Suspect, is_likeliest: bool) {
    let (style, title) = if is_likeliest { (BAD, "Likely leak:") } else { (NOTE, "Also growing:") };
    let (class, growth) = (paint(BOLD, &leak.class), paint(BOLD, Bytes(leak.growth)));
    say!(
        screen,
        "{} {class} grew by {growth}  {}",
        paint(style, title),
        paint(style, sparkline(&leak.bytes))
    );
    let [first, last] =
        [leak.counts.first(), leak.counts.last()].map(|count| count.copied().unwrap_or(0));
    let (label, over) = (|text| paint(DIM, text), Counted(leak.counts.len() as u64, "snapshot"));
    if first < last {
        say!(
            screen,
            "  {}  from {} to {} over {over}, in {}",
            label("objects     "),
            Count(first),
            Count(last),
            paint(BOLD, &leak.container)
        );
    } else {
        say!(screen, "  {}  {}, swelling over {over}", label("objects     "), Count(last));
    }
    say!(
        screen,
        "  {}  {}",
        label("held by     "),
        Trail(leak.example.as_ref().unwrap_or(&leak.path))
    );
    if let Some(site) = &leak.site {
        say!(screen, "  {}  {}", label("allocated in"), paint(NAME, site));
    }
}
