//! The objects that the most references lead to.

use super::no_snapshot;
use crate::text::Count;
use alloc::collections::BinaryHeap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::ops::ControlFlow::Continue;
use hashbrown::HashMap;
use profiler_api::{
    Collection, GCProfiler, HeapView, ObjectId, OptionError, Options, Report, ScanError, Step,
    Strength, Table,
};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct HotSpot {
    references: Reverse<u32>,
    id: ObjectId,
    class: String,
    label: String,
}

/// Finds the fan-in hot spots of the last snapshot. Options: `top`, how many to report (10), and
/// `max`, a number of references to one object above which the verdict is a failure.
#[derive(Debug, Default)]
pub struct FanIn {
    top: Option<usize>,
    max: Option<u32>,
    hottest: Option<Vec<HotSpot>>,
    failure: Option<String>,
}

/// A count for each id, in pages, so that memory follows the objects and not the bound on ids.
#[derive(Default)]
struct Counts(HashMap<u64, [u32; Self::PAGE]>);

impl Counts {
    const PAGE: usize = 32;

    fn of(&mut self, id: ObjectId) -> &mut u32 {
        let page = self.0.entry(id.get() / Self::PAGE as u64).or_insert([0; Self::PAGE]);
        &mut page[id.index() % Self::PAGE]
    }
}

fn hottest(heap: &mut HeapView<'_>, top: usize) -> Result<Vec<HotSpot>, ScanError> {
    let mut counts = Counts::default();
    heap.walk(|step| {
        if let Step::Field(field) = step
            && field.strength != Strength::Weak
        {
            let count = counts.of(field.target);
            *count = count.saturating_add(1);
        }
        Continue(())
    })?;
    // A second scan names only the winners. The top of the pile is the one with fewest references.
    let mut pile = BinaryHeap::<HotSpot>::new();
    heap.walk(|step| {
        let Step::Start(object) = step else { return Continue(()) };
        let references = Reverse(*counts.of(object.id));
        let beats = |last: &HotSpot| (references, object.id) < (last.references, last.id);
        if references.0 > 0 && (pile.len() < top || pile.peek().is_some_and(beats)) {
            let (class, label) =
                (object.class.name.into(), object.label.unwrap_or_default().into());
            pile.push(HotSpot { references, id: object.id, class, label });
            if pile.len() > top {
                pile.pop();
            }
        }
        Continue(())
    })?;
    Ok(pile.into_sorted_vec())
}

impl GCProfiler for FanIn {
    fn name(&self) -> &str {
        "fan-in"
    }

    fn configure(&mut self, options: &mut Options) -> Result<(), OptionError> {
        (self.top, self.max) = (options.take("top")?, options.take("max")?);
        Ok(())
    }

    fn post_gc(&mut self, _: &Collection, mut heap: HeapView<'_>) {
        if heap.can_scan() {
            match hottest(&mut heap, self.top.unwrap_or(10).max(1)) {
                Ok(spots) => self.hottest = Some(spots),
                Err(error) => self.failure = Some(error.to_string()),
            }
        }
    }

    fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    fn report(&mut self) -> Report {
        let Some(spots) = &self.hottest else { return no_snapshot() };
        let mut table = Table::new("Most referred to", &["references", "id", "class", "label"]);
        for spot in spots {
            table.row(&[&Count(spot.references.0.into()), &spot.id, &spot.class, &spot.label]);
        }
        let report = Report::new().table(table);
        match spots.first().zip(self.max) {
            Some((HotSpot { references: Reverse(count), class, id, .. }, max)) if *count > max => {
                report.fail(format!("{class} {id} has {count} references, and `max` is {max}"))
            }
            _ => report,
        }
    }
}
