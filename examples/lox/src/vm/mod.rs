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
pub use stack::{Calls, Frame, Stack};

use crate::{
    Error, Script,
    compiler::compile,
    object::{Closure, alloc},
    value::Value,
};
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

/// A script that is ready to run.
#[derive(Debug)]
pub struct Program(Handle<Closure<'static>>);

impl Vm {
    /// Defines the natives in `heap`. It fails if the heap's limit leaves no room for them.
    pub fn new(heap: Heap) -> Result<Self, Error> {
        let roots = heap.enter(Roots::new)?;
        Ok(Self { roots, heap, started: Instant::now() })
    }

    /// The heap, for attaching profilers and taking snapshots between scripts.
    pub fn heap(&self) -> &Heap {
        &self.heap
    }

    /// Compiles a script and runs it. What it prints goes to `output`.
    pub fn run(&mut self, script: &Script, output: &mut dyn Write) -> Result<(), Error> {
        let program = self.compile(script)?;
        self.execute(program, output)
    }

    /// Compiles a script.
    pub fn compile(&mut self, script: &Script) -> Result<Program, Error> {
        self.enter(|s| {
            let function = compile(s, &self.roots, script)?;
            let main = alloc(s, Closure { function, upvalues: GcVec::new() })?;
            s.describe_sample(|sample| sample.push("(compiler)", &script.name, 0));
            Ok(Program(Handle::named(s, main, "(script)")))
        })
    }

    /// Runs a program that this VM has compiled. If it fails, its calls stay as they were until
    /// the VM is next used, so that a snapshot shows what they held.
    ///
    /// # Panics
    /// If another VM compiled it.
    pub fn execute(&mut self, program: Program, output: &mut dyn Write) -> Result<(), Error> {
        let mut thread = Thread::new(&self.roots, output, self.started);
        self.enter(|s| {
            let main = Value::Closure(program.0.get(s));
            thread.run(s, main)
        })
    }

    fn enter<R>(&self, work: impl FnOnce(&mut Scope<'_>) -> R) -> R {
        self.heap.enter(|s| {
            s.no_gc((), |cx, ()| {
                self.roots.calls(cx).unwind(cx);
                out(())
            });
            work(s)
        })
    }
}
