//! What the VM holds from outside the heap. Each handle has the name that profiles show for it.

use super::{Calls, Native, Stack};
use crate::{
    bytecode::Function,
    object::{Closure, Finalizer, Name, Symbol, alloc},
    profile,
    value::Value,
};
use kernel_gc::{AllocError, Interner, Keyed, Origin, RootSource, WeakMap, prelude::*};
use std::cell::{Cell, RefMut};

#[derive(Debug)]
pub struct Roots {
    globals: Handle<Globals<'static>>,
    stack: Handle<Stack<'static>>,
    /// An entry's callback may refer to its object without keeping that alive.
    pub finalizers: Handle<Finalizers<'static>>,
    strings: Handle<Strings<'static>>,
    names: Handle<Names<'static>>,
    last_number: Cell<u64>,
}

/// Like the stack, they are borrowed for a whole run of the interpreter, so stores need no barrier.
#[derive(Default, Trace)]
#[trace(describe)]
pub struct Globals<'gc>(GcRefCell<'gc, Vec<Global<'gc>>>);

/// Its value is `None` until it is defined. Being [`Keyed`], it has its name in profiles.
pub type Global<'gc> = Keyed<Name<'gc>, Option<Value<'gc>>>;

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
    /// The globals that code has mentioned, by slot.
    globals: GcVec<'gc, Name<'gc>>,
    /// A [`Function::entry`] for each number of arguments that Rust code passes.
    entries: [Gc<'gc, Closure<'gc>>; 3],
}

impl Roots {
    pub fn new(s: &mut Scope<'_>) -> Result<Self, AllocError> {
        profile::name_types(s);
        let entry = |arguments| {
            let function = alloc(s, Function::entry(arguments))?;
            alloc(s, Closure { function, upvalues: GcVec::new() })
        };
        let names = Names {
            symbols: GcMap::new(),
            globals: GcVec::new(),
            entries: [entry(0)?, entry(1)?, entry(2)?],
        };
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
        for (name, native) in Native::FUNCTIONS {
            let slot = roots.global_slot(s, name)? as usize;
            s.no_gc((), |cx, ()| {
                roots.globals(cx)[slot].value = Some(Value::Native(native));
                out(())
            });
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

    pub fn concatenation<'gc>(
        &self,
        cx: &NoGc<'gc>,
        left: &str,
        right: &str,
    ) -> Result<Value<'gc>, AllocError> {
        let joined = cx.try_alloc_concat(&[left, right])?;
        self.strings.get(cx).0.try_intern(cx, joined).map(Value::String)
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

    pub fn global_slot(&self, s: &Scope<'_>, text: &str) -> Result<u32, AllocError> {
        let name = self.name(s, text)?;
        if let Some(slot) = name.global.get() {
            return Ok(slot);
        }
        let globals = &Gc::into_ref(self.names.get(s)).globals;
        let slot = globals.len() as u32;
        globals.try_push(s, name)?;
        name.global.set(Some(slot));
        Ok(slot)
    }

    /// Borrows the globals, with a slot for each that the compiler has met.
    pub fn globals<'a, 'gc>(&self, cx: &'a NoGc<'gc>) -> RefMut<'a, Vec<Global<'gc>>> {
        let mut globals = Gc::into_ref(self.globals.get(cx)).0.borrow_mut(cx);
        while let Some(key) = self.names.get(cx).globals.get(cx, globals.len()) {
            globals.push(Keyed { key, value: None });
        }
        globals
    }

    pub fn calls<'a, 'gc>(&self, cx: &'a NoGc<'gc>) -> RefMut<'a, Calls<'gc>> {
        Gc::into_ref(self.stack.get(cx)).0.borrow_mut(cx)
    }

    pub fn entry<'gc>(&self, cx: &NoGc<'gc>, arguments: usize) -> Gc<'gc, Closure<'gc>> {
        self.names.get(cx).entries[arguments]
    }
}
