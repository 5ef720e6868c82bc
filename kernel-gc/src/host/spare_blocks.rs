//! The blocks of a few small heaps that have been dropped. A new mapping, its page faults and its
//! removal would be most of the cost of a heap that serves one request.

use super::{Memory, virtual_memory::BLOCK};
use std::sync::Mutex;

const MOST: usize = 4;

struct Spare(Memory);

// SAFETY: a spare block is a mapping that nobody else has.
unsafe impl Send for Spare {}

/// Nobody waits for a place, so a child of `fork` cannot hang on one.
static PLACES: [Mutex<Option<Spare>>; MOST] = [const { Mutex::new(None) }; MOST];

pub(super) fn take(at_least: usize) -> Option<Memory> {
    let mut places = PLACES.iter().filter(|_| at_least <= BLOCK);
    places.find_map(|place| Some(place.try_lock().ok()?.take()?.0))
}

/// Keeps a block, which `scrub` makes as good as new. False if there is no place for it.
pub(super) fn keep(memory: Memory, scrub: &dyn Fn()) -> bool {
    let places = PLACES.iter().filter(|_| memory.len == BLOCK);
    let Some(mut place) = places.filter_map(|place| place.try_lock().ok()).find(|it| it.is_none())
    else {
        return false;
    };
    scrub();
    *place = Some(Spare(memory));
    true
}
