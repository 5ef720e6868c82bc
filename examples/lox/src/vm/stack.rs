//! The calls in progress, and their registers.

use crate::{
    Call,
    object::{Closure, Upvalue, Variable, alloc},
    value::Value,
};
use kernel_gc::{AllocError, prelude::*};

/// One borrow, and so one barrier, covers all that the interpreter does to it between two
/// collections.
#[derive(Default, Trace)]
#[trace(describe)]
pub struct Stack<'gc>(pub GcRefCell<'gc, Calls<'gc>>);

#[derive(Default, Trace)]
pub struct Calls<'gc> {
    /// Outside the interpreter it has only the registers in use, so that a temporary from long ago
    /// keeps nothing alive.
    pub values: Vec<Value<'gc>>,
    pub frames: Vec<Frame<'gc>>,
    pub open: OpenUpvalues<'gc>,
}

#[derive(Clone, Copy, Trace)]
pub struct Frame<'gc> {
    pub closure: Gc<'gc, Closure<'gc>>,
    /// Where its registers start.
    pub base: usize,
    /// The instruction after the one in progress. The interpreter stores it when it leaves.
    pub pc: usize,
}

impl Frame<'_> {
    pub fn is_entry(&self) -> bool {
        self.closure.function.is_entry()
    }

    pub fn line(&self) -> u32 {
        self.closure.function.places[self.pc.saturating_sub(1)].line
    }
}

impl<'gc> Calls<'gc> {
    /// The program's own calls, innermost first.
    pub fn trace(&self) -> impl Iterator<Item = Call> {
        self.frames.iter().rev().filter(|frame| !frame.is_entry()).map(|frame| Call {
            line: frame.line(),
            function: frame.closure.function.name.map(|name| name.to_string()),
        })
    }

    /// Drops every call. Closures that outlive them keep their variables.
    pub fn unwind(&mut self, cx: &NoGc<'gc>) {
        self.open.close(cx, 0, &self.values);
        *self = Self::default();
    }
}

/// The upvalues whose variables are still on the stack, by slot.
#[derive(Default, Trace)]
pub struct OpenUpvalues<'gc>(Vec<(usize, Gc<'gc, Upvalue<'gc>>)>);

impl<'gc> OpenUpvalues<'gc> {
    pub fn slot(&self, index: usize) -> usize {
        self.0[index].0
    }

    pub fn capture(
        &mut self,
        cx: &NoGc<'gc>,
        slot: usize,
    ) -> Result<Gc<'gc, Upvalue<'gc>>, AllocError> {
        let at = self.0.partition_point(|&(open, _)| open < slot);
        if self.0.get(at).is_none_or(|&(open, _)| open != slot) {
            let upvalue = alloc(cx, Upvalue(GcCell::new(Variable::Open(slot))))?;
            self.0.insert(at, (slot, upvalue));
        }
        Ok(self.0[at].1)
    }

    /// Moves the variables from slot `first` up, which has `values`, into their upvalues.
    #[inline(always)]
    pub fn close(&mut self, cx: &NoGc<'gc>, first: usize, values: &[Value<'gc>]) {
        while let Some((slot, upvalue)) = self.0.pop_if(|(slot, _)| *slot >= first) {
            // A function that could not be allocated has captured a slot that it never filled.
            let value = values.get(slot - first).copied().unwrap_or(Value::Nil);
            upvalue.0.set(cx, Variable::Closed(value));
        }
    }
}
