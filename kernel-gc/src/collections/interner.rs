//! The set that gives equal values one object, and keeps none of them alive.

use super::{bucket::HashCode, table::Table};
use crate::{
    AllocError, Concrete, Context, Gc, Mode, Object, Pointee, Reader, Scope, Trace, Visitor, Weak,
    Weakness, api::context::keep, error::or_panic,
};
use core::{fmt, hash::Hash};

/// A weak set of objects, by value: equal strings or symbols become one object, which is freed
/// when nothing else uses it.
///
/// ```
/// # use kernel_gc::{prelude::*, Interner};
/// Heap::new().enter(|s| {
///     let names = s.alloc(Interner::new());
///     assert!(Gc::ptr_eq(names.intern_str(s, "x"), names.intern_str(s, "x")));
/// });
/// ```
pub struct Interner<'gc, T: ?Sized + Pointee = str>(Table<'gc, Weak<'gc, T>>);

impl<T: ?Sized + Pointee> Interner<'_, T> {
    /// An empty set. It allocates nothing.
    pub fn new() -> Self {
        Self(Table::new())
    }
}

// As in `GcMap`, `Concrete` keeps the unrooted objects that `Eq` sees from escaping.
impl<'gc, T: ?Sized + Concrete<'gc> + Hash + Eq> Interner<'gc, T> {
    /// Names its storage for profilers, like [`GcVec::name_storage`](crate::GcVec::name_storage).
    pub fn name_storage<M: Mode>(s: &Scope<'gc, M>, name: &str) {
        Table::<Weak<'gc, T>>::name(s, name);
    }

    /// The object that equals `value`.
    pub fn get(&self, cx: &impl Reader<'gc>, value: &T) -> Option<Gc<'gc, T>> {
        self.find(cx, self.0.hash(value), value)
    }

    fn find(&self, cx: &impl Reader<'gc>, hash: HashCode, value: &T) -> Option<Gc<'gc, T>> {
        let equals = |entry: &Weak<'gc, T>| entry.unrooted().is_some_and(|other| *other == *value);
        keep(cx, self.0.find(hash, equals)?.1.unrooted())
    }

    /// The object that equals `object`, which is added if there is none.
    pub fn try_intern<M: Mode>(
        &self,
        cx: &impl Context<'gc, M>,
        object: Gc<'gc, T>,
    ) -> Result<Gc<'gc, T>, AllocError> {
        self.add(cx, self.0.hash(&*object), object)
    }

    /// It looks again after each allocation, whose destructors may have added an equal object.
    fn add<M: Mode>(
        &self,
        cx: &impl Context<'gc, M>,
        hash: HashCode,
        object: Gc<'gc, T>,
    ) -> Result<Gc<'gc, T>, AllocError> {
        let mut entry = None;
        loop {
            if let Some(equal) = self.find(cx, hash, &object) {
                return Ok(equal);
            }
            match entry {
                None => entry = Some(Weak::try_new(cx, object, Weakness::Long)?),
                Some(entry) if self.0.add(cx, hash, entry) => return Ok(object),
                // SAFETY: every mode admits a pointer.
                Some(_) => unsafe { self.0.grow(cx, hash, |entry| !entry.is_cleared()) }?,
            }
        }
    }

    /// Counts the objects that have not been freed.
    pub fn count(&self, _cx: &impl Reader<'gc>) -> usize {
        self.0.iter().filter(|entry| !entry.is_cleared()).count()
    }
}

impl<'gc> Interner<'gc> {
    /// The string that equals `text`, which is made if there is none.
    #[track_caller]
    pub fn intern_str<M: Mode>(&self, cx: &impl Context<'gc, M>, text: &str) -> Gc<'gc, str> {
        or_panic(self.try_intern_str(cx, text))
    }

    /// The string that equals `text`, which is made if there is none and there is memory for it.
    pub fn try_intern_str<M: Mode>(
        &self,
        cx: &impl Context<'gc, M>,
        text: &str,
    ) -> Result<Gc<'gc, str>, AllocError> {
        let hash = self.0.hash(text);
        match self.find(cx, hash, text) {
            Some(equal) => Ok(equal),
            None => self.add(cx, hash, cx.try_alloc_str(text)?),
        }
    }
}

// SAFETY: it is its table.
unsafe impl<'gc, T: ?Sized + Object<'gc>> Trace<'gc> for Interner<'gc, T> {
    type Of<'a> = Interner<'a, T::Rebranded<'a>>;

    #[inline]
    fn trace<V: Visitor>(&self, visitor: &mut V) {
        self.0.trace(visitor);
    }
}

impl<T: ?Sized + Pointee> Default for Interner<'_, T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: ?Sized + Pointee> fmt::Debug for Interner<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Interner").finish_non_exhaustive()
    }
}
