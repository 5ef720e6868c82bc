//! The payload of an `Objects` chunk: a series of operations, each led by one byte.
//!
//! A heap walk meets one type's objects together, so most objects are like the one before, and
//! take one byte plus their targets. Each chunk starts afresh, with the width of its targets.

mod read;
mod write;

pub(super) use read::read_objects;
pub(super) use write::ObjectWriter;

/// `0eee_dddd`: an object like the last, `d` ids on, whose first `e` edges are like the templates.
const REPEAT_EDGES_SHIFT: u8 = 4;
const REPEAT_MAX_EDGES: usize = 7;
const REPEAT_MAX_STEP: u64 = 15;
/// The most bytes in one.
const REPEAT_ROOM: usize = 1 + REPEAT_MAX_EDGES * size_of::<u64>();

/// `1000_ffff`: an object. The flags say which of its fields follow its id.
const OBJECT: u8 = 0x80;
const HAS_TYPE: u8 = 1;
const HAS_SIZE: u8 = 2;
const HAS_BIRTH: u8 = 4;
const HAS_DETAILS: u8 = 8;

/// An edge like the template for its position in its object.
const LIKE_TEMPLATE: u8 = 0x90;
/// The last strong edge spelled out at each of an object's first positions is a template, unless
/// it is a property or an entry.
const TEMPLATES: usize = 16;

/// `11os_skkk`: an edge, with whether it has an offset, its strength and its kind of slot.
const EDGE: u8 = 0xc0;
const SLOT_MASK: u8 = 7;
const UNNAMED: u8 = 0;
const FIELD: u8 = 1;
const PROPERTY: u8 = 2;
const INDEX: u8 = 3;
const ENTRY: u8 = 4;
const WITHHELD_ENTRY: u8 = 5;
const KEY: u8 = 6;
const WEAK: u8 = 0x08;
const EPHEMERON: u8 = 0x10;
const HAS_OFFSET: u8 = 0x20;

/// Whether an edge that begins with `operation` becomes a template.
fn makes_template(operation: u8) -> bool {
    operation & (WEAK | EPHEMERON) == 0 && !matches!(operation & SLOT_MASK, PROPERTY | ENTRY)
}
