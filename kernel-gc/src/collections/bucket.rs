//! A part of a hash table: open addressing with linear probes. Only `rehash` reaches a safepoint.

use super::storage::{Fresh, Storage};
use crate::{GcCell, Mode, Scope, Trace, Writer, error::Refusal};
use core::{cell::Cell, iter::repeat_n, num::NonZeroU32};

const LEAST_SLOTS: usize = 4;

pub(super) type HashCode = NonZeroU32;

#[derive(Clone, Copy, Trace)]
struct Entry<E>(HashCode, E);

#[derive(Trace)]
pub(super) struct Bucket<'gc, E>(Storage<'gc, Option<Entry<E>>>, Cell<usize>);

impl<E> Bucket<'_, E> {
    pub fn new() -> Self {
        Self(Storage::new(), Cell::new(0))
    }

    #[inline]
    pub fn len(&self) -> &Cell<usize> {
        &self.1
    }

    /// The entries that fit.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.0.capacity() / 4 * 3
    }
}

/// The slots in which an entry may be, in order, among a power of two of them.
#[inline(always)]
fn probes(hash: HashCode, slots: usize) -> impl Iterator<Item = usize> {
    (0..slots).map(move |step| (hash.get() as usize).wrapping_add(step) & (slots - 1))
}

impl<'gc, E: Trace<'gc> + Copy> Bucket<'gc, E> {
    pub fn name<M: Mode>(s: &Scope<'gc, M>, name: &str) {
        Storage::<Option<Entry<E>>>::name(s, name);
    }

    /// The slot and the entry with this hash that `matches`.
    #[inline]
    pub fn find(&self, hash: HashCode, mut matches: impl FnMut(&E) -> bool) -> Option<(usize, E)> {
        // By the capacity, so that the slot's cache miss need not wait for the header's.
        let (slots, probes) = (self.0.cells(), probes(hash, self.0.capacity()));
        (probes.map_while(|slot| Some((slot, slots[slot].unrooted()?))))
            .find(|(_, Entry(other, entry))| *other == hash && matches(entry))
            .map(|(slot, entry)| (slot, entry.1))
    }

    /// What is in a slot, or `None` past the last.
    pub fn at(&self, slot: usize) -> Option<Option<E>> {
        Some(self.0.cells().get(slot)?.unrooted().map(|entry| entry.1))
    }

    pub fn entries(&self, wanted: impl Fn(&E) -> bool) -> impl Iterator<Item = (HashCode, E)> {
        let all = self.0.cells().iter().filter_map(GcCell::unrooted);
        all.map(|Entry(hash, entry)| (hash, entry)).filter(move |(_, entry)| wanted(entry))
    }

    #[inline]
    pub fn replace(&self, cx: &impl Writer<'gc>, slot: usize, hash: HashCode, entry: E) {
        self.0.cells()[slot].set(cx, Some(Entry(hash, entry)));
    }

    /// Adds an entry that is not there, if it fits.
    #[inline]
    pub fn add(&self, cx: &impl Writer<'gc>, hash: HashCode, entry: E) -> bool {
        let slots = self.0.cells();
        let free = || probes(hash, slots.len()).find(|&slot| slots[slot].unrooted().is_none());
        let Some(slot) = (self.1.get() < self.capacity()).then(free).flatten() else {
            return false;
        };
        self.replace(cx, slot, hash, entry);
        self.1.update(|len| len + 1);
        true
    }

    /// Removes an entry, and closes the gap.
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
        self.1.update(|len| len - 1);
    }

    /// Lets go of the storage.
    pub fn release(&self, cx: &impl Writer<'gc>) {
        self.0.release(cx);
        self.1.set(0);
    }

    /// Moves the entries that are `wanted` to storage that `room` entries fill at most half of. As
    /// allocating may change them, it then counts them again, and gives up if they are more or if
    /// `recount` refuses their number.
    ///
    /// # Safety
    /// The heap's mode admits `E`.
    pub unsafe fn rehash(
        &self,
        cx: &impl Writer<'gc>,
        room: usize,
        wanted: impl Fn(&E) -> bool,
        recount: impl FnOnce(usize) -> Option<()>,
    ) -> Result<(), Refusal> {
        let slots = (room * 2).next_power_of_two().max(LEAST_SLOTS);
        let fill = |_: &[GcCell<Option<Entry<E>>>], new: &Fresh<_>| {
            let (new, len) = (new.fill(repeat_n(None, slots)), self.entries(&wanted).count());
            if len > slots / 2 || recount(len).is_none() {
                return false;
            }
            for (hash, entry) in self.entries(&wanted) {
                let free = probes(hash, slots).map(|slot| &new[slot]).find(|it| it.get().is_none());
                free.expect("half is free").set(Some(Entry(hash, entry)));
            }
            true
        };
        // SAFETY: the caller's promise.
        unsafe { self.0.reallocate(cx, slots, fill) }
    }
}
