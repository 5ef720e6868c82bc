//! The objects of Lox. What profilers call them is in [`profile`](crate::profile).

use crate::{
    bytecode::{Function, Site},
    value::{Key, Value},
    vm::Native,
};
use kernel_gc::{AllocError, AnyWeak, Keyed, prelude::*};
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

/// A few values by name: fields, methods, captured variables or globals. As they are [`Keyed`],
/// profilers show each under its name.
pub type Members<'gc, T> = GcVec<'gc, Keyed<Name<'gc>, T>>;

/// The position and value of the member that `site` names. It looks first where the site last
/// found it, which for objects that are built alike is where it is.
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
    /// How many fields a new instance gets room for.
    pub usual_fields: Cell<usize>,
}

#[derive(Trace)]
#[trace(describe)]
pub struct Instance<'gc> {
    pub class: Gc<'gc, Class<'gc>>,
    pub fields: Members<'gc, Value<'gc>>,
}

impl<'gc> Instance<'gc> {
    /// One odd instance must not make all later ones huge.
    const MOST_USUAL_FIELDS: usize = 16;

    #[inline]
    pub fn new(cx: &NoGc<'gc>, class: Gc<'gc, Class<'gc>>) -> Result<Gc<'gc, Self>, AllocError> {
        let instance = alloc(cx, Self { class, fields: GcVec::new() })?;
        instance.fields.try_reserve_exact(cx, class.usual_fields.get())?;
        Ok(instance)
    }

    /// False if the field is new and there is no room for it.
    #[inline(always)]
    pub fn set(&self, cx: &NoGc<'gc>, site: &Site<'gc>, value: Value<'gc>) -> bool {
        let (fields, field) = (&self.fields, Keyed { key: site.name, value });
        match find(cx, fields, site) {
            Some((at, _)) => fields.set(cx, at, field),
            None if fields.len() < fields.capacity() => fields.push(cx, field),
            None => return false,
        }
        true
    }

    /// Makes room for a field that its class did not expect.
    #[cold]
    pub fn grow(&self, cx: &NoGc<'gc>) -> Result<(), AllocError> {
        match self.fields.len() {
            few @ ..Self::MOST_USUAL_FIELDS => {
                self.class.usual_fields.update(|usual| usual.max(few + 1));
                self.fields.try_reserve_exact(cx, 1)
            }
            _ => self.fields.try_reserve(cx, 1),
        }
    }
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
pub struct WeakMap<'gc>(pub kernel_gc::WeakMap<'gc, Value<'gc>>);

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
