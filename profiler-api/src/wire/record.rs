//! The one table of the stream's own records. Ids from 32 up are [`Event`](crate::Event)s.
//!
//! An id is never reused. A record may gain fields at its end, which older readers ignore.

use alloc::string::String;
use alloc::vec::Vec;

use super::chunk::ChunkBuffer;
use super::{Malformed, Wire};
use crate::source::{RunInfo, SampleInfo};
use crate::{
    ClassId, Collection, Frame, Interest, Marker, Options, Report, Root, SampleId, Section,
    Summary, Table, Verdict,
};

/// The most objects in one run's record, which bounds the work that a few bytes can ask for.
pub(super) const MAX_RUN: u64 = 1 << 16;

macro_rules! records {
    ($($(#[$doc:meta])* $id:literal $name:ident($($field:ident: $type:ty),*))*) => {
        pub(super) enum Record<'a> {
            $($(#[$doc])* $name($($type),*),)*
        }

        impl<'a> Record<'a> {
            #[inline]
            pub fn write(&self, buffer: &mut ChunkBuffer) {
                match self {
                    $(Self::$name($($field),*) => buffer.record($id, |out| { $($field.put(out);)* }),)*
                }
            }

            /// Reads a record's body, or gives `None` if the id is not in the table.
            #[inline]
            pub fn read(id: u32, mut body: &'a [u8]) -> Result<Option<Self>, Malformed> {
                Ok(match id {
                    $($id => Some(Self::$name($(<$type as Wire>::take(&mut body)?),*)),)*
                    _ => None,
                })
            }
        }
    };
}

records! {
    /// What the stream holds from here on.
    1 Interest(interest: Interest)
    /// Names the next class id.
    2 Class(name: &'a str)
    /// Adds a frame to the stack that is being defined.
    3 Frame(frame: Frame<'a>)
    /// Gives the frames since the last of these the next stack id.
    4 Stack(frames: u32)

    /// This many classes were known to the heap at this point.
    8 ClassesKnown(count: u32)
    9 PreGc(gc: Collection)
    /// `summary` is there if a census came before, and `scanned` if roots and objects did too.
    10 PostGc(gc: Collection, summary: Option<Summary>, scanned: bool)
    11 CensusRow(rust_type: ClassId, count: u64, bytes: u64)
    12 Run(run: RunInfo)
    13 Sample(id: SampleId, sample: SampleInfo)
    14 SampleDied(id: SampleId)
    15 Marker(marker: Marker<'a>)

    16 Root(root: Root<'a>)
}

/// Takes the next record's id and body off the front of `input`.
#[inline]
pub(super) fn take_record<'a>(input: &mut &'a [u8]) -> Result<(u32, &'a [u8]), Malformed> {
    Ok((Wire::take(input)?, Wire::take(input)?))
}

macro_rules! wire_structs {
    ($($type:ty { $($field:ident),* })*) => {$(
        impl<'a> Wire<'a> for $type {
            #[inline]
            fn put(&self, out: &mut Vec<u8>) {
                $(self.$field.put(out);)*
            }

            #[inline]
            fn take(input: &mut &'a [u8]) -> Result<Self, Malformed> {
                Ok(Self { $($field: Wire::take(input)?),* })
            }
        }
    )*};
}

wire_structs! {
    RunInfo { thread, rust_type, first_offset, stride, count, birth }
    SampleInfo { object, rust_type, class, size, interval, weight, birth, thread, stack }
    Marker<'a> { text, thread, time_ns }
    Root<'a> { source, flags, key, name, target }
    Report { sections, verdict, incomplete }
    Table { title, columns, rows }
}

impl<'a> Wire<'a> for Frame<'a> {
    fn put(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Runtime { function, file, line } => (false, (function, (file, line))).put(out),
            Self::Native { module, offset, build } => (true, (module, (offset, build))).put(out),
        }
    }

    fn take(input: &mut &'a [u8]) -> Result<Self, Malformed> {
        Ok(match Wire::take(input)? {
            (true, module) => Self::Native {
                module,
                offset: Wire::take(input)?,
                build: if input.is_empty() { 0 } else { Wire::take(input)? },
            },
            (false, function) => {
                Self::Runtime { function, file: Wire::take(input)?, line: Wire::take(input)? }
            }
        })
    }
}

impl Wire<'_> for Section {
    fn put(&self, out: &mut Vec<u8>) {
        matches!(self, Self::Table(_)).put(out);
        match self {
            Self::Text(text) => text.put(out),
            Self::Table(table) => table.put(out),
        }
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        match bool::take(input)? {
            false => Wire::take(input).map(Self::Text),
            true => Wire::take(input).map(Self::Table),
        }
    }
}

impl Wire<'_> for Verdict {
    fn put(&self, out: &mut Vec<u8>) {
        match self {
            Self::Pass => None::<&str>.put(out),
            Self::Fail(why) => Some(why.as_str()).put(out),
        }
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        Ok(<Option<String> as Wire>::take(input)?.map_or(Self::Pass, Self::Fail))
    }
}

impl Wire<'_> for Options {
    fn put(&self, out: &mut Vec<u8>) {
        self.iter().collect::<Vec<_>>().put(out);
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        let pairs = Vec::<(&str, &str)>::take(input)?;
        Ok(pairs.into_iter().fold(Self::new(), |options, (name, value)| options.with(name, value)))
    }
}
