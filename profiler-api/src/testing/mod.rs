//! Test a profiler with no collector: describe a small heap, and play it.

mod checker;
mod graph;
mod heap;

pub use checker::Checker;
pub use graph::TestObject;
pub use heap::TestHeap;
