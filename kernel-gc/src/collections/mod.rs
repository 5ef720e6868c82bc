//! Containers whose storage is in the heap, so that a minor collection looks only at the elements
//! that were written.

mod bucket;
mod interner;
mod map;
mod storage;
mod table;
mod vec;
mod weak_map;

pub use interner::Interner;
pub use map::GcMap;
pub use vec::GcVec;
pub use weak_map::WeakMap;
