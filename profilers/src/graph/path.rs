//! A retaining path in the runtime's own words, short enough to read.

use super::search::Arrival;
use super::snapshot::{Node, Reference, Snapshot, Via};
use crate::text::Count;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};
use core::fmt::{self, Display, Formatter};
use profiler_api::Escaped;

/// The longest cycle of classes that is recognised as a chain.
const LONGEST_LINK: usize = 8;
/// A chain is folded from this many links on.
const SHORTEST_CHAIN: usize = 4;
/// Past twice this many steps, the middle of a path is counted instead of shown.
const END_STEPS: usize = 12;

/// How a root reaches an object: `sessions → Map["u17"] → Session.history → List[3] → Request`.
///
/// `steps` holds the program's text as it is. Displaying a path escapes control characters.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Path {
    /// The kind of root, such as `static` or `stack`.
    pub root: &'static str,
    /// The root's name, each holder with its slot, and the object's class. A chain is one step:
    /// `Node.next ×9,999`.
    pub steps: Vec<String>,
}

impl Display for Path {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Escaped(&self.steps.join(" → ")))
    }
}

/// What a path starts with: the root's name, or failing that its kind.
pub(super) fn root_step(source: &str, name: Option<&str>) -> String {
    name.map_or_else(|| format!("({source})"), String::from)
}

impl Path {
    pub(super) fn along(snapshot: &Snapshot, hops: &[Arrival], target: Node) -> Self {
        let target = snapshot.class_name(target).to_string();
        let Some((first, mut rest)) = hops.split_first() else {
            return Self { root: "none", steps: vec![root_step("no root", None), target] };
        };
        let root = snapshot.roots[first.edge as usize].source;
        let mut steps = vec![match snapshot.reference(first.edge as usize).via {
            Via::Field(name) | Via::Key(name) => root_step(root, Some(name)),
            via => format!("{}{via}", root_step(root, None)),
        }];
        while !rest.is_empty() {
            let (period, links) = chain_at(snapshot, rest).unwrap_or((1, 1));
            let (chain, after) = rest.split_at(period * links);
            let mut link = Vec::new();
            for (offset, hop) in chain[..period].iter().enumerate() {
                let slot = common_slot(snapshot, chain[offset..].iter().step_by(period));
                // A helper has no step of its own: its slot joins that of its holder.
                let holder = if links == 1 { steps.last_mut() } else { link.last_mut() };
                match holder.filter(|_| snapshot.is_helper(hop.from)) {
                    Some(step) => *step += &slot,
                    None => link.push(format!("{}{slot}", snapshot.class_name(hop.from))),
                }
            }
            match (links, link.len()) {
                (1, _) => steps.append(&mut link),
                (_, 1) => steps.push(format!("{} ×{}", link[0], Count(links as u64))),
                _ => steps.push(format!("({}) ×{}", link.join(" → "), Count(links as u64))),
            }
            rest = after;
        }
        steps.push(target);
        if steps.len() > 2 * END_STEPS + 1 {
            let middle = END_STEPS..steps.len() - END_STEPS;
            let note = format!("… {} steps …", Count(middle.len() as u64));
            steps.splice(middle, [note]);
        }
        Self { root, steps }
    }
}

/// The period and the number of links of the chain that `hops` starts with.
fn chain_at(snapshot: &Snapshot, hops: &[Arrival]) -> Option<(usize, usize)> {
    (1..=LONGEST_LINK.min(hops.len())).find_map(|period| {
        let alike =
            |(a, b): &(&Arrival, &Arrival)| snapshot.class(a.from) == snapshot.class(b.from);
        let links = hops.iter().zip(&hops[period..]).take_while(alike).count() / period + 1;
        (links >= SHORTEST_CHAIN).then_some((period, links))
    })
}

/// The slot that all of `hops` go through, or a wildcard.
fn common_slot<'a>(snapshot: &Snapshot, hops: impl Iterator<Item = &'a Arrival>) -> String {
    let mut references = hops.map(|hop| snapshot.reference(hop.edge as usize));
    let first = references.next().expect("a chain has a link");
    let same = |other: Reference<'_>| (other.within, other.via) == (first.within, first.via);
    match first.via {
        _ if references.all(same) => first.to_string(),
        Via::Index(_) | Via::Key(_) => "[*]".into(),
        _ => ".*".into(),
    }
}
