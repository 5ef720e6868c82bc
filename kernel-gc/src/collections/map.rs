//! The hash map.

use super::table::{Found, Table};
use crate::{
    Admits, AllocError, Concrete, Context, Describe, Description, Keyed, Mode, Peek, Reader, Scope,
    Trace, Writer, api::context::keep, error::or_panic,
};
use core::{borrow::Borrow, fmt, hash::Hash};

/// A hash map of keys and values that are `Copy`. Put it in a field, or allocate it by itself.
///
/// A [`Gc`](crate::Gc) as a key goes by its value, and a [`ById`](crate::ById) by identity.
/// However large it is, an insertion moves only a few thousand entries.
/// Profilers show a key that is [`Shown`](crate::Shown), or whose type implements [`Describe`].
///
/// ```
/// # use kernel_gc::prelude::*;
/// Heap::new().enter(|s| {
///     let ports = s.alloc(GcMap::new());
///     ports.insert(s, s.alloc_str("https"), 443);
///     assert_eq!(ports.get(s, "https"), Some(443));
/// });
/// ```
#[derive(Trace)]
#[trace(describe)]
pub struct GcMap<'gc, K, V>(Table<'gc, Keyed<K, V>>);

impl<K, V> GcMap<'_, K, V> {
    /// An empty map. It allocates nothing.
    pub fn new() -> Self {
        Self(Table::new())
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

// A key's `Eq` sees unrooted keys (I3). Being `Concrete`, it has no context and nowhere to keep them.
impl<'gc, K: Trace<'gc> + Copy + Hash + Eq, V: Trace<'gc> + Copy> GcMap<'gc, K, V> {
    #[inline]
    fn find<Q: ?Sized + Hash + Eq + Concrete<'gc>>(
        &self,
        key: &Q,
    ) -> Option<Found<'_, 'gc, Keyed<K, V>>>
    where
        K: Borrow<Q>,
    {
        self.0.find(self.0.hash(key), |entry| entry.key.borrow() == key)
    }

    /// Names its storage for profilers, like [`GcVec::name_storage`](crate::GcVec::name_storage).
    pub fn name_storage<M: Mode>(s: &Scope<'gc, M>, name: &str) {
        Table::<Keyed<K, V>>::name(s, name);
    }

    /// The value under `key`.
    #[inline]
    pub fn get<Q: ?Sized + Hash + Eq + Concrete<'gc>>(
        &self,
        cx: &impl Reader<'gc>,
        key: &Q,
    ) -> Option<V>
    where
        K: Borrow<Q>,
    {
        self.find(key).map(|(_, entry)| keep(cx, entry.value))
    }

    /// Whether there is a value under `key`.
    #[inline]
    pub fn contains_key<Q: ?Sized + Hash + Eq + Concrete<'gc>>(
        &self,
        _cx: &impl Reader<'gc>,
        key: &Q,
    ) -> bool
    where
        K: Borrow<Q>,
    {
        self.find(key).is_some()
    }

    /// Puts `value` under `key`, and returns the value that was there.
    #[inline]
    #[track_caller]
    pub fn insert<M>(&self, cx: &impl Context<'gc, M>, key: K, value: V) -> Option<V>
    where
        M: Admits<(K::Of<'static>, V::Of<'static>)>,
    {
        or_panic(self.try_insert(cx, key, value))
    }

    /// Puts `value` under `key` if there is memory for it, and returns the value that was there.
    #[inline]
    pub fn try_insert<M>(
        &self,
        cx: &impl Context<'gc, M>,
        key: K,
        value: V,
    ) -> Result<Option<V>, AllocError>
    where
        M: Admits<(K::Of<'static>, V::Of<'static>)>,
    {
        let hash = self.0.hash(&key);
        loop {
            if let Some((slot, entry)) = self.0.find(hash, |entry| entry.key == key) {
                self.0.replace(cx, slot, hash, Keyed { value, ..entry });
                return Ok(Some(keep(cx, entry.value)));
            }
            if self.0.add(cx, hash, Keyed { key, value }) {
                return Ok(None);
            }
            // SAFETY: the bound on `M`.
            unsafe { self.0.grow(cx, hash, |_| true) }?;
        }
    }

    /// Removes the value under `key`.
    pub fn remove<Q: ?Sized + Hash + Eq + Concrete<'gc>>(
        &self,
        cx: &impl Writer<'gc>,
        key: &Q,
    ) -> Option<V>
    where
        K: Borrow<Q>,
    {
        let (slot, entry) = self.find(key)?;
        self.0.remove(cx, slot);
        Some(keep(cx, entry.value))
    }

    /// Removes every entry, and lets go of the storage.
    pub fn clear(&self, cx: &impl Writer<'gc>) {
        self.0.clear(cx);
    }

    /// The entries, in no order. If keys are added or removed meanwhile, it may skip or repeat some.
    pub fn iter(&self, cx: &impl Reader<'gc>) -> impl Iterator<Item = (K, V)> {
        self.0.iter().map(|entry| keep(cx, (entry.key, entry.value)))
    }
}

impl<'gc, K: Trace<'gc>, V: Trace<'gc>> Describe<'gc> for GcMap<'gc, K, V> {
    fn describe(&self, _: &Peek<'gc>, description: &mut Description<'_>) {
        description.length(self.len()).capacity(self.0.capacity());
    }
}

impl<K, V> Default for GcMap<'_, K, V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K, V> fmt::Debug for GcMap<'_, K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GcMap").field("len", &self.len()).finish_non_exhaustive()
    }
}
