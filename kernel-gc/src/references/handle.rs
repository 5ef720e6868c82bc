//! Handles: references to objects that have no brand, and so can be kept anywhere.

use super::{Weakness, handle_slot::Slot, handle_table::Details, roots::Origin};
use crate::{Gc, Object, Pointee, Writer, api::context::keep};
use alloc::boxed::Box;
use core::{fmt, marker::PhantomData, ptr::NonNull};
use profiler_api::{
    RootSource,
    event::{HandleKind, Toggle},
};

/// What the four kinds of handle share. `T` is the object's type under the brand `'static`.
struct Inner<T: ?Sized + Pointee> {
    slot: Slot,
    pointer: T::Pointer,
    target: PhantomData<*mut T>,
}

// SAFETY: the object is reached only through a context of its own heap.
unsafe impl<T: ?Sized + Pointee> Send for Inner<T> {}
// SAFETY: as above.
unsafe impl<T: ?Sized + Pointee> Sync for Inner<T> {}

impl<T: ?Sized + Object<'static>> Inner<T> {
    #[inline]
    fn new<'gc, U>(
        cx: &impl Writer<'gc>,
        gc: Gc<'gc, U>,
        kind: HandleKind,
        details: Option<Box<Details>>,
    ) -> Self
    where
        U: ?Sized + Object<'gc, Rebranded<'static> = T> + Pointee<Pointer = T::Pointer>,
    {
        let slot = cx.mutator().slot_for(Gc::address(gc), kind, details);
        Self { slot, pointer: gc.pointer, target: PhantomData }
    }

    #[inline]
    fn is_of<'gc>(&self, cx: &impl Writer<'gc>) -> bool {
        self.slot.heap() == cx.mutator().core.identity()
    }

    #[inline]
    #[track_caller]
    fn get<'gc>(&self, cx: &impl Writer<'gc>) -> Option<Gc<'gc, T::Rebranded<'gc>>> {
        assert!(self.is_of(cx), "a handle was used with a heap that it does not belong to");
        // SAFETY: a slot is cleared before its object is freed, and this context is of its heap.
        self.slot.target().map(|_| keep(cx, unsafe { Gc::from_pointer(self.pointer) }))
    }
}

fn details_of(origin: impl Into<Origin>) -> Option<Box<Details>> {
    Some(Box::new(Details { origin: origin.into(), decide: None, next_retired: None }))
}

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        pub struct $name<T: ?Sized + Pointee>(Inner<T>);

        impl<T: ?Sized + Object<'static>> $name<T> {
            /// Whether it belongs to the heap of `cx`. Using it with another panics.
            pub fn belongs_to<'gc>(&self, cx: &impl Writer<'gc>) -> bool {
                self.0.is_of(cx)
            }
        }

        impl<T: ?Sized + Pointee> Clone for $name<T> {
            fn clone(&self) -> Self {
                Self(Inner { slot: self.0.slot.clone(), ..self.0 })
            }
        }

        impl<T: ?Sized + Pointee> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

handles! {
    /// Keeps an object alive from outside the heap. It can go to any thread, and outlive the heap.
    ///
    /// `T` is written with the brand `'static`, as in `Handle<Node<'static>>`.
    ///
    /// ```
    /// # use kernel_gc::prelude::*;
    /// let heap = Heap::new();
    /// let answer: Handle<i32> = heap.enter(|s| Handle::named(s, s.alloc(42), "answer"));
    /// heap.collect();
    /// assert_eq!(heap.enter(|s| *answer.get(s)), 42);
    /// ```
    Handle;

    /// A [`Handle`] that also gives the object's address, for foreign code.
    PinnedHandle;

    /// Finds an object from outside the heap, without keeping it alive.
    ///
    /// ```
    /// # use kernel_gc::{prelude::*, WeakHandle, Weakness};
    /// let heap = Heap::new();
    /// let weak = heap.enter(|s| WeakHandle::new(s, s.alloc(42), Weakness::Short));
    /// heap.collect();
    /// assert!(heap.enter(|s| weak.upgrade(s).is_none()));
    /// ```
    WeakHandle;

    /// A handle that is strong or weak at the embedder's word, to bridge to reference counting.
    /// The `toggle_bridge` example shows how.
    ToggleRef;
}

impl<T: ?Sized + Object<'static>> Handle<T> {
    /// A handle with no name.
    #[inline]
    pub fn new<'gc, U>(cx: &impl Writer<'gc>, gc: Gc<'gc, U>) -> Self
    where
        U: ?Sized + Object<'gc, Rebranded<'static> = T> + Pointee<Pointer = T::Pointer>,
    {
        Self(Inner::new(cx, gc, HandleKind::Strong, None))
    }

    /// A handle that profilers show by a name, or by a whole [`Origin`].
    pub fn named<'gc, U>(cx: &impl Writer<'gc>, gc: Gc<'gc, U>, origin: impl Into<Origin>) -> Self
    where
        U: ?Sized + Object<'gc, Rebranded<'static> = T> + Pointee<Pointer = T::Pointer>,
    {
        Self(Inner::new(cx, gc, HandleKind::Strong, details_of(origin)))
    }

    /// The object.
    #[inline]
    #[track_caller]
    pub fn get<'gc>(&self, cx: &impl Writer<'gc>) -> Gc<'gc, T::Rebranded<'gc>> {
        self.0.get(cx).expect("a strong handle is never cleared")
    }
}

impl<T: ?Sized + Object<'static>> PinnedHandle<T> {
    /// A handle that profilers show as pinned, by a name or by a whole [`Origin`].
    pub fn new<'gc, U>(cx: &impl Writer<'gc>, gc: Gc<'gc, U>, origin: impl Into<Origin>) -> Self
    where
        U: ?Sized + Object<'gc, Rebranded<'static> = T> + Pointee<Pointer = T::Pointer>,
    {
        Self(Inner::new(cx, gc, HandleKind::Pinned, details_of(origin)))
    }

    /// The object.
    #[track_caller]
    pub fn get<'gc>(&self, cx: &impl Writer<'gc>) -> Gc<'gc, T::Rebranded<'gc>> {
        self.0.get(cx).expect("a strong handle is never cleared")
    }

    /// The address of the value, or of a slice's first element. It is valid while this handle and
    /// the heap both live.
    #[track_caller]
    pub fn address<'gc>(&self, cx: &impl Writer<'gc>) -> NonNull<u8> {
        NonNull::from(&*self.get(cx)).cast()
    }
}

impl<T: ?Sized + Object<'static>> WeakHandle<T> {
    /// A handle that lets go as `weakness` says.
    pub fn new<'gc, U>(cx: &impl Writer<'gc>, gc: Gc<'gc, U>, weakness: Weakness) -> Self
    where
        U: ?Sized + Object<'gc, Rebranded<'static> = T> + Pointee<Pointer = T::Pointer>,
    {
        Self(Inner::new(cx, gc, weakness.kind(), None))
    }

    /// The object, unless a collection has cleared the handle.
    #[track_caller]
    pub fn upgrade<'gc>(&self, cx: &impl Writer<'gc>) -> Option<Gc<'gc, T::Rebranded<'gc>>> {
        self.0.get(cx)
    }
}

impl<T: ?Sized + Object<'static>> ToggleRef<T> {
    /// A handle whose strength `decide` gives, before each collection that could free the object.
    /// It runs with the world stopped, so it must not use the heap or wait for a thread that does.
    /// It is dropped as an object's destructor runs. A weak toggleref tracks resurrection.
    pub fn new<'gc, U>(
        cx: &impl Writer<'gc>,
        gc: Gc<'gc, U>,
        name: &'static str,
        decide: impl Fn() -> Toggle + Send + Sync + 'static,
    ) -> Self
    where
        U: ?Sized + Object<'gc, Rebranded<'static> = T> + Pointee<Pointer = T::Pointer>,
    {
        let origin = Origin::new(RootSource::ToggleRef, name);
        let details = Details { origin, decide: Some(Box::new(decide)), next_retired: None };
        Self(Inner::new(cx, gc, HandleKind::ToggleRef, Some(Box::new(details))))
    }

    /// The object, unless it has been freed or the toggleref was told to [`Drop`](Toggle::Drop).
    #[track_caller]
    pub fn upgrade<'gc>(&self, cx: &impl Writer<'gc>) -> Option<Gc<'gc, T::Rebranded<'gc>>> {
        self.0.get(cx)
    }
}
