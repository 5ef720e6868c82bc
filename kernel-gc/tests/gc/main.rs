//! The collector's promises, through its public API.

mod allocation;
mod barriers;
mod collections;
mod destructors;
mod events;
mod faults;
mod finalization;
mod heaps;
mod limits;
mod misuses;
mod order;
mod property;
mod roots;
mod samples;
mod support;
mod threads;
mod tracing;
mod walk;
