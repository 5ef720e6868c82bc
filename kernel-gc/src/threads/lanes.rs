//! How a mutator finds a type's cursors in a few instructions, with no statics.
//!
//! A type has two places in a small table, by hashes that the compiler works out. The fast path
//! looks at the first. A lane that is in neither comes from a hash map, and takes one.

use super::mutator::Mutator;
use crate::{
    memory::{
        cursor::Cursor,
        kind::{KindId, LARGE_CLASS},
        space::Space,
    },
    raw::{StaticType, erased::ErasedType},
};
use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::{
    any::TypeId,
    cell::{Cell, RefCell},
    hash::{Hash, Hasher},
    ptr::NonNull,
};
use hashbrown::HashMap;

/// Enough that most of a few hundred types have a place to themselves.
const RECENT: usize = if cfg!(target_os = "none") { 256 } else { 1024 };

/// One thread's cursors for one type.
#[repr(C)]
pub(crate) struct Lane {
    rust_type: TypeId,
    /// For a type of fixed size.
    pub cursor: Cursor,
    /// For a slice, by size class.
    pub classes: Box<[Cursor]>,
}

impl Lane {
    fn new(space: &Space, first: KindId, rust_type: TypeId) -> Self {
        let cursor = |class| Cursor::new(first.class(class), space.kind(first.class(class)));
        let classes = if space.kind(first).is_slice() { LARGE_CLASS + 1 } else { 0 };
        Self { rust_type, cursor: cursor(0), classes: (0..classes).map(cursor).collect() }
    }

    #[inline]
    pub fn has_kind(&self, kind: KindId) -> bool {
        usize::from(kind.0.wrapping_sub(self.cursor.kind.0)) < self.classes.len().max(1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Rust(TypeId),
    Raw(KindId),
}

/// The lanes are leaked boxes, which `drop` takes back.
pub(crate) struct Lanes {
    recent: [Cell<NonNull<Lane>>; RECENT],
    /// The lane that matches no type, with which `recent` starts.
    nobody: NonNull<Lane>,
    all: RefCell<HashMap<Key, NonNull<Lane>>>,
    /// Counts the searches that the first place has not ended.
    misses: Cell<u8>,
    /// The cursors that hold a span.
    active: RefCell<Vec<NonNull<Cursor>>>,
}

impl Lanes {
    pub fn new() -> Self {
        let nobody = Lane {
            rust_type: TypeId::of::<Key>(),
            cursor: Cursor::default(),
            classes: Box::new([]),
        };
        let nobody = NonNull::from(Box::leak(Box::new(nobody)));
        Self {
            recent: core::array::from_fn(|_| Cell::new(nobody)),
            nobody,
            all: RefCell::default(),
            misses: Cell::new(0),
            active: RefCell::default(),
        }
    }

    #[inline(always)]
    fn recent(&self, index: usize) -> &Lane {
        // SAFETY: a lane lives as long as `self`.
        unsafe { self.recent[index % RECENT].get().as_ref() }
    }

    /// The lane of `T`, unless it has to be looked for.
    #[inline(always)]
    pub fn recent_for<T: 'static>(&self) -> Option<&Lane> {
        self.recent_by_id(TypeId::of::<T>())
    }

    #[inline(always)]
    pub fn recent_by_id(&self, id: TypeId) -> Option<&Lane> {
        Some(self.recent(places_of(id)[0])).filter(|lane| lane.rust_type == id)
    }

    /// `cursor` belongs to one of these lanes.
    pub fn activate(&self, cursor: &Cursor) {
        self.active.borrow_mut().push(cursor.into());
    }

    pub fn for_each_active(&self, mut visit: impl FnMut(&Cursor)) {
        // SAFETY: a cursor lives as long as its lane, and so as `self`.
        self.active.borrow().iter().for_each(|cursor| visit(unsafe { cursor.as_ref() }));
    }

    /// Gives up every span. The runs must have been closed.
    pub fn abandon_spans(&self) {
        self.for_each_active(Cursor::abandon);
        self.active.borrow_mut().clear();
    }
}

impl Drop for Lanes {
    fn drop(&mut self) {
        for lane in self.all.get_mut().values().chain([&self.nobody]) {
            // SAFETY: each lane is a leaked box, and comes here once.
            drop(unsafe { Box::from_raw(lane.as_ptr()) });
        }
    }
}

/// Folds to a constant.
#[inline(always)]
fn places_of(id: TypeId) -> [usize; 2] {
    struct Bits(u64);
    impl Hasher for Bits {
        #[inline(always)]
        fn write_u64(&mut self, bits: u64) {
            self.0 ^= bits;
        }

        fn write(&mut self, bytes: &[u8]) {
            bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
        }

        #[inline(always)]
        fn finish(&self) -> u64 {
            self.0
        }
    }
    let mut bits = Bits(0);
    id.hash(&mut bits);
    [bits.finish() as usize, (bits.finish() >> 32) as usize]
}

impl Mutator {
    #[inline(always)]
    pub(crate) fn lane<T: StaticType>(&self) -> &Lane {
        self.lanes
            .recent_for::<T>()
            .unwrap_or_else(|| self.find_lane_by_id(TypeId::of::<T>(), &|| Arc::new(T::INSTANCE)))
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn find_lane_by_id(
        &self,
        id: TypeId,
        make: &dyn Fn() -> Arc<dyn ErasedType>,
    ) -> &Lane {
        let places = places_of(id);
        self.lanes.misses.update(|misses| misses.wrapping_add(1));
        // Now and then it takes the first place all the same, lest an idle type keep that.
        let (second, stays) = (self.lanes.recent(places[1]), self.lanes.misses.get() != 0);
        if second.rust_type == id && stays {
            return second;
        }
        self.find_lane(Key::Rust(id), places, &|space| space.rust_type(id, make))
    }

    /// The lane of a type that was defined at run time.
    #[inline]
    pub(crate) fn raw_lane(&self, first: KindId) -> &Lane {
        match self.lanes.recent(first.0.into()) {
            lane if lane.cursor.kind == first => lane,
            _ => self.find_lane(Key::Raw(first), [first.0.into(); 2], &|_| first),
        }
    }

    #[cold]
    fn find_lane(
        &self,
        key: Key,
        places: [usize; 2],
        kind: &dyn Fn(&mut Space) -> KindId,
    ) -> &Lane {
        let mut all = self.lanes.all.borrow_mut();
        let lane = *all.entry(key).or_insert_with(|| {
            let space = &mut self.core.lock().space;
            let rust_type = if let Key::Rust(id) = key { id } else { TypeId::of::<Key>() };
            let first = kind(space);
            Box::leak(Box::new(Lane::new(space, first, rust_type))).into()
        });
        let is_free = |&at: &usize| self.lanes.recent(at).cursor.kind == KindId::NONE;
        let evicted = places[usize::from(self.lanes.misses.get() % 2)];
        let index = places.into_iter().find(is_free).unwrap_or(evicted);
        self.lanes.recent[index % RECENT].set(lane);
        self.lanes.recent(index)
    }
}
