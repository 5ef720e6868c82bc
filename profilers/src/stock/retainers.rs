//! The shortest path from a root to an object.

use super::no_snapshot;
use crate::graph::{Detail, Node, Path, Paths, Snapshot};
use alloc::format;
use alloc::string::{String, ToString};
use profiler_api::{Collection, GCProfiler, HeapView, OptionError, Options, Report};

/// Finds what keeps a class alive in the last snapshot: the shortest path to the object of it that
/// is nearest to a root. Option: `class`, by default the one with the most bytes.
#[derive(Debug, Default)]
pub struct Retainers {
    class: Option<String>,
    /// The outer option is whether there was a snapshot.
    path: Option<Option<Path>>,
    failure: Option<String>,
}

impl Retainers {
    /// The path, if the class had a live object.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_ref()?.as_ref()
    }

    fn search(&self, snapshot: &Snapshot) -> Option<Path> {
        let class = match &self.class {
            Some(name) => snapshot.class_named(name)?,
            None => snapshot.census().first()?.class,
        };
        let paths = Paths::shortest(snapshot);
        let is_instance = |&&node: &&Node| snapshot.class(node) == class;
        paths.order().iter().find(is_instance).map(|&node| paths.to(node))
    }
}

impl GCProfiler for Retainers {
    fn name(&self) -> &str {
        "retainers"
    }

    fn configure(&mut self, options: &mut Options) -> Result<(), OptionError> {
        options.take("class").map(|class| self.class = class)
    }

    fn post_gc(&mut self, _: &Collection, mut heap: HeapView<'_>) {
        if heap.can_scan() {
            match Snapshot::capture(&mut heap, Detail::Paths) {
                Ok(snapshot) => self.path = Some(self.search(&snapshot)),
                Err(error) => self.failure = Some(error.to_string()),
            }
        }
    }

    fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    fn report(&mut self) -> Report {
        match &self.path {
            None => no_snapshot(),
            Some(Some(path)) => Report::new().text(path.to_string()),
            Some(None) => Report::new()
                .text(format!("No {} is alive.", self.class.as_deref().unwrap_or("object"))),
        }
    }
}
