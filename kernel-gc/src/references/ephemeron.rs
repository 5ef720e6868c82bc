//! Ephemerons. `collector::marker::ephemerons` has their fixpoint.
//!
//! One never changes except to be cleared, and is no older than its key and value. So an old one
//! needs nothing from a minor collection.

use crate::{
    Admits, AllocError, AnyGc, Context, Description, Gc, Handle, Origin, Peek, Reader, Trace,
    Visitor, Writer,
    api::{Brand, allocate, context::keep},
    error::{Refusal, or_panic},
    memory::Address,
    raw::RawGc,
    sync::AtomicUsize,
};
use core::{fmt, marker::PhantomData, sync::atomic::Ordering::Relaxed};
use profiler_api::RootSource;

/// The collector's part of an ephemeron.
///
/// ORDERING: `Relaxed`, as only pauses write it.
pub struct Link {
    key: AtomicUsize,
    /// The rest of the chain that it waits on.
    next: AtomicUsize,
}

impl Link {
    pub(crate) fn key(&self) -> Option<Address> {
        Some(self.key.load(Relaxed)).filter(|&key| key != 0)
    }

    pub(crate) fn clear_key(&self) {
        self.key.store(0, Relaxed);
    }

    pub(crate) fn next(&self) -> Address {
        self.next.load(Relaxed)
    }

    pub(crate) fn set_next(&self, next: Address) {
        self.next.store(next, Relaxed);
    }
}

/// A value that stays alive only while a key does, and does not keep that key alive, even if it
/// refers to it. It lasts until the key is freed, so it tracks resurrection.
///
/// ```
/// # use kernel_gc::{prelude::*, Ephemeron};
/// Heap::new().enter(|s| {
///     let pair = s.scope((), |s, ()| {
///         let key = s.alloc_str("key");
///         out(Ephemeron::new(s, key, key))
///     });
///     s.collect();
///     assert!(pair.value(s).is_none());
/// });
/// ```
#[repr(C)]
pub struct Ephemeron<'gc, V> {
    link: Link,
    /// Its pointers dangle once the key has been cleared.
    value: V,
    brand: Brand<'gc>,
}

impl<'gc, V: Trace<'gc> + Copy> Ephemeron<'gc, V> {
    /// Makes an ephemeron, as an object of its own.
    #[track_caller]
    pub fn new<M>(cx: &impl Context<'gc, M>, key: impl Into<AnyGc<'gc>>, value: V) -> Gc<'gc, Self>
    where
        M: Admits<V::Of<'static>>,
    {
        or_panic(Self::try_new(cx, key, value))
    }

    /// Makes an ephemeron, if there is memory for it.
    pub fn try_new<M>(
        cx: &impl Context<'gc, M>,
        key: impl Into<AnyGc<'gc>>,
        value: V,
    ) -> Result<Gc<'gc, Self>, AllocError>
    where
        M: Admits<V::Of<'static>>,
    {
        const { assert!(size_of::<V>() <= 4096, "an ephemeron's value takes at most 4 KiB") };
        let key = key.into().object.address();
        let link = Link { key: AtomicUsize::new(key), next: AtomicUsize::new(0) };
        // SAFETY: the mode admits the value, and the rest is atomic.
        let this = unsafe { allocate::value(cx, Self { link, value, brand: PhantomData }) };
        let this = this.map_err(AllocError::without_value)?;
        if cx.mutator().core.lock().marker.found.ephemerons.expect_one().is_err() {
            this.link.clear_key();
            return Err(Refusal::NO_TABLE.into());
        }
        Ok(this)
    }

    /// Holds it from outside the heap, as a root that profilers show under its key.
    pub fn handle(
        this: Gc<'gc, Self>,
        cx: &impl Writer<'gc>,
    ) -> Handle<Ephemeron<'static, V::Of<'static>>> {
        let key = this.link.key().map_or(0, |key| cx.mutator().core.regions.id(key).get());
        Handle::named(cx, this, Origin::new(RootSource::Ephemeron, "").key(key))
    }

    /// The key, unless it has been freed.
    pub fn key(&self, cx: &impl Reader<'gc>) -> Option<AnyGc<'gc>> {
        keep(cx, self.unrooted().map(|(key, _)| key))
    }

    /// The value, unless the key has been freed.
    pub fn value(&self, cx: &impl Reader<'gc>) -> Option<V> {
        keep(cx, self.unrooted().map(|(_, value)| value))
    }

    /// Whether the key has been freed.
    pub fn is_cleared(&self) -> bool {
        self.link.key().is_none()
    }

    pub(crate) fn has_key(&self, key: AnyGc<'gc>) -> bool {
        self.link.key() == Some(key.object.address())
    }

    /// For a caller who roots the pair or is done with it before the next safepoint (I3).
    pub(crate) fn unrooted(&self) -> Option<(AnyGc<'gc>, V)> {
        // SAFETY: the key is cleared before it, or anything that the value reaches, is freed.
        self.link.key().map(|key| (unsafe { AnyGc::from_raw(RawGc::at(key)) }, self.value))
    }
}

// SAFETY: the value is visited whenever it can be read. An ephemeron cannot be had by value, so
// its link starts an object.
unsafe impl<'gc, V: Trace<'gc>> Trace<'gc> for Ephemeron<'gc, V> {
    type Of<'a> = Ephemeron<'a, V::Of<'a>>;

    #[inline]
    fn trace<Vi: Visitor>(&self, visitor: &mut Vi) {
        visitor.ephemeron(&self.link, |visitor| visitor.field("value", &self.value));
    }

    fn __describe(&self, _: &Peek<'gc>, description: &mut Description<'_>) {
        description.helper();
    }
}

impl<V> fmt::Debug for Ephemeron<'_, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ephemeron").finish_non_exhaustive()
    }
}
