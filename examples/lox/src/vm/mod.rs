//! The virtual machine, in two layers.
//!
//! The [`interpreter`] runs bytecode in a [`NoGc`], where pointers need no rooting. When a
//! collection is due, or an allocation is refused, it returns to the [`thread`], which has a
//! [`Scope`] and so can collect, and which then resumes it at the same instruction. So every
//! instruction allocates all that it needs before it changes anything.

mod interpreter;
mod machine;
mod natives;
mod roots;
mod sort;
mod stack;
mod thread;

pub use natives::Native;
pub use roots::{Finalizers, Globals, Names, Roots, Strings};
pub use stack::{Frame, Stack};

use crate::{Error, Script};
use kernel_gc::prelude::*;
use std::{io::Write, time::Instant};
use thread::Thread;

/// A heap with Lox's globals in it. Each script that it runs sees the globals of those before.
#[derive(Debug)]
pub struct Vm {
    roots: Roots,
    heap: Heap,
    started: Instant,
}

impl Vm {
    /// Defines the natives in `heap`. It fails if the heap's limit leaves no room for them.
    pub fn new(heap: Heap) -> Result<Self, Error> {
        let roots = heap.enter(|s| Roots::new(s))?;
        Ok(Self { roots, heap, started: Instant::now() })
    }

    /// The heap, for attaching profilers and taking snapshots between scripts.
    pub fn heap(&self) -> &Heap {
        &self.heap
    }

    /// Compiles a script and runs it. What it prints goes to `output`.
    pub fn run(&mut self, script: &Script, output: &mut dyn Write) -> Result<(), Error> {
        let mut thread = Thread::new(&self.roots, output, self.started);
        self.heap.enter(|s| thread.run_script(s, script))
    }
}
