//! The heap as a kernel has it: in a fixed region, with little to spare. This is a binary of its
//! own because it replaces the global allocator.

mod allocator;
mod exhaustion;
mod occupancy;
mod platform;
mod regions;
mod support;
mod without_allocator;
