//! Weak pointers and their tombstones.
//!
//! A `GcWeak` is a plain address that nobody can clear. So when its target dies, the value is
//! dropped but the slot is marked, as a tombstone. Like any survivor it then stays until a full
//! collection fails to mark it, which is when no weak pointer to it is left.

use kernel_gc::raw::{Marking, Numbering, RawGc};
use std::cell::{Cell, RefCell};

const WORD: usize = usize::BITS as usize;

pub(crate) struct WeakTargets {
    numbering: Numbering,
    /// A bit for each tombstone. The barrier may have one traced for its neighbour's sake.
    tombstones: RefCell<Vec<usize>>,
    /// The targets of the weak pointers that this collection has traced.
    traced: RefCell<Vec<RawGc>>,
    /// The targets that this collection keeps although it found no strong pointer to them.
    pub kept: RefCell<Vec<RawGc>>,
    /// The program has had no chance to finalize, so this collection leaves weak targets alive.
    pub spare: Cell<bool>,
}

impl WeakTargets {
    pub fn new(numbering: Numbering) -> Self {
        let (tombstones, traced, kept, spare) = Default::default();
        Self { numbering, tombstones, traced, kept, spare }
    }

    #[inline]
    pub fn note(&self, target: RawGc) {
        self.traced.borrow_mut().push(target);
    }

    #[inline(always)]
    pub fn is_tombstone(&self, object: RawGc) -> bool {
        // SAFETY: the borrow ends here, and nothing that borrows the bits mutably calls out.
        let words = unsafe { &*self.tombstones.as_ptr() };
        !words.is_empty() && {
            let bit = self.numbering.of(object);
            words.get(bit / WORD).is_some_and(|word| word >> (bit % WORD) & 1 != 0)
        }
    }

    fn entomb(&self, object: RawGc) {
        let (mut words, bit) = (self.tombstones.borrow_mut(), self.numbering.of(object));
        if words.len() <= bit / WORD {
            words.resize(bit / WORD + 1, 0);
        }
        words[bit / WORD] |= 1 << (bit % WORD);
    }

    /// Makes tombstones of the targets that marking has missed, and returns their bytes.
    pub fn after_marking(&self, marking: &mut Marking<'_>) -> usize {
        let survivors = marking.survivors();
        // SAFETY: a traced weak pointer leads to a slot that has not been freed (F2).
        let missed = |&target: &RawGc| !unsafe { survivors.contains(target) };
        let mut dead = self.traced.take();
        if self.spare.get() {
            let mut work = std::mem::take(&mut dead);
            while let Some(target) = work.pop() {
                if self.is_tombstone(target) {
                    dead.push(target);
                } else if missed(&target) {
                    self.kept.borrow_mut().push(target);
                    // SAFETY: as above, and it is no tombstone.
                    unsafe { marking.resurrect(target) };
                    work.append(&mut self.traced.borrow_mut());
                }
            }
        }
        dead.retain(missed);
        if survivors.is_full() {
            self.tombstones.borrow_mut().clear();
        }
        dead.iter().for_each(|&target| self.entomb(target));
        let alive = marking.marked_bytes();
        // SAFETY: as above. A tombstone is not traced, so nothing else comes back with it.
        unsafe { marking.resurrect_all(&dead) };
        self.kept.borrow_mut().append(&mut dead);
        marking.marked_bytes() - alive
    }
}
