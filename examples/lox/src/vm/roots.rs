//! What the VM holds from outside the heap. Each handle has the name that profiles show for it.

use super::{Native, Stack};
use crate::{
    bytecode::Function,
    object::{Closure, Finalizer, Members, Name, Symbol, alloc},
    profile,
    value::Value,
};
use kernel_gc::{AllocError, Interner, Keyed, Origin, RootSource, WeakMap, prelude::*};
use std::cell::Cell;

#[derive(Debug)]
pub struct Roots {
    pub globals: Handle<Globals<'static>>,
    pub stack: Handle<Stack<'static>>,
    /// An entry's callback may refer to its object without keeping that alive.
    pub finalizers: Handle<Finalizers<'static>>,
    strings: Handle<Strings<'static>>,
    names: Handle<Names<'static>>,
    last_number: Cell<u64>,
}

/// The compiler gives each global a slot, which is `None` until the global is defined.
#[derive(Default, Trace)]
#[trace(describe)]
pub struct Globals<'gc>(pub Members<'gc, Option<Value<'gc>>>);

#[derive(Default, Trace)]
#[trace(describe)]
pub struct Finalizers<'gc>(pub WeakMap<'gc, Gc<'gc, Finalizer<'gc>>>);

/// Every string that is alive. It keeps none so.
#[derive(Default, Trace)]
#[trace(describe)]
pub struct Strings<'gc>(Interner<'gc>);

/// What the compiler keeps for good.
#[derive(Trace)]
#[trace(describe)]
pub struct Names<'gc> {
    symbols: GcMap<'gc, Gc<'gc, str>, Name<'gc>>,
    /// A [`Function::entry`] for each number of arguments that Rust code passes.
    entries: [Gc<'gc, Closure<'gc>>; 3],
}

impl Roots {
    pub fn new(s: &Scope<'_>) -> Result<Self, AllocError> {
        profile::name_types(s);
        let entry = |arguments| {
            let function = alloc(s, Function::entry(arguments))?;
            alloc(s, Closure { function, upvalues: GcVec::new() })
        };
        let names = Names { symbols: GcMap::new(), entries: [entry(0)?, entry(1)?, entry(2)?] };
        let named = |name| Origin::new(RootSource::Static, name);
        let stack = Origin::new(RootSource::Stack, "(stack)");
        let roots = Self {
            globals: Handle::named(s, alloc(s, Globals::default())?, named("(globals)")),
            stack: Handle::named(s, alloc(s, Stack::default())?, stack),
            finalizers: Handle::named(s, alloc(s, Finalizers::default())?, named("(runtime)")),
            strings: Handle::named(s, alloc(s, Strings::default())?, named("(runtime)")),
            names: Handle::named(s, alloc(s, names)?, named("(runtime)")),
            last_number: Cell::new(0),
        };
        let globals = roots.globals.get(s);
        for (name, native) in Native::FUNCTIONS {
            globals.define(s, globals.slot(s, roots.name(s, name)?)?, Value::Native(native));
        }
        s.describe_sample(|sample| sample.push("(start)", "", 0));
        Ok(roots)
    }

    /// A number that is not 0, and that this VM has not given before.
    pub fn unique_number(&self) -> u64 {
        self.last_number.update(|last| last + 1);
        self.last_number.get()
    }

    /// The one string that has this text.
    pub fn string<'gc>(
        &self,
        cx: &impl Context<'gc>,
        text: &str,
    ) -> Result<Value<'gc>, AllocError> {
        self.strings.get(cx).0.try_intern_str(cx, text).map(Value::String)
    }

    /// The one symbol that has this text.
    pub fn name<'gc>(&self, s: &Scope<'gc>, text: &str) -> Result<Name<'gc>, AllocError> {
        let symbols = &Gc::into_ref(self.names.get(s)).symbols;
        if let Some(name) = symbols.get(s, text) {
            return Ok(name);
        }
        let (is_field, global) = (Cell::new(false), Cell::new(None));
        let native = Native::method(text);
        let name = alloc(s, Symbol { text: text.into(), native, is_field, global })?;
        symbols.try_insert(s, s.try_alloc_str(text)?, name)?;
        Ok(name)
    }

    pub fn entry<'gc>(&self, cx: &NoGc<'gc>, arguments: usize) -> Gc<'gc, Closure<'gc>> {
        self.names.get(cx).entries[arguments]
    }
}

impl<'gc> Globals<'gc> {
    pub fn slot(&self, s: &Scope<'gc>, name: Name<'gc>) -> Result<u32, AllocError> {
        if let Some(slot) = name.global.get() {
            return Ok(slot);
        }
        let slot = self.0.len() as u32;
        self.0.try_push(s, Keyed { key: name, value: None })?;
        name.global.set(Some(slot));
        Ok(slot)
    }

    #[inline(always)]
    pub fn get(&self, cx: &impl Reader<'gc>, slot: u32) -> Keyed<Name<'gc>, Option<Value<'gc>>> {
        self.0.get(cx, slot as usize).expect("the compiler made this slot")
    }

    #[inline(always)]
    pub fn define(&self, cx: &impl Writer<'gc>, slot: u32, value: Value<'gc>) {
        self.0.set(cx, slot as usize, Keyed { value: Some(value), ..self.get(cx, slot) });
    }
}
