//! Which threads may use a heap, and so which types it can hold.

/// How a heap relates to threads: [`Local`], [`Movable`] or [`Shared`].
pub trait Mode: sealed::Mode + 'static {}

/// The heap stays on the thread that made it, and holds any type.
#[derive(Debug)]
pub enum Local {}

/// The heap can move to another thread between scopes, and holds types that are `Send`.
#[derive(Debug)]
pub enum Movable {}

/// Many threads use the heap at once. It holds types that are `Send` and `Sync`, so its cells are
/// [`GcAtomic`](crate::GcAtomic) and [`GcMutex`](crate::GcMutex).
#[derive(Debug)]
pub enum Shared {}

impl Mode for Local {}
impl Mode for Movable {}
impl Mode for Shared {}

/// A heap of this mode can hold a `T`, which is written with the brand `'static`.
///
/// A [`Gc`](crate::Gc) in `T` never stands in the way: its target was admitted in its own right.
pub trait Admits<T: ?Sized>: Mode + sealed::Admits<T> {}

impl<M: Mode + sealed::Admits<T>, T: ?Sized> Admits<T> for M {}

pub(crate) mod sealed {
    pub trait Mode {
        const SHARED: bool = false;
    }

    impl Mode for super::Local {}
    impl Mode for super::Movable {}
    impl Mode for super::Shared {
        const SHARED: bool = true;
    }

    pub trait Admits<T: ?Sized> {}

    impl<T: ?Sized> Admits<T> for super::Local {}
    impl<T: ?Sized + Send> Admits<T> for super::Movable {}
    impl<T: ?Sized + Send + Sync> Admits<T> for super::Shared {}
}
