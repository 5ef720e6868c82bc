use super::SEE_MORE;
use crate::Status;
use crate::cli::{Format, Source, examples};
use crate::input::Input;
use crate::screen::Column::{Number, Text};
use crate::screen::{BOLD, DIM, NAME, PLAIN, Percent, Screen, Table, bar, paint, say};
use anyhow::Result;
use profilers::analysis::top::{self, ClassRow, ObjectRow};
use profilers::graph::{Detail, Dominators};
use profilers::text::{Bytes, Count, Counted, clip, share};
use serde::Serialize;
use std::cmp::Reverse;

const SCREENFUL: usize = 20;
const LONGEST_LABEL: usize = 60;

/// List the classes or objects that retain the most
///
/// An object retains all that would be freed with it. A class retains what its objects do, each
/// byte counted once.
#[derive(clap::Args)]
#[command(after_help = examples!(
    "gcprof top app.gcprof"
    "gcprof top app.gcprof --objects -n 5"
    "gcprof top node.heapsnapshot --json | jq '.classes[0]'"
))]
pub struct Top {
    #[command(flatten)]
    source: Source,
    /// List single objects, with ids that `gcprof why` takes
    #[arg(long)]
    objects: bool,
    /// The order of the classes
    #[arg(long, value_name = "BY", default_value = "retained", conflicts_with = "objects")]
    sort: Order,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Order {
    Retained,
    Bytes,
    Count,
}

#[derive(Serialize)]
struct Answer {
    snapshot: usize,
    total_objects: u64,
    total_bytes: u64,
    #[serde(flatten)]
    rows: Rows,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Rows {
    Classes(Vec<ClassRow>),
    Objects(Vec<ObjectRow>),
}

impl Top {
    pub fn run(self) -> Result<Status> {
        let detail = if self.objects { Detail::Everything } else { Detail::Sizes };
        let (heap, snapshot, origin) =
            Input::open(&self.source.file)?.snapshot(self.source.snapshot, detail)?;
        let (dominators, total_objects, total_bytes) =
            (Dominators::of(&heap), heap.object_count(), heap.total_bytes());
        let (left_out, rows) = if self.objects {
            let objects = top::objects(&heap, &dominators, self.format.rows(SCREENFUL));
            (total_objects as usize - objects.len(), Rows::Objects(objects))
        } else {
            let mut classes = top::classes(&heap, &dominators);
            classes.sort_by_key(|class| match self.sort {
                Order::Retained => Reverse(class.retained),
                Order::Bytes => Reverse(class.bytes),
                Order::Count => Reverse(class.count),
            });
            (self.format.cut(&mut classes, SCREENFUL), Rows::Classes(classes))
        };
        let answer = Answer { snapshot, total_objects, total_bytes, rows };
        origin.answer(self.format.json, &answer, |screen| {
            show_heading(screen, snapshot, total_objects, total_bytes);
            match &answer.rows {
                Rows::Classes(classes) => show_classes(screen, classes, total_bytes),
                Rows::Objects(objects) => show_objects(screen, objects, total_bytes),
            }
            screen.more(left_out, SEE_MORE);
        })
    }
}

pub fn show_heading(screen: &mut Screen, snapshot: usize, objects: u64, bytes: u64) {
    let (title, objects) = (paint(BOLD, "Live heap"), Counted(objects, "object"));
    say!(screen, "{title}: {} in {objects} at snapshot {snapshot}", Bytes(bytes));
}

fn show_classes(screen: &mut Screen, classes: &[ClassRow], total: u64) {
    let mut table = Table::new([
        Number("retained"),
        Number(""),
        Text("", NAME),
        Number("own bytes"),
        Number("objects"),
        Text("class", BOLD),
    ]);
    for &ClassRow { ref name, count, bytes, retained } in classes {
        table.row([
            &Bytes(retained),
            &Percent(share(retained, total)),
            &bar(retained, total),
            &Bytes(bytes),
            &Count(count),
            name,
        ]);
    }
    screen.line(table);
}

fn show_objects(screen: &mut Screen, objects: &[ObjectRow], total: u64) {
    let mut table = Table::new([
        Number("retained"),
        Number(""),
        Text("", NAME),
        Number("own bytes"),
        Number("objects"),
        Text("id", PLAIN),
        Text("class", BOLD),
        Text("", DIM),
    ]);
    for &ObjectRow { id, ref class, ref label, bytes, retained, retained_objects, .. } in objects {
        let mut label = label.clone().unwrap_or_default();
        clip(&mut label, LONGEST_LABEL);
        table.row([
            &Bytes(retained),
            &Percent(share(retained, total)),
            &bar(retained, total),
            &Bytes(bytes),
            &Count(retained_objects),
            &format_args!("@{id}"),
            class,
            &label,
        ]);
    }
    screen.line(table);
}
