//! Lox, the language of the book *Crafting Interpreters*, as a register VM on [`kernel_gc`].
//!
//! ```
//! use lox::{Script, Vm};
//!
//! let mut vm = Vm::new(kernel_gc::Heap::new())?;
//! let mut output = Vec::new();
//! vm.run(&Script::new("greet.lox", r#"var name = "world"; print "hello, " + name;"#), &mut output)?;
//! assert_eq!(output, b"hello, world\n");
//! # Ok::<(), lox::Error>(())
//! ```
//!
//! The README says which file shows which use of the collector.

#![forbid(unsafe_code)]

mod bytecode;
mod command;
mod compiler;
mod error;
mod instance;
mod object;
mod profile;
mod script;
mod value;
mod vm;

pub use command::Command;
pub use error::{Call, Error, SyntaxError};
pub use script::Script;
pub use vm::{Program, Vm};

/// Compiles and runs the examples that need both a collector and profilers.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../../README.md")]
    struct Readme;
    #[doc = include_str!("../../../docs/collector.md")]
    struct Collector;
}
