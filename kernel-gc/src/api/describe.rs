//! How a runtime tells profilers about its objects in its own words.

use super::{Brand, context::sealed};
use crate::{Gc, Reader, Trace, Visitor, host::Host, trace::visitor::Part};
use alloc::string::String;
use core::{
    borrow::Borrow,
    fmt::{self, Display, Write},
    marker::PhantomData,
};
use profiler_api::source::{self, MAX_TEXT, Names};

/// The runtime's names for a type's objects. `#[trace(describe)]` turns it on.
///
/// Profilers see nothing of an object's contents but what this says.
///
/// ```
/// use kernel_gc::{Describe, Description, Peek, prelude::*};
///
/// #[derive(Trace)]
/// #[trace(describe)]
/// struct Instance<'gc> {
///     class: Gc<'gc, str>,
/// }
///
/// impl<'gc> Describe<'gc> for Instance<'gc> {
///     fn describe(&self, _: &Peek<'gc>, description: &mut Description<'_>) {
///         description.class(&self.class);
///     }
/// }
///
/// Heap::new().enter(|s| {
///     s.alloc(Instance { class: s.alloc_str("Session") });
///     let mut classes = Vec::new();
///     s.walk_heap(|object| {
///         classes.push(object.class.to_owned());
///         std::ops::ControlFlow::Continue(())
///     });
///     assert!(classes.contains(&"Session".to_owned()));
/// });
/// ```
pub trait Describe<'gc> {
    /// Describes this value as an object of its own.
    fn describe(&self, _peek: &Peek<'gc>, _description: &mut Description<'_>) {}

    /// Names the value that a map, or a [`Keyed`], keeps under this key.
    fn name_key(&self, _peek: &Peek<'gc>, _name: &mut KeyName<'_>) {}

    /// Names element `index` of the array or `Vec` in this object's `field`, as when a VM's stack
    /// holds its variables. `field` is empty in a tuple struct.
    fn name_element(
        &self,
        _peek: &Peek<'gc>,
        _field: &str,
        _index: usize,
        _name: &mut KeyName<'_>,
    ) {
    }

    /// Describes a slice of these values, which is one object: an instance with its fields inline.
    /// By default it gives the length.
    fn describe_slice(slice: &[Self], _peek: &Peek<'gc>, description: &mut Description<'_>)
    where
        Self: Sized,
    {
        description.length(slice.len());
    }

    /// Names element `index` of such a slice.
    fn name_in_slice(_slice: &[Self], _peek: &Peek<'gc>, _index: usize, _name: &mut KeyName<'_>)
    where
        Self: Sized,
    {
    }
}

/// The context of a [`Describe`]: it can read cells, and nothing else.
pub struct Peek<'gc> {
    pub(crate) host: &'static dyn Host,
    brand: Brand<'gc>,
}

impl Peek<'_> {
    /// # Safety
    /// No collection runs while it lasts (I3), and it goes only to code that is generic over the
    /// brand (I6).
    #[inline(always)]
    pub(crate) unsafe fn new(host: &'static dyn Host) -> Self {
        Self { host, brand: PhantomData }
    }
}

impl<'gc> sealed::Reads<'gc> for Peek<'gc> {}
impl<'gc> Reader<'gc> for Peek<'gc> {}

/// Holds one label or key: a little more than profilers show, so that they can tell it was cut.
#[derive(Default)]
pub(crate) struct Scratch(pub String);

impl Scratch {
    const BYTES: usize = MAX_TEXT + 4;

    pub fn reserve(&mut self) {
        self.0.clear();
        self.0.reserve(Self::BYTES);
    }

    fn set(&mut self, text: &dyn Display) {
        self.0.clear();
        // It fails only when it is full.
        let _ = write!(self, "{text}");
    }
}

impl Write for Scratch {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        let fits = more.floor_char_boundary(Self::BYTES - self.0.len());
        self.0.push_str(&more[..fits]);
        if fits == more.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

/// What [`Describe::describe`] fills in.
pub struct Description<'a> {
    names: &'a mut Names,
    label: &'a mut Scratch,
    labelled: bool,
    said: source::Description<'static>,
}

impl<'a> Description<'a> {
    #[inline(always)]
    pub(crate) fn new(names: &'a mut Names, label: &'a mut Scratch) -> Self {
        Self { names, label, labelled: false, said: source::Description::default() }
    }

    /// What was said, and whether a label was left in the scratch.
    #[inline(always)]
    pub(crate) fn finish(self) -> (source::Description<'static>, bool) {
        (self.said, self.labelled)
    }

    /// Its class in the runtime's language. Profilers group objects by this.
    pub fn class(&mut self, name: &str) -> &mut Self {
        self.said.class = Some(self.names.intern_class(name));
        self
    }

    /// Text that tells it from others of its class. It is cut at 1 KiB.
    pub fn label(&mut self, label: impl Display) -> &mut Self {
        self.label.set(&label);
        self.labelled = true;
        self
    }

    /// The elements that it holds.
    #[inline]
    pub fn length(&mut self, length: usize) -> &mut Self {
        self.said.length = Some(length as u64);
        self
    }

    /// The elements that it has room for.
    #[inline]
    pub fn capacity(&mut self, capacity: usize) -> &mut Self {
        self.said.capacity = Some(capacity as u64);
        self
    }

    /// Says that it is a part of whatever refers to it, so that paths skip it.
    #[inline]
    pub fn helper(&mut self) -> &mut Self {
        self.said.helper = true;
        self
    }
}

/// What [`Describe::name_key`] fills in, and the methods that name elements.
pub struct KeyName<'a> {
    text: &'a mut Scratch,
    pub(crate) part: Part,
}

impl<'a> KeyName<'a> {
    pub(crate) fn new(text: &'a mut Scratch) -> Self {
        Self { text, part: Part::UnnamedEntry }
    }

    /// Shows the value as `[key]`. It counts as a label, so a host can withhold it.
    pub fn entry(&mut self, key: impl Display) {
        self.text.set(&key);
        self.part = Part::Entry;
    }

    /// Shows the value as `.name`.
    pub fn property(&mut self, name: impl Display) {
        self.text.set(&name);
        self.part = Part::Property;
    }
}

/// A value that profilers show under its key's name, as they do a map's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Keyed<K, V> {
    /// Its [`Describe::name_key`] names the value.
    pub key: K,
    /// The value.
    pub value: V,
}

// SAFETY: it visits both parts.
unsafe impl<'gc, K: Trace<'gc>, V: Trace<'gc>> Trace<'gc> for Keyed<K, V> {
    type Of<'a> = Keyed<K::Of<'a>, V::Of<'a>>;
    const HAS_EDGES: bool = K::HAS_EDGES || V::HAS_EDGES;

    #[inline(always)]
    fn trace<Vi: Visitor>(&self, visitor: &mut Vi) {
        visitor.entries([(&self.key, &self.value)]);
    }
}

/// A string or a number that profilers may show when it is a map's key. Plain ones stay private.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shown<K>(pub K);

macro_rules! shown {
    ($($key:ty => $of:ty),*) => {$(
        // SAFETY: it is its key.
        unsafe impl<'gc> Trace<'gc> for Shown<$key> {
            type Of<'a> = Shown<$of>;
            const HAS_EDGES: bool = <$key>::HAS_EDGES;

            #[inline(always)]
            fn trace<V: Visitor>(&self, visitor: &mut V) {
                self.0.trace(visitor);
            }

            fn __name_key(&self, _: &Peek<'gc>, name: &mut KeyName<'_>) {
                name.entry(format_args!("{:?}", self.0));
            }
        }
    )*};
    ($($key:ty),*) => { shown!($($key => $key),*); };
}

shown!(u32, u64, usize, i32, i64, char, String, &'static str);
shown!(Gc<'gc, str> => Gc<'a, str>);

impl<K: Borrow<str>> Borrow<str> for Shown<K> {
    fn borrow(&self) -> &str {
        self.0.borrow()
    }
}
