//! The hash table under the maps: open addressing with linear probes.
//!
//! It stores each hash, so growing and removing run none of the user's code. What it returns is
//! not rooted, and its closures reach no safepoint.

use super::storage::Storage;
use crate::{GcCell, Mode, Scope, Trace, Writer, error::Refusal};
use core::{
    cell::Cell,
    hash::{BuildHasher, Hash},
    iter::repeat_n,
    num::NonZeroU32,
};
use hashbrown::DefaultHashBuilder;

const LEAST_SLOTS: usize = 4;

pub(super) type HashCode = NonZeroU32;

#[derive(Clone, Copy, Trace)]
struct Entry<E>(HashCode, E);

#[derive(Trace)]
pub(super) struct Table<'gc, E>(
    Storage<'gc, Option<Entry<E>>>,
    Cell<usize>,
    #[trace(skip)] DefaultHashBuilder,
);

impl<E> Table<'_, E> {
    pub fn new() -> Self {
        Self(Storage::new(), Cell::new(0), DefaultHashBuilder::default())
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.1.get()
    }

    /// The entries that fit before it grows.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.0.capacity() / 4 * 3
    }

    #[inline]
    pub fn hash(&self, key: &(impl Hash + ?Sized)) -> HashCode {
        HashCode::new(self.2.hash_one(key) as u32).unwrap_or(HashCode::MIN)
    }
}

/// The slots in which an entry may be, in order, among a power of two of them.
#[inline(always)]
fn probes(hash: HashCode, slots: usize) -> impl Iterator<Item = usize> {
    (0..slots).map(move |step| (hash.get() as usize).wrapping_add(step) & (slots - 1))
}

impl<'gc, E: Trace<'gc> + Copy> Table<'gc, E> {
    pub fn name<M: Mode>(s: &Scope<'gc, M>, name: &str) {
        Storage::<Option<Entry<E>>>::name(s, name);
    }

    /// The slot and the entry with this hash that `matches`.
    #[inline]
    pub fn find(&self, hash: HashCode, mut matches: impl FnMut(&E) -> bool) -> Option<(usize, E)> {
        let slots = self.0.cells();
        (probes(hash, slots.len()).map_while(|slot| Some((slot, slots[slot].unrooted()?))))
            .find(|(_, Entry(other, entry))| *other == hash && matches(entry))
            .map(|(slot, entry)| (slot, entry.1))
    }

    /// The entries, in no order. The table may change meanwhile.
    pub fn iter(&self) -> impl Iterator<Item = E> {
        let slots = (0..).map_while(|slot| self.0.cells().get(slot).map(GcCell::unrooted));
        slots.flatten().map(|entry| entry.1)
    }

    /// Replaces the entry that `find` gave.
    #[inline]
    pub fn replace(&self, cx: &impl Writer<'gc>, slot: usize, hash: HashCode, entry: E) {
        self.0.cells()[slot].set(cx, Some(Entry(hash, entry)));
    }

    /// Adds an entry that is not there. False if the table must grow first.
    #[inline]
    pub fn add(&self, cx: &impl Writer<'gc>, hash: HashCode, entry: E) -> bool {
        let slots = self.0.cells();
        let free = || probes(hash, slots.len()).find(|&slot| slots[slot].unrooted().is_none());
        let Some(slot) = (self.len() < self.capacity()).then(free).flatten() else { return false };
        self.replace(cx, slot, hash, entry);
        self.1.set(self.len() + 1);
        true
    }

    /// Removes the entry that `find` gave, and closes the gap.
    pub fn remove(&self, cx: &impl Writer<'gc>, mut gap: usize) {
        let slots = self.0.cells();
        let distance = |from: usize, to: usize| to.wrapping_sub(from) & (slots.len() - 1);
        let mut next = (gap + 1) % slots.len();
        while let Some(entry) = slots[next].unrooted() {
            if distance(entry.0.get() as usize, next) >= distance(gap, next) {
                slots[gap].set(cx, Some(entry));
                gap = next;
            }
            next = (next + 1) & (slots.len() - 1);
        }
        slots[gap].set(cx, None);
        self.1.set(self.len() - 1);
    }

    pub fn clear(&self, cx: &impl Writer<'gc>) {
        self.0.release(cx);
        self.1.set(0);
    }

    /// Moves the entries that are `wanted` to a table that they fill at most half of. It may
    /// collect, so the caller looks again at what it had found.
    ///
    /// # Safety
    /// The heap's mode admits `E`.
    #[inline(never)]
    pub unsafe fn grow(
        &self,
        cx: &impl Writer<'gc>,
        wanted: impl Fn(&E) -> bool,
    ) -> Result<(), Refusal> {
        let entries = || self.iter().filter(&wanted).count();
        let slots = (entries() * 2).next_power_of_two().max(LEAST_SLOTS);
        let rehash = |old: &[GcCell<Option<Entry<E>>>], new: &super::storage::Fresh<_>| {
            let (new, len) = (new.fill(repeat_n(None, slots)), entries());
            if len > slots / 2 {
                return false;
            }
            for entry in old.iter().filter_map(GcCell::unrooted).filter(|entry| wanted(&entry.1)) {
                let mut probes = probes(entry.0, slots).map(|slot| &new[slot]);
                probes.find(|slot| slot.get().is_none()).expect("half is free").set(Some(entry));
            }
            self.1.set(len);
            true
        };
        // SAFETY: the caller's promise.
        unsafe { self.0.reallocate(cx, slots, rehash) }
    }
}
