use super::SEE_MORE;
use crate::Status;
use crate::cli::{Format, Source, examples};
use crate::input::{Input, Origin, take};
use crate::screen::Column::{Number, Text};
use crate::screen::{BOLD, DIM, Screen, Signed, Table, paint, say};
use anyhow::{Result, ensure};
use profilers::analysis::diff::{self, ClassChange, Matching};
use profilers::analysis::{Pick, Survey};
use profilers::graph::{Detail, Snapshot};
use profilers::text::{Bytes, Count, Counted};
use serde::Serialize;
use std::cmp::Reverse;
use std::path::PathBuf;

/// Show what was born, died and grew between two snapshots
///
/// In one recording, objects are matched one by one, so a reused slot is a death and a birth. Two
/// files are compared by class alone.
#[derive(clap::Args)]
#[command(after_help = examples!(
    "gcprof diff app.gcprof                        The first snapshot and the last"
    "gcprof diff app.gcprof --from 2 --snapshot 3"
    "gcprof diff before.gcprof after.gcprof        The last snapshots of two runs"
))]
pub struct Diff {
    #[command(flatten)]
    source: Source,
    /// A later file, to which --snapshot then applies
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file2: Option<PathBuf>,
    /// The earlier snapshot [default: the first; of two files, the last in FILE]
    #[arg(long, value_name = "N")]
    from: Option<usize>,
    /// Both files come from one process, so match their objects one by one
    #[arg(long, requires = "file2")]
    same_heap: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Answer {
    before: Side,
    after: Side,
    matching: Matching,
    classes: Vec<ClassChange>,
}

#[derive(Serialize)]
struct Side {
    snapshot: usize,
    objects: u64,
    bytes: u64,
}

impl Diff {
    pub fn run(self) -> Result<Status> {
        let (sides, origin) = self.load()?;
        let matching = if self.file2.is_none() || self.same_heap {
            Matching::Identity
        } else {
            Matching::Class
        };
        let mut classes = diff::classes(&sides[0].0, &sides[1].0, matching);
        if !self.format.json {
            // A short list should have the biggest losses as well as the biggest gains.
            classes.retain(ClassChange::is_change);
            classes.sort_by_key(|class| Reverse(class.growth().unsigned_abs()));
        }
        let left_out = self.format.cut(&mut classes, 20);
        classes.sort_by_key(|class| Reverse(class.growth()));
        let [before, after] = sides.map(|(heap, snapshot)| Side {
            snapshot,
            objects: heap.object_count(),
            bytes: heap.total_bytes(),
        });
        let answer = Answer { before, after, matching, classes };
        origin.answer(self.format.json, &answer, |screen| show(screen, &answer, left_out))
    }

    fn load(&self) -> Result<([(Snapshot, usize); 2], Origin)> {
        let mut input = Input::open(&self.source.file)?;
        if let Some(file2) = &self.file2 {
            let (before, from, first) = input.snapshot(self.from, Detail::Births)?;
            first.progress.finish_and_clear();
            let (after, to, mut origin) =
                Input::open(file2)?.snapshot(self.source.snapshot, Detail::Births)?;
            let cuts = [&first, &origin]
                .map(|of| of.incomplete.as_ref().map(|why| format!("{}: {why}", of.name)));
            origin.incomplete = cuts.into_iter().flatten().reduce(|a, b| format!("{a}; {b}"));
            return Ok(([(before, from), (after, to)], origin));
        }
        let (from, to) = (input.pick(self.from.or(Some(1)))?, input.pick(self.source.snapshot)?);
        ensure!(
            input.pick(None)? > 1,
            "{} has only one snapshot; give a second file, or record more snapshots",
            input.origin.name
        );
        ensure!(
            from != to,
            "both ends are snapshot {to}; choose another with --from or --snapshot"
        );
        let both = Survey::new()
            .keep(Pick::Number(from), Detail::Births)
            .keep(Pick::Number(to), Detail::Births);
        let (mut survey, origin) = input.survey(both, None)?;
        Ok(([(take(&mut survey, from)?, from), (take(&mut survey, to)?, to)], origin))
    }
}

fn show(
    screen: &mut Screen,
    Answer { before, after, matching, classes }: &Answer,
    left_out: usize,
) {
    for (title, side) in [("Before", before), ("After ", after)] {
        say!(
            screen,
            "{}  {} in {} at snapshot {}",
            paint(BOLD, title),
            Bytes(side.bytes),
            Counted(side.objects, "object"),
            side.snapshot
        );
    }
    say!(
        screen,
        "{}  {}\n",
        paint(BOLD, "Change"),
        Signed(i128::from(after.bytes) - i128::from(before.bytes))
    );
    if classes.len() + left_out == 0 {
        return say!(screen, "No class changed.");
    }
    let [added, removed] =
        if *matching == Matching::Identity { ["born", "died"] } else { ["more", "fewer"] };
    let mut table = Table::new([
        Number("change"),
        Number(added),
        Number(removed),
        Number("grew"),
        Number("objects"),
        Number("bytes"),
        Text("class", BOLD),
    ]);
    for class in classes {
        table.row([
            &Signed(class.growth()),
            &Count(class.added),
            &Count(class.removed),
            &Count(class.grown),
            &Count(class.count_after),
            &Bytes(class.bytes_after),
            &class.name,
        ]);
    }
    screen.line(table);
    screen.more(left_out, SEE_MORE);
    if *matching == Matching::Class {
        screen.line(paint(DIM, "  These are net changes. For two files from one process, --same-heap counts births and deaths."));
    }
}
