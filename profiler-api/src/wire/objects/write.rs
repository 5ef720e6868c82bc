//! Turns a scan's batches into operations.

use alloc::vec::Vec;

use super::*;
use crate::source::{EdgeRecord, Filled, ObjectRecord};
use crate::wire::Wire;
use crate::wire::chunk::ChunkBuffer;
use crate::{ObjectId, Slot, Strength};

/// What the reader of the current chunk remembers.
#[derive(Default)]
pub(crate) struct ObjectWriter {
    /// Bytes in a target.
    width: usize,
    last: ObjectRecord,
    /// Edges of `last` written in this chunk.
    position: usize,
    index: u64,
    offset: u32,
    templates: [EdgeRecord; TEMPLATES],
}

impl ObjectWriter {
    /// Begins a chunk whose ids are all below `index_bound`.
    pub fn begin(index_bound: u64, out: &mut Vec<u8>) -> Self {
        let width = (index_bound | 1).ilog2() as u8 / 8 + 1;
        out.push(width);
        Self { width: width.into(), ..Self::default() }
    }

    /// Writes a batch, calling `renew` for another chunk whenever `buffer` is full.
    pub fn write<E>(
        &mut self,
        batch: &Filled<'_>,
        buffer: &mut ChunkBuffer,
        mut renew: impl FnMut(&mut ChunkBuffer) -> Result<Self, E>,
    ) -> Result<(), E> {
        let mut next_edge = 0;
        for index in 0..=batch.objects.len() {
            for at in next_edge..batch.first_edge(index) {
                if buffer.is_full() {
                    *self = renew(buffer)?;
                }
                self.edge(batch, at, &mut buffer.bytes);
            }
            let Some(object) = batch.objects.get(index) else { break };
            if buffer.is_full() {
                *self = renew(buffer)?;
            }
            next_edge = batch.first_edge(index);
            let edges = &batch.edges[next_edge..batch.first_edge(index + 1)];
            let step = object.id.get().wrapping_sub(self.last.id.get());
            let fields = self.changed_fields(object);
            if fields == 0 && step <= REPEAT_MAX_STEP {
                self.position = self.repeat(step as u8, edges, &mut buffer.bytes);
                self.last.id = object.id;
                next_edge += self.position;
            } else {
                self.object(batch, index, fields, &mut buffer.bytes);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn changed_fields(&self, object: &ObjectRecord) -> u8 {
        let flag = |flag, set: bool| if set { flag } else { 0 };
        flag(HAS_TYPE, object.rust_type != self.last.rust_type)
            | flag(HAS_SIZE, object.size != self.last.size)
            | flag(HAS_BIRTH, object.birth != self.last.birth)
            | flag(HAS_DETAILS, object.described)
    }

    /// Writes an object like the last, and says how many of its edges went with it.
    #[inline(always)]
    fn repeat(&self, step: u8, edges: &[EdgeRecord], out: &mut Vec<u8>) -> usize {
        let start = out.len();
        out.extend_from_slice(&[0; REPEAT_ROOM]);
        let room = &mut out[start..][..REPEAT_ROOM];
        let (mut count, width) = (0, self.width.min(size_of::<u64>()));
        for (edge, template) in edges.iter().zip(&self.templates[..REPEAT_MAX_EDGES]) {
            if !template.is_like(edge) {
                break;
            }
            // All eight bytes are stored, and the next target overwrites the spare ones.
            room[1 + count * width..][..8].copy_from_slice(&edge.target.get().to_le_bytes());
            count += 1;
        }
        room[0] = (count as u8) << REPEAT_EDGES_SHIFT | step;
        out.truncate(start + 1 + count * width);
        count
    }

    fn object(&mut self, batch: &Filled<'_>, index: usize, fields: u8, out: &mut Vec<u8>) {
        let record = &batch.objects[index];
        let object = batch.object(index, record);
        out.push(OBJECT | fields);
        object.id.get().wrapping_sub(self.last.id.get()).cast_signed().put(out);
        if fields & HAS_TYPE != 0 {
            object.rust_type.id.put(out);
        }
        if fields & HAS_SIZE != 0 {
            object.size.put(out);
        }
        if fields & HAS_BIRTH != 0 {
            object.birth.put(out);
        }
        if fields & HAS_DETAILS != 0 {
            (object.class.id, (object.external_bytes, object.helper)).put(out);
            (object.label, (object.length, object.capacity)).put(out);
        }
        (self.last, self.position) = (*record, 0);
    }

    fn edge(&mut self, batch: &Filled<'_>, at: usize, out: &mut Vec<u8>) {
        let record = &batch.edges[at];
        match self.templates.get(self.position) {
            Some(template) if template.is_like(record) => out.push(LIKE_TEMPLATE),
            _ => self.spell_out(batch, at, out),
        }
        self.target(record.target, out);
        self.position += 1;
    }

    fn spell_out(&mut self, batch: &Filled<'_>, at: usize, out: &mut Vec<u8>) {
        let record = &batch.edges[at];
        let field = batch.field(at, record);
        let start = out.len();
        out.push(0);
        let mut text = |kind, text: &str| {
            text.put(out);
            kind
        };
        let mut operation = EDGE
            | match field.slot {
                Slot::Unnamed => UNNAMED,
                Slot::Field(name) if record.is_property() => text(PROPERTY, name),
                Slot::Field(name) => text(FIELD, name),
                Slot::Entry(Some(key)) => text(ENTRY, key),
                Slot::Entry(None) => WITHHELD_ENTRY,
                Slot::Key => KEY,
                Slot::Index(index) => {
                    index.wrapping_sub(self.index).cast_signed().put(out);
                    self.index = index;
                    INDEX
                }
            };
        if let Some(offset) = field.offset {
            operation |= HAS_OFFSET;
            (i64::from(offset) - i64::from(self.offset)).put(out);
            self.offset = offset;
        }
        match field.strength {
            Strength::Strong => {}
            Strength::Weak => operation |= WEAK,
            Strength::Ephemeron { key } => {
                operation |= EPHEMERON;
                self.target(key, out);
            }
        }
        out[start] = operation;
        if makes_template(operation) && self.position < TEMPLATES {
            self.templates[self.position] = *record;
        }
    }

    #[inline]
    fn target(&self, target: ObjectId, out: &mut Vec<u8>) {
        let end = out.len() + self.width;
        out.extend_from_slice(&target.get().to_le_bytes());
        out.truncate(end);
    }
}
