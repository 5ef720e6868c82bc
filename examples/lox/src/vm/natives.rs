//! The functions and methods that are written in Rust.

use super::{
    interpreter::check_arity,
    machine::{Machine, Stop, fail, undefined},
};
use crate::{
    object::{Finalizer, List, Map, Name, WeakMap, WeakRef, alloc},
    value::{Key, Value},
};
use kernel_gc::{AnyGc, AnyWeak, Weakness, prelude::*};

/// As wide as a pointer, like every payload of a [`Value`].
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u64)]
#[rustfmt::skip]
pub enum Native {
    Clock, Str, Bytes, List, Map, WeakRef, WeakMap, OnFinalize, Gc, Snapshot,
    Push, Pop, Get, Set, Remove, Length, Sort,
    /// `get` of a `WeakRef`, which has no argument.
    Target,
}

impl Native {
    pub const FUNCTIONS: [(&str, Self); 10] = [
        ("clock", Self::Clock),
        ("str", Self::Str),
        ("bytes", Self::Bytes),
        ("List", Self::List),
        ("Map", Self::Map),
        ("WeakRef", Self::WeakRef),
        ("WeakMap", Self::WeakMap),
        ("onFinalize", Self::OnFinalize),
        ("gc", Self::Gc),
        ("snapshot", Self::Snapshot),
    ];

    pub fn method(name: &str) -> Option<Self> {
        Some(match name {
            "push" => Self::Push,
            "pop" => Self::Pop,
            "get" => Self::Get,
            "set" => Self::Set,
            "remove" => Self::Remove,
            "length" => Self::Length,
            "sort" => Self::Sort,
            _ => return None,
        })
    }

    /// A method of a value that is not an instance. `members` is what the error says it lacks.
    #[inline]
    pub(super) fn method_of(
        object: Value<'_>,
        name: Name<'_>,
        members: &str,
    ) -> Result<Self, Stop> {
        use Native::{Get, Length, Pop, Push, Remove, Set, Sort};
        match (object, name.native) {
            (Value::List(_), Some(it @ (Push | Pop | Get | Set | Length | Sort)))
            | (Value::Map(_) | Value::WeakMap(_), Some(it @ (Get | Set | Remove | Length))) => {
                Ok(it)
            }
            (Value::WeakRef(_), Some(Get)) => Ok(Self::Target),
            (Value::List(_) | Value::Map(_) | Value::WeakMap(_) | Value::WeakRef(_), _) => {
                Err(undefined("property", name))
            }
            _ => Err(fail(format_args!("Only instances have {members}."))),
        }
    }

    pub fn arity(self) -> u8 {
        use Native::*;
        match self {
            Clock | List | Map | WeakMap | Gc | Snapshot | Pop | Length | Target => 0,
            Str | Bytes | WeakRef | Push | Get | Remove | Sort => 1,
            OnFinalize | Set => 2,
        }
    }

    /// Whether it collects, and so is run by the thread instead of the interpreter.
    pub fn needs_scope(self) -> bool {
        matches!(self, Self::Gc | Self::Snapshot | Self::Sort)
    }
}

impl<'gc> Machine<'_, '_, 'gc> {
    #[inline(always)]
    pub fn call_native(
        &mut self,
        native: Native,
        this: Value<'gc>,
        arguments: &[Value<'gc>],
    ) -> Result<Value<'gc>, Stop> {
        let cx = self.cx;
        let result = match (native, this, arguments) {
            (Native::Clock, _, []) => Some(self.thread.started.elapsed().as_secs_f64().into()),
            (Native::Str, _, &[value]) => Some(self.stringify(value)?),
            (Native::Bytes, _, &[len]) => {
                let len =
                    whole(len).ok_or_else(|| must("Size", "be a whole number, at least 0"))?;
                Some(Value::Bytes(cx.try_alloc_with(len, |_| 0)?))
            }
            (Native::List, _, []) => Some(Value::List(alloc(cx, List::default())?)),
            (Native::Map, _, []) => Some(Value::Map(alloc(cx, Map::default())?)),
            (Native::WeakMap, _, []) => Some(Value::WeakMap(alloc(cx, WeakMap::default())?)),
            (Native::WeakRef, _, &[target]) => {
                let weak = AnyWeak::try_new(cx, object("Target", target)?, Weakness::Short)?;
                Some(Value::WeakRef(alloc(cx, WeakRef(weak))?))
            }
            (Native::OnFinalize, _, &[object, callback]) => {
                self.on_finalize(object, callback).map(|()| None)?
            }

            (Native::Push, Value::List(list), &[item]) => {
                list.0.try_push(cx, item).map(|()| None)?
            }
            (Native::Pop, Value::List(list), []) => {
                Some(list.0.pop(cx).ok_or_else(|| fail(format_args!("Can't pop an empty list.")))?)
            }
            (Native::Get, Value::List(list), &[at]) => list.0.get(cx, index(&list, at)?),
            (Native::Set, Value::List(list), &[at, item]) => {
                list.0.set(cx, index(&list, at)?, item);
                None
            }
            (Native::Length, Value::List(list), []) => Some((list.0.len() as f64).into()),

            (Native::Get, Value::Map(map), &[key]) => map.0.get(cx, &Key(key)),
            (Native::Set, Value::Map(map), &[key, value]) => {
                map.0.try_insert(cx, Key(key), value).map(|_| None)?
            }
            (Native::Remove, Value::Map(map), &[key]) => map.0.remove(cx, &Key(key)),
            (Native::Length, Value::Map(map), []) => Some((map.0.len() as f64).into()),

            (Native::Get, Value::WeakMap(map), [key]) => {
                key.object().and_then(|it| map.entries.get(cx, it))
            }
            (Native::Set, Value::WeakMap(map), &[key, value]) => {
                map.set(cx, object("Key", key)?, value).map(|()| None)?
            }
            (Native::Remove, Value::WeakMap(map), [key]) => {
                key.object().and_then(|key| map.remove(cx, key))
            }
            (Native::Length, Value::WeakMap(map), []) => {
                Some((map.len(cx, self.epoch) as f64).into())
            }

            (Native::Target, Value::WeakRef(weak), []) => {
                weak.0.upgrade(cx).and_then(|target| Value::from_object(cx, target))
            }

            _ => {
                check_arity(native.arity(), arguments.len())?;
                unreachable!("a method is found only on the types that have it")
            }
        };
        Ok(result.unwrap_or(Value::Nil))
    }

    fn on_finalize(&self, target: Value<'gc>, callback: Value<'gc>) -> Result<(), Stop> {
        let (cx, key) = (self.cx, object("Target", target)?);
        // By the time that it is called, the line that passed it is long gone.
        if callback.arity(cx) != Some(1) {
            return Err(must("Finalizer", "be a function of one argument"));
        }
        let finalizers = &Gc::into_ref(self.thread.roots.finalizers.get(cx)).0;
        let earlier = finalizers.get(cx, key);
        let finalizer = alloc(cx, Finalizer { object: target, callback, earlier })?;
        cx.register_finalizer(key, kernel_gc::Finalizer::Ordinary)?;
        finalizers.try_insert(cx, key, finalizer)?;
        Ok(())
    }
}

impl<'gc> Value<'gc> {
    /// How many arguments it takes, if it can be called.
    fn arity(self, cx: &NoGc<'gc>) -> Option<u8> {
        match self {
            Self::Closure(closure) => Some(closure.function.arity),
            Self::Native(native) => Some(native.arity()),
            Self::BoundMethod(bound) => bound.method.arity(cx),
            Self::Class(class) => Some(class.init.get(cx).map_or(0, |init| init.function.arity)),
            _ => None,
        }
    }
}

#[cold]
fn must(what: &str, rule: &str) -> Stop {
    fail(format_args!("{what} must {rule}."))
}

fn object<'gc>(what: &str, value: Value<'gc>) -> Result<AnyGc<'gc>, Stop> {
    value.object().ok_or_else(|| must(what, "be an object"))
}

#[inline]
fn whole(value: Value<'_>) -> Option<usize> {
    let number = value.number()?;
    usize::try_from(number as i64).ok().filter(|&whole| whole as i64 as f64 == number)
}

#[inline]
fn index(List(items): &List<'_>, index: Value<'_>) -> Result<usize, Stop> {
    whole(index).filter(|&index| index < items.len()).ok_or_else(|| match index.number() {
        Some(index) => fail(format_args!("No index {index} in a list of {}.", items.len())),
        None => must("Index", "be a number"),
    })
}
