//! Turns operations back into a scan, and checks them as it goes.

use super::*;
use crate::source::{Description, Edge, EdgeRecord, EdgeSlot, ObjectInfo, Scan, Text};
use crate::wire::capture::Classes;
use crate::wire::{Malformed, Wire};
use crate::{ClassId, ObjectId, Strength};

const NO_TEMPLATE: Malformed = Malformed("an edge is like one that the chunk does not have");

struct Reader<'a, 's> {
    input: &'a [u8],
    scan: &'a mut Scan<'s>,
    classes: &'a mut Classes,
    index_bound: u64,
    width: usize,
    /// Keeps `width` bytes of a word.
    mask: u64,
    /// The last object, with the base's id for its type once `typed`.
    last: ObjectInfo,
    typed: bool,
    position: usize,
    index: u64,
    offset: u32,
    templates: [EdgeRecord; TEMPLATES],
}

/// Gives `scan` one chunk's objects and edges, and adds to `objects` how many objects those were.
pub(crate) fn read_objects(
    mut input: &[u8],
    index_bound: u64,
    classes: &mut Classes,
    scan: &mut Scan<'_>,
    objects: &mut u64,
) -> Result<(), Malformed> {
    let width = input.split_off_first().map_or(0, |&width| usize::from(width));
    if !(1..=size_of::<u64>()).contains(&width) {
        return Err(Malformed::RANGE);
    }
    let mut reader = Reader {
        input,
        scan,
        classes,
        index_bound,
        width,
        mask: u64::MAX >> (64 - 8 * width),
        last: ObjectInfo { id: ObjectId::new(0), rust_type: ClassId::new(0), size: 0, birth: 0 },
        typed: false,
        position: 0,
        index: 0,
        offset: 0,
        templates: Default::default(),
    };
    while let Some(&operation) = reader.input.split_off_first() {
        match operation {
            ..OBJECT => reader.repeat(operation)?,
            OBJECT..LIKE_TEMPLATE => reader.object(operation)?,
            _ if *objects == 0 => return Err(Malformed("an edge comes before any object")),
            LIKE_TEMPLATE => reader.like_template()?,
            EDGE.. => reader.edge(operation)?,
            _ => return Err(Malformed("unknown operation in a scan")),
        }
        *objects += u64::from(operation < LIKE_TEMPLATE);
        if operation < OBJECT {
            *objects += reader.more_repeats()?;
        }
    }
    Ok(())
}

impl<'a> Reader<'a, '_> {
    #[inline(always)]
    fn take<T: Wire<'a>>(&mut self) -> Result<T, Malformed> {
        T::take(&mut self.input)
    }

    #[inline(always)]
    fn checked(&self, id: u64) -> Result<ObjectId, Malformed> {
        if id < self.index_bound { Ok(ObjectId::new(id)) } else { Err(Malformed::PAST_BOUND) }
    }

    #[inline(always)]
    fn target(&mut self) -> Result<ObjectId, Malformed> {
        let word = match self.input.first_chunk() {
            Some(word) => *word,
            None => core::array::from_fn(|at| self.input.get(at).copied().unwrap_or(0)),
        };
        self.input = self.input.get(self.width..).ok_or(Malformed::SHORT)?;
        self.checked(u64::from_le_bytes(word) & self.mask)
    }

    /// Moves `last` on to the next object.
    #[inline(always)]
    fn advance(&mut self, step: u64) -> Result<(), Malformed> {
        self.last.id = self.checked(self.last.id.get().wrapping_add(step))?;
        self.position = 0;
        if !self.typed {
            self.set_type(ClassId::new(0))?;
        }
        Ok(())
    }

    fn set_type(&mut self, recorded: ClassId) -> Result<(), Malformed> {
        self.last.rust_type = self.classes.resolve(recorded, self.scan.names())?;
        self.typed = true;
        Ok(())
    }

    #[inline(always)]
    fn repeat(&mut self, operation: u8) -> Result<(), Malformed> {
        self.advance(u64::from(operation) & REPEAT_MAX_STEP)?;
        self.scan.object(self.last);
        (0..operation >> REPEAT_EDGES_SHIFT).try_for_each(|_| self.like_template())
    }

    /// Reads on after a repeat for as long as more follow, short of the chunk's last bytes, and says
    /// how many. Its state stays in registers, and each object has one bounds check.
    #[inline(never)]
    fn more_repeats(&mut self) -> Result<u64, Malformed> {
        let Self { mut input, mut last, mut position, mask, index_bound, .. } = *self;
        let (width, mut objects) = (self.width.min(size_of::<u64>()), 0);
        // The repeat before has proved this many templates real.
        let known = position;
        while let Some(room @ &[operation @ ..OBJECT, ..]) = input.first_chunk::<REPEAT_ROOM>()
            && let count = usize::from(operation >> REPEAT_EDGES_SHIFT)
            && count <= known
        {
            last.id =
                ObjectId::new(last.id.get().wrapping_add(u64::from(operation) & REPEAT_MAX_STEP));
            if last.id.get() >= index_bound {
                return Err(Malformed::PAST_BOUND);
            }
            let edges = self.scan.object_with_edges(last, count);
            for (at, (edge, template)) in
                edges.iter_mut().zip(&self.templates[..REPEAT_MAX_EDGES]).enumerate()
            {
                let word =
                    room[1 + at * width..].first_chunk().expect("the room is for eight each");
                let target = u64::from_le_bytes(*word) & mask;
                if target >= index_bound {
                    return Err(Malformed::PAST_BOUND);
                }
                *edge = EdgeRecord { target: ObjectId::new(target), ..*template };
            }
            (input, position) = (&input[1 + count * width..], count);
            objects += 1;
        }
        (self.input, self.last, self.position) = (input, last, position);
        Ok(objects)
    }

    #[inline(always)]
    fn like_template(&mut self) -> Result<(), Malformed> {
        let target = self.target()?;
        let template = self.templates.get(self.position).filter(|edge| edge.is_real());
        self.scan.edge_like(template.ok_or(NO_TEMPLATE)?, target);
        self.position += 1;
        Ok(())
    }

    fn object(&mut self, fields: u8) -> Result<(), Malformed> {
        let step = self.take::<i64>()?;
        if fields & HAS_TYPE != 0 {
            let recorded = self.take()?;
            self.set_type(recorded)?;
        }
        self.advance(step.cast_unsigned())?;
        if fields & HAS_SIZE != 0 {
            self.last.size = self.take()?;
        }
        if fields & HAS_BIRTH != 0 {
            self.last.birth = Some(self.take()?).filter(|_| self.scan.wants_births()).unwrap_or(0);
        }
        if fields & HAS_DETAILS != 0 {
            let (class, (external_bytes, helper)) = self.take()?;
            let (label, (length, capacity)) = self.take::<(Option<&str>, _)>()?;
            if self.scan.wants_descriptions() {
                let class = Some(self.classes.resolve(class, self.scan.names())?);
                let label = label.map(Text::Str);
                let details =
                    Description { class, external_bytes, helper, label, length, capacity };
                self.scan.described_object(self.last, &details);
                return Ok(());
            }
        }
        self.scan.object(self.last);
        Ok(())
    }

    fn edge(&mut self, operation: u8) -> Result<(), Malformed> {
        let slot = match operation & SLOT_MASK {
            UNNAMED => EdgeSlot::Unnamed,
            FIELD => {
                let name = self.take()?;
                EdgeSlot::Interned(self.scan.names().intern_name(name))
            }
            PROPERTY => EdgeSlot::Property(Text::Str(self.take()?)),
            INDEX => {
                self.index = self.index.wrapping_add_signed(self.take()?);
                EdgeSlot::Index(self.index)
            }
            ENTRY => EdgeSlot::Entry(Some(Text::Str(self.take()?))),
            WITHHELD_ENTRY => EdgeSlot::Entry(None),
            KEY => EdgeSlot::Key,
            _ => return Err(Malformed("unknown kind of slot")),
        };
        if operation & HAS_OFFSET != 0 {
            self.offset = self.offset.wrapping_add(self.take::<i64>()? as u32);
        }
        let offset = (operation & HAS_OFFSET != 0).then_some(self.offset);
        let strength = match operation & (WEAK | EPHEMERON) {
            0 => Strength::Strong,
            WEAK => Strength::Weak,
            EPHEMERON => Strength::Ephemeron { key: self.target()? },
            _ => return Err(Malformed("unknown strength")),
        };
        let target = self.target()?;
        self.scan.edge(Edge { target, slot, offset, strength });
        if makes_template(operation) && self.position < TEMPLATES {
            self.templates[self.position] = self.scan.last_edge();
        }
        self.position += 1;
        Ok(())
    }
}
