//! The ways to change an object. Each has the write barrier inside.

mod atomic;
mod copy;
mod mutex;
mod ref_cell;

pub use atomic::GcAtomic;
pub use copy::GcCell;
pub use mutex::{GcMutex, GcMutexGuard};
pub use ref_cell::GcRefCell;
