//! Instances, with hidden classes.
//!
//! An instance is one slice: its [`Shape`], which has its class and the names of its fields, and
//! then their values. It starts with room for as many as others of its class have needed. Objects
//! never move or grow, so one that needs more keeps its fields in an *annex* of the same layout.

use crate::{
    bytecode::Site,
    object::{Class, Members, Name, alloc, find},
    value::Value,
    vm::Roots,
};
use kernel_gc::{AllocError, Keyed, prelude::*};
use std::{iter, num::NonZeroUsize};

/// One odd instance must not make all later ones huge.
const MOST_USUAL_FIELDS: usize = 32;

pub type Instance<'gc> = [Slot<'gc>];

#[derive(Trace)]
#[trace(describe)]
pub struct Slot<'gc>(GcCell<Content<'gc>>);

#[derive(Clone, Copy, Trace)]
enum Content<'gc> {
    Field(Value<'gc>),
    // The first slot has one of the rest.
    Shape(Gc<'gc, Shape<'gc>>),
    MovedTo(Gc<'gc, [Slot<'gc>]>),
    ShapeOfAnnex(Gc<'gc, Shape<'gc>>),
}

static_assertions::assert_eq_size!(Slot, Value);

impl<'gc> Slot<'gc> {
    pub fn is_annex(&self, cx: &impl Reader<'gc>) -> bool {
        matches!(self.0.get(cx), Content::ShapeOfAnnex(_))
    }
}

/// What instances share if they are of one class and got the same fields in the same order.
#[derive(Trace)]
#[trace(describe)]
pub struct Shape<'gc> {
    pub class: Gc<'gc, Class<'gc>>,
    id: u64,
    /// The number of fields, and so the slot of the last.
    len: usize,
    /// The last field, and the shape without it.
    last: Option<(Name<'gc>, Gc<'gc, Self>)>,
    /// The shapes with one field more.
    transitions: Members<'gc, Gc<'gc, Self>>,
}

impl<'gc> Shape<'gc> {
    #[cold]
    fn new(
        cx: &NoGc<'gc>,
        roots: &Roots,
        class: Gc<'gc, Class<'gc>>,
        last: Option<(Name<'gc>, Gc<'gc, Self>)>,
    ) -> Result<Gc<'gc, Self>, AllocError> {
        let (id, len) = (roots.unique_number(), last.map_or(0, |(_, before)| before.len + 1));
        alloc(cx, Self { class, id, len, last, transitions: GcVec::new() })
    }

    /// The fields with their slots, last first.
    fn fields(&self) -> impl Iterator<Item = (Name<'gc>, usize)> {
        iter::successors(self.last, |(_, before)| before.last)
            .zip((1..=self.len).rev())
            .map(|((name, _), slot)| (name, slot))
    }

    pub fn name_at(&self, slot: usize) -> Option<Name<'gc>> {
        self.fields().find(|&(_, at)| at == slot).map(|(name, _)| name)
    }

    #[inline(always)]
    fn slot_of(&self, site: &Site<'gc>) -> Option<NonZeroUsize> {
        match site.field.get() {
            (id, slot) if id == self.id => slot,
            _ => self.search(site),
        }
    }

    #[cold]
    fn search(&self, site: &Site<'gc>) -> Option<NonZeroUsize> {
        let found = self.fields().find(|&(name, _)| Gc::ptr_eq(name, site.name));
        let slot = found.and_then(|(_, slot)| NonZeroUsize::new(slot));
        site.field.set((self.id, slot));
        slot
    }
}

/// An instance's shape and slots, wherever they are.
pub struct Fields<'a, 'gc> {
    pub shape: Gc<'gc, Shape<'gc>>,
    slots: &'a [Slot<'gc>],
}

impl<'a, 'gc> Fields<'a, 'gc> {
    #[inline(always)]
    pub fn of(cx: &impl Reader<'gc>, mut slots: &'a Instance<'gc>) -> Self {
        loop {
            match slots[0].0.get(cx) {
                Content::Shape(shape) => return Self { shape, slots },
                Content::ShapeOfAnnex(shape) => {
                    std::hint::cold_path();
                    return Self { shape, slots };
                }
                Content::MovedTo(annex) => {
                    std::hint::cold_path();
                    slots = Gc::into_ref(annex);
                }
                Content::Field(_) => unreachable!("the first slot is no field"),
            }
        }
    }

    #[inline(always)]
    pub fn get(&self, cx: &NoGc<'gc>, site: &Site<'gc>) -> Option<Value<'gc>> {
        match self.slots[self.shape.slot_of(site)?.get()].0.get(cx) {
            Content::Field(value) => Some(value),
            _ => None,
        }
    }

    /// False if the field is new, and needs [`make_room`] first.
    #[inline(always)]
    pub fn set(&self, cx: &NoGc<'gc>, site: &Site<'gc>, value: Value<'gc>) -> bool {
        let Self { shape, slots } = *self;
        let slot = match shape.slot_of(site) {
            Some(slot) => &slots[slot.get()],
            None => match (find(cx, &shape.transitions, site), slots.get(shape.len + 1)) {
                (Some((_, wider)), Some(free)) => {
                    let head = match slots[0].is_annex(cx) {
                        true => Content::ShapeOfAnnex(wider),
                        false => Content::Shape(wider),
                    };
                    slots[0].0.set(cx, head);
                    free
                }
                _ => return false,
            },
        };
        slot.0.set(cx, Content::Field(value));
        true
    }
}

#[inline(always)]
pub fn new<'gc>(
    cx: &NoGc<'gc>,
    roots: &Roots,
    class: Gc<'gc, Class<'gc>>,
) -> Result<Gc<'gc, Instance<'gc>>, AllocError> {
    let shape = match class.shape.get(cx) {
        Some(shape) => shape,
        None => Shape::new(cx, roots, class, None).inspect(|&it| class.shape.set(cx, Some(it)))?,
    };
    cx.try_alloc_with(1 + class.usual_fields.get(), |slot| {
        Slot(GcCell::new(if slot == 0 {
            Content::Shape(shape)
        } else {
            Content::Field(Value::Nil)
        }))
    })
}

/// Allocates what it takes to give an instance a new field.
#[cold]
pub fn make_room<'gc>(
    cx: &NoGc<'gc>,
    roots: &Roots,
    instance: &Instance<'gc>,
    site: &Site<'gc>,
) -> Result<(), AllocError> {
    let Fields { shape, slots } = Fields::of(cx, instance);
    if find(cx, &shape.transitions, site).is_none() {
        let wider = Shape::new(cx, roots, shape.class, Some((site.name, shape)))?;
        shape.transitions.try_push(cx, Keyed { key: site.name, value: wider })?;
        shape.class.usual_fields.update(|usual| usual.max(wider.len).min(MOST_USUAL_FIELDS));
    }
    if slots.len() == shape.len + 1 {
        let annex = cx.try_alloc_with(2 * slots.len(), |slot| {
            Slot(GcCell::new(match slots.get(slot) {
                _ if slot == 0 => Content::ShapeOfAnnex(shape),
                Some(field) => field.0.replace(cx, Content::Field(Value::Nil)),
                None => Content::Field(Value::Nil),
            }))
        })?;
        instance[0].0.set(cx, Content::MovedTo(annex));
    }
    Ok(())
}
