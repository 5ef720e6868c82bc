//! The mutators' side of the heap: their records, their fast paths, and how they stop.

pub(crate) mod allocate;
pub(crate) mod attention;
pub(crate) mod barrier;
pub(crate) mod lanes;
pub(crate) mod lock;
pub(crate) mod mutator;
pub(crate) mod root_stack;
pub(crate) mod world;
