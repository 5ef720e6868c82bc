//! The hash table under the maps: a shallow tree of [`Bucket`]s, so that growing moves a few thousand
//! entries at most, however many there are. A small table is one bucket.
//!
//! It stores each hash, so growing and removing run none of the user's code. What it returns is
//! not rooted, and its closures reach no safepoint.

use super::bucket::{Bucket, HashCode};
use crate::{
    Describe, Description, Gc, GcCell, Mode, Peek, Scope, Trace, Writer,
    api::{allocate, context::keep},
    error::Refusal,
    raw::typed::Slice,
};
use core::{
    hash::{BuildHasher, Hash},
    iter, ptr,
};
use hashbrown::DefaultHashBuilder;

/// A bucket with this many entries is split instead of grown.
const MOST_ENTRIES: usize = 2048;
/// The high bits of a hash that each level takes. A bucket goes by the low ones.
const LEVEL_BITS: u32 = 6;
const CHILDREN: usize = 1 << LEVEL_BITS;
const MOST_LEVELS: u32 = 3;

/// Its bucket is empty once it has children.
#[derive(Trace)]
#[trace(describe)]
struct Node<'gc, E>(Bucket<'gc, E>, GcCell<Option<Gc<'gc, [Node<'gc, E>]>>>);

impl<'gc, E> Describe<'gc> for Node<'gc, E> {
    fn describe_slice(_: &[Self], _: &Peek<'gc>, description: &mut Description<'_>) {
        description.helper();
    }
}

impl<'gc, E> Node<'gc, E> {
    fn new() -> Self {
        Self(Bucket::new(), GcCell::new(None))
    }
}

/// The root's bucket counts the entries of the whole table.
#[derive(Trace)]
pub(super) struct Table<'gc, E>(Node<'gc, E>, #[trace(skip)] DefaultHashBuilder);

/// Where [`Table::find`] found an entry. It is good until the next change or safepoint.
pub(super) struct Place<'a, 'gc, E>(&'a Bucket<'gc, E>, usize);

pub(super) type Found<'a, 'gc, E> = (Place<'a, 'gc, E>, E);

fn child_for(hash: u32, level: u32) -> usize {
    (hash << (level * LEVEL_BITS) >> (u32::BITS - LEVEL_BITS)) as usize
}

impl<E> Table<'_, E> {
    pub fn new() -> Self {
        Self(Node::new(), DefaultHashBuilder::default())
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.0.len().get()
    }

    #[inline]
    pub fn hash(&self, key: &(impl Hash + ?Sized)) -> HashCode {
        HashCode::new(self.1.hash_one(key) as u32).unwrap_or(HashCode::MIN)
    }
}

impl<'gc, E: Trace<'gc>> Table<'gc, E> {
    /// The node without children that `hash` belongs in, and its level. `pass` sees each row of
    /// children on the way. The result lasts over a safepoint only if `pass` roots them.
    #[inline(always)]
    fn descend(&self, hash: u32, pass: impl Fn(Gc<'gc, [Node<'gc, E>]>)) -> (&Node<'gc, E>, u32) {
        let (mut node, mut level) = (&self.0, 0);
        while let Some(children) = node.1.unrooted() {
            pass(children);
            // SAFETY: the table keeps its nodes alive at least until the next safepoint (I3).
            node = unsafe { &*ptr::from_ref(&children[child_for(hash, level)]) };
            level += 1;
        }
        (node, level)
    }

    #[inline(always)]
    fn bucket(&self, hash: u32) -> &Bucket<'gc, E> {
        &self.descend(hash, drop).0.0
    }

    /// The least hash of each bucket. The table may change meanwhile.
    fn buckets(&self) -> impl Iterator<Item = u32> {
        iter::successors(Some(0), |&hash: &u32| {
            (hash | u32::MAX >> (self.descend(hash, drop).1 * LEVEL_BITS)).checked_add(1)
        })
    }

    /// The entries that there are slots for.
    pub fn capacity(&self) -> usize {
        self.buckets().map(|hash| self.bucket(hash).capacity()).sum()
    }
}

impl<'gc, E: Trace<'gc> + Copy> Table<'gc, E> {
    pub fn name<M: Mode>(s: &Scope<'gc, M>, name: &str) {
        Bucket::<E>::name(s, name);
        s.name_erased::<Slice<<Node<'gc, E> as Trace<'gc>>::Of<'static>>>(name);
    }

    /// The entry with this hash that `matches`.
    #[inline]
    pub fn find(
        &self,
        hash: HashCode,
        matches: impl FnMut(&E) -> bool,
    ) -> Option<Found<'_, 'gc, E>> {
        let bucket = self.bucket(hash.get());
        bucket.find(hash, matches).map(|(slot, entry)| (Place(bucket, slot), entry))
    }

    /// The entries, in no order. The table may change meanwhile.
    pub fn iter(&self) -> impl Iterator<Item = E> {
        let slots = move |hash| (0..).map_while(move |slot| self.bucket(hash).at(slot));
        self.buckets().flat_map(slots).flatten()
    }

    #[inline]
    pub fn replace(&self, cx: &impl Writer<'gc>, at: Place<'_, 'gc, E>, hash: HashCode, entry: E) {
        at.0.replace(cx, at.1, hash, entry);
    }

    /// Adds an entry that is not there. False if the table must grow first.
    #[inline]
    pub fn add(&self, cx: &impl Writer<'gc>, hash: HashCode, entry: E) -> bool {
        self.change(self.bucket(hash.get()), |bucket| bucket.add(cx, hash, entry))
    }

    pub fn remove(&self, cx: &impl Writer<'gc>, at: Place<'_, 'gc, E>) {
        self.change(at.0, |bucket| bucket.remove(cx, at.1));
    }

    /// Keeps the count in step with a change to a bucket, which reaches no safepoint.
    #[inline(always)]
    fn change<R>(&self, bucket: &Bucket<'gc, E>, change: impl FnOnce(&Bucket<'gc, E>) -> R) -> R {
        let others = self.len().wrapping_sub(bucket.len().get());
        let result = change(bucket);
        self.0.0.len().set(others.wrapping_add(bucket.len().get()));
        result
    }

    pub fn clear(&self, cx: &impl Writer<'gc>) {
        self.0.0.release(cx);
        self.0.1.set(cx, None);
    }

    /// Makes room for an entry with this hash, and drops neighbours that are not `wanted`. It may
    /// collect, and a destructor may then change the table, so the caller tries again.
    ///
    /// # Safety
    /// The heap's mode admits `E`.
    #[inline(never)]
    pub unsafe fn grow(
        &self,
        cx: &impl Writer<'gc>,
        hash: HashCode,
        wanted: impl Fn(&E) -> bool,
    ) -> Result<(), Refusal> {
        let (node, level) = self.descend(hash.get(), |children| _ = keep(cx, children));
        let (bucket, wanted) = (&node.0, &wanted);
        let is_current = || ptr::eq(bucket, self.bucket(hash.get()));
        let count_only = |kept| self.change(bucket, |bucket| bucket.len().set(kept));
        let entries = bucket.entries(wanted).count();
        if entries <= MOST_ENTRIES || level == MOST_LEVELS {
            // SAFETY: the caller's promise.
            return unsafe {
                bucket.rehash(cx, entries, wanted, |kept| is_current().then(|| count_only(kept)))
            };
        }
        let shares = || {
            let mut shares = [0; CHILDREN];
            bucket.entries(wanted).for_each(|(hash, _)| shares[child_for(hash.get(), level)] += 1);
            shares
        };
        // SAFETY: only this table reaches its nodes, and the rest is the caller's promise.
        let children = unsafe { allocate::filled(cx, CHILDREN, |_| Node::new()) }?;
        let planned = shares();
        for (child, entries) in children.iter().zip(planned) {
            // SAFETY: the caller's promise.
            unsafe { child.0.rehash(cx, entries, wanted, |_| Some(())) }?;
        }
        if is_current() && iter::zip(shares(), planned).all(|(share, planned)| share <= planned) {
            let moved = bucket.entries(wanted).map(|(hash, entry)| {
                usize::from(children[child_for(hash.get(), level)].0.add(cx, hash, entry))
            });
            count_only(moved.sum());
            let len = self.len();
            bucket.release(cx);
            self.0.0.len().set(len);
            node.1.set(cx, Some(children));
        }
        Ok(())
    }
}
