//! Runs one workload through the safe API, and prints `NAME checksum=N ms=F` and any further
//! figures. `peers/README.md` defines the workloads that the peers share.

#![forbid(unsafe_code)]

mod measure;
mod setup;
mod workloads;

use clap::{Parser, Subcommand};
use setup::Setup;
use workloads::{cache, footprint, graph, pauses, trees, wide};

#[derive(Parser)]
#[command(about = "Runs one of kernel-gc's benchmark workloads")]
struct Arguments {
    #[command(flatten)]
    setup: Setup,
    #[command(subcommand)]
    workload: Workload,
}

#[derive(Subcommand)]
enum Workload {
    /// Builds and counts binary trees
    Trees {
        #[arg(default_value_t = 20)]
        depth: u32,
        /// Where the nodes are allocated
        #[arg(long, value_enum, default_value_t)]
        context: trees::Context,
        /// Runs the whole workload on each of this many threads, in one shared heap
        #[arg(long, conflicts_with = "context")]
        threads: Option<usize>,
    },
    /// Replaces random entries of a big array
    Cache {
        #[arg(default_value_t = 1_000_000, value_parser = at_least_one())]
        slots: u32,
        #[arg(default_value_t = 20_000_000)]
        operations: u32,
    },
    /// Runs `cache`, and times every 100 operations after the fill
    Stalls {
        #[arg(default_value_t = 5_000_000, value_parser = at_least_one())]
        slots: u32,
        #[arg(default_value_t = 20_000_000)]
        operations: u32,
    },
    /// Times a full collection of a random graph, or a look at it
    Graph {
        #[arg(default_value_t = 5_000_000, value_parser = at_least_one())]
        nodes: u32,
        /// Times this instead, without its collection
        #[arg(long, value_enum)]
        look: Option<graph::Look>,
    },
    /// Times the minor pauses while appending to a list that is this long already
    Append { length: u32 },
    /// Times minor pauses beside this many old weak entries, handles and finalizable objects
    OldReferences { objects: u32 },
    /// Times the collection of a chain of ephemerons in the worst order
    Ephemerons { length: u32 },
    /// Measures the resident memory of an idle heap
    Idle,
    /// Measures the resident memory of 500 types with one object each on 4 threads
    Types,
    #[command(flatten)]
    Wide(wide::Workload),
}

fn at_least_one() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..)
}

fn main() {
    let Arguments { setup, workload } = Arguments::parse();
    let outcome = match workload {
        Workload::Trees { depth, threads: Some(threads), .. } => {
            trees::on_threads(&setup, depth, threads)
        }
        Workload::Trees { depth, context, .. } => trees::run(&setup, depth, context),
        Workload::Cache { slots, operations } => cache::run(&setup, slots, operations),
        Workload::Stalls { slots, operations } => cache::stalls(&setup, slots, operations),
        Workload::Graph { nodes, look } => graph::run(&setup, nodes, look),
        Workload::Append { length } => pauses::append(&setup, length),
        Workload::OldReferences { objects } => pauses::old_references(&setup, objects),
        Workload::Ephemerons { length } => pauses::ephemerons(&setup, length),
        Workload::Idle => footprint::idle(&setup),
        Workload::Types => footprint::types(&setup),
        Workload::Wide(workload) => wide::run(&setup, workload),
    };
    println!("{outcome}");
}
