//! The `GCProfiler` trait and its sealed base.

#![no_std]
#![forbid(unsafe_code)]
