//! One module for each family of workloads.

pub mod cache;
pub mod footprint;
pub mod graph;
pub mod pauses;
pub mod trees;
pub mod wide;
