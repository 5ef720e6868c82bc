//! Hundreds of types, each with spans of its own, held through untyped references.

use kernel_gc::{AnyGc, prelude::*};

const TYPES: usize = 256;
const ROWS: usize = 16;

type Slot<'gc> = GcCell<Option<AnyGc<'gc>>>;

#[derive(Trace)]
struct Numbered<const A: usize, const B: usize>([u32; 4]);

/// Returns what the object that was in the slot held.
#[inline(never)]
fn replace<'s, const A: usize, const B: usize>(s: &Scope<'s>, row: &[Slot<'s>], round: u32) -> u32 {
    let number = 16 * A + B;
    let object = s.alloc(Numbered::<A, B>([round, 0, 0, number as u32]));
    let old = row[number].replace(s, Some(object.into()));
    old.and_then(|old| old.downcast::<Numbered<A, B>>(s)).map_or(0, |old| old.0[0] ^ old.0[3])
}

fn replace_row<'s>(s: &Scope<'s>, row: &[Slot<'s>], round: u32) -> u32 {
    fn sixteen<'s, const A: usize>(s: &Scope<'s>, row: &[Slot<'s>], round: u32) -> u32 {
        macro_rules! each { ($($b:literal)*) => { 0u32$(.wrapping_add(replace::<A, $b>(s, row, round)))* }; }
        each!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    }
    macro_rules! each { ($($a:literal)*) => { 0u32$(.wrapping_add(sixteen::<$a>(s, row, round)))* }; }
    each!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
}

pub fn run(s: &mut Scope<'_>, size: u32) -> u32 {
    let slots = s.alloc_with(ROWS * TYPES, |_| Slot::default());
    (0..size / TYPES as u32).fold(0, |sum, round| {
        let row = round as usize % ROWS * TYPES;
        sum.wrapping_add(s.scope(slots, |s, slots| out(replace_row(s, &slots[row..], round))))
    })
}
