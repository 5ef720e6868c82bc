//! Lox as its users see it.

mod command;
mod errors;
mod limits;
mod model;
mod profiles;
mod programs;
mod support;
