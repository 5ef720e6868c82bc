//! The command, run as its users run it.

mod answers;
mod bad_input;
mod plugins;
#[cfg(unix)]
mod record;
mod support;
