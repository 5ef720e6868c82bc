//! Typed events from the collector, filtered by [`Keywords`] and [`Level`] before they are built.

mod table;

pub use table::*;

use crate::wire::coded_enum;
use crate::{ClassId, ObjectId, ThreadId};

coded_enum! {
    /// How often an event can fire. Asking for a level asks for those before it too.
    pub enum Level {
        /// A few times per collection.
        Info = 0 "info",
        /// Once per handle, block or slice of work.
        Verbose = 1 "verbose",
        /// Once per object or reference. A collector may need a cargo feature to send these.
        Heavy = 2 "heavy",
    }
}

/// One field of an event, for code that treats all events alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value<'a> {
    /// A count, size, time or other number.
    Number(u64),
    /// Yes or no.
    Flag(bool),
    /// The name of an enum's variant.
    Word(&'static str),
    /// The host's text.
    Text(&'a str),
    /// The host's bytes.
    Bytes(&'a [u8]),
    /// An object.
    Object(ObjectId),
    /// A class, which [`new_class`](crate::GCProfiler::new_class) has named.
    Class(ClassId),
    /// A thread.
    Thread(ThreadId),
    /// A null reference, or another missing value.
    Null,
}

macro_rules! values {
    ($($variant:ident($type:ty)),*) => {$(
        impl<'a> From<$type> for Value<'a> {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

values!(Number(u64), Number(u32), Flag(bool), Text(&'a str), Bytes(&'a [u8]));
values!(Object(ObjectId), Class(ClassId), Thread(ThreadId));

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// Makes [`Event`], its filter, its codec and its generic view from one row per event.
macro_rules! events {
    ($(
        $(#[$doc:meta])*
        $id:literal $keyword:ident $level:ident $name:ident { $($field:ident: $type:ty),* }
    )*) => {
        /// Something that the collector did. Fields that end in `_ns` are nanoseconds, and
        /// `time_ns` counts from when the heap was made.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Event<'a> {$(
            $(#[$doc])*
            #[doc = concat!("\n\nRecord ", $id, ", [`Keywords::", stringify!($keyword), "`], [`Level::",
                stringify!($level), "`](crate::Level).")]
            #[allow(missing_docs, reason = "the variant's text covers its fields")]
            $name { $($field: $type),* },
        )*}

        impl<'a> Event<'a> {
            /// The variant's name.
            pub const fn name(&self) -> &'static str {
                match self {
                    $(Self::$name { .. } => stringify!($name),)*
                }
            }

            /// The id of its record in the encoding.
            pub const fn record_id(&self) -> u32 {
                match self {
                    $(Self::$name { .. } => $id,)*
                }
            }

            /// The keyword that asks for it.
            #[inline]
            pub const fn keyword(&self) -> Keywords {
                match self {
                    $(Self::$name { .. } => Keywords::$keyword,)*
                }
            }

            /// The least level that asks for it.
            #[inline]
            pub const fn level(&self) -> $crate::Level {
                match self {
                    $(Self::$name { .. } => $crate::Level::$level,)*
                }
            }

            /// Shows `visit` each field's name and value, in order.
            pub fn for_each_field(&self, mut visit: impl FnMut(&'static str, super::Value<'a>)) {
                match *self {
                    $(Self::$name { $($field),* } => {
                        $(visit(stringify!($field), $field.into());)*
                    })*
                }
            }

            /// Appends its record's body to `out`.
            pub fn encode(&self, out: &mut alloc::vec::Vec<u8>) {
                match self {
                    $(Self::$name { $($field),* } => {
                        $($crate::wire::Wire::put($field, out);)*
                    })*
                }
            }

            /// Reads a record's body, or gives `None` if no event has that record id.
            #[deny(unreachable_patterns, reason = "two rows with one id")]
            pub fn decode(
                record_id: u32,
                mut body: &'a [u8],
            ) -> Result<Option<Self>, $crate::wire::Malformed> {
                Ok(match record_id {
                    $($id => Some(Self::$name { $($field: $crate::wire::Wire::take(&mut body)?),* }),)*
                    _ => None,
                })
            }
        }
    };
}

use events;
