//! The collector's protocol, entry by entry, filtered by object and by type.

use profiler_api::event::Value;
use profiler_api::{
    AllocationRun, Class, Event, GCProfiler, Interest, Keywords, Level, Marker, ObjectId, Sample,
};
use std::io;

/// Which entries to show. With no ids and no types, all the light ones. Otherwise those that
/// match, framed by markers and the starts and ends of collections.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// Entries that mention one of these objects, or a range that holds it.
    pub ids: Vec<u64>,
    /// Entries that mention one of these types, named in full or without path and parameters.
    pub types: Vec<String>,
    /// Every entry, matching or not.
    pub all: bool,
    /// Skip the entries before the one with this index.
    pub start_at: u64,
}

/// One line of the protocol.
#[derive(Clone, Debug)]
pub struct Entry<'a> {
    /// Counts all of the stream's entries from 0, shown or not.
    pub index: u64,
    /// What happened.
    pub name: &'static str,
    /// Whether it is shown though it matches nothing.
    pub is_light: bool,
    /// The fields. A class comes as text.
    pub fields: &'a [EntryField<'a>],
}

/// One field of an [`Entry`].
#[derive(Clone, Copy, Debug)]
pub struct EntryField<'a> {
    /// Its name.
    pub name: &'static str,
    /// Its value.
    pub value: Value<'a>,
    /// The term of the query that it matches, counting the ids and then the types.
    pub term: Option<usize>,
}

type Show = Box<dyn FnMut(&Entry<'_>) -> io::Result<()> + Send>;

/// Shows the entries that answer a [`Query`], as they come.
pub struct Grep {
    query: Query,
    show: Show,
    /// Each class's name, and the term that it matches.
    classes: Vec<(String, Option<usize>)>,
    entries: u64,
    matches: u64,
    saw_heavy: bool,
    error: Option<io::Error>,
}

impl Grep {
    /// A profiler that calls `show` for each entry to be shown, until that fails.
    pub fn new(
        query: Query,
        show: impl FnMut(&Entry<'_>) -> io::Result<()> + Send + 'static,
    ) -> Self {
        Self {
            query,
            show: Box::new(show),
            classes: Vec::new(),
            entries: 0,
            matches: 0,
            saw_heavy: false,
            error: None,
        }
    }

    /// Whether the stream had any heavy entry. Without them, few entries mention an object.
    pub fn saw_heavy(&self) -> bool {
        self.saw_heavy
    }

    /// The types of the query that the stream never named.
    pub fn unknown_types(&self) -> impl Iterator<Item = &str> {
        let known = |name| self.classes.iter().any(|(class, _)| super::is_called(class, name));
        self.query.types.iter().map(String::as_str).filter(move |name| !known(name))
    }

    /// The number of entries that matched, or the error from `show`.
    pub fn finish(self) -> io::Result<u64> {
        self.error.map_or(Ok(self.matches), Err)
    }

    fn entry(&mut self, name: &'static str, is_light: bool, values: &[(&'static str, Value<'_>)]) {
        let index = self.entries;
        self.entries += 1;
        if index < self.query.start_at || self.error.is_some() {
            return;
        }
        let size = values.iter().find_map(|&(name, value)| match value {
            Value::Number(size) if name == "size" => Some(size),
            _ => None,
        });
        let field = |&(name, value)| {
            let (value, term) = match value {
                Value::Object(first) => {
                    let ids =
                        size.filter(|_| name == "first").map_or(1, |size| size / ObjectId::GRANULE);
                    let within =
                        |id: &u64| id.checked_sub(first.get()).is_some_and(|gap| gap < ids);
                    (value, self.query.ids.iter().position(within))
                }
                Value::Class(class) => match self.classes.get(class.index()) {
                    Some((name, term)) => (Value::Text(name), *term),
                    None => (value, None),
                },
                _ => (value, None),
            };
            EntryField { name, value, term }
        };
        let is_match = values.iter().any(|value| field(value).term.is_some());
        self.matches += u64::from(is_match);
        if is_match || is_light || self.query.all {
            let fields: Vec<_> = values.iter().map(field).collect();
            self.error = (self.show)(&Entry { index, name, is_light, fields: &fields }).err();
        }
    }
}

impl GCProfiler for Grep {
    fn name(&self) -> &str {
        "grep"
    }

    fn interest(&self) -> Interest {
        Interest::NONE.events(Keywords::ALL, Level::Heavy).allocations().samples(u64::MAX)
    }

    fn new_class(&mut self, class: Class<'_>) {
        let term = self.query.types.iter().position(|name| super::is_called(class.name, name));
        self.classes.resize(self.classes.len().max(class.id.index() + 1), Default::default());
        self.classes[class.id.index()] =
            (class.name.into(), term.map(|at| self.query.ids.len() + at));
    }

    fn event(&mut self, event: &Event<'_>) {
        let (mut values, mut count) = ([("", Value::Null); 16], 0);
        event.for_each_field(|name, value| (values[count], count) = ((name, value), count + 1));
        self.saw_heavy |= event.level() == Level::Heavy;
        let is_light = match (self.query.ids.as_slice(), self.query.types.as_slice()) {
            ([], []) => event.level() == Level::Info,
            _ => matches!(event, Event::Start { .. } | Event::End { .. }),
        };
        self.entry(event.name(), is_light, &values[..count]);
    }

    fn allocation_run(&mut self, run: &AllocationRun<'_>) {
        let first = ("first", run.iter().next().map(|allocation| allocation.id).into());
        let (size, count) = (("size", run.bytes().into()), ("count", run.count.into()));
        self.entry(
            "AllocationRun",
            false,
            &[first, size, count, ("class", run.class.id.into()), ("thread", run.thread.into())],
        );
    }

    fn sample(&mut self, sample: &Sample<'_>) {
        let site = sample.stack.frames.first().map(ToString::to_string);
        let (object, class) = (("object", sample.object.into()), ("class", sample.class.id.into()));
        self.entry(
            "Sampled",
            false,
            &[object, class, ("size", sample.size.into()), ("site", site.as_deref().into())],
        );
    }

    fn marker(&mut self, &Marker { text, thread, time_ns }: &Marker<'_>) {
        self.entry(
            "Marker",
            true,
            &[("text", text.into()), ("thread", thread.into()), ("time_ns", time_ns.into())],
        );
    }
}
