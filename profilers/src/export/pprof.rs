//! A gzipped `profile.proto`, for `go tool pprof` and its kin.
//!
//! One file holds two profiles. Under `alloc_*` and `inuse_*` a stack is the calls that allocated.
//! Under `retained_*` it is a chain of dominators, so that `flat` is own size and `cum` is
//! retained size.

use crate::analysis::Tree;
use crate::graph::Names;
use crate::stock::Sampler;
use flate2::Compression;
use flate2::write::GzEncoder;
use hashbrown::HashMap;
use prost::Message;
use std::io::{self, Write};

const SAMPLE_TYPES: [(&str, &str); 6] = [
    ("alloc_objects", "count"),
    ("alloc_space", "bytes"),
    ("inuse_objects", "count"),
    ("inuse_space", "bytes"),
    ("retained_objects", "count"),
    ("retained_space", "bytes"),
];

/// Declares the part of `profile.proto` that is written. Text is an index into `string_table`.
macro_rules! messages {
    ($($name:ident { $($field:ident: $type:ty = ($($prost:tt)*),)* })*) => {$(
        #[derive(Clone, PartialEq, Message)]
        struct $name { $(#[prost($($prost)*)] $field: $type,)* }
    )*};
}

messages! {
    Profile {
        sample_type: Vec<ValueType> = (message, repeated, tag = "1"),
        sample: Vec<Sample> = (message, repeated, tag = "2"),
        mapping: Vec<Mapping> = (message, repeated, tag = "3"),
        location: Vec<Location> = (message, repeated, tag = "4"),
        function: Vec<Function> = (message, repeated, tag = "5"),
        string_table: Vec<String> = (string, repeated, tag = "6"),
        period_type: Option<ValueType> = (message, optional, tag = "11"),
        period: u64 = (uint64, tag = "12"),
        comment: Vec<u32> = (uint32, repeated, tag = "13"),
        default_sample_type: u32 = (uint32, tag = "14"),
    }
    ValueType {
        kind: u32 = (uint32, tag = "1"),
        unit: u32 = (uint32, tag = "2"),
    }
    Sample {
        location_id: Vec<u64> = (uint64, repeated, tag = "1"),
        value: Vec<u64> = (uint64, repeated, tag = "2"),
        label: Vec<Label> = (message, repeated, tag = "3"),
    }
    Label {
        key: u32 = (uint32, tag = "1"),
        text: u32 = (uint32, tag = "2"),
    }
    Mapping {
        id: u64 = (uint64, tag = "1"),
        filename: u32 = (uint32, tag = "5"),
        has_functions: bool = (bool, tag = "7"),
        has_filenames: bool = (bool, tag = "8"),
        has_line_numbers: bool = (bool, tag = "9"),
        has_inline_frames: bool = (bool, tag = "10"),
    }
    Location {
        id: u64 = (uint64, tag = "1"),
        mapping_id: u64 = (uint64, tag = "2"),
        line: Vec<Line> = (message, repeated, tag = "4"),
    }
    Line {
        function_id: u64 = (uint64, tag = "1"),
        line: u32 = (uint32, tag = "2"),
    }
    Function {
        id: u64 = (uint64, tag = "1"),
        name: u32 = (uint32, tag = "2"),
        filename: u32 = (uint32, tag = "4"),
    }
}

#[derive(Default)]
struct Builder {
    profile: Profile,
    strings: Names,
    functions: HashMap<(u32, u32), u64>,
    locations: HashMap<(u64, u32), u64>,
}

impl Builder {
    fn value_type(&mut self, (kind, unit): (&str, &str)) -> ValueType {
        ValueType { kind: self.strings.intern(kind), unit: self.strings.intern(unit) }
    }

    fn location(&mut self, function: &str, file: &str, line: u32) -> u64 {
        let Profile { function: functions, location: locations, .. } = &mut self.profile;
        let (name, filename) = (self.strings.intern(function), self.strings.intern(file));
        let function_id = *self.functions.entry((name, filename)).or_insert_with(|| {
            functions.push(Function { id: functions.len() as u64 + 1, name, filename });
            functions.len() as u64
        });
        *self.locations.entry((function_id, line)).or_insert_with(|| {
            let line = vec![Line { function_id, line }];
            locations.push(Location { id: locations.len() as u64 + 1, mapping_id: 1, line });
            locations.len() as u64
        })
    }

    fn sample(&mut self, location_id: Vec<u64>, class: &str, value: [u64; 6]) {
        let label =
            vec![Label { key: self.strings.intern("type"), text: self.strings.intern(class) }];
        self.profile.sample.push(Sample { location_id, value: value.into(), label });
    }
}

/// Writes allocations, a [`Tree::of_dominators`], or both. A `note` becomes the profile's comment.
pub fn write(
    title: &str,
    sampler: Option<&Sampler>,
    retained: Option<&Tree>,
    note: Option<&str>,
    out: impl Write,
) -> io::Result<()> {
    let mut builder = Builder::default();
    builder.strings.intern("");
    for (site, live) in
        sampler.iter().flat_map(|sampler| sampler.sites().iter().zip(sampler.live()))
    {
        let stack =
            site.stack.iter().map(|at| builder.location(&at.function, &at.file, at.line)).collect();
        let all = site.allocated;
        builder.sample(
            stack,
            &site.class,
            [all.objects(), all.bytes(), live.objects(), live.bytes(), 0, 0],
        );
    }
    let shown_first =
        if builder.profile.sample.is_empty() { "retained_space" } else { "inuse_space" };
    if let Some(tree) = retained {
        for (at, branch) in
            tree.branches().iter().enumerate().filter(|(_, branch)| branch.count > 0)
        {
            let stack =
                tree.ancestry(at).map(|at| builder.location(tree.name(at), "", 0)).collect();
            builder.sample(stack, tree.name(at), [0, 0, 0, 0, branch.count, branch.bytes]);
        }
    }
    let profile = Profile {
        sample_type: SAMPLE_TYPES.map(|names| builder.value_type(names)).into(),
        period_type: Some(builder.value_type(("space", "bytes"))),
        period: sampler.map_or(0, Sampler::interval),
        default_sample_type: builder.strings.intern(shown_first),
        comment: note.iter().map(|note| builder.strings.intern(note)).collect(),
        // With everything resolved already, pprof does not look for a binary.
        mapping: vec![Mapping {
            id: 1,
            filename: builder.strings.intern(title),
            has_functions: true,
            has_filenames: true,
            has_line_numbers: true,
            has_inline_frames: true,
        }],
        string_table: builder.strings.iter().map(String::from).collect(),
        ..builder.profile
    };
    let mut out = GzEncoder::new(out, Compression::default());
    out.write_all(&profile.encode_to_vec())?;
    out.finish().map(drop)
}
