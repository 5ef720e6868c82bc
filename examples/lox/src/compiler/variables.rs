//! Blocks, and what a name refers to.

use super::{Compiled, Compiler, Unit};
use crate::bytecode::{Capture, Local, Op, Register};

/// The book's limit on a function's locals, and on the variables that it captures.
const MOST_VARIABLES: usize = 256;

/// A local variable that is in scope.
pub struct InScope<'src> {
    name: &'src str,
    depth: usize,
    /// The instruction from which it has a value.
    since: Option<usize>,
    is_captured: bool,
}

impl<'src> InScope<'src> {
    /// What is in a function's first register.
    pub fn first(name: &'src str) -> Self {
        Self { name, depth: 0, since: Some(0), is_captured: false }
    }
}

#[derive(Clone, Copy)]
pub enum Variable {
    Local(Register),
    Upvalue(u16),
    Global(u32),
}

impl<'a, 'gc> Compiler<'a, 'gc> {
    pub(super) fn begin_block(&mut self) {
        self.unit.depth += 1;
    }

    pub(super) fn end_block(&mut self) -> Compiled {
        self.unit.depth -= 1;
        let kept = self.unit.in_scope.partition_point(|local| local.depth <= self.unit.depth);
        if self.unit.in_scope[kept..].iter().any(|local| local.is_captured) {
            self.code().emit(Op::Close { from: kept as Register });
        }
        self.forget_locals(kept)
    }

    /// Ends the scope of all but the first `kept` variables.
    pub(super) fn forget_locals(&mut self, kept: usize) -> Compiled {
        let end = self.code().label();
        for (local, register) in self.unit.in_scope.split_off(kept).iter().zip(kept..) {
            let (name, scope) = (self.name(local.name)?, local.since.unwrap_or(end)..end);
            self.unit.locals.push(Local { name, register: register as Register, scope });
        }
        self.code().release_to(kept as Register);
        Ok(())
    }

    /// Brings a name into the current block, if there is one. Its value comes next.
    pub(super) fn declare(&mut self, name: &'a str) {
        let Unit { in_scope, depth, .. } = &mut self.unit;
        if *depth == 0 {
            return;
        }
        if in_scope.iter().any(|local| local.depth == *depth && local.name == name) {
            self.tokens.error("Already a variable with this name in this scope.");
        }
        if in_scope.len() == MOST_VARIABLES {
            return self.tokens.error("Too many local variables in function.");
        }
        in_scope.push(InScope { name, depth: *depth, since: None, is_captured: false });
    }

    /// Lets code refer to the last local that was declared.
    pub(super) fn mark_defined(&mut self) {
        let here = self.code().label();
        if let Some(local) = self.unit.in_scope.last_mut() {
            local.since.get_or_insert(here);
        }
    }

    /// Makes the newest value that of the variable just declared.
    pub(super) fn define(&mut self, name: &str) -> Compiled {
        if self.unit.depth > 0 {
            self.mark_defined();
        } else {
            let (slot, from) = (self.roots.global_slot(self.s, name)?, self.code().pop());
            self.code().emit(Op::DefineGlobal { slot, from });
        }
        Ok(())
    }

    pub(super) fn resolve(&mut self, name: &str) -> Compiled<Variable> {
        let mut units = self.enclosing.iter_mut().chain([&mut self.unit]).collect::<Vec<_>>();
        let found = units.iter().enumerate().rev().find_map(|(level, unit)| {
            Some((level, unit.in_scope.iter().rposition(|local| local.name == name)?))
        });
        let Some((level, register)) = found else {
            return self.roots.global_slot(self.s, name).map(Variable::Global);
        };
        let (owner, inner) = units[level..].split_first_mut().expect("it was found there");
        let local = &mut owner.in_scope[register];
        if local.since.is_none() {
            self.tokens.error("Can't read local variable in its own initializer.");
        }
        local.is_captured |= !inner.is_empty();

        // Each function between the variable's and this one passes it on.
        let mut capture = Capture::Local(register as Register);
        for Unit { captures, .. } in inner {
            let known = captures.iter().position(|(_, known)| *known == capture);
            let index = known.unwrap_or(captures.len());
            if index == MOST_VARIABLES {
                self.tokens.error("Too many closure variables in function.");
            } else if known.is_none() {
                captures.push((self.roots.name(self.s, name)?, capture));
            }
            capture = Capture::Upvalue(index as u16);
        }
        Ok(match capture {
            Capture::Local(register) => Variable::Local(register),
            Capture::Upvalue(index) => Variable::Upvalue(index),
        })
    }

    pub(super) fn load(&mut self, variable: Variable) {
        self.code().push(|to| match variable {
            Variable::Local(from) => Op::Move { to, from },
            Variable::Upvalue(index) => Op::GetUpvalue { to, index },
            Variable::Global(slot) => Op::GetGlobal { to, slot },
        });
    }

    pub(super) fn load_named(&mut self, name: &str) -> Compiled {
        self.resolve(name).map(|variable| self.load(variable))
    }

    /// Stores the newest value, and keeps it as the value of the assignment.
    pub(super) fn store(&mut self, variable: Variable) {
        let from = self.code().peek();
        match variable {
            Variable::Local(local) => self.code().assign(local),
            Variable::Upvalue(index) => self.code().emit(Op::SetUpvalue { index, from }),
            Variable::Global(slot) => self.code().emit(Op::SetGlobal { slot, from }),
        }
    }
}
