//! Why objects are alive: their paths from the roots, merged.

use super::is_called;
use crate::graph::{Node, Path, Paths, Patterns, Snapshot};
use profiler_api::Escaped;
use serde::Serialize;
use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};

/// So many groups come with an example; following one takes as long as its chain.
const EXAMPLES: usize = 100;

/// The objects asked about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Why {
    /// Their class.
    pub class: String,
    /// How many they are.
    pub count: u64,
    /// Their own bytes.
    pub bytes: u64,
    /// The ways in which they are held, by bytes.
    pub paths: Vec<Group>,
}

/// Objects whose shortest paths differ only in indices, keys and the length of chains.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Group {
    /// How many they are.
    pub count: u64,
    /// Their own bytes.
    pub bytes: u64,
    /// What their paths have in common.
    pub path: Path,
    /// The one that is farthest from its root. Only the hundred largest groups have one.
    pub example: Option<Example>,
}

/// One object with its exact path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Example {
    /// The object's id.
    pub id: u64,
    /// Its path.
    pub path: Path,
}

/// Nothing in the snapshot answers to a name or an id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NotFound {
    /// No live object has this id.
    Id(u64),
    /// No live object has this class.
    Class {
        /// The name asked for.
        name: String,
        /// Up to three classes with names like it.
        similar: Vec<String>,
    },
}

impl Display for NotFound {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => write!(f, "no live object has the id {id}"),
            Self::Class { name, similar } => {
                write!(f, "no live object has the class `{}`", Escaped(name))?;
                match similar.as_slice() {
                    [] => Ok(()),
                    names => write!(f, "; did you mean `{}`?", Escaped(&names.join("` or `"))),
                }
            }
        }
    }
}

impl std::error::Error for NotFound {}

/// The objects of the class called `query`, or the object whose id it is: `Request`, `4096`, `@4096`.
/// A Rust type needs no module path, unless another has the same name.
pub fn select(snapshot: &Snapshot, query: &str) -> Result<Vec<Node>, NotFound> {
    let mut meant = snapshot.classes().filter(|&class| is_called(snapshot.name_of(class), query));
    let class =
        snapshot.class_named(query).or_else(|| meant.next().filter(|_| meant.next().is_none()));
    let instances: Vec<_> = class.into_iter().flat_map(|class| snapshot.instances(class)).collect();
    if !instances.is_empty() {
        return Ok(instances);
    }
    match query.trim_start_matches(['@', '#']).parse() {
        Ok(id) => snapshot.find(id).map(|node| vec![node]).ok_or(NotFound::Id(id)),
        Err(_) => Err(NotFound::Class { name: query.into(), similar: similar(snapshot, query) }),
    }
}

fn similar(snapshot: &Snapshot, query: &str) -> Vec<String> {
    let query = query.to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let spelling = strsim::jaro_winkler(&name, &query);
        if name.contains(&query) { 1.0 + spelling } else { spelling }
    };
    let names = snapshot.census().into_iter().map(|total| snapshot.name_of(total.class));
    let mut alike: Vec<_> =
        names.map(|name| (likeness(name), name)).filter(|x| x.0 > 0.8).collect();
    alike.sort_by(|a, b| b.0.total_cmp(&a.0));
    alike.into_iter().take(3).map(|(_, name)| name.into()).collect()
}

/// Groups `objects`, which share a class, by the way in which they are held.
pub fn explain(paths: &Paths<'_>, objects: &[Node]) -> Why {
    let snapshot = paths.snapshot();
    let mut patterns = Patterns::default();
    let assigned = patterns.assign(paths, Some(objects));
    let distances = paths.distances();
    let mut tallies = vec![(0, 0, Node::ROOT); patterns.len()];
    for &node in objects {
        let (count, bytes, farthest) = &mut tallies[assigned[node.index()].index()];
        *count += 1;
        *bytes += snapshot.bytes(node);
        if distances[node.index()] > distances[farthest.index()] {
            *farthest = node;
        }
    }
    let mut found: Vec<_> =
        patterns.iter().map(|pattern| (pattern, tallies[pattern.index()])).collect();
    found.retain(|(_, (count, ..))| *count > 0);
    found.sort_by_key(|&(_, (count, bytes, _))| Reverse((bytes, count)));
    let groups = found.into_iter().enumerate().map(|(rank, (pattern, (count, bytes, node)))| {
        let example =
            (rank < EXAMPLES).then(|| Example { id: snapshot.id(node), path: paths.to(node) });
        let path = match &example {
            Some(only) if count == 1 => only.path.clone(),
            _ => patterns.path(pattern),
        };
        Group { count, bytes, path, example }
    });
    Why {
        class: objects.first().map_or("", |&node| snapshot.class_name(node)).into(),
        count: objects.len() as u64,
        bytes: objects.iter().map(|&node| snapshot.bytes(node)).sum(),
        paths: groups.collect(),
    }
}
