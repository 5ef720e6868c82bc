use super::SEE_MORE;
use crate::Status;
use crate::cli::{Format, Source, examples};
use crate::input::Input;
use crate::screen::{BOLD, DIM, Percent, Quoted, Screen, Trail, paint, say};
use anyhow::{Result, anyhow};
use profilers::analysis::why::{self, Group, NotFound};
use profilers::graph::{Detail, Paths};
use profilers::text::{Bytes, Counted, share};

/// Show the paths from the roots that keep a class or an object alive
///
/// Each object is reached by a shortest path. Paths that differ only in keys, indices and the
/// length of chains are merged. Weak references are not followed.
#[derive(clap::Args)]
#[command(after_help = examples!(
    "gcprof why app.gcprof Request"
    "gcprof why app.gcprof @4096 --snapshot 2"
))]
pub struct Why {
    #[command(flatten)]
    source: Source,
    /// A class, or an object's id from `gcprof top --objects`
    #[arg(value_name = "CLASS|ID")]
    what: String,
    #[command(flatten)]
    format: Format,
}

impl Why {
    pub fn run(self) -> Result<Status> {
        let (heap, snapshot, origin) =
            Input::open(&self.source.file)?.snapshot(self.source.snapshot, Detail::Paths)?;
        let objects = why::select(&heap, self.what.trim()).map_err(|error| {
            let file = Quoted(&origin.name);
            let remedy = match &error {
                NotFound::Id(_) => format!("; `gcprof top {file} --objects` lists ids"),
                NotFound::Class { similar, .. } if similar.is_empty() => {
                    format!("; `gcprof top {file}` lists the classes")
                }
                NotFound::Class { .. } => String::new(),
            };
            anyhow!("in snapshot {snapshot}, {error}{remedy}")
        })?;
        let mut answer = why::explain(&Paths::shortest(&heap), &objects);
        let left_out = self.format.cut(&mut answer.paths, 10);
        origin.answer(self.format.json, &answer, |screen| {
            let (class, count) = (paint(BOLD, &answer.class), Counted(answer.count, "object"));
            say!(
                screen,
                "{class}: {count} with {} of their own at snapshot {snapshot}",
                Bytes(answer.bytes)
            );
            for group in &answer.paths {
                say!(screen);
                show_group(screen, group, answer.bytes);
            }
            screen.more(left_out, SEE_MORE);
        })
    }
}

fn show_group(screen: &mut Screen, group: &Group, total: u64) {
    let (count, root) = (Counted(group.count, "object"), group.path.root);
    say!(
        screen,
        "  {count}, {} ({}), from a root of the kind `{root}`",
        Bytes(group.bytes),
        Percent(share(group.bytes, total))
    );
    say!(screen, "    {}", Trail(&group.path));
    match &group.example {
        Some(example) if group.count > 1 => {
            say!(
                screen,
                "    {}",
                paint(DIM, format_args!("such as @{}: {}", example.id, example.path))
            );
        }
        _ => {}
    }
}
