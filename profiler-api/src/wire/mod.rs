//! The one encoding: what goes over a channel, into a file and into a sandbox.

mod macros;
mod value;

pub(crate) use macros::{coded_enum, coded_flags, coded_struct};
pub use value::Malformed;
pub(crate) use value::Wire;
