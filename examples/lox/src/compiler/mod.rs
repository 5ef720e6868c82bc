//! Text into bytecode, in one pass.
//!
//! The compiler works in a [`Scope`], so any allocation may collect, and all that it has made so
//! far stays alive in plain `Vec`s and `HashMap`s with no further care.

mod emitter;
mod expression;
mod scanner;
mod statement;
mod tokens;
mod variables;

use crate::{
    Error, Script,
    bytecode::{Capture, Function, Local, Op, Site},
    object::{Name, Symbol, alloc},
    value::Value,
    vm::Roots,
};
use emitter::{Emitter, Jump};
use kernel_gc::{AllocError, ById, prelude::*};
use scanner::Kind;
use std::{collections::HashMap, rc::Rc};
use tokens::Tokens;
use variables::InScope;

/// How deeply statements and expressions may nest, since the parser recurses on them.
const MOST_NESTING: usize = 256;

/// Syntax errors are collected as it goes, so only a full heap stops the compiler.
type Compiled<T = ()> = Result<T, AllocError>;

pub fn compile<'gc>(
    s: &Scope<'gc>,
    roots: &Roots,
    script: &Script,
) -> Result<Gc<'gc, Function<'gc>>, Error> {
    let mut compiler = Compiler {
        s,
        roots,
        file: script.name.as_str().into(),
        tokens: Tokens::new(&script.text),
        unit: Unit::new(Role::Script, None),
        enclosing: Vec::new(),
        classes: Vec::new(),
        nesting: 0,
    };
    while !compiler.tokens.eat(Kind::End) {
        compiler.declaration()?;
    }
    compiler.return_nothing();
    match compiler.tokens.errors {
        errors if errors.is_empty() => Ok(alloc(s, compiler.unit.finish(compiler.file, None))?),
        errors => Err(Error::Syntax(errors)),
    }
}

struct Compiler<'a, 'gc> {
    s: &'a Scope<'gc>,
    roots: &'a Roots,
    file: Rc<str>,
    tokens: Tokens<'a>,
    /// The function being compiled, and those around it, outermost first.
    unit: Unit<'a, 'gc>,
    enclosing: Vec<Unit<'a, 'gc>>,
    classes: Vec<OpenClass<'gc>>,
    nesting: usize,
}

struct OpenClass<'gc> {
    name: Name<'gc>,
    has_superclass: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Script,
    Function,
    Method,
    Initializer,
}

/// A function that is being compiled.
struct Unit<'a, 'gc> {
    role: Role,
    name: Option<Name<'gc>>,
    arity: u8,
    code: Emitter<'gc>,
    sites: HashMap<ById<'gc, Symbol>, u16>,
    functions: Vec<Gc<'gc, Function<'gc>>>,
    captures: Vec<(Name<'gc>, Capture)>,
    /// The variables in scope, by register, and those that have left it.
    in_scope: Vec<InScope<'a>>,
    locals: Vec<Local<'gc>>,
    depth: usize,
}

impl<'gc> Unit<'_, 'gc> {
    fn new(role: Role, name: Option<Name<'gc>>) -> Self {
        let is_method = matches!(role, Role::Method | Role::Initializer);
        let mut code = Emitter::default();
        code.reserve();
        Self {
            role,
            name,
            arity: 0,
            code,
            sites: HashMap::new(),
            functions: Vec::new(),
            captures: Vec::new(),
            in_scope: vec![InScope::first(if is_method { "this" } else { "" })],
            locals: Vec::new(),
            depth: usize::from(role != Role::Script),
        }
    }

    fn finish(self, file: Rc<str>, class: Option<Name<'gc>>) -> Function<'gc> {
        let mut sites = Vec::from_iter(self.sites);
        sites.sort_unstable_by_key(|&(_, index)| index);
        Function {
            name: self.name,
            class,
            file,
            arity: self.arity,
            registers: self.code.most_registers.into(),
            code: self.code.code.into(),
            places: self.code.places.into(),
            constants: self.code.constants.into(),
            sites: sites.iter().map(|(name, _)| Site::new(name.0)).collect(),
            functions: self.functions.into(),
            captures: self.captures.into(),
            locals: self.locals.into(),
        }
    }
}

impl<'gc> Compiler<'_, 'gc> {
    /// The emitter, set to the line of the last token.
    fn code(&mut self) -> &mut Emitter<'gc> {
        self.unit.code.line = self.tokens.previous.line;
        &mut self.unit.code
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Compiled) -> Compiled {
        if self.nesting == MOST_NESTING || self.unit.code.most_registers > u16::MAX - 4 {
            self.tokens.error_at(self.tokens.current, "Too much nesting.");
            self.tokens.abandon();
            return Ok(());
        }
        self.nesting += 1;
        parse(self)?;
        self.nesting -= 1;
        Ok(())
    }

    fn constant(&mut self, value: Value<'gc>) {
        let index = self.unit.code.constants.len() as u32;
        self.unit.code.constants.push(value);
        self.code().push(|to| Op::Constant { to, index });
    }

    fn name(&self, text: &str) -> Compiled<Name<'gc>> {
        self.roots.name(self.s, text)
    }

    fn site(&mut self, name: Name<'gc>) -> u16 {
        let next = u16::try_from(self.unit.sites.len()).unwrap_or_else(|_| {
            self.tokens.error("Too many property names in one function.");
            0
        });
        *self.unit.sites.entry(ById(name)).or_insert(next)
    }

    fn land(&mut self, jump: Jump) {
        if !self.code().land(jump) {
            self.tokens.error("Too much code to jump over.");
        }
    }

    fn return_nothing(&mut self) {
        match self.unit.role {
            Role::Initializer => self.code().push(|to| Op::Move { to, from: 0 }),
            _ => self.constant(Value::Nil),
        }
        let from = self.code().pop();
        self.code().emit(Op::Return { from });
    }
}
