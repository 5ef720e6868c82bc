//! The collector's promises, through its public API.

mod allocation;
mod background;
mod barriers;
mod collections;
mod crew;
mod deliveries;
mod destructors;
mod events;
mod faults;
mod finalization;
mod heaps;
mod limits;
mod misuses;
mod order;
mod parallel;
mod property;
mod resident;
mod roots;
mod samples;
mod support;
mod threads;
mod tracing;
mod walk;
