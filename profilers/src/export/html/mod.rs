//! One page that works offline, and stays small whatever the heap.
//!
//! The data goes in as JSON, and `page.js` puts it on the page as text nodes, never as markup.

use crate::analysis::{Pick, Summary, Survey, Timeline, Tree, allocs, pauses};
use crate::graph::Dominators;
use serde_json::{Value, json};
use std::cmp::Reverse;
use std::io::{self, Write};

/// The most branches of a tree, and points of a chart.
const BRANCHES: usize = 4000;
const POINTS: usize = 1000;
/// The most rows of a table, and characters of a name.
const ROWS: usize = 200;
const SUSPECTS: usize = 12;
const CHARACTERS: usize = 160;

/// Writes the page for a [`Survey::complete`], with the dominators of its last snapshot and its
/// [`Summary`]. A `note` says why the survey is not of the whole run.
pub fn write(
    title: &str,
    survey: &Survey,
    dominators: Option<&Dominators>,
    mut summary: Summary,
    note: Option<&str>,
    mut out: impl Write,
) -> io::Result<()> {
    let snapshot = survey.snapshot(Pick::Last);
    let (leak_count, class_count) = (summary.leaks.len(), summary.classes.len());
    summary.leaks.truncate(SUSPECTS);
    summary.classes.truncate(ROWS);
    summary.biggest.iter_mut().for_each(|biggest| biggest.paths.truncate(1));
    for series in summary.leaks.iter_mut().flat_map(|leak| [&mut leak.counts, &mut leak.bytes]) {
        let step = series.len().div_ceil(POINTS);
        *series =
            series[..series.len() - 1].iter().step_by(step).chain(series.last()).copied().collect();
    }
    let holders =
        snapshot.zip(dominators).map(|(snapshot, tree)| Tree::of_dominators(snapshot, tree));
    let mut data = json!({
        "title": title,
        "note": note,
        "summary": summary,
        "leak_count": leak_count,
        "class_count": class_count,
        "chart": chart(survey.timeline()),
        "holders": holders.as_ref().map(largest_branches),
        "calls": survey.sampler().map(|sampler| largest_branches(&allocs::call_tree(sampler))),
    });
    clip(&mut data);
    // Without a `<`, nothing in the data can end its element or open a comment.
    let data = data.to_string().replace('<', r"\u003c");
    let (style, script) = (include_str!("page.css"), include_str!("page.js"));
    write!(out, include_str!("page.html"), style = style, data = data, script = script)
}

/// Rows of name, parent's row, bytes with all below, own bytes and objects. Parents come first.
fn largest_branches(tree: &Tree) -> Vec<Value> {
    let totals = tree.totals();
    let mut order: Vec<usize> = (0..totals.len()).collect();
    order.sort_by_key(|&at| Reverse(totals[at]));
    order.truncate(BRANCHES);
    let mut rows = vec![0; totals.len()];
    let row = |(row, &at): (usize, &usize)| {
        rows[at] = row;
        let branch = tree.branches()[at];
        json!([tree.name(at), rows[branch.parent], totals[at], branch.bytes, branch.count])
    };
    order.iter().enumerate().map(row).collect()
}

/// The run in at most [`POINTS`] groups of neighbours, each shown by its extremes.
fn chart(timeline: &Timeline) -> Value {
    fn groups<T>(items: &[T], show: impl Fn(&[T]) -> Option<Value>) -> Vec<Value> {
        items.chunks(items.len().div_ceil(POINTS).max(1)).filter_map(show).collect()
    }
    let collections: Vec<_> = timeline.collections().collect();
    let size = |usage: profiler_api::Usage| usage.bytes.saturating_add(usage.external_bytes);
    let heap = groups(&collections, |group| {
        let (peak, last) = (group.iter().map(|gc| size(gc.before)).max()?, group.last()?);
        let is_snapshot = group.iter().any(|gc| gc.snapshot);
        Some(json!([
            last.start_ns.saturating_add(last.duration_ns),
            peak,
            size(last.after),
            is_snapshot
        ]))
    });
    let pauses = groups(&timeline.pauses(), |group| {
        let (span, gc) = group.iter().max_by_key(|(span, _)| span.duration_ns())?;
        Some(json!([span.start_ns, span.duration_ns(), pauses::kind(gc), gc.reason.name()]))
    });
    let named =
        timeline.spans().iter().filter_map(|span| Some((span, pauses::background_name(span)?)));
    let background = groups(&named.collect::<Vec<_>>(), |group| {
        let (span, name) = group.iter().max_by_key(|(span, _)| span.duration_ns())?;
        Some(json!([span.start_ns, span.duration_ns(), name]))
    });
    json!({"heap": heap, "pauses": pauses, "background": background})
}

fn clip(value: &mut Value) {
    match value {
        Value::String(text) => crate::text::clip(text, CHARACTERS),
        Value::Array(items) => items.iter_mut().for_each(clip),
        Value::Object(fields) => fields.values_mut().for_each(clip),
        _ => {}
    }
}
