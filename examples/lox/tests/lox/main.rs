//! Lox as its users see it.

mod command;
mod errors;
mod limits;
mod model;
mod programs;
mod support;
