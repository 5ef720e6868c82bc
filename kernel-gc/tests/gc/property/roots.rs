//! The real roots, of every kind.

use super::{
    model::{Edge, Hold},
    nodes::{Flavor, Node, Ref},
};
use kernel_gc::{
    Ephemeron, Origin, PinnedHandle, RootSource, Toggle, ToggleRef, WeakHandle, Weakness,
    prelude::*,
    raw::{self, RawGc, Registration, RootProvider},
};
use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

pub enum Root {
    Handle(Handle<Node<'static>>, RootSource),
    Pinned(PinnedHandle<Node<'static>>),
    Weak(WeakHandle<Node<'static>>),
    Toggle(ToggleRef<Node<'static>>, Arc<AtomicBool>),
    Ephemeron(Handle<Ephemeron<'static, Ref<'static>>>),
    Provided(RawGc, Registration),
}

struct Provider(RawGc);

// SAFETY: its one root never changes, and it keeps that alive itself.
unsafe impl RootProvider for Provider {
    fn roots(&mut self, visit: &mut dyn FnMut(RawGc)) {
        visit(self.0);
    }
}

impl Root {
    pub const KINDS: usize = 9;

    pub fn new<'s, M: Flavor>(
        s: &Scope<'s, M>,
        kind: usize,
        key: Ref<'s>,
        node: Ref<'s>,
    ) -> (Self, Edge) {
        let handle = |source| Self::Handle(Handle::named(s, node, Origin::new(source, "")), source);
        let weak =
            |weakness| (Self::Weak(WeakHandle::new(s, node, weakness)), Hold::Weak(weakness));
        let (root, hold) = match kind {
            0 => (handle(RootSource::Handle), Hold::Strong),
            1 => (handle(RootSource::Static), Hold::Strong),
            2 => (handle(RootSource::ThreadStatic), Hold::Strong),
            3 => (Self::Pinned(PinnedHandle::new(s, node, "")), Hold::Strong),
            4 => weak(Weakness::Short),
            5 => weak(Weakness::Long),
            6 => {
                let strong = Arc::new(AtomicBool::new(true));
                let word = Arc::clone(&strong);
                let decide = move || if word.load(Relaxed) { Toggle::Strong } else { Toggle::Weak };
                (Self::Toggle(ToggleRef::new(s, node, "", decide), strong), Hold::Strong)
            }
            7 => {
                let pair = Ephemeron::new(s, key, node);
                (Self::Ephemeron(Ephemeron::handle(pair, s)), Hold::While(key.id))
            }
            _ => {
                let object = Gc::erase(node).into_raw();
                let origin = Origin::new(RootSource::External, "");
                // SAFETY: the node is of this heap.
                let id = unsafe { raw::add_roots(s, origin, Provider(object)) };
                (Self::Provided(object, id), Hold::Strong)
            }
        };
        (root, Edge { target: node.id, hold })
    }

    pub fn get<'s, M: Flavor>(&self, s: &Scope<'s, M>) -> Option<Ref<'s>> {
        match self {
            Self::Handle(handle, _) => Some(handle.get(s)),
            Self::Pinned(handle) => Some(handle.get(s)),
            Self::Weak(handle) => handle.upgrade(s),
            Self::Toggle(handle, _) => handle.upgrade(s),
            Self::Ephemeron(handle) => handle.get(s).value(s),
            // SAFETY: its provider keeps it alive.
            Self::Provided(object, _) => unsafe { raw::root(s, *object) }.downcast(s),
        }
    }

    /// Turns a toggleref from strong to weak or back, and tells how it holds its target now.
    pub fn toggle(&self) -> Option<Hold> {
        let Self::Toggle(_, strong) = self else { return None };
        Some(if strong.fetch_not(Relaxed) { Hold::Weak(Weakness::Long) } else { Hold::Strong })
    }

    pub fn source(&self) -> RootSource {
        match self {
            Self::Handle(_, source) => *source,
            Self::Pinned(_) | Self::Weak(_) => RootSource::Handle,
            Self::Toggle(..) => RootSource::ToggleRef,
            Self::Ephemeron(_) => RootSource::Ephemeron,
            Self::Provided(..) => RootSource::External,
        }
    }

    pub fn release<M: Flavor>(self, s: &Scope<'_, M>) {
        if let Self::Provided(_, id) = self {
            // SAFETY: it is of this heap, and the only copy of its pointer goes with it.
            unsafe { raw::remove(s, id) };
        }
    }
}
