//! The map whose entries last only as long as their keys.

use super::table::{Found, Table};
use crate::{
    Admits, AllocError, AnyGc, Context, Ephemeron, Gc, Mode, Reader, Scope, Trace, Writer,
    api::context::keep, error::or_panic,
};
use core::fmt;

/// A map from objects, by identity, that keeps neither them nor their values alive: an entry goes
/// when its key is freed, even if the value refers to the key.
///
/// ```
/// # use kernel_gc::{prelude::*, WeakMap};
/// Heap::new().enter(|s| {
///     let (notes, kept) = (s.alloc(WeakMap::new()), s.alloc_str("kept"));
///     notes.insert(s, kept, 1);
///     s.scope(notes, |s, notes| out(notes.insert(s, s.alloc_str("lost"), 2)));
///     s.collect();
///     assert_eq!((notes.get(s, kept), notes.count(s)), (Some(1), 1));
/// });
/// ```
#[derive(Trace)]
pub struct WeakMap<'gc, V>(Table<'gc, Entry<'gc, V>>);

type Entry<'gc, V> = Gc<'gc, Ephemeron<'gc, V>>;

impl<V> WeakMap<'_, V> {
    /// An empty map. It allocates nothing.
    pub fn new() -> Self {
        Self(Table::new())
    }
}

impl<'gc, V: Trace<'gc> + Copy> WeakMap<'gc, V> {
    fn find(&self, key: AnyGc<'gc>) -> Option<Found<'_, 'gc, Entry<'gc, V>>> {
        self.0.find(self.0.hash(&key), |entry| entry.has_key(key))
    }

    /// Names its storage for profilers, like [`GcVec::name_storage`](crate::GcVec::name_storage).
    pub fn name_storage<M: Mode>(s: &Scope<'gc, M>, name: &str) {
        Table::<Entry<'gc, V>>::name(s, name);
    }

    /// The value under `key`.
    pub fn get(&self, cx: &impl Reader<'gc>, key: impl Into<AnyGc<'gc>>) -> Option<V> {
        self.find(key.into())?.1.value(cx)
    }

    /// Puts `value` under `key`, and returns the value that was there.
    #[track_caller]
    pub fn insert<M>(
        &self,
        cx: &impl Context<'gc, M>,
        key: impl Into<AnyGc<'gc>>,
        value: V,
    ) -> Option<V>
    where
        M: Admits<V::Of<'static>>,
    {
        or_panic(self.try_insert(cx, key, value))
    }

    /// Puts `value` under `key` if there is memory for it, and returns the value that was there.
    pub fn try_insert<M>(
        &self,
        cx: &impl Context<'gc, M>,
        key: impl Into<AnyGc<'gc>>,
        value: V,
    ) -> Result<Option<V>, AllocError>
    where
        M: Admits<V::Of<'static>>,
    {
        let key = key.into();
        let (hash, entry) = (self.0.hash(&key), Ephemeron::try_new(cx, key, value)?);
        loop {
            if let Some((slot, before)) = self.find(key) {
                self.0.replace(cx, slot, hash, entry);
                return Ok(before.value(cx));
            }
            if self.0.add(cx, hash, entry) {
                return Ok(None);
            }
            // SAFETY: every mode admits a pointer.
            unsafe { self.0.grow(cx, hash, |entry| !entry.is_cleared()) }?;
        }
    }

    /// Removes the value under `key`.
    pub fn remove(&self, cx: &impl Writer<'gc>, key: impl Into<AnyGc<'gc>>) -> Option<V> {
        let (slot, entry) = self.find(key.into())?;
        self.0.remove(cx, slot);
        entry.value(cx)
    }

    /// Counts the entries whose keys have not been freed.
    pub fn count(&self, _cx: &impl Reader<'gc>) -> usize {
        self.0.iter().filter(|entry| !entry.is_cleared()).count()
    }

    /// Those entries, in no order. If keys are added or removed meanwhile, it may skip or repeat some.
    pub fn iter(&self, cx: &impl Reader<'gc>) -> impl Iterator<Item = (AnyGc<'gc>, V)> {
        self.0.iter().filter_map(|entry| Some(keep(cx, entry.unrooted()?)))
    }
}

impl<V> Default for WeakMap<'_, V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<V> fmt::Debug for WeakMap<'_, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WeakMap").finish_non_exhaustive()
    }
}
