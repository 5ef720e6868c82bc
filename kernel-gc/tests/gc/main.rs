//! The collector's promises, through its public API.

mod property;
mod support;
