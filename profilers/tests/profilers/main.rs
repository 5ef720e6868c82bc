//! The stock profilers, analyses and exporters, on heaps that are described by hand.

mod analyses;
mod environment;
mod exports;
mod graph;
mod grep;
mod heaps;
mod leaks;
mod record;
mod sandbox;
mod stock;
mod timeline;
mod v8;
mod viewers;
