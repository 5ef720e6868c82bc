//! Weak references as fields.
//!
//! Each is a small object that never changes except to be cleared. It is no older than its target,
//! so a minor collection need not look at the old ones.

use super::{Weakness, registry::Registry};
use crate::{
    AllocError, AnyGc, Context, Description, Gc, Mode, Object, Peek, Pointee, Reader, Trace,
    Visitor,
    api::{allocate, context::keep},
    collector::{State, marker::Liveness},
    error::or_panic,
    memory::{Address, pointer},
    sync::AtomicUsize,
    trace::visitor::address_of,
};
use core::{fmt, marker::PhantomData, sync::atomic::Ordering::Relaxed};
use profiler_api::{Base, Event};

/// ORDERING: `Relaxed`, as only pauses write it.
#[repr(C)]
struct WeakLink<P> {
    /// The object, or 0 once it has been cleared.
    target: AtomicUsize,
    value: P,
}

// SAFETY: its one edge is weak, and is cleared before its target is freed.
unsafe impl<P: 'static> Trace<'_> for WeakLink<P> {
    type Of<'a> = Self;
    const STEADY: bool = true;

    #[inline]
    fn trace<V: Visitor>(&self, visitor: &mut V) {
        match self.target.load(Relaxed) {
            0 => visitor.null(address_of(self)),
            target => visitor.weak(address_of(self), target),
        }
    }

    fn __describe(&self, _: &Peek<'_>, description: &mut Description<'_>) {
        description.class("Weak").helper();
    }
}

/// A pointer that does not keep its target alive. It is `Copy`, and one word.
///
/// ```
/// # use kernel_gc::{prelude::*, Weak};
/// Heap::new().enter(|s| {
///     let weak = s.scope((), |s, ()| out(Weak::new(s, s.alloc_str("gone soon"))));
///     assert!(weak.upgrade(s).is_some()); // which keeps it for this scope
///     let other = s.scope((), |s, ()| out(Weak::new(s, s.alloc_str("gone"))));
///     s.collect();
///     assert!(!weak.is_cleared() && other.is_cleared());
/// });
/// ```
pub struct Weak<'gc, T: ?Sized + Pointee> {
    link: Gc<'gc, WeakLink<T::Pointer>>,
    target: PhantomData<Gc<'gc, T>>,
}

impl<'gc, T: ?Sized + Object<'gc>> Weak<'gc, T> {
    /// A [short](Weakness::Short) weak pointer.
    #[track_caller]
    pub fn new<M: Mode>(cx: &impl Context<'gc, M>, target: Gc<'gc, T>) -> Self {
        or_panic(Self::try_new(cx, target, Weakness::Short))
    }

    /// A weak pointer of either kind, if there is memory for it.
    pub fn try_new<M: Mode>(
        cx: &impl Context<'gc, M>,
        target: Gc<'gc, T>,
        weakness: Weakness,
    ) -> Result<Self, AllocError> {
        let (core, address) = (cx.mutator().core, Gc::address(target));
        let link = WeakLink { target: AtomicUsize::new(address), value: target.pointer };
        // SAFETY: a link holds only addresses, so every mode may.
        let link = unsafe { allocate::value(cx, link) }.map_err(AllocError::without_value)?;
        let mut state =
            if cfg!(feature = "heavy-protocol") { core.lock_for_callbacks() } else { core.lock() };
        let State { references, profiling, .. } = &mut *state;
        let links = &mut references.weak[weakness as usize].0;
        // The scope roots the link, so one that nobody will clear must not keep its target.
        links.reserve_one().inspect_err(|_| link.target.store(0, Relaxed))?;
        links.push(Gc::address(link));
        if cfg!(feature = "heavy-protocol") {
            let (link, object) =
                (core.regions.id(Gc::address(link)).get(), core.regions.id(address));
            profiling.base.event(&Event::WeakLinkAdded { link, kind: weakness.kind(), object });
        }
        Ok(Self { link, target: PhantomData })
    }

    /// The target, which then stays alive for as long as `cx` does.
    #[inline]
    pub fn upgrade(self, cx: &impl Reader<'gc>) -> Option<Gc<'gc, T>> {
        keep(cx, self.unrooted())
    }

    /// Whether a collection has cleared it.
    #[inline]
    pub fn is_cleared(self) -> bool {
        self.link.target.load(Relaxed) == 0
    }

    /// The target, for a caller who roots it or is done with it before the next safepoint (I3).
    #[inline]
    pub(crate) fn unrooted(self) -> Option<Gc<'gc, T>> {
        // SAFETY: a link is cleared before its target is freed.
        (!self.is_cleared()).then(|| unsafe { Gc::from_pointer(self.link.value) })
    }
}

// SAFETY: it visits its link.
unsafe impl<'gc, T: ?Sized + Object<'gc>> Trace<'gc> for Weak<'gc, T> {
    type Of<'a> = Weak<'a, T::Rebranded<'a>>;
    const STEADY: bool = true;

    #[inline(always)]
    fn trace<V: Visitor>(&self, visitor: &mut V) {
        self.link.trace(visitor);
    }
}

impl<T: ?Sized + Pointee> Clone for Weak<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized + Pointee> Copy for Weak<'_, T> {}

impl<T: ?Sized + Pointee> fmt::Debug for Weak<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Weak").finish_non_exhaustive()
    }
}

/// A [`Weak`] pointer to an object of any type, for a runtime whose values have many.
///
/// ```
/// # use kernel_gc::{prelude::*, AnyWeak, Weakness};
/// Heap::new().enter(|s| {
///     let kept = s.alloc_str("kept");
///     let weak = AnyWeak::try_new(s, kept, Weakness::Short)?;
///     let lost = s.scope((), |s, ()| out(AnyWeak::try_new(s, s.alloc(7), Weakness::Short)))?;
///     s.collect();
///     assert_eq!((weak.upgrade(s), lost.upgrade(s)), (Some(kept.into()), None));
///     Ok::<(), kernel_gc::AllocError>(())
/// })?;
/// # Ok::<(), kernel_gc::AllocError>(())
/// ```
#[derive(Clone, Copy, Debug, Trace)]
pub struct AnyWeak<'gc>(Weak<'gc, ()>);

impl<'gc> AnyWeak<'gc> {
    /// A weak pointer of either kind, if there is memory for it.
    pub fn try_new<M: Mode>(
        cx: &impl Context<'gc, M>,
        target: impl Into<AnyGc<'gc>>,
        weakness: Weakness,
    ) -> Result<Self, AllocError> {
        // SAFETY: the object is alive (I3), any object begins with a `()`, and the pointer is
        // given out only without that type.
        let target = unsafe { Gc::from_pointer(target.into().object.as_ptr()) };
        Weak::try_new(cx, target, weakness).map(Self)
    }

    /// The target, which then stays alive for as long as `cx` does.
    #[inline]
    pub fn upgrade(self, cx: &impl Reader<'gc>) -> Option<AnyGc<'gc>> {
        self.0.upgrade(cx).map(Gc::erase)
    }
}

/// The links of one weakness that have not been cleared.
#[derive(Default)]
pub(super) struct WeakLinks(Registry<Address>);

fn target_of<'a>(link: Address) -> &'a AtomicUsize {
    // SAFETY: a link begins with its target, and leaves the registry before it is freed.
    unsafe { &*pointer(link) }
}

impl WeakLinks {
    pub fn clear(&mut self, weakness: Weakness, live: Liveness, base: &mut Base) {
        self.0.retain(live.full, |&link| {
            let target = target_of(link).load(Relaxed);
            let alive = live.has(target);
            if !alive {
                target_of(link).store(0, Relaxed);
                if cfg!(feature = "heavy-protocol") {
                    let (link, object) = (live.regions.id(link).get(), live.regions.id(target));
                    base.event(&Event::WeakLinkCleared { link, kind: weakness.kind(), object });
                }
            }
            alive
        });
    }

    pub fn prune(&mut self, live: Liveness) {
        self.0.retain(live.full, |&link| live.has(link));
        self.0.promote();
    }
}
