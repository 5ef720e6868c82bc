//! Where memory is allocated.

use super::tree::Tree;
use crate::stock::{Estimate, Location, Sampler};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// What one source line allocates, scaled from samples without bias.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SiteRow {
    /// The line.
    #[serde(flatten)]
    pub location: Location,
    /// Objects allocated.
    pub count: u64,
    /// Bytes allocated.
    pub bytes: u64,
    /// Objects that no collection has found dead.
    pub live_count: u64,
    /// Their bytes.
    pub live_bytes: u64,
    /// The samples behind `bytes`, whose relative standard error is at most 1 / √`samples`.
    pub samples: u64,
    /// The classes allocated, by bytes.
    pub classes: Vec<String>,
}

/// Every line that was sampled, by bytes allocated.
pub fn sites(sampler: &Sampler) -> Vec<SiteRow> {
    let mut lines = BTreeMap::<&Location, (Estimate, Estimate, BTreeMap<&str, Estimate>)>::new();
    for (site, site_live) in sampler.sites().iter().zip(sampler.live()) {
        let (allocated, live, classes) = lines.entry(&site.stack[0]).or_default();
        *allocated += site.allocated;
        *live += site_live;
        *classes.entry(&site.class).or_default() += site.allocated;
    }
    let mut rows = Vec::new();
    for (location, (allocated, live, classes)) in lines {
        let mut classes: Vec<_> = classes.into_iter().collect();
        classes.sort_by_key(|(_, allocated)| Reverse(allocated.bytes()));
        rows.push(SiteRow {
            location: location.clone(),
            count: allocated.objects(),
            bytes: allocated.bytes(),
            live_count: live.objects(),
            live_bytes: live.bytes(),
            samples: allocated.samples(),
            classes: classes.into_iter().map(|(class, _)| class.into()).collect(),
        });
    }
    rows.sort_by_key(|row| Reverse(row.bytes));
    rows
}

/// The stacks merged from the outermost call in, with classes as the leaves: a flame graph.
pub fn call_tree(sampler: &Sampler) -> Tree {
    let mut tree = Tree::new("all allocations");
    for site in sampler.sites() {
        let calls = site.stack.iter().rev();
        let caller = calls.fold(0, |caller, call| tree.child(caller, &call.to_string()));
        let leaf = tree.child(caller, &site.class);
        tree.add(leaf, site.allocated.objects(), site.allocated.bytes());
    }
    tree
}
