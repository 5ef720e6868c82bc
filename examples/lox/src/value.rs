//! The values of Lox.

use crate::{
    instance::{Fields, Instance},
    object::{BoundMethod, Class, Closure, List, Map, WeakMap, WeakRef},
    vm::Native,
};
use kernel_gc::{AnyGc, prelude::*};
use std::{
    fmt::{self, Display, Formatter},
    hash::{Hash, Hasher},
    mem::discriminant,
};

/// Declares [`Value`] with a variant for each type of object, and the casts to and from [`AnyGc`].
macro_rules! value {
    ($($variant:ident($object:ty),)*) => {
        /// Every payload is an integer or a pointer, so a value travels in two registers.
        #[derive(Clone, Copy, Trace)]
        pub enum Value<'gc> {
            Nil,
            False,
            True,
            /// The bits of an `f64`.
            Number(u64),
            Native(#[trace(skip)] Native),
            $($variant(Gc<'gc, $object>),)*
        }

        impl<'gc> Value<'gc> {
            #[inline]
            pub fn object(self) -> Option<AnyGc<'gc>> {
                match self {
                    $(Self::$variant(object) => Some(object.into()),)*
                    _ => None,
                }
            }

            pub fn from_object(cx: &impl Writer<'gc>, object: AnyGc<'gc>) -> Option<Self> {
                None$(.or_else(|| object.downcast(cx).map(Self::$variant)))*
            }
        }
    };
}

value! {
    Instance(Instance<'gc>),
    Closure(Closure<'gc>),
    String(str),
    Class(Class<'gc>),
    BoundMethod(BoundMethod<'gc>),
    Bytes([u8]),
    List(List<'gc>),
    Map(Map<'gc>),
    WeakRef(WeakRef<'gc>),
    WeakMap(WeakMap<'gc>),
}

static_assertions::assert_eq_size!(Value, Option<Value>, [u64; 2]);

impl Value<'_> {
    #[inline]
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Number(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    #[inline]
    pub fn is_true(self) -> bool {
        !matches!(self, Self::Nil | Self::False)
    }
}

impl From<f64> for Value<'_> {
    #[inline]
    fn from(number: f64) -> Self {
        Self::Number(number.to_bits())
    }
}

impl From<bool> for Value<'_> {
    #[inline]
    fn from(truth: bool) -> Self {
        if truth { Self::True } else { Self::False }
    }
}

/// Lox's `==`. Strings are interned, so they too compare by identity.
impl PartialEq for Value<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Number(_), _) => self.number() == other.number(),
            (Self::Native(one), Self::Native(other)) => one == other,
            _ => discriminant(self) == discriminant(other) && self.object() == other.object(),
        }
    }
}

impl<'gc> Value<'gc> {
    /// What `print` shows.
    pub fn display(self, cx: &impl Reader<'gc>) -> impl Display {
        fmt::from_fn(move |f| self.fmt(cx, f))
    }

    fn fmt(self, cx: &impl Reader<'gc>, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nil => f.write_str("nil"),
            Self::False => f.write_str("false"),
            Self::True => f.write_str("true"),
            Self::Number(bits) => match f64::from_bits(bits) {
                number if number.is_nan() => f.write_str("nan"),
                // Integers are the common case, and much quicker to print as such.
                number if (number as i32 as f64).to_bits() == bits => (number as i32).fmt(f),
                number => number.fmt(f),
            },
            Self::Native(_) => f.write_str("<native fn>"),
            Self::Instance(instance) => {
                write!(f, "{} instance", Fields::of(cx, &instance).shape.class.name)
            }
            Self::Closure(closure) => write!(f, "<fn {}>", closure.function.name()),
            Self::String(text) => f.write_str(&text),
            Self::Class(class) => class.name.fmt(f),
            Self::BoundMethod(bound) => bound.method.fmt(cx, f),
            Self::Bytes(bytes) => write!(f, "<{} bytes>", bytes.len()),
            Self::List(_) => f.write_str("List instance"),
            Self::Map(_) => f.write_str("Map instance"),
            Self::WeakRef(_) => f.write_str("WeakRef instance"),
            Self::WeakMap(_) => f.write_str("WeakMap instance"),
        }
    }
}

/// A value as the key of a map: like `==`, except that `nan` finds itself.
#[derive(Clone, Copy, Trace)]
#[trace(describe)]
pub struct Key<'gc>(pub Value<'gc>);

impl Key<'_> {
    /// The same bits for both zeros, and for every `nan`.
    fn number(self) -> Option<u64> {
        self.0.number().map(|number| if number.is_nan() { !0 } else { (number + 0.0).to_bits() })
    }
}

impl PartialEq for Key<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.number().map_or_else(|| self.0 == other.0, |bits| other.number() == Some(bits))
    }
}

impl Eq for Key<'_> {}

impl Hash for Key<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        match (self.number(), self.0.object()) {
            (Some(bits), _) => bits.hash(hasher),
            (_, Some(object)) => object.hash(hasher),
            _ => discriminant(&self.0).hash(hasher),
        }
    }
}
