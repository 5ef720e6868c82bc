//! The code of one function, as it is written.
//!
//! The parser emits as if for a stack machine: each expression leaves its value in the next free
//! register. The emitter then takes back the instructions that only fetched an operand, so that
//! `i = i + 1;` ends as one instruction and `if (a < b)` as one jump.

use crate::{
    bytecode::{Op, Place, Register},
    value::Value,
};

#[derive(Default)]
pub struct Emitter<'gc> {
    pub code: Vec<Op>,
    pub places: Vec<Place>,
    pub constants: Vec<Value<'gc>>,
    /// The line of the instructions to come.
    pub line: u32,
    /// The registers in use. After a syntax error the count is wrong, and the code is never run.
    top: Register,
    /// Those, and the operands that have been popped for the next instruction.
    live: Register,
    pub most_registers: Register,
    /// A jump lands here, so the instructions before it must stay as they are.
    label: usize,
}

/// A value that is set aside while the operand to its right is compiled.
pub struct Left {
    /// The instruction that copied it from a variable, and that variable.
    copy: Option<(usize, Register)>,
}

/// A jump that has yet to learn where it lands.
#[must_use]
pub struct Jump(usize);

impl Emitter<'_> {
    pub fn emit(&mut self, op: Op) {
        self.code.push(op);
        self.places.push(Place { line: self.line, live: self.live });
        self.live = self.top;
    }

    /// Emits an instruction that leaves a value in the next free register.
    pub fn push(&mut self, op: impl FnOnce(Register) -> Op) {
        self.emit(op(self.top));
        self.reserve();
    }

    /// Takes the next free register, which has its value already.
    pub fn reserve(&mut self) {
        self.release_to(self.top.saturating_add(1));
        self.most_registers = self.most_registers.max(self.top);
    }

    pub fn release_to(&mut self, top: Register) {
        (self.top, self.live) = (top, top);
    }

    /// The register of the newest value.
    pub fn peek(&self) -> Register {
        self.top.saturating_sub(1)
    }

    /// The last instruction, if nothing else can have made the newest value.
    fn producer(&self) -> Option<Op> {
        let mut op = *self.code[self.label..].last()?;
        (*op.destination()? == self.peek()).then_some(op)
    }

    fn take_back(&mut self) {
        self.code.pop();
        self.live = self.places.pop().map_or(0, |place| place.live);
    }

    /// Frees the newest value's register, and says where the next instruction finds the value.
    pub fn pop(&mut self) -> Register {
        let left = self.set_aside();
        self.pop_left(left)
    }

    /// Pops the newest value if it is a literal that fits in an instruction.
    pub fn pop_integer(&mut self) -> Option<i16> {
        let Op::Constant { to, index } = self.producer()? else { return None };
        let number = self.constants[index as usize].number()?;
        (f64::from(number as i16) == number).then(|| {
            self.take_back();
            self.top = to;
            number as i16
        })
    }

    pub fn set_aside(&self) -> Left {
        let copy = match self.producer() {
            Some(Op::Move { to, from }) if from < to => Some((self.code.len() - 1, from)),
            _ => None,
        };
        Left { copy }
    }

    /// Like [`pop`](Self::pop). A variable is used in place unless it may have changed since.
    pub fn pop_left(&mut self, left: Left) -> Register {
        self.top = self.peek();
        let unchanged = |&(at, local): &(usize, _)| {
            self.code.iter().skip(at + 1).all(|op| !op.may_change(local))
        };
        match left.copy.filter(|&(at, _)| at < self.code.len()).filter(unchanged) {
            None => self.top,
            Some((at, local)) => {
                self.code.remove(at);
                let place = self.places.remove(at);
                self.label -= usize::from(self.label > at);
                if at == self.code.len() {
                    self.live = place.live;
                }
                local
            }
        }
    }

    /// Pops a value that nothing needs.
    pub fn discard(&mut self) {
        if let Some(Op::Move { .. } | Op::Constant { .. }) = self.producer() {
            self.take_back();
        }
        self.release_to(self.peek());
    }

    /// Stores the newest value in a variable, and keeps it as the value of the assignment.
    pub fn assign(&mut self, local: Register) {
        let (value, has_producer) = (self.peek(), self.producer().is_some());
        match self.code.last_mut().and_then(Op::destination).filter(|_| has_producer) {
            Some(to) => {
                *to = local;
                self.release_to(value);
                self.push(|to| Op::Move { to, from: local });
            }
            None => self.emit(Op::Move { to: local, from: value }),
        }
    }

    pub fn jump(&mut self, op: Op) -> Jump {
        self.emit(op);
        Jump(self.code.len() - 1)
    }

    /// Pops a condition, and jumps if it is false.
    pub fn jump_unless(&mut self) -> Jump {
        let fused = match self.producer() {
            Some(Op::Compare { test, left, right, .. }) => {
                Op::JumpUnless { test, left, right, skip: 0 }
            }
            Some(Op::CompareInteger { test, left, right, .. }) => {
                Op::JumpUnlessInteger { test, left, right, skip: 0 }
            }
            Some(Op::Not { from, .. }) => Op::JumpIf { truth: true, value: from, skip: 0 },
            _ => {
                let value = self.pop();
                return self.jump(Op::JumpIf { truth: false, value, skip: 0 });
            }
        };
        let at = self.code.len() - 1;
        self.code[at] = fused;
        self.release_to(self.peek());
        Jump(at)
    }

    /// Makes the next instruction the target of jumps.
    pub fn label(&mut self) -> usize {
        self.label = self.code.len();
        self.label
    }

    /// Makes `jump` land on the next instruction. False if that is too far.
    pub fn land(&mut self, Jump(at): Jump) -> bool {
        let distance = self.label().saturating_sub(at + 1);
        if let Some(
            Op::Jump { skip }
            | Op::JumpIf { skip, .. }
            | Op::JumpUnless { skip, .. }
            | Op::JumpUnlessInteger { skip, .. },
        ) = self.code.get_mut(at)
        {
            *skip = distance as u16;
        }
        u16::try_from(distance).is_ok()
    }

    pub fn loop_to(&mut self, label: usize) {
        self.emit(Op::Loop { back: (self.code.len() + 1 - label) as u32 });
    }

    /// Removes the code from `label` on, to be [pasted](Self::paste) later.
    pub fn cut(&mut self, label: usize) -> Vec<(Op, Place)> {
        self.label = label;
        self.code.drain(label..).zip(self.places.drain(label..)).collect()
    }

    pub fn paste(&mut self, code: Vec<(Op, Place)>) {
        self.code.extend(code.iter().map(|(op, _)| *op));
        self.places.extend(code.iter().map(|(_, place)| *place));
        self.label();
    }
}
