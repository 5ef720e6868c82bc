//! Small programs that each lean on another part of the collector. `peers/README.md` defines them.

mod buffers;
mod destructors;
mod handles;
mod heaps;
mod many_types;
mod map;
mod queue;
mod splay;
mod strings;
mod tide;

use crate::{
    measure::{Outcome, timed},
    setup::Setup,
};
use clap::{Args, Subcommand};
use kernel_gc::{GcAtomic, Local, Shared};

#[derive(Subcommand)]
pub enum Workload {
    /// Inserts and removes random keys of a splay tree
    Splay(Options<400_000>),
    /// Passes nodes through a long linked queue
    Queue(Options<30_000_000>),
    /// Updates a persistent map, and keeps some old versions
    Map(Options<800_000>),
    /// Allocates objects of 256 types in turn
    ManyTypes {
        #[arg(default_value_t = 20_000_000)]
        size: u32,
    },
    /// Allocates objects that own native memory, and waits for their destructors
    Destructors(Options<4_000_000>),
    /// Replaces buffers of up to 1 MiB
    Buffers(Options<8_000>),
    /// Builds immutable strings by concatenation
    Strings(Options<8_000_000>),
    /// Replaces handles that are held outside the heap
    Handles(Options<8_000_000>),
    /// Grows the live set and shrinks it again, twice
    Tide(Options<6_000_000>),
    /// Makes many heaps, with one short list in each
    Heaps(Options<30_000>),
}

#[derive(Args)]
pub struct Options<const SIZE: u32> {
    // clap keeps a default in a static, which every `SIZE` would share.
    size: Option<u32>,
    /// Runs in a shared heap, on one thread
    #[arg(long)]
    shared: bool,
}

impl<const SIZE: u32> Options<SIZE> {
    fn size(&self) -> u32 {
        self.size.unwrap_or(SIZE)
    }
}

/// A mutable reference that heaps of every mode admit.
type Link<'gc, T> = GcAtomic<'gc, T>;

/// One part in `divisor` of `size`, and at least 1.
fn part(size: u32, divisor: u32) -> u32 {
    (size / divisor).max(1)
}

pub fn run(setup: &Setup, workload: Workload) -> Outcome {
    macro_rules! in_heap {
        ($mode:ty, $run:path, $size:expr) => {
            setup.with_heap::<$mode, _>(|heap| timed(|| heap.enter(|s| $run(s, $size))))
        };
    }
    macro_rules! in_either_heap {
        ($module:ident, $options:expr) => {{
            let result = match $options.shared {
                true => in_heap!(Shared, $module::run, $options.size()),
                false => in_heap!(Local, $module::run, $options.size()),
            };
            Outcome::new(stringify!($module), result)
        }};
    }
    match workload {
        Workload::Splay(options) => in_either_heap!(splay, options),
        Workload::Queue(options) => in_either_heap!(queue, options),
        Workload::Map(options) => in_either_heap!(map, options),
        Workload::Destructors(options) => in_either_heap!(destructors, options),
        Workload::Buffers(options) => in_either_heap!(buffers, options),
        Workload::Strings(options) => in_either_heap!(strings, options),
        Workload::Handles(options) => in_either_heap!(handles, options),
        Workload::Tide(options) => in_either_heap!(tide, options),
        Workload::ManyTypes { size } => {
            Outcome::new("many-types", in_heap!(Local, many_types::run, size))
        }
        Workload::Heaps(options) => {
            let run = if options.shared { heaps::run::<Shared> } else { heaps::run::<Local> };
            Outcome::new("heaps", timed(|| run(setup, options.size())))
        }
    }
}
