//! The names of roots.

use crate::collector::roots::Holder;
use alloc::{borrow::Cow, string::String};
use profiler_api::{RootFlags, RootSource};

/// What profilers say holds a root. A string converts into the origin of a named handle.
///
/// ```
/// # use kernel_gc::{prelude::*, Origin, RootSource};
/// Heap::new().enter(|s| {
///     let config = Handle::named(s, s.alloc(8080), "config");
///     let globals = Handle::named(s, s.alloc(0), Origin::new(RootSource::Static, "globals"));
/// #   assert_eq!(*config.get(s) + *globals.get(s), 8080);
/// });
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub(crate) source: RootSource,
    pub(crate) key: Option<u64>,
    name: Cow<'static, str>,
}

impl Origin {
    /// An origin with this source and name.
    pub fn new(source: RootSource, name: impl Into<Cow<'static, str>>) -> Self {
        Self { source, key: None, name: name.into() }
    }

    /// Tells it from others of its source, as a thread's number does for thread-statics. A handle's
    /// key is otherwise its own number.
    #[must_use]
    pub fn key(self, key: u64) -> Self {
        Self { key: Some(key), ..self }
    }

    pub(crate) fn holder(&self, flags: RootFlags) -> Holder<'_> {
        Holder { source: self.source, flags, key: self.key.unwrap_or(0), name: &self.name }
    }
}

impl From<&'static str> for Origin {
    fn from(name: &'static str) -> Self {
        Self::new(RootSource::Handle, name)
    }
}

impl From<String> for Origin {
    fn from(name: String) -> Self {
        Self::new(RootSource::Handle, name)
    }
}
