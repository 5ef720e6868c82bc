//! The command, run as its users run it.

mod answers;
mod bad_input;
mod format;
mod lox;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod native;
mod plugins;
#[cfg(unix)]
mod record;
mod support;
