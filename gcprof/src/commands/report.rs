use super::{AS_RECORDED, leaks, pauses, top};
use crate::Status;
use crate::cli::{Source, examples};
use crate::input::{Input, Origin};
use crate::output::Output;
use crate::screen::Column::{Number, Text};
use crate::screen::{
    BOLD, DIM, GOOD, NAME, Percent, Quoted, Screen, Table, Trail, bar, paint, say, tell,
};
use anyhow::Result;
use profilers::analysis::top::ClassRow;
use profilers::analysis::{Pick, Summary, Survey};
use profilers::export::html;
use profilers::graph::Dominators;
use profilers::text::{Bytes, Count, share};
use std::path::PathBuf;

const LEAKS: usize = 2;
const CLASSES: usize = 6;

/// Sum up a recording on one screen, or in a page of HTML
#[derive(clap::Args)]
#[command(after_help = examples!(
    "gcprof report app.gcprof"
    "gcprof report app.gcprof --html app.html"
))]
pub struct Report {
    #[command(flatten)]
    source: Source,
    /// Also write a page with charts, which works offline
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Report {
    pub fn run(self) -> Result<Status> {
        let page = self.html.map(|path| Output::create(&path, &self.source.file)).transpose()?;
        let (summary, origin) =
            summarize(Input::open(&self.source.file)?, self.source.snapshot, page)?;
        origin.answer(self.json, &summary, |screen| {
            show(screen, &summary);
            suggest(screen, &summary, &origin.name);
        })
    }
}

/// Sums up a file, and writes its page if there is to be one.
pub fn summarize(
    input: Input,
    until: Option<usize>,
    page: Option<Output>,
) -> Result<(Summary, Origin)> {
    let (survey, origin) = input.survey(Survey::complete(AS_RECORDED), until)?;
    let dominators = survey.snapshot(Pick::Last).map(Dominators::of);
    let summary = Summary::of(&survey, dominators.as_ref());
    if let Some(page) = page {
        let (name, note) = (page.name.clone(), origin.incomplete.as_deref());
        page.write(|out| {
            html::write(&origin.name, &survey, dominators.as_ref(), summary.clone(), note, out)
        })?;
        origin.progress.suspend(|| tell(GOOD, "Wrote", name));
    }
    Ok((summary, origin))
}

pub fn show(screen: &mut Screen, summary: &Summary) {
    if summary.leaks.is_empty() {
        leaks::show_no_leak(screen, summary.snapshots);
    }
    for (rank, leak) in summary.leaks.iter().take(LEAKS).enumerate() {
        (rank > 0).then(|| say!(screen));
        leaks::show_leak(screen, leak, rank == 0);
    }
    screen.more(summary.leaks.len().saturating_sub(LEAKS), "see `gcprof leaks`");
    if summary.snapshots > 0 {
        say!(screen);
        show_heap(screen, summary);
    }
    if summary.pauses.run_ns > 0 {
        say!(screen);
        pauses::show_overview(screen, &summary.pauses);
    }
}

fn show_heap(screen: &mut Screen, summary: &Summary) {
    top::show_heading(screen, summary.snapshots, summary.objects, summary.bytes);
    let mut table = Table::new([
        Number("own bytes"),
        Number(""),
        Text("", NAME),
        Number("objects"),
        Number("retained"),
        Text("class", BOLD),
    ]);
    for &ClassRow { ref name, count, bytes, retained } in summary.classes.iter().take(CLASSES) {
        table.row([
            &Bytes(bytes),
            &Percent(share(bytes, summary.bytes)),
            &bar(bytes, summary.bytes),
            &Count(count),
            &Bytes(retained),
            name,
        ]);
    }
    screen.line(table);
    screen.more(summary.classes.len().saturating_sub(CLASSES), "see `gcprof top`");
    if let Some((biggest, way)) =
        summary.biggest.as_ref().and_then(|why| Some((why, why.paths.first()?)))
    {
        let part = Percent(share(way.bytes, biggest.bytes));
        say!(
            screen,
            "\n{} {}: {part} of its bytes are held like this",
            paint(BOLD, "The biggest class is"),
            paint(BOLD, &biggest.class)
        );
        say!(
            screen,
            "  {}",
            Trail(way.example.as_ref().map_or(&way.path, |example| &example.path))
        );
    }
}

/// Says what to ask next of `file`.
pub fn suggest(screen: &mut Screen, summary: &Summary, file: &str) {
    let leaking = summary.leaks.first().map(|leak| &leak.class);
    if let Some(class) = leaking.or(summary.classes.first().map(|class| &class.name)) {
        say!(
            screen,
            "\n{}",
            paint(DIM, format_args!("Next: gcprof why {} {}", Quoted(file), Quoted(class)))
        );
    }
}
