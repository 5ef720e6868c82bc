use super::{AS_RECORDED, report};
use crate::Status;
use crate::cli::{Source, examples};
use crate::input::{Input, Origin};
use crate::output::Output;
use crate::screen::{GOOD, NOTE, Quoted, tell};
use anyhow::{Context, Result, bail};
use profilers::analysis::{Pick, Survey, Tree};
use profilers::export::heapsnapshot::{self, Numbering, VIEWER_LIMIT};
use profilers::export::{perfetto, pprof};
use profilers::graph::{Detail, Dominators};
use profilers::text::Counted;
use std::path::PathBuf;

/// Write a file for Chrome DevTools, pprof or Perfetto
#[derive(clap::Args)]
#[command(after_help = examples!(
    "gcprof export app.gcprof -o app.heapsnapshot   The heap, for DevTools' Memory panel"
    "gcprof export app.gcprof -o app.pb.gz          Allocations and retained heap, for pprof"
    "gcprof export app.gcprof -o app.json           Collections over time, for Perfetto"
))]
pub struct Export {
    #[command(flatten)]
    source: Source,
    /// The file to write. Its ending picks the format: .heapsnapshot, .pb.gz, .json or .html
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Prune a .heapsnapshot of more objects than this, so that DevTools can open it
    #[arg(long, value_name = "N", default_value_t = VIEWER_LIMIT)]
    max_objects: usize,
}

type Writer = fn(&Export, Input, Output) -> Result<Origin>;

impl Export {
    pub fn run(self) -> Result<Status> {
        let name = self.output.display().to_string();
        let ends = |ending| name.to_lowercase().ends_with(ending);
        let (write, viewer): (Writer, _) = match () {
            () if ends(".heapsnapshot") => {
                (Self::heapsnapshot, "load it in the Memory panel of Chrome DevTools".into())
            }
            () if ends(".pb.gz") => {
                (Self::pprof, format!("view it with `go tool pprof -http=: {}`", Quoted(&name)))
            }
            () if ends(".json") => (Self::perfetto, "open it at https://ui.perfetto.dev".into()),
            () if ends(".html") => (Self::page, String::new()),
            () => bail!(
                "cannot tell the format of {name}; end it in .heapsnapshot for DevTools, .pb.gz for pprof, .json for Perfetto, or .html"
            ),
        };
        let output = Output::create(&self.output, &self.source.file)?;
        let origin = write(&self, Input::open(&self.source.file)?, output)?;
        origin.progress.finish_and_clear();
        origin.incomplete.iter().for_each(|why| tell(NOTE, "Incomplete:", why));
        // The page announces itself.
        if !viewer.is_empty() {
            tell(GOOD, "Wrote", format_args!("{name}: {viewer}"));
        }
        Ok(Status::Success)
    }

    fn heapsnapshot(&self, mut input: Input, output: Output) -> Result<Origin> {
        let number = input.pick(self.source.snapshot)?;
        let heap = input
            .play(Numbering::up_to(number))?
            .finish()
            .context("the file changed while it was read")?;
        let origin = input.close();
        let left_out = output.write(|out| heapsnapshot::write(&heap, self.max_objects, out))?;
        if left_out > 0 {
            let why = "to stay within --max-objects. Their bytes are in `(pruned)` nodes, so retained sizes still hold";
            origin.progress.suspend(|| {
                tell(NOTE, "Pruned", format_args!("{} {why}", Counted(left_out, "object")))
            });
        }
        Ok(origin)
    }

    fn pprof(&self, mut input: Input, output: Output) -> Result<Origin> {
        let pick = Pick::Number(self.source.snapshot.map_or_else(|| input.count_snapshots(), Ok)?);
        let (survey, origin) = input.survey(
            Survey::new().samples(AS_RECORDED).keep(pick, Detail::Paths),
            self.source.snapshot,
        )?;
        let retained =
            survey.snapshot(pick).map(|heap| Tree::of_dominators(heap, &Dominators::of(heap)));
        let note = origin.incomplete.as_deref();
        output.write(|out| {
            pprof::write(&origin.name, survey.sampler(), retained.as_ref(), note, out)
        })?;
        Ok(origin)
    }

    fn perfetto(&self, input: Input, output: Output) -> Result<Origin> {
        input.origin.need_recording("collections")?;
        let (survey, origin) = input.survey(Survey::new().events(), self.source.snapshot)?;
        let note = origin.incomplete.as_ref().map_or_else(String::new, |why| format!(" ({why})"));
        output.write(|out| {
            perfetto::write(&format!("{}{note}", origin.name), survey.timeline(), out)
        })?;
        Ok(origin)
    }

    fn page(&self, input: Input, output: Output) -> Result<Origin> {
        Ok(report::summarize(input, self.source.snapshot, Some(output))?.1)
    }
}
