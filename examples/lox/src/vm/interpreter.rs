//! The bytecode loop. Nothing collects while it runs, so it handles pointers as it does numbers.

use super::{
    machine::{Machine, Stop, fail},
    stack::{Calls, Frame, OpenUpvalues},
};
use crate::{
    bytecode::{Op, Test},
    instance::{self, Fields},
    object::{Closure, Variable},
    profile,
    value::Value,
};
use kernel_gc::prelude::*;

/// The registers of all calls together: 16 MiB, for some hundred thousand calls.
const MOST_VALUES: usize = 1 << 20;

/// Why a frame stops running.
enum Transfer<'gc> {
    /// It calls a closure, whose registers start at this one of its own.
    Call(Gc<'gc, Closure<'gc>>, usize),
    Return,
}

impl<'gc> Machine<'_, '_, 'gc> {
    /// Runs until something needs a [`Scope`].
    pub fn run(&mut self, calls: &mut Calls<'gc>) -> Stop {
        let Calls { values, frames, open } = calls;
        let mut frame = *frames.last().expect("an entry is at the bottom");
        loop {
            let end = frame.base + frame.closure.function.registers;
            if end > values.len() {
                values.resize(end, Value::Nil);
            }
            let transfer = self.run_frame(&mut frame, values, frames, open);
            let innermost = frames.len() - 1;
            match transfer {
                Ok(Transfer::Call(closure, first)) => {
                    frames[innermost].pc = frame.pc;
                    frame = Frame { closure, base: frame.base + first, pc: 0 };
                    if frame.base > MOST_VALUES {
                        return Stop::StackOverflow;
                    }
                    frames.push(frame);
                }
                Ok(Transfer::Return) => {
                    frame = frames[innermost - 1];
                    frames.truncate(innermost);
                }
                Err(stop) => {
                    let live = frame.closure.function.places[frame.pc - 1].live;
                    values.truncate(frame.base + usize::from(live));
                    frames[innermost].pc = frame.pc;
                    return stop;
                }
            }
        }
    }

    #[inline(always)]
    fn run_frame(
        &mut self,
        Frame { closure, base, pc }: &mut Frame<'gc>,
        values: &mut [Value<'gc>],
        frames: &[Frame<'gc>],
        open: &mut OpenUpvalues<'gc>,
    ) -> Result<Transfer<'gc>, Stop> {
        let (cx, function) = (self.cx, Gc::into_ref(closure.function));
        let code = &*function.code;
        let (below, registers) = values.split_at_mut(*base);

        macro_rules! r {
            ($register:expr) => {
                registers[usize::from($register)]
            };
        }
        macro_rules! site {
            ($site:expr) => {
                &function.sites[usize::from($site)]
            };
        }
        /// Runs a step that may allocate: after a collection if one is due, and with this frame's
        /// place for whatever it allocates that is sampled.
        macro_rules! allocating {
            ($step:expr) => {{
                self.safepoint()?;
                let result = $step;
                let pc = *pc;
                cx.describe_sample(move |sample| profile::describe_calls(sample, frames, pc));
                let result = result?;
                self.thread.refusals = 0;
                result
            }};
        }
        macro_rules! arithmetic {
            ($to:ident = $left:ident $operator:tt $right:expr) => {
                match (r![$left].number(), $right.number()) {
                    (Some(left), Some(right)) => r![$to] = (left $operator right).into(),
                    _ => return Err(fail(format_args!("Operands must be numbers."))),
                }
            };
        }
        macro_rules! call {
            ($callee:expr, $first:ident, $arguments:ident) => {{
                let first = usize::from($first);
                let closure = match $callee {
                    Value::Closure(closure) => closure,
                    callee => {
                        let window = &mut registers[first..=first + usize::from($arguments)];
                        match allocating!(self.call_other(callee, window)) {
                            Some(closure) => closure,
                            None => continue,
                        }
                    }
                };
                check_arity(closure.function.arity, $arguments.into())?;
                return Ok(Transfer::Call(closure, first));
            }};
        }

        loop {
            let op = &code[*pc];
            *pc += 1;
            match *op {
                Op::Move { to, from } => r![to] = r![from],
                Op::Constant { to, index } => r![to] = function.constants[index as usize],

                Op::DefineGlobal { slot, from } => {
                    self.globals[slot as usize].value = Some(r![from])
                }
                Op::GetGlobal { to, slot } => r![to] = self.global(slot)?,
                Op::SetGlobal { slot, from } => {
                    self.global(slot)?;
                    self.globals[slot as usize].value = Some(r![from]);
                }
                Op::GetUpvalue { to, index } => {
                    r![to] = match closure.upvalue(cx, index).0.get(cx) {
                        Variable::Open(slot) => below[slot],
                        Variable::Closed(value) => value,
                    };
                }
                Op::SetUpvalue { index, from } => {
                    let upvalue = closure.upvalue(cx, index);
                    match upvalue.0.get(cx) {
                        Variable::Open(slot) => below[slot] = r![from],
                        Variable::Closed(_) => upvalue.0.set(cx, Variable::Closed(r![from])),
                    }
                }
                Op::GetProperty { to, object, site } => {
                    r![to] = match self.field(r![object], site!(site)) {
                        Some(value) => value,
                        None => allocating!(self.bind_method(r![object], site!(site))),
                    };
                }
                Op::SetProperty { object, site, from } => {
                    let Value::Instance(instance) = r![object] else {
                        return Err(fail(format_args!("Only instances have fields.")));
                    };
                    while !Fields::of(cx, &instance).set(cx, site!(site), r![from]) {
                        allocating!(instance::make_room(
                            cx,
                            self.thread.roots,
                            &instance,
                            site!(site)
                        ));
                    }
                }
                Op::GetSuper { this, class, site } => {
                    let method = self.inherited(r![class], site!(site))?;
                    r![this] = allocating!(self.bind(r![this], method));
                }

                Op::Not { to, from } => r![to] = (!r![from].is_true()).into(),
                Op::Negate { to, from } => match r![from].number() {
                    Some(number) => r![to] = (-number).into(),
                    None => return Err(fail(format_args!("Operand must be a number."))),
                },
                Op::Add { to, left, right } => {
                    r![to] = match (r![left].number(), r![right].number()) {
                        (Some(left), Some(right)) => (left + right).into(),
                        _ => allocating!(self.concatenate(r![left], r![right])),
                    };
                }
                Op::AddInteger { to, left, right } => match r![left].number() {
                    Some(left) => r![to] = (left + f64::from(right)).into(),
                    None => r![to] = self.concatenate(r![left], integer(right))?,
                },
                Op::Subtract { to, left, right } => arithmetic!(to = left - r![right]),
                Op::SubtractInteger { to, left, right } => arithmetic!(to = left - integer(right)),
                Op::Multiply { to, left, right } => arithmetic!(to = left * r![right]),
                Op::Divide { to, left, right } => arithmetic!(to = left / r![right]),
                Op::Compare { test, to, left, right } => {
                    r![to] = compare(test, r![left], r![right])?.into();
                }
                Op::CompareInteger { test, to, left, right } => {
                    r![to] = compare(test, r![left], integer(right))?.into();
                }

                Op::Jump { skip } => *pc += usize::from(skip),
                Op::JumpIf { truth, value, skip } => {
                    jump_if(r![value].is_true() == truth, pc, skip)
                }
                Op::JumpUnless { test, left, right, skip } => {
                    jump_if(!compare(test, r![left], r![right])?, pc, skip);
                }
                Op::JumpUnlessInteger { test, left, right, skip } => {
                    jump_if(!compare(test, r![left], integer(right))?, pc, skip);
                }
                Op::Loop { back } => {
                    self.safepoint()?;
                    *pc -= back as usize;
                }

                Op::Call { callee, arguments } => {
                    self.safepoint()?;
                    call!(r![callee], callee, arguments);
                }
                Op::Invoke { this, site, arguments } => {
                    self.safepoint()?;
                    let site = site!(site);
                    match site.name.is_field.get().then(|| self.field(r![this], site)).flatten() {
                        // Methods have `this` in their first register, and functions ignore theirs.
                        Some(field) => call!(field, this, arguments),
                        None => call!(self.method(r![this], site)?, this, arguments),
                    }
                }
                Op::InvokeSuper { this, site, arguments } => {
                    let class = r![this + u16::from(arguments) + 1];
                    call!(self.inherited(class, site!(site))?, this, arguments);
                }
                Op::Return { from } => {
                    let result = r![from];
                    open.close(cx, *base, registers);
                    registers[0] = result;
                    return Ok(Transfer::Return);
                }
                Op::Leave => return Err(Stop::Left),

                Op::Closure { to, index } => {
                    let function = function.functions[index as usize];
                    r![to] = allocating!(self.closure(function, *closure, *base, open));
                }
                Op::Close { from } => {
                    open.close(cx, *base + usize::from(from), &registers[from.into()..]);
                }
                Op::Class { to, site } => r![to] = allocating!(self.class(site!(site).name)),
                Op::Inherit { class, superclass } => {
                    allocating!(self.inherit(r![class], r![superclass]));
                }
                Op::Method { class, site, from } => {
                    allocating!(self.add_method(r![class], site!(site), r![from]));
                }
                Op::Print { from } => self.print(r![from])?,
            }
        }
    }
}

#[inline(always)]
fn integer<'gc>(integer: i16) -> Value<'gc> {
    f64::from(integer).into()
}

#[inline(always)]
fn compare<'gc>(test: Test, left: Value<'gc>, right: Value<'gc>) -> Result<bool, Stop> {
    test.passes(left, right).ok_or_else(|| fail(format_args!("Operands must be numbers.")))
}

#[inline(always)]
fn jump_if(taken: bool, pc: &mut usize, skip: u16) {
    if taken {
        // As a conditional move, it would make the next instruction wait for the comparison.
        std::hint::cold_path();
        *pc += usize::from(skip);
    }
}

#[inline(always)]
pub fn check_arity(expected: u8, given: usize) -> Result<(), Stop> {
    #[cold]
    fn wrong(expected: u8, given: usize) -> Stop {
        fail(format_args!("Expected {expected} arguments but got {given}."))
    }
    if usize::from(expected) == given { Ok(()) } else { Err(wrong(expected, given)) }
}
