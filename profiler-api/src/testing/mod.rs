//! Test a profiler with no collector: describe a small heap, and play it.

mod graph;
mod heap;

pub use graph::TestObject;
pub use heap::TestHeap;
