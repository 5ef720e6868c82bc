//! What happens between runs of the interpreter: collections, finalizers, and natives that collect.

use super::{
    Native, Roots,
    machine::{Machine, Stop},
    stack::{Calls, Frame},
};
use crate::{Error, value::Value};
use kernel_gc::{AllocError, prelude::*};
use std::{io::Write, iter, mem, time::Instant};

/// How deeply Rust may call Lox that calls Rust, which takes the native stack.
const MOST_NESTING: usize = 100;

/// An instruction is given up after this many refusals in a row: a collection may have made room
/// for each of its allocations, and yet not for all of them.
const MOST_REFUSALS: u8 = 4;

/// The run of one script.
pub struct Thread<'vm> {
    pub roots: &'vm Roots,
    pub output: &'vm mut dyn Write,
    pub started: Instant,
    /// Where `str` writes.
    pub text: String,
    /// Since the last instruction whose allocations all succeeded.
    pub refusals: u8,
    nesting: usize,
    is_finalizing: bool,
}

/// Like [`Scope::scope`], for work that can fail. An [`Error`] is no part of the heap.
macro_rules! scope {
    ($s:ident.scope($arguments:expr, |$inner:pat_param| $work:expr)) => {
        $s.scope($arguments, |$s, $inner| out($work.map_err(Leaf))).map_err(|Leaf(error)| error)
    };
}
pub(super) use scope;

impl<'vm> Thread<'vm> {
    pub fn new(roots: &'vm Roots, output: &'vm mut dyn Write, started: Instant) -> Self {
        let text = String::new();
        Self { roots, output, started, text, refusals: 0, nesting: 0, is_finalizing: false }
    }

    pub fn run<'gc>(&mut self, s: &mut Scope<'gc>, main: Value<'gc>) -> Result<(), Error> {
        self.call(s, main, [])?;
        self.run_finalizers(s).map(drop)
    }

    /// Calls a Lox value from Rust.
    pub fn call<'gc, const N: usize>(
        &mut self,
        s: &mut Scope<'gc>,
        callee: Value<'gc>,
        arguments: [Value<'gc>; N],
    ) -> Result<Value<'gc>, Error> {
        if self.nesting == MOST_NESTING {
            return Err(self.error(s, Stop::StackOverflow));
        }
        s.no_gc((callee, arguments), |cx, (callee, arguments)| {
            let Calls { values, frames, .. } = &mut *self.roots.calls(cx);
            frames.push(Frame { closure: self.roots.entry(cx, N), base: values.len(), pc: 0 });
            values.push(callee);
            values.extend(arguments);
            out(())
        });
        self.nesting += 1;
        while scope!(s.scope((), |()| self.resume(s)))? {}
        self.nesting -= 1;
        Ok(s.no_gc((), |cx, ()| {
            let Calls { values, frames, .. } = &mut *self.roots.calls(cx);
            frames.pop();
            out(values.pop().expect("the entry's register has the result"))
        }))
    }

    /// Runs the interpreter, and does what it stopped for. False once the call has returned.
    fn resume(&mut self, s: &mut Scope<'_>) -> Result<bool, Error> {
        let Leaf(stop) = s.no_gc((), |cx, ()| {
            let (mut calls, globals) = (self.roots.calls(cx), &mut **self.roots.globals(cx));
            let epoch = self.roots.unique_number();
            out(Leaf(Machine { cx, thread: self, globals, epoch }.run(&mut calls)))
        });
        match stop {
            Stop::Left => return Ok(false),
            Stop::Native(native) => return self.call_native(s, native).map(|()| true),
            Stop::Safepoint => {
                s.safepoint();
                self.run_finalizers(s)?;
            }
            Stop::Refused(refusal) => self.make_room(s, refusal)?,
            error => return Err(self.error(s, error)),
        }
        // Finalizers may have made another collection due, and the instruction must get its turn.
        s.safepoint();
        s.no_gc((), |cx, ()| {
            out(self.roots.calls(cx).frames.last_mut().map(|frame| frame.pc -= 1))
        });
        Ok(true)
    }

    fn make_room(&mut self, s: &mut Scope<'_>, refusal: AllocError) -> Result<(), Error> {
        let refusals = mem::take(&mut self.refusals) + 1;
        let has_room = s.make_room(&refusal).is_ok();
        // The objects that finalizers were waiting for can be freed only after those have run.
        let may_have_room = self.run_finalizers(s)? || has_room;
        if !may_have_room || refusals == MOST_REFUSALS {
            return Err(self.error(s, Stop::Refused(refusal)));
        }
        self.refusals = refusals;
        Ok(())
    }

    /// Calls the finalizers that are due now, unless one is running. False if there were none.
    fn run_finalizers(&mut self, s: &mut Scope<'_>) -> Result<bool, Error> {
        if mem::replace(&mut self.is_finalizing, true) {
            return Ok(false);
        }
        let ran = scope!(s.scope((), |()| self.drain_finalizers(s)));
        self.is_finalizing = false;
        ran
    }

    fn drain_finalizers(&mut self, s: &mut Scope<'_>) -> Result<bool, Error> {
        // Those that fall due meanwhile wait, or one that registers itself anew would never end.
        let due = s.no_gc((), |cx, ()| {
            let finalizers = self.roots.finalizers.get(cx);
            let dead = iter::from_fn(|| cx.next_finalizable());
            let latest = dead.map(|object| finalizers.0.remove(cx, object));
            out(Vec::from_iter(latest.flat_map(|it| iter::successors(it, |it| it.earlier))))
        });
        for &finalizer in due.iter().rev() {
            scope!(s.scope(finalizer, |it| self.call(s, it.callback, [it.object]).map(drop)))?;
        }
        Ok(!due.is_empty())
    }

    /// Takes a native's arguments off the stack, and leaves `nil` as its result.
    fn call_native(&mut self, s: &mut Scope<'_>, native: Native) -> Result<(), Error> {
        let window = s.no_gc((), |cx, ()| {
            let values = &mut self.roots.calls(cx).values;
            let window = values.split_off(values.len() - 1 - usize::from(native.arity()));
            values.push(Value::Nil);
            out(window)
        });
        match (native, &*window) {
            (Native::Sort, &[Value::List(list), less]) => self.sort(s, list, less)?,
            (Native::Snapshot, _) => self.snapshot(s),
            _ => {
                s.collect();
                self.run_finalizers(s)?;
            }
        }
        Ok(())
    }

    /// The marker lets profilers tell one phase of the program from the next.
    fn snapshot(&self, s: &mut Scope<'_>) {
        let marker = s.no_gc((), |cx, ()| {
            let frame =
                self.roots.calls(cx).frames.iter().copied().rfind(|frame| !frame.is_entry());
            out(frame.map(|it| format!("snapshot ({}:{})", it.closure.function.file, it.line())))
        });
        s.marker(marker.as_deref().unwrap_or("snapshot"));
        Scope::snapshot(s);
    }

    /// Adds the place to what went wrong.
    pub fn error(&self, s: &mut Scope<'_>, stop: Stop) -> Error {
        let Leaf(error) = s.no_gc((), |cx, ()| {
            let calls = self.roots.calls(cx);
            let mut trace = Calls::trace(&calls);
            out(Leaf(match stop {
                Stop::Fault(message) => {
                    Error::Runtime { message: message.into(), trace: trace.collect() }
                }
                Stop::StackOverflow => Error::StackOverflow(trace.next().expect("there are many")),
                Stop::Refused(_) => Error::OutOfMemory(trace.next()),
                Stop::Write(error) => Error::Write(error),
                Stop::Left | Stop::Safepoint | Stop::Native(_) => unreachable!("it is no error"),
            }))
        });
        error
    }
}
