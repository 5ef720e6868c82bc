//! Compiled functions.
//!
//! A call's registers are a window of the stack: the callee or `this`, the arguments, the locals,
//! then temporaries. They are used like a stack, so those in use are always the first few.

use crate::{object::Name, value::Value};
use kernel_gc::prelude::*;
use std::{cell::Cell, num::NonZeroUsize, ops::Range, rc::Rc};

pub type Register = u16;

/// An instruction. `skip` counts instructions from the next one, and `site` indexes
/// [`Function::sites`].
#[derive(Clone, Copy, Trace)]
#[rustfmt::skip]
pub enum Op {
    Move { to: Register, from: Register },
    Constant { to: Register, index: u32 },

    DefineGlobal { slot: u32, from: Register },
    GetGlobal { to: Register, slot: u32 },
    SetGlobal { slot: u32, from: Register },
    GetUpvalue { to: Register, index: u16 },
    SetUpvalue { index: u16, from: Register },
    GetProperty { to: Register, object: Register, site: u16 },
    SetProperty { object: Register, site: u16, from: Register },
    /// Binds a method of `class` to the instance in `this`, in place.
    GetSuper { this: Register, class: Register, site: u16 },

    Not { to: Register, from: Register },
    Negate { to: Register, from: Register },
    Add { to: Register, left: Register, right: Register },
    Subtract { to: Register, left: Register, right: Register },
    Multiply { to: Register, left: Register, right: Register },
    Divide { to: Register, left: Register, right: Register },
    AddInteger { to: Register, left: Register, right: i16 },
    SubtractInteger { to: Register, left: Register, right: i16 },
    Compare { test: Test, to: Register, left: Register, right: Register },
    CompareInteger { test: Test, to: Register, left: Register, right: i16 },

    Jump { skip: u16 },
    JumpIf { truth: bool, value: Register, skip: u16 },
    JumpUnless { test: Test, left: Register, right: Register, skip: u16 },
    JumpUnlessInteger { test: Test, left: Register, right: i16, skip: u16 },
    Loop { back: u32 },

    /// The arguments follow `callee`, and the result replaces it.
    Call { callee: Register, arguments: u8 },
    Invoke { this: Register, site: u16, arguments: u8 },
    /// The superclass follows the arguments.
    InvokeSuper { this: Register, site: u16, arguments: u8 },
    Return { from: Register },
    /// Returns to the Rust code that called into Lox.
    Leave,

    Closure { to: Register, index: u32 },
    /// Moves the captured variables from this register up into their upvalues.
    Close { from: Register },
    Class { to: Register, site: u16 },
    Inherit { class: Register, superclass: Register },
    Method { class: Register, site: u16, from: Register },
    Print { from: Register },
}

static_assertions::assert_eq_size!(Op, u64);

impl Op {
    /// The register that it writes, if it would do as well with any other.
    pub fn destination(&mut self) -> Option<&mut Register> {
        match self {
            Self::Move { to, .. }
            | Self::Constant { to, .. }
            | Self::GetGlobal { to, .. }
            | Self::GetUpvalue { to, .. }
            | Self::GetProperty { to, .. }
            | Self::Not { to, .. }
            | Self::Negate { to, .. }
            | Self::Add { to, .. }
            | Self::Subtract { to, .. }
            | Self::Multiply { to, .. }
            | Self::Divide { to, .. }
            | Self::AddInteger { to, .. }
            | Self::SubtractInteger { to, .. }
            | Self::Compare { to, .. }
            | Self::CompareInteger { to, .. } => Some(to),
            _ => None,
        }
    }

    /// Whether the variable in `local` may differ after it, in an expression.
    pub fn may_change(mut self, local: Register) -> bool {
        matches!(self, Self::Call { .. } | Self::Invoke { .. } | Self::InvokeSuper { .. })
            || self.destination().is_some_and(|to| *to == local)
    }
}

/// A comparison, as the set of outcomes that pass it: below, equal, above, or none of those.
#[derive(Clone, Copy, PartialEq, Eq, Trace)]
pub struct Test(u8);

impl Test {
    pub const LESS: Self = Self(0b0010);
    pub const GREATER: Self = Self(0b0100);
    pub const EQUAL: Self = Self(0b1000);
    pub const LESS_EQUAL: Self = Self(Self::LESS.0 | Self::EQUAL.0);
    pub const GREATER_EQUAL: Self = Self(Self::GREATER.0 | Self::EQUAL.0);
    pub const NOT_EQUAL: Self = Self(0b0111);

    /// `None` if it is an ordering of values that are not both numbers.
    #[inline(always)]
    pub fn passes<'gc>(self, left: Value<'gc>, right: Value<'gc>) -> Option<bool> {
        match (left.number(), right.number()) {
            (Some(left), Some(right)) => {
                let outcome = u8::from(left <= right) | u8::from(left >= right) << 1;
                Some(self.0 >> outcome & 1 != 0)
            }
            _ if self == Self::EQUAL => Some(left == right),
            _ if self == Self::NOT_EQUAL => Some(left != right),
            _ => None,
        }
    }
}

/// A name that a function looks up, and where it last found it. It holds numbers and not pointers
/// for that, so it needs no barrier and keeps no class alive.
#[derive(Trace)]
pub struct Site<'gc> {
    pub name: Name<'gc>,
    /// A position among [`Members`](crate::object::Members).
    pub hint: Cell<usize>,
    /// The id of a [`Shape`](crate::instance::Shape), and the slot that the name has in it.
    pub field: Cell<(u64, Option<NonZeroUsize>)>,
}

impl<'gc> Site<'gc> {
    pub fn new(name: Name<'gc>) -> Self {
        Self { name, hint: Cell::default(), field: Cell::default() }
    }
}

/// What is known of an instruction, apart from what it does.
#[derive(Clone, Copy, Trace)]
pub struct Place {
    pub line: u32,
    /// The registers in use before it. A collection there sees only these.
    pub live: Register,
}

/// Where a new closure finds a variable in the function that makes it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Trace)]
pub enum Capture {
    Local(Register),
    Upvalue(u16),
}

/// A local variable, for profiles.
#[derive(Trace)]
pub struct Local<'gc> {
    pub name: Name<'gc>,
    pub register: Register,
    pub scope: Range<usize>,
}

/// It never changes, so plain boxes hold its parts. Their bytes count as the function's own.
#[derive(Default, Trace)]
#[trace(describe)]
pub struct Function<'gc> {
    /// `None` for a script's top level.
    pub name: Option<Name<'gc>>,
    /// The class of a method.
    pub class: Option<Name<'gc>>,
    pub file: Rc<str>,
    pub arity: u8,
    pub registers: usize,
    pub code: Box<[Op]>,
    /// One for each instruction.
    pub places: Box<[Place]>,
    pub constants: Box<[Value<'gc>]>,
    pub sites: Box<[Site<'gc>]>,
    pub functions: Box<[Gc<'gc, Self>]>,
    pub captures: Box<[(Name<'gc>, Capture)]>,
    pub locals: Box<[Local<'gc>]>,
}

impl Function<'_> {
    pub fn name(&self) -> &str {
        self.name.as_ref().map_or("script", |name| &name.text)
    }

    /// The way in from Rust: it calls what is in its first register. Going through bytecode lets
    /// that call collect and be retried like any other.
    pub fn entry(arguments: u8) -> Self {
        let live = Register::from(arguments) + 1;
        Self {
            registers: live.into(),
            code: [Op::Call { callee: 0, arguments }, Op::Leave].into(),
            places: [Place { line: 0, live }, Place { line: 0, live: 1 }].into(),
            ..Self::default()
        }
    }

    pub fn is_entry(&self) -> bool {
        matches!(*self.code, [_, Op::Leave])
    }
}
