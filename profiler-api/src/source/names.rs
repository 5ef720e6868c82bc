//! Interned class names, field names and stacks. They live as long as their base.

use alloc::vec::Vec;
use core::hash::{BuildHasher, Hash};

use bumpalo::Bump;
use hashbrown::{DefaultHashBuilder, HashTable};
use self_cell::self_cell;

use crate::{Class, ClassId, Frame, Stack, StackId};

/// Names an interned field name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NameId(pub(crate) u32);

/// Slices in an arena, numbered in order of arrival.
struct Table<T> {
    items: Vec<T>,
    numbers: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl<T: Hash> Table<T> {
    fn new() -> Self {
        Self { items: Vec::new(), numbers: HashTable::new(), hasher: DefaultHashBuilder::default() }
    }

    fn reserve(&mut self, more: usize) {
        self.items.reserve(more);
        self.numbers.reserve(more, |&n| self.hasher.hash_one(&self.items[n as usize]));
    }

    /// The number of the item that hashes as `key` does and that `is_key` accepts.
    fn intern(
        &mut self,
        key: impl Hash,
        is_key: impl Fn(&T) -> bool,
        store: impl FnOnce() -> T,
    ) -> u32 {
        let hash = self.hasher.hash_one(key);
        if let Some(&number) = self.numbers.find(hash, |&n| is_key(&self.items[n as usize])) {
            return number;
        }
        let number = self.items.len() as u32;
        self.items.push(store());
        self.numbers
            .insert_unique(hash, number, |&n| self.hasher.hash_one(&self.items[n as usize]));
        number
    }
}

impl<'a> Table<&'a str> {
    fn intern_text(&mut self, arena: &'a Bump, text: &str) -> u32 {
        self.intern(text, |&other| other == text, || arena.alloc_str(text))
    }
}

struct Tables<'a> {
    classes: Table<&'a str>,
    /// Field names, and the text in frames.
    texts: Table<&'a str>,
    stacks: Table<&'a [Frame<'a>]>,
}

self_cell!(
    struct Store {
        owner: Bump,
        #[covariant]
        dependent: Tables,
    }
);

/// A base's names. Interning the same thing again gives the same id and allocates nothing.
pub struct Names(Store);

impl Names {
    pub(crate) fn new() -> Self {
        let tables = || Tables { classes: Table::new(), texts: Table::new(), stacks: Table::new() };
        Self(Store::new(Bump::new(), |_| tables()))
    }

    /// Makes room for a scan to meet new classes without allocating.
    pub(crate) fn reserve(&mut self) {
        const CLASSES: usize = 64;
        const BYTES: usize = 4096;
        self.0.with_dependent_mut(|arena, tables| {
            tables.classes.reserve(CLASSES);
            // Dropping the arena's last allocation hands its bytes back.
            drop(bumpalo::collections::Vec::<u8>::with_capacity_in(BYTES, arena));
        });
    }

    /// The id of the Rust type or runtime class with this name.
    pub fn intern_class(&mut self, name: &str) -> ClassId {
        ClassId::new(
            self.0.with_dependent_mut(|arena, tables| tables.classes.intern_text(arena, name)),
        )
    }

    /// The id of a field's name, for [`EdgeSlot::Interned`](super::EdgeSlot::Interned).
    pub fn intern_name(&mut self, name: &str) -> NameId {
        NameId(self.0.with_dependent_mut(|arena, tables| tables.texts.intern_text(arena, name)))
    }

    /// The id of a stack, given innermost frame first.
    pub fn intern_stack(&mut self, frames: &[Frame<'_>]) -> StackId {
        StackId::new(self.0.with_dependent_mut(|arena, Tables { texts, stacks, .. }| {
            let mut keep = |text: &str| {
                let number = texts.intern_text(arena, text);
                texts.items[number as usize]
            };
            let copy = |frame: &Frame<'_>| match *frame {
                Frame::Runtime { function, file, line } => {
                    Frame::Runtime { function: keep(function), file: keep(file), line }
                }
                Frame::Native { module, offset, build } => {
                    Frame::Native { module: keep(module), offset, build }
                }
            };
            let store = || &*arena.alloc_slice_fill_iter(frames.iter().map(copy));
            stacks.intern(frames, |&other| other == frames, store)
        }))
    }

    /// The class with this id. One that was never interned is called `?`.
    #[inline]
    pub fn class(&self, id: ClassId) -> Class<'_> {
        Class { id, name: self.classes().get(id.index()).unwrap_or(&"?") }
    }

    /// The stack with this id. One that was never interned is empty.
    pub fn stack(&self, id: StackId) -> Stack<'_> {
        let frames = self.0.borrow_dependent().stacks.items.get(id.index());
        Stack { id, frames: frames.copied().unwrap_or_default() }
    }

    #[inline]
    pub(crate) fn name(&self, id: NameId) -> &str {
        self.0.borrow_dependent().texts.items.get(id.0 as usize).unwrap_or(&"?")
    }

    /// Every class's name, by id.
    #[inline]
    pub(crate) fn classes(&self) -> &[&str] {
        &self.0.borrow_dependent().classes.items
    }
}
