//! The real graph. A node keeps its edges in a body, which is any of the cells and containers.

use super::model::Id;
use kernel_gc::{
    Admits, AnyGc, Concrete, Describe, Description, GcAtomic, GcMutex, Local, Mode, Peek, Shared,
    Weak, WeakMap, Weakness, prelude::*, trait_object, unsize,
};
use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

pub type Ref<'gc> = Gc<'gc, Node<'gc>>;
type Slot<'gc> = Option<Ref<'gc>>;

#[derive(Trace)]
#[trace(describe)]
pub struct Node<'gc> {
    pub id: Id,
    body: AnyGc<'gc>,
    obituary: Leaf<Obituary>,
}

impl<'gc> Describe<'gc> for Node<'gc> {
    fn describe(&self, _: &Peek<'gc>, description: &mut Description<'_>) {
        description.class("Node").label(self.id);
    }
}

/// The nodes whose destructors have run.
pub type Dropped = Arc<Mutex<Vec<Id>>>;

struct Obituary(Id, Dropped);

impl Drop for Obituary {
    fn drop(&mut self) {
        self.1.lock().unwrap().push(self.0);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Body {
    /// One edge, fixed at birth, behind a trait object.
    Frozen,
    Atomics(u32),
    LockedMap,
    LockedVec,
    Weak(Weakness),
    LockedWeakMap,
    Cells(u32),
    /// Cells in an object whose size is no multiple of sixteen.
    Triple,
    /// Cells outside the heap's pages.
    BoxedCells,
    Borrowed,
    BoxedBorrowed,
    Vec,
    Map,
    WeakMap,
}

impl Body {
    const SHARED: [Self; 8] = [
        Self::Frozen,
        Self::Atomics(4),
        Self::Atomics(1100),
        Self::LockedMap,
        Self::LockedVec,
        Self::Weak(Weakness::Short),
        Self::Weak(Weakness::Long),
        Self::LockedWeakMap,
    ];
    const LOCAL: [Self; 10] = [
        Self::Cells(3),
        Self::Cells(70),
        Self::Cells(1100),
        Self::Triple,
        Self::BoxedCells,
        Self::Borrowed,
        Self::BoxedBorrowed,
        Self::Vec,
        Self::Map,
        Self::WeakMap,
    ];

    pub fn slots(self) -> u32 {
        match self {
            Self::Frozen => 1,
            Self::Atomics(slots) | Self::Cells(slots) => slots,
            Self::Triple | Self::BoxedCells | Self::Weak(_) => 3,
            _ => 24,
        }
    }

    pub fn is_weak_map(self) -> bool {
        matches!(self, Self::WeakMap | Self::LockedWeakMap)
    }
}

pub trait Holds<'gc> {
    fn target(&self) -> Slot<'gc>;
}
trait_object!('gc, Holds<'gc>);

impl<'gc> Holds<'gc> for Slot<'gc> {
    fn target(&self) -> Slot<'gc> {
        *self
    }
}

type Frozen<'gc> = Gc<'gc, dyn Holds<'gc> + 'gc>;
type Atomic<'gc> = GcAtomic<'gc, Node<'gc>>;
type WeakSlot<'gc> = GcAtomic<'gc, Weak<'gc, Node<'gc>>>;
type Triple<'gc> = [GcCell<Slot<'gc>>; 3];
type Borrowed<'gc> = GcRefCell<'gc, BTreeMap<u32, Ref<'gc>>>;
type LockedMap<'gc> = GcMutex<'gc, BTreeMap<u32, Ref<'gc>>>;
type LockedVec<'gc> = GcMutex<'gc, GcVec<'gc, Slot<'gc>>>;
type Ephemerons<'gc> = WeakMap<'gc, Ref<'gc>>;

/// A mode, with the bodies that it admits.
pub trait Flavor:
    Mode
    + Sized
    + Admits<Node<'static>>
    + Admits<Ref<'static>>
    + Admits<Slot<'static>>
    + Admits<(u32, Ref<'static>)>
    + Admits<Weak<'static, Node<'static>>>
    + Admits<[u64; 8]>
{
    fn bodies() -> Vec<Body>;

    fn body<'s>(s: &Scope<'s, Self>, body: Body, frozen: Slot<'s>) -> AnyGc<'s>;
}

macro_rules! flavor {
    ($mode:ty, $bodies:expr, |$s:ident| $($body:pat => $make:expr,)*) => {
        impl Flavor for $mode {
            fn bodies() -> Vec<Body> {
                $bodies
            }

            fn body<'s>($s: &Scope<'s, Self>, body: Body, frozen: Slot<'s>) -> AnyGc<'s> {
                match body {
                    Body::Frozen => $s.alloc(unsize!($s.alloc(frozen) => dyn Holds<'s>)).into(),
                    Body::Atomics(len) => $s.alloc_with(len as usize, |_| Atomic::new(None)).into(),
                    Body::LockedMap => $s.alloc(LockedMap::default()).into(),
                    Body::LockedVec => $s.alloc(LockedVec::default()).into(),
                    Body::Weak(_) => $s.alloc_with(3, |_| WeakSlot::new(None)).into(),
                    Body::LockedWeakMap => $s.alloc(GcMutex::new(Ephemerons::new())).into(),
                    $($body => $make,)*
                }
            }
        }
    };
}

flavor!(Shared, Body::SHARED.into(), |s| _ => unreachable!("a shared heap does not admit it"),);
flavor!(Local, [&Body::SHARED[..], &Body::LOCAL].concat(), |s|
    Body::Cells(len) => s.alloc_with(len as usize, |_| GcCell::<Slot>::new(None)).into(),
    Body::Triple => s.alloc(Triple::default()).into(),
    Body::BoxedCells => s.alloc(Box::<Triple>::default()).into(),
    Body::Borrowed => s.alloc(Borrowed::default()).into(),
    Body::BoxedBorrowed => s.alloc(Box::<Borrowed>::default()).into(),
    Body::Vec => s.alloc(GcVec::<Slot>::new()).into(),
    Body::Map => s.alloc(GcMap::<u32, Ref>::new()).into(),
    Body::WeakMap => s.alloc(Ephemerons::new()).into(),
);

pub fn make<'s, M: Flavor>(
    s: &Scope<'s, M>,
    id: Id,
    body: Body,
    frozen: Slot<'s>,
    dropped: &Dropped,
) -> Ref<'s> {
    let body = M::body(s, body, frozen);
    s.alloc(Node { id, body, obituary: Leaf(Obituary(id, Arc::clone(dropped))) })
}

fn body<'gc, T: ?Sized + Concrete<'gc>>(cx: &impl Writer<'gc>, node: Ref<'gc>) -> Gc<'gc, T> {
    node.body.downcast(cx).expect("a body keeps its type")
}

/// Reads a slot. In a weak map, that is the entry whose key has this id.
pub fn get<'s, M: Flavor>(s: &mut Scope<'s, M>, node: Ref<'s>, kind: Body, slot: u32) -> Slot<'s> {
    fn entry<'gc>(cx: &impl Writer<'gc>, map: &Ephemerons<'gc>, id: Id) -> Slot<'gc> {
        let has_id = |key: &AnyGc<'gc>| key.downcast::<Node>(cx).expect("keys are nodes").id == id;
        map.get(cx, map.iter(cx).map(|(key, _)| key).find(has_id)?)
    }
    let at = slot as usize;
    match kind {
        Body::Frozen => body::<Frozen>(s, node).target(),
        Body::Atomics(_) => body::<[Atomic]>(s, node)[at].load(s),
        Body::Weak(_) => body::<[WeakSlot]>(s, node)[at].load(s)?.upgrade(s),
        Body::Cells(_) => body::<[GcCell<Slot>]>(s, node)[at].get(s),
        Body::Triple => body::<Triple>(s, node)[at].get(s),
        Body::BoxedCells => body::<Box<Triple>>(s, node)[at].get(s),
        Body::Vec => body::<GcVec<Slot>>(s, node).get(s, at)?,
        Body::Map => body::<GcMap<u32, Ref>>(s, node).get(s, &slot),
        Body::WeakMap => entry(s, &body(s, node), slot),
        _ => s.no_gc(node, |cx, node| {
            out(match kind {
                Body::LockedMap => body::<LockedMap>(cx, node).lock(cx).get(&slot).copied(),
                Body::LockedVec => body::<LockedVec>(cx, node).lock(cx).get(cx, at).flatten(),
                Body::LockedWeakMap => {
                    entry(cx, &body::<GcMutex<Ephemerons>>(cx, node).lock(cx), slot)
                }
                Body::Borrowed => body::<Borrowed>(cx, node).borrow(cx).get(&slot).copied(),
                _ => body::<Box<Borrowed>>(cx, node).borrow(cx).get(&slot).copied(),
            })
        }),
    }
}

/// Writes a slot, or in a weak map the entry under `key`.
pub fn set<'s, M: Flavor>(
    s: &mut Scope<'s, M>,
    node: Ref<'s>,
    kind: Body,
    (slot, key): (u32, Ref<'s>),
    target: Slot<'s>,
) {
    let at = slot as usize;
    match kind {
        Body::Frozen => unreachable!("it cannot change"),
        Body::Atomics(_) => body::<[Atomic]>(s, node)[at].store(s, target),
        Body::Weak(weakness) => {
            let weak = target.map(|target| s.alloc(Weak::try_new(s, target, weakness).unwrap()));
            body::<[WeakSlot]>(s, node)[at].swap(s, weak);
        }
        Body::Cells(_) => body::<[GcCell<Slot>]>(s, node)[at].set(s, target),
        Body::Triple => body::<Triple>(s, node)[at].set(s, target),
        Body::BoxedCells => body::<Box<Triple>>(s, node)[at].set(s, target),
        Body::Vec => set_element(s, &body(s, node), at, target),
        Body::Map => {
            let map = body::<GcMap<u32, Ref>>(s, node);
            match target {
                Some(target) => map.insert(s, slot, target),
                None => map.remove(s, &slot),
            };
        }
        Body::WeakMap => set_ephemeron(s, &body(s, node), key, target),
        _ => s.no_gc((node, key, target), |cx, (node, key, target)| {
            let put = |map: &mut BTreeMap<_, _>| match target {
                Some(target) => _ = map.insert(slot, target),
                None => _ = map.remove(&slot),
            };
            match kind {
                Body::LockedMap => put(&mut body::<LockedMap>(cx, node).lock(cx)),
                Body::LockedVec => {
                    set_element(cx, &body::<LockedVec>(cx, node).lock(cx), at, target)
                }
                Body::LockedWeakMap => {
                    set_ephemeron(cx, &body::<GcMutex<Ephemerons>>(cx, node).lock(cx), key, target)
                }
                Body::Borrowed => put(&mut body::<Borrowed>(cx, node).borrow_mut(cx)),
                _ => put(&mut body::<Box<Borrowed>>(cx, node).borrow_mut(cx)),
            }
            out(())
        }),
    }
}

fn set_element<'gc, M: Flavor>(
    cx: &impl Context<'gc, M>,
    vec: &GcVec<'gc, Slot<'gc>>,
    at: usize,
    target: Slot<'gc>,
) {
    if at < vec.len() {
        vec.set(cx, at, target);
    } else {
        (vec.len()..at).for_each(|_| vec.push(cx, None));
        vec.push(cx, target);
    }
    while vec.len().checked_sub(1).is_some_and(|last| vec.get(cx, last).flatten().is_none()) {
        vec.pop(cx);
    }
}

fn set_ephemeron<'gc, M: Flavor>(
    cx: &impl Context<'gc, M>,
    map: &Ephemerons<'gc>,
    key: Ref<'gc>,
    value: Slot<'gc>,
) {
    match value {
        Some(value) => map.insert(cx, key, value),
        None => map.remove(cx, key),
    };
}
