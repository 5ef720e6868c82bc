use crate::Status;
use crate::cli::examples;
use crate::input::Input;
use crate::screen::{self, BOLD, DIM, NOTE, PLAIN, paint, say, tell};
use anstream::AutoStream;
use anstyle::AnsiColor::{Blue, Cyan, Green, Magenta, Red, Yellow};
use anyhow::Result;
use profiler_api::event::Value;
use profilers::analysis::grep::{self, Entry, Query};
use profilers::analysis::{Survey, pauses};
use serde::Serialize;
use serde_json::json;
use std::io::{self, BufWriter, Write};
use std::num::ParseIntError;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

/// Follow objects or types through the collector's protocol
///
/// With no object and no type, it shows collections, phases and threads. The entries that mention
/// single objects need a recording made with `--events heavy`, of a program built with kernel-gc's
/// feature `heavy-protocol`.
#[derive(clap::Args)]
#[command(after_help = examples!(
    "gcprof grep app.gcprof 4096 8200           All that happened to two objects"
    "gcprof grep app.gcprof --type Instance     And to every object of a Rust type"
    "gcprof grep app.gcprof 4096 --all -s 900   Every entry from 900 on; * marks matches"
    "gcprof grep app.gcprof --pause-times"
))]
pub struct Grep {
    /// A recording; `-` is standard input
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file: PathBuf,
    /// Objects: 4096, @4096 or 0x1000
    #[arg(value_name = "ID", value_parser = id)]
    ids: Vec<u64>,
    /// A type, in full or without its path and parameters; repeatable
    #[arg(short, long = "type", value_name = "TYPE")]
    types: Vec<String>,
    /// Show every entry, with * on those that match
    #[arg(long)]
    all: bool,
    /// Skip the entries before this index
    #[arg(short, long, value_name = "INDEX", default_value_t = 0)]
    start_at: u64,
    /// List each pause instead
    #[arg(long, conflicts_with_all = ["ids", "types", "all", "start_at"])]
    pause_times: bool,
    /// Print a line of JSON for each entry
    #[arg(long)]
    json: bool,
}

fn id(text: &str) -> Result<u64, ParseIntError> {
    let text = text.trim_start_matches(['@', '#']);
    text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16))
}

impl Grep {
    pub fn run(self) -> Result<Status> {
        let mut input = Input::open(&self.file)?;
        input.origin.need_recording("protocol")?;
        input.origin.progress.finish_and_clear();
        if self.pause_times {
            return pause_times(input, self.json);
        }
        let Self { ids, types, all, start_at, json, .. } = self;
        let has_terms = !ids.is_empty() || !types.is_empty();
        let stdout: Box<dyn Write + Send> =
            Box::new(BufWriter::with_capacity(1 << 16, io::stdout()));
        let color = AutoStream::choice(&io::stdout()) != colorchoice::ColorChoice::Never;
        let out = Arc::new(Mutex::new(stdout));
        let lines = Arc::clone(&out);
        let grep =
            input.play(grep::Grep::new(Query { ids, types, all, start_at }, move |entry| {
                let out = &mut *lines.lock().expect("a panic ends the replay");
                if json { write_json(out, entry) } else { write_line(out, entry, all, color) }
            }))?;
        let flushed = out.lock().expect("the replay did not panic").flush();

        let mut notes: Vec<_> = grep
            .unknown_types()
            .map(|name| format!("the recording has no type `{name}`"))
            .collect();
        if has_terms && !grep.saw_heavy() {
            notes.push(
                "the recording has no heavy entries; `gcprof grep --help` says how to get them"
                    .into(),
            );
        }
        match grep.finish().and_then(|matches| flushed.map(|()| matches)) {
            Ok(matches) => {
                notes.extend((has_terms && matches == 0).then(|| "no entry matches".into()))
            }
            Err(error) => return screen::written(Err(error)).map(|()| Status::Success),
        }
        notes.iter().for_each(|note| tell(NOTE, "note:", note));
        input.origin.incomplete.iter().for_each(|why| tell(NOTE, "Incomplete:", why));
        Ok(Status::Success)
    }
}

fn write_line(
    out: &mut impl Write,
    entry: &Entry<'_>,
    mark_matches: bool,
    color: bool,
) -> io::Result<()> {
    let pick = |style| if color { style } else { PLAIN };
    let is_match = entry.fields.iter().any(|field| field.term.is_some());
    let (mark, indent) =
        (if mark_matches && is_match { '*' } else { ' ' }, if entry.is_light { "" } else { "  " });
    let (name, dim) = (pick(if entry.is_light { DIM } else { BOLD }), pick(DIM));
    write!(out, "{:>9} {mark}{indent}{name}{}{name:#}", entry.index, entry.name)?;
    for field in entry.fields {
        let colors = [Red, Green, Yellow, Blue, Magenta, Cyan];
        let style =
            pick(field.term.map_or(PLAIN, |term| colors[term % colors.len()].on_default().bold()));
        write!(out, " {dim}{}={dim:#}{style}", field.name)?;
        match field.value {
            Value::Object(object) => write!(out, "@{object}"),
            Value::Word(word) => write!(out, "{word}"),
            Value::Text(text) => write!(out, "{text:?}"),
            Value::Bytes(bytes) => write!(out, "\"{}\"", bytes.escape_ascii()),
            other => write!(out, "{}", to_json(other)),
        }?;
        write!(out, "{style:#}")?;
    }
    writeln!(out)
}

fn to_json(value: Value<'_>) -> serde_json::Value {
    match value {
        Value::Number(number) => json!(number),
        Value::Flag(flag) => json!(flag),
        Value::Word(text) | Value::Text(text) => json!(text),
        Value::Bytes(bytes) => json!(bytes),
        Value::Object(object) => json!(object.get()),
        Value::Class(class) => json!(class.get()),
        Value::Thread(thread) => json!(thread.get()),
        Value::Null => json!(null),
    }
}

fn write_json(out: &mut impl Write, entry: &Entry<'_>) -> io::Result<()> {
    let fields: serde_json::Map<_, _> =
        entry.fields.iter().map(|field| (field.name.into(), to_json(field.value))).collect();
    let matches = entry.fields.iter().any(|field| field.term.is_some());
    screen::write_json(
        out,
        &json!({"index": entry.index, "name": entry.name, "matches": matches, "fields": fields}),
    )
    .map(drop)
}

#[derive(Serialize)]
struct PauseTimes {
    pauses: Vec<Pause>,
}

#[derive(Serialize)]
struct Pause {
    collection: u32,
    kind: &'static str,
    reason: &'static str,
    start_ns: u64,
    duration_ns: u64,
}

fn pause_times(input: Input, json: bool) -> Result<Status> {
    let (survey, origin) = input.survey(Survey::new().events(), None)?;
    let pauses = survey.timeline().pauses().into_iter().map(|(span, gc)| Pause {
        collection: gc.number,
        kind: pauses::kind(gc),
        reason: gc.reason.name(),
        start_ns: span.start_ns,
        duration_ns: span.duration_ns(),
    });
    let answer = PauseTimes { pauses: pauses.collect() };
    origin.answer(json, &answer, |screen| {
        for Pause { collection, kind, reason, start_ns, duration_ns } in &answer.pauses {
            say!(screen, "{} collection={collection} kind={kind} reason={reason} start_ns={start_ns} duration_ns={duration_ns}", paint(BOLD, "pause-time"));
        }
    })
}
