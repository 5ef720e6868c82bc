//! What instructions do to objects.

use super::{Native, interpreter::check_arity, roots::Global, stack::OpenUpvalues, thread::Thread};
use crate::{
    bytecode::{Capture, Function, Site},
    instance::{self, Fields},
    object::{BoundMethod, Class, Closure, Name, alloc, find},
    value::Value,
};
use kernel_gc::{AllocError, Keyed, prelude::*};
use std::{
    cell::Cell,
    fmt::{self, Write},
    io,
};

/// A thread, for as long as nothing collects.
pub struct Machine<'a, 'vm, 'gc> {
    pub cx: &'a NoGc<'gc>,
    pub thread: &'a mut Thread<'vm>,
    pub globals: &'a mut [Global<'gc>],
    /// Tells this stretch between collections from every other.
    pub epoch: u64,
}

/// Why the interpreter returns to its thread. The last instruction has changed nothing.
pub enum Stop {
    /// The function that Rust called has returned.
    Left,
    /// A collection is due.
    Safepoint,
    Refused(AllocError),
    /// This native needs a [`Scope`]. Its arguments are on top of the stack.
    Native(Native),
    Fault(Box<str>),
    StackOverflow,
    Write(io::Error),
}

impl From<AllocError> for Stop {
    fn from(refusal: AllocError) -> Self {
        Self::Refused(refusal)
    }
}

#[cold]
pub fn fail(message: fmt::Arguments<'_>) -> Stop {
    Stop::Fault(message.to_string().into())
}

#[cold]
pub fn undefined(what: &str, name: Name<'_>) -> Stop {
    fail(format_args!("Undefined {what} '{name}'."))
}

impl<'gc> Machine<'_, '_, 'gc> {
    #[inline(always)]
    pub fn safepoint(&self) -> Result<(), Stop> {
        if self.cx.should_yield() {
            std::hint::cold_path();
            return Err(Stop::Safepoint);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn global(&self, slot: u32) -> Result<Value<'gc>, Stop> {
        let Keyed { key, value } = self.globals[slot as usize];
        value.ok_or_else(|| undefined("variable", key))
    }

    #[inline(always)]
    pub fn field(&self, object: Value<'gc>, site: &Site<'gc>) -> Option<Value<'gc>> {
        let Value::Instance(instance) = object else { return None };
        Fields::of(self.cx, &instance).get(self.cx, site)
    }

    #[inline(always)]
    pub fn method(&self, object: Value<'gc>, site: &Site<'gc>) -> Result<Value<'gc>, Stop> {
        match object {
            Value::Instance(instance) => {
                self.inherited(Value::Class(Fields::of(self.cx, &instance).shape.class), site)
            }
            _ => Native::method_of(object, site.name, "methods").map(Value::Native),
        }
    }

    #[inline(always)]
    pub fn inherited(&self, class: Value<'gc>, site: &Site<'gc>) -> Result<Value<'gc>, Stop> {
        match find(self.cx, &as_class(class)?.methods, site) {
            Some((_, method)) => Ok(Value::Closure(method)),
            None => Err(undefined("property", site.name)),
        }
    }

    pub fn bind_method(&self, object: Value<'gc>, site: &Site<'gc>) -> Result<Value<'gc>, Stop> {
        let method = match object {
            Value::Instance(_) => self.method(object, site)?,
            _ => Value::Native(Native::method_of(object, site.name, "properties")?),
        };
        Ok(self.bind(object, method)?)
    }

    pub fn bind(&self, this: Value<'gc>, method: Value<'gc>) -> Result<Value<'gc>, AllocError> {
        alloc(self.cx, BoundMethod { this, method }).map(Value::BoundMethod)
    }

    /// Calls what is not a closure, with `this` or the result in `window[0]` and the arguments
    /// after it. Gives the closure that is to run, if any.
    #[inline(never)]
    pub fn call_other(
        &mut self,
        callee: Value<'gc>,
        window: &mut [Value<'gc>],
    ) -> Result<Option<Gc<'gc, Closure<'gc>>>, Stop> {
        let (this, callee) = match callee {
            Value::BoundMethod(bound) => (bound.this, bound.method),
            _ => (window[0], callee),
        };
        let closure;
        (window[0], closure) = match callee {
            Value::Closure(method) => (this, Some(method)),
            Value::Native(native) if native.needs_scope() => {
                check_arity(native.arity(), window.len() - 1)?;
                window[0] = this;
                return Err(Stop::Native(native));
            }
            Value::Native(native) => (self.call_native(native, this, &window[1..])?, None),
            Value::Class(class) => {
                let init = class.init.get(self.cx);
                check_arity(init.map_or(0, |init| init.function.arity), window.len() - 1)?;
                (Value::Instance(instance::new(self.cx, self.thread.roots, class)?), init)
            }
            _ => return Err(fail(format_args!("Can only call functions and classes."))),
        };
        Ok(closure)
    }

    #[inline(never)]
    pub fn concatenate(&self, left: Value<'gc>, right: Value<'gc>) -> Result<Value<'gc>, Stop> {
        let (Value::String(left), Value::String(right)) = (left, right) else {
            return Err(fail(format_args!("Operands must be two numbers or two strings.")));
        };
        Ok(self.thread.roots.concatenation(self.cx, &left, &right)?)
    }

    pub fn stringify(&mut self, value: Value<'gc>) -> Result<Value<'gc>, AllocError> {
        if let Value::String(_) = value {
            return Ok(value);
        }
        let Thread { roots, text, .. } = &mut *self.thread;
        text.clear();
        write!(text, "{}", value.display(self.cx)).expect("a `String` takes any text");
        roots.string(self.cx, text)
    }

    #[inline(never)]
    pub fn closure(
        &self,
        function: Gc<'gc, Function<'gc>>,
        maker: Gc<'gc, Closure<'gc>>,
        base: usize,
        open: &mut OpenUpvalues<'gc>,
    ) -> Result<Value<'gc>, AllocError> {
        let cx = self.cx;
        let closure = alloc(cx, Closure { function, upvalues: GcVec::new() })?;
        closure.upvalues.try_reserve_exact(cx, function.captures.len())?;
        for &(key, capture) in &function.captures {
            let value = match capture {
                Capture::Local(register) => open.capture(cx, base + usize::from(register))?,
                Capture::Upvalue(index) => maker.upvalue(cx, index),
            };
            closure.upvalues.try_push(cx, Keyed { key, value })?;
        }
        Ok(Value::Closure(closure))
    }

    #[cold]
    pub fn class(&self, name: Name<'gc>) -> Result<Value<'gc>, AllocError> {
        let (methods, init, shape) = (GcVec::new(), GcCell::new(None), GcCell::new(None));
        alloc(self.cx, Class { name, methods, init, shape, usual_fields: Cell::new(0) })
            .map(Value::Class)
    }

    #[cold]
    pub fn inherit(&self, class: Value<'gc>, superclass: Value<'gc>) -> Result<(), Stop> {
        let (cx, class, superclass) = (self.cx, as_class(class)?, as_class(superclass)?);
        class.methods.try_reserve(cx, superclass.methods.len())?;
        superclass.methods.iter(cx).try_for_each(|method| class.methods.try_push(cx, method))?;
        class.init.set(cx, superclass.init.get(cx));
        Ok(())
    }

    #[cold]
    pub fn add_method(
        &self,
        class: Value<'gc>,
        site: &Site<'gc>,
        method: Value<'gc>,
    ) -> Result<(), Stop> {
        let Value::Closure(value) = method else { unreachable!("the last instruction made it") };
        let (cx, class, member) = (self.cx, as_class(class)?, Keyed { key: site.name, value });
        match find(cx, &class.methods, site) {
            Some((at, _)) => class.methods.set(cx, at, member),
            None => class.methods.try_push(cx, member)?,
        }
        if &*site.name.text == "init" {
            class.init.set(cx, Some(value));
        }
        Ok(())
    }

    #[inline(never)]
    pub fn print(&mut self, value: Value<'gc>) -> Result<(), Stop> {
        writeln!(self.thread.output, "{}", value.display(self.cx)).map_err(Stop::Write)
    }
}

/// The compiler sees to it that only a superclass can be anything else.
#[inline(always)]
fn as_class<'gc>(value: Value<'gc>) -> Result<&'gc Class<'gc>, Stop> {
    match value {
        Value::Class(class) => Ok(Gc::into_ref(class)),
        _ => Err(fail(format_args!("Superclass must be a class."))),
    }
}
