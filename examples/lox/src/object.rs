//! The objects of Lox, apart from [instances](crate::instance). What profilers call them is in [`profile`](crate::profile).

use crate::{
    bytecode::{Function, Site},
    instance::Shape,
    value::{Key, Value},
    vm::Native,
};
use kernel_gc::{AllocError, AnyGc, AnyWeak, Keyed, prelude::*};
use std::{
    cell::Cell,
    fmt::{self, Display, Formatter},
};

/// An identifier. There is one symbol for each spelling, so they compare by address.
#[derive(Trace)]
#[trace(describe)]
pub struct Symbol {
    pub text: Box<str>,
    /// The method of the built-in types that is so spelled.
    #[trace(skip)]
    pub native: Option<Native>,
    /// Whether any code assigns a field of this name. If none does, no field hides such a method.
    pub is_field: Cell<bool>,
    /// The slot of the global of this name, once some code mentions one.
    pub global: Cell<Option<u32>>,
}

pub type Name<'gc> = Gc<'gc, Symbol>;

impl Display for Symbol {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A few values by name: methods, captured variables or shapes. As they are [`Keyed`],
/// profilers show each under its name.
pub type Members<'gc, T> = GcVec<'gc, Keyed<Name<'gc>, T>>;

/// The position and value of the member that `site` names. It looks first where the site last
/// found it, which is nearly always where it is.
#[inline(always)]
pub fn find<'gc, T: Trace<'gc> + Copy>(
    cx: &NoGc<'gc>,
    members: &Members<'gc, T>,
    site: &Site<'gc>,
) -> Option<(usize, T)> {
    match members.get(cx, site.hint.get()) {
        Some(member) if Gc::ptr_eq(member.key, site.name) => Some((site.hint.get(), member.value)),
        _ => {
            let mut all = members.iter(cx).enumerate();
            let (at, member) = all.find(|(_, member)| Gc::ptr_eq(member.key, site.name))?;
            site.hint.set(at);
            Some((at, member.value))
        }
    }
}

#[derive(Trace)]
#[trace(describe)]
pub struct Class<'gc> {
    pub name: Name<'gc>,
    /// Its own and those that it inherits.
    pub methods: Members<'gc, Gc<'gc, Closure<'gc>>>,
    pub init: GcCell<Option<Gc<'gc, Closure<'gc>>>>,
    /// That of a new instance, once there has been one.
    pub shape: GcCell<Option<Gc<'gc, Shape<'gc>>>>,
    /// How many fields a new instance gets room for.
    pub usual_fields: Cell<usize>,
}

#[derive(Trace)]
#[trace(describe)]
pub struct Closure<'gc> {
    #[trace(name = "code")]
    pub function: Gc<'gc, Function<'gc>>,
    pub upvalues: Members<'gc, Gc<'gc, Upvalue<'gc>>>,
}

impl<'gc> Closure<'gc> {
    #[inline(always)]
    pub fn upvalue(&self, cx: &NoGc<'gc>, index: u16) -> Gc<'gc, Upvalue<'gc>> {
        self.upvalues.get(cx, index.into()).expect("the compiler counted the captures").value
    }
}

/// A variable that closures share.
#[derive(Trace)]
#[trace(describe)]
pub struct Upvalue<'gc>(pub GcCell<Variable<'gc>>);

#[derive(Clone, Copy, Trace)]
pub enum Variable<'gc> {
    /// Its block is still running, and it is in this slot of the stack.
    Open(usize),
    Closed(Value<'gc>),
}

#[derive(Trace)]
#[trace(describe)]
pub struct BoundMethod<'gc> {
    pub this: Value<'gc>,
    /// A closure or a native.
    pub method: Value<'gc>,
}

#[derive(Default, Trace)]
#[trace(describe)]
pub struct List<'gc>(pub GcVec<'gc, Value<'gc>>);

#[derive(Default, Trace)]
#[trace(describe)]
pub struct Map<'gc>(pub GcMap<'gc, Key<'gc>, Value<'gc>>);

#[derive(Trace)]
#[trace(describe)]
pub struct WeakRef<'gc>(pub AnyWeak<'gc>);

#[derive(Default, Trace)]
#[trace(describe)]
pub struct WeakMap<'gc> {
    pub entries: kernel_gc::WeakMap<'gc, Value<'gc>>,
    /// Counting takes a pass, so this has the last count and the `Machine::epoch` that it holds for.
    pub counted: Cell<(usize, u64)>,
}

impl<'gc> WeakMap<'gc> {
    pub fn len(&self, cx: &NoGc<'gc>, epoch: u64) -> usize {
        if self.counted.get().1 != epoch {
            self.counted.set((self.entries.count(cx), epoch));
        }
        self.counted.get().0
    }

    pub fn set(
        &self,
        cx: &NoGc<'gc>,
        key: AnyGc<'gc>,
        value: Value<'gc>,
    ) -> Result<(), AllocError> {
        let is_new = self.entries.try_insert(cx, key, value)?.is_none();
        self.counted.update(|(count, epoch)| (count + usize::from(is_new), epoch));
        Ok(())
    }

    pub fn remove(&self, cx: &NoGc<'gc>, key: AnyGc<'gc>) -> Option<Value<'gc>> {
        let removed = self.entries.remove(cx, key)?;
        self.counted.update(|(count, epoch)| (count - 1, epoch));
        Some(removed)
    }
}

/// One call of `onFinalize`, and those before it on the same object.
#[derive(Trace)]
#[trace(describe)]
pub struct Finalizer<'gc> {
    pub object: Value<'gc>,
    pub callback: Value<'gc>,
    pub earlier: Option<Gc<'gc, Self>>,
}

/// Allocates a value that is cheap to make again if it is refused.
#[inline(always)]
pub fn alloc<'gc, T: Trace<'gc>>(
    cx: &impl Context<'gc>,
    value: T,
) -> Result<Gc<'gc, T>, AllocError> {
    cx.try_alloc(value).map_err(AllocError::without_value)
}
