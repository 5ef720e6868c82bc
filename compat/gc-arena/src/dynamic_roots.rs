//! Roots that can be held outside the arena.

use crate::{Collect, Collection, Gc, Mutation, Root, Rootable};
use std::{
    cell::RefCell,
    error::Error,
    fmt, mem, ptr,
    rc::{Rc, Weak},
};

/// Keeps the values of [`DynamicRoot`]s alive, for as long as it is alive itself.
#[derive(Clone, Copy)]
pub struct DynamicRootSet<'gc>(Gc<'gc, StashedRoots<'gc>>);

struct StashedRoots<'gc> {
    /// Handles share it, so no later set can have its address.
    identity: Rc<()>,
    values: RefCell<Vec<Weak<dyn Collect + 'gc>>>,
}

/// A counted handle to a value in a [`DynamicRootSet`]. It has no brand, so it can be kept anywhere.
/// The value is dropped with its last handle.
pub struct DynamicRoot<R: for<'gc> Rootable<'gc>> {
    set: Rc<()>,
    value: Rc<Root<'static, R>>,
}

/// A [`DynamicRoot`] was given to another set than its own.
#[derive(Debug)]
pub struct MismatchedRootSet(());

impl<'gc> DynamicRootSet<'gc> {
    /// An empty set.
    pub fn new(mc: &Mutation<'gc>) -> Self {
        Self(Gc::new(mc, StashedRoots { identity: Rc::new(()), values: RefCell::default() }))
    }

    /// Puts `root` in the set.
    pub fn stash<R: for<'a> Rootable<'a>>(
        &self,
        mc: &Mutation<'gc>,
        root: Root<'gc, R>,
    ) -> DynamicRoot<R> {
        let value = Rc::new(root);
        let mut values = Gc::write(mc, self.0).values.borrow_mut();
        // Stashing makes no debt, so a collection may never come to prune the list.
        if values.len() == values.capacity() {
            values.retain(|value| value.strong_count() > 0);
            let kept = values.len();
            values.reserve(kept);
        }
        values.push(Rc::<Root<'gc, R>>::downgrade(&value));
        // SAFETY: only the brand changes (F1). `try_fetch` gives it back, for this set alone.
        let value = unsafe { mem::transmute::<Rc<Root<'gc, R>>, Rc<Root<'static, R>>>(value) };
        DynamicRoot { set: Rc::clone(&self.0.identity), value }
    }

    /// Borrows a handle's value.
    ///
    /// # Panics
    /// If the handle is from another set.
    #[inline]
    #[track_caller]
    pub fn fetch<'a, R: for<'r> Rootable<'r>>(&self, root: &'a DynamicRoot<R>) -> &'a Root<'gc, R> {
        match self.try_fetch(root) {
            Ok(value) => value,
            Err(error) => panic!("{error}"),
        }
    }

    /// Borrows a handle's value, unless the handle is from another set.
    #[inline]
    pub fn try_fetch<'a, R: for<'r> Rootable<'r>>(
        &self,
        root: &'a DynamicRoot<R>,
    ) -> Result<&'a Root<'gc, R>, MismatchedRootSet> {
        // SAFETY: this set is alive, so it has kept the value's pointers alive in this arena.
        self.contains(root).then(|| unsafe { &*root.as_ptr() }).ok_or(MismatchedRootSet(()))
    }

    /// Whether the handle is from this set.
    #[inline]
    pub fn contains<R: for<'r> Rootable<'r>>(&self, root: &DynamicRoot<R>) -> bool {
        Rc::ptr_eq(&self.0.identity, &root.set)
    }
}

// SAFETY: it shows its one pointer.
unsafe impl Collect for DynamicRootSet<'_> {
    #[inline]
    fn trace(&self, cc: &Collection) {
        self.0.trace(cc);
    }
}

// SAFETY: it shows every value that has a handle, and `stash` runs the barrier.
unsafe impl Collect for StashedRoots<'_> {
    fn trace(&self, cc: &Collection) {
        self.values
            .borrow_mut()
            .retain(|value| value.upgrade().map(|value| value.trace(cc)).is_some());
    }
}

impl<R: for<'gc> Rootable<'gc>> DynamicRoot<R> {
    /// The value's address, which holds while any of its handles lives. The brand is the caller's
    /// choice, and the value's own pointers dangle once its set has been collected.
    #[inline]
    pub fn as_ptr<'gc>(&self) -> *const Root<'gc, R> {
        ptr::from_ref::<Root<'static, R>>(&self.value).cast()
    }
}

impl<R: for<'gc> Rootable<'gc>> Clone for DynamicRoot<R> {
    fn clone(&self) -> Self {
        Self { set: Rc::clone(&self.set), value: Rc::clone(&self.value) }
    }
}

impl fmt::Display for MismatchedRootSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("this dynamic root was stashed in another root set")
    }
}

impl Error for MismatchedRootSet {}
