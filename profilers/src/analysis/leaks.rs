//! What keeps growing from snapshot to snapshot.
//!
//! Each snapshot's objects are sorted into patterns, which are their paths without indices and
//! keys. A pattern is a suspect if its objects keep multiplying, and not merely because their
//! holders do; or if they stay as many and keep swelling. What hangs below a suspect counts for it.
//!
//! A root that wanders through a structure, as a cursor does, hands its objects from pattern to
//! pattern. So the patterns of one class that are left over are also judged together.

use crate::graph::{Node, Path, Paths, Pattern, Patterns, Snapshot};
use crate::stock::{Location, Sampler};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Fewer new objects than this are no trend.
const FEWEST_OBJECTS: u64 = 5;
/// Objects that do not multiply must swell by this much.
const FEWEST_BYTES: u64 = 4096;
/// So many suspects come with an example; following one takes as long as its chain.
const EXAMPLES: usize = 100;

/// Something that keeps growing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Suspect {
    /// The class of the objects that pile up, or swell.
    pub class: String,
    /// The class that holds them, or `class` again if they swell, or the kind of their roots.
    pub container: String,
    /// What their paths have in common.
    pub path: Path,
    /// The exact path of one of them. Only the hundred largest suspects have one.
    pub example: Option<Path>,
    /// How many there were in each snapshot compared.
    pub counts: Vec<u64>,
    /// Their bytes in each snapshot compared, with those of the objects held through them.
    pub bytes: Vec<u64>,
    /// The last of `bytes` less the first.
    pub growth: u64,
    /// The line that allocated most of those alive, or else of what they hold, if any was sampled.
    pub site: Option<Location>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    count: u64,
    bytes: u64,
    elements: u64,
    /// The live objects that they refer to weakly.
    watched: u64,
}

#[derive(Debug)]
struct Observation {
    /// By pattern; those first seen later are past the end.
    tallies: Vec<Tally>,
    /// The bytes allocated so far, and those alive. If it stands for several snapshots, these are
    /// the first one's.
    allocated: u64,
    live: u64,
    merged: bool,
}

/// A suspect, with the live bytes sampled at each of the sampler's sites: in its own objects, and
/// in what they hold. Sites get their names only when the run is over.
#[derive(Debug)]
struct Finding {
    suspect: Suspect,
    sampled: BTreeMap<usize, (u64, u64)>,
}

/// The pattern that a suspect is shown by.
struct Culprit {
    pattern: Pattern,
    swells: bool,
    counts: Vec<u64>,
}

/// For each pattern, the culprit that it counts for.
type Blame = Vec<Option<usize>>;

/// Compares snapshots as they come, and keeps only a tally of each.
#[derive(Debug, Default)]
pub struct Growth {
    patterns: Patterns,
    observations: Vec<Observation>,
    findings: Vec<Finding>,
}

impl Growth {
    /// Takes in the next snapshot. `allocated` is the bytes allocated so far, or 0 if unknown.
    pub fn observe(&mut self, snapshot: &Snapshot, allocated: u64, sampler: Option<&Sampler>) {
        let paths = Paths::lasting(snapshot);
        let assigned = self.patterns.assign(&paths, None);
        let mut tallies = vec![Tally::default(); self.patterns.len()];
        let mut latest = vec![Node::ROOT; self.patterns.len()];
        for &node in paths.order() {
            let pattern = assigned[node.index()].index();
            let tally = &mut tallies[pattern];
            tally.count += 1;
            tally.bytes += snapshot.bytes(node);
            tally.elements = tally.elements.saturating_add(snapshot.length(node));
            tally.watched += snapshot.weak_references(node).count() as u64;
            latest[pattern] = node;
        }
        let live = tallies.iter().map(|tally| tally.bytes).sum();
        let same_moment = self.follows_at_once(allocated, live);
        match self.observations.last_mut().filter(|_| same_moment) {
            Some(last) => (last.tallies, last.merged) = (tallies, true),
            None => self.observations.push(Observation { tallies, allocated, live, merged: false }),
        }

        let (mut culprits, mut blame) = self.assign_blame();
        self.blame_wanderers(&mut culprits, &mut blame);
        self.findings = culprits.iter().map(|culprit| self.finding(culprit)).collect();
        for (at, Observation { tallies, .. }) in self.observations.iter().enumerate() {
            for (tally, suspect) in tallies.iter().zip(&blame) {
                suspect
                    .iter()
                    .for_each(|&suspect| self.findings[suspect].suspect.bytes[at] += tally.bytes);
            }
        }
        for sample in sampler.into_iter().flat_map(Sampler::live_samples) {
            let Some(pattern) = snapshot.find(sample.object).map(|node| assigned[node.index()])
            else {
                continue;
            };
            if let Some(suspect) = blame[pattern.index()] {
                let (own, held) = self.findings[suspect].sampled.entry(sample.site).or_default();
                let bytes = if culprits[suspect].pattern == pattern { own } else { held };
                *bytes = bytes.saturating_add(sample.weight.bytes());
            }
        }
        let mut ranked: Vec<_> =
            std::mem::take(&mut self.findings).into_iter().zip(culprits).collect();
        for (Finding { suspect, .. }, _) in &mut ranked {
            suspect.growth =
                suspect.bytes[suspect.bytes.len() - 1].saturating_sub(suspect.bytes[0]);
        }
        ranked.sort_by_key(|(finding, _)| Reverse(finding.suspect.growth));
        for (finding, Culprit { pattern, .. }) in ranked.iter_mut().take(EXAMPLES) {
            finding.suspect.example = Some(paths.to(latest[pattern.index()]));
        }
        self.findings = ranked.into_iter().map(|(finding, _)| finding).collect();
    }

    /// What has kept growing up to the latest snapshot, by growth.
    pub fn suspects(&self, sampler: Option<&Sampler>) -> Vec<Suspect> {
        let sites = sampler.map_or(&[][..], Sampler::sites);
        let with_site = |Finding { suspect, sampled }: &Finding| {
            let mut lines = BTreeMap::<&Location, (u64, u64)>::new();
            for (site, &(own, held)) in
                sampled.iter().filter_map(|(&at, bytes)| Some((sites.get(at)?, bytes)))
            {
                let line = lines.entry(&site.stack[0]).or_default();
                *line = (line.0.saturating_add(own), line.1.saturating_add(held));
            }
            let site =
                lines.into_iter().max_by_key(|&(_, bytes)| bytes).map(|(line, _)| line.clone());
            Suspect { site, ..suspect.clone() }
        };
        self.findings.iter().map(with_site).collect()
    }

    /// Whether so little ran since the last snapshot that the two are one moment. Counting both
    /// would make a leak look as if it had stopped. But a quiet phase that goes on growing is no moment.
    fn follows_at_once(&self, allocated: u64, live: u64) -> bool {
        let [first, .., last] = self.observations.as_slice() else { return false };
        let mean_gap =
            last.allocated.saturating_sub(first.allocated) / (self.observations.len() as u64 - 1);
        allocated.saturating_sub(last.allocated) < mean_gap / 20
            && !(last.merged && live.saturating_sub(last.live) >= FEWEST_BYTES)
    }

    fn series(&self, pattern: Pattern, of: fn(&Tally) -> u64) -> Vec<u64> {
        self.observations
            .iter()
            .map(|seen| seen.tallies.get(pattern.index()).map_or(0, of))
            .collect()
    }

    fn assign_blame(&self) -> (Vec<Culprit>, Blame) {
        let tally = |seen: Option<&Observation>, pattern: Pattern| {
            seen.and_then(|seen| seen.tallies.get(pattern.index()).copied()).unwrap_or_default()
        };
        let ends = |pattern| {
            (tally(self.observations.first(), pattern), tally(self.observations.last(), pattern))
        };
        let mut multiplies = vec![false; self.patterns.len()];
        let mut is_container = multiplies.clone();
        for pattern in self.patterns.iter() {
            let (first, last) = ends(pattern);
            if last.count >= first.count + FEWEST_OBJECTS && self.multiplies(pattern) {
                multiplies[pattern.index()] = true;
                is_container[self.patterns.parent(pattern).index()] = true;
            }
        }
        let (mut culprits, mut blame) = (Vec::new(), vec![None; self.patterns.len()]);
        for pattern in self.patterns.iter() {
            let (first, last) = ends(pattern);
            let swells = !is_container[pattern.index()]
                && last.bytes.saturating_sub(first.bytes) >= FEWEST_BYTES
                && self.swells(pattern);
            blame[pattern.index()] = if multiplies[pattern.index()] || swells {
                let counts = self.series(pattern, |tally| tally.count);
                culprits.push(Culprit { pattern, swells: !multiplies[pattern.index()], counts });
                Some(culprits.len() - 1)
            } else {
                blame[self.patterns.parent(pattern).index()]
            };
        }
        (culprits, blame)
    }

    fn blame_wanderers(&self, culprits: &mut Vec<Culprit>, blame: &mut Blame) {
        let latest = &self.observations[self.observations.len() - 1].tallies;
        let mut classes = BTreeMap::<&str, Vec<Pattern>>::new();
        let mut children = vec![Vec::new(); self.patterns.len()];
        for pattern in self.patterns.iter().filter(|pattern| blame[pattern.index()].is_none()) {
            classes.entry(self.patterns.class_name(pattern)).or_default().push(pattern);
            children[self.patterns.parent(pattern).index()].push(pattern);
        }
        let biggest = |group: &[Pattern]| {
            group.iter().copied().max_by_key(|pattern| latest[pattern.index()].count)
        };
        let mut groups: Vec<_> = classes.into_values().collect();
        // Holders come before what they hold.
        groups.sort_by_cached_key(|group| biggest(group));
        for mut group in groups {
            group.retain(|pattern| blame[pattern.index()].is_none());
            let (mut counts, mut one_fell) = (vec![0; self.observations.len()], false);
            for series in group.iter().map(|&pattern| self.series(pattern, |tally| tally.count)) {
                one_fell |= !series.is_sorted();
                counts.iter_mut().zip(series).for_each(|(sum, count)| *sum += count);
            }
            let always_rose = counts.windows(2).all(|pair| pair[1] >= pair[0] + FEWEST_OBJECTS);
            if let Some(pattern) =
                biggest(&group).filter(|_| one_fell && always_rose && counts.len() > 2)
            {
                while let Some(below) = group.pop() {
                    blame[below.index()].get_or_insert(culprits.len());
                    group.append(&mut children[below.index()]);
                }
                culprits.push(Culprit { pattern, swells: false, counts });
            }
        }
    }

    fn multiplies(&self, pattern: Pattern) -> bool {
        let counts = self.series(pattern, |tally| tally.count);
        outgrows(&counts, &self.series(self.patterns.parent(pattern), |tally| tally.count))
    }

    /// Storage grows in rare jumps, so a container's length is asked as well as its bytes. A weak
    /// table that swells with its live members is not to blame: whatever keeps those alive is.
    fn swells(&self, pattern: Pattern) -> bool {
        let counts = self.series(pattern, |tally| tally.count);
        let measures: [fn(&Tally) -> u64; 2] = [|tally| tally.bytes, |tally| tally.elements];
        let existed_before = counts.iter().rev().skip(1).any(|&count| count > 0);
        existed_before
            && !keeps_growing(&self.series(pattern, |tally| tally.watched))
            && measures.into_iter().any(|of| outgrows(&self.series(pattern, of), &counts))
    }

    fn finding(&self, &Culprit { pattern, swells, ref counts }: &Culprit) -> Finding {
        let path = self.patterns.path(pattern);
        let container = match self.patterns.parent(pattern) {
            _ if swells => self.patterns.class_name(pattern).into(),
            Pattern::TOP => format!("({} roots)", path.root),
            holder => self.patterns.class_name(holder).into(),
        };
        let suspect = Suspect {
            class: self.patterns.class_name(pattern).into(),
            container,
            path,
            example: None,
            counts: counts.clone(),
            bytes: vec![0; self.observations.len()],
            growth: 0,
            site: None,
        };
        Finding { suspect, sampled: BTreeMap::new() }
    }
}

/// Whether `series` keeps growing, and not just in step with the number of its `holders`.
fn outgrows(series: &[u64], holders: &[u64]) -> bool {
    let each = |at: usize| series[at] as f64 / holders[at] as f64;
    let since = holders.iter().position(|&count| count > 0);
    let in_step = |since| keeps_growing(holders) && each(series.len() - 1) <= 1.25 * each(since);
    keeps_growing(series) && !since.is_some_and(in_step)
}

/// A cache that fills up and stays full does not keep growing, nor does a queue that comes and goes.
fn keeps_growing(series: &[u64]) -> bool {
    let &[first, .., last] = series else { return false };
    let steps = series.windows(2).map(|pair| pair[1].cmp(&pair[0]));
    let rises = steps.clone().filter(|step| step.is_gt()).count();
    let rises_often =
        2 * rises >= series.len() || steps.clone().rev().take(2).all(|step| step.is_gt());
    let rose_lately = last > series[(series.len() / 2).min(series.len() - 2)];
    let never_fell = steps.clone().all(|step| step.is_ge());
    let (early, late) = series.split_at(series.len() / 2);
    let left_the_past_behind = late.iter().min() > early.iter().max() && last - last / 5 >= first;
    rises_often && rose_lately && (never_fell || left_the_past_behind)
}
