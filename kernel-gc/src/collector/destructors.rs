//! Running the destructors of dead objects: outside the pause, outside the lock, and once.

use super::Core;
use crate::{
    memory::{
        PAGE_GRANULES,
        bitmap::{self, WORD},
        kind::{Kind, MAX_SPAN_PAGES},
        span::Span,
        sweep::{dead_in, forget, poison_if},
    },
    threads::mutator::{Mutator, Status},
};
use smallvec::SmallVec;

/// Bits of one span, a word at a time.
type Dead = SmallVec<[usize; MAX_SPAN_PAGES * PAGE_GRANULES / WORD]>;

/// # Safety
/// The caller owns the span, and `dead` has only bits of objects that nothing can reach.
unsafe fn destroy(
    span: Span,
    kind: &Kind,
    slot_bytes: usize,
    first_word: usize,
    dead: &Dead,
    poisons: bool,
) {
    for (word, &bits) in (first_word..).zip(dead) {
        for bit in bitmap::ones(bits) {
            // Its bit goes first, so that a destructor which panics does not run again.
            let object = forget(span, kind.stride, word * WORD + bit);
            // SAFETY: the object was initialized until now, and is the caller's.
            unsafe {
                kind.ty.destroy(object);
                poison_if(poisons, object, slot_bytes);
            }
        }
    }
}

impl Mutator {
    /// Runs the pending destructors while collections go on, since one may wait for a lock that
    /// a stopped thread holds. The top of the root stack must have been published.
    pub(crate) fn run_destructors(&self) {
        let key = self.core.host().current_thread();
        let is_outer = |other: &&Self| {
            other.status() == Status::Destroying && other.thread.borrow().key == key
        };
        // A destructor that entered the heap leaves the rest to its caller, or they would nest.
        if !self.core.lock().mutators.iter().any(is_outer) {
            self.blocked(Status::Destroying, || {
                while self.core.destroy_doomed_span() || self.core.drop_retired_closure() {}
            });
        }
    }
}

impl Core {
    fn drop_retired_closure(&self) -> bool {
        let retired = self.lock().references.handles.take_retired();
        retired.is_some()
    }

    fn destroy_doomed_span(&self) -> bool {
        /// If a destructor panics, this puts the span back for the rest.
        struct Undoom<'a>(&'a Core, Span);
        impl Drop for Undoom<'_> {
            fn drop(&mut self) {
                self.0.lock().space.undoom(self.1);
            }
        }
        let mut state = self.lock();
        let Some(span) = state.space.take_doomed() else { return false };
        let (kind, poisons) = (state.space.kind(span.kind()).clone(), state.space.poisons());
        let (words, slot_bytes) = (span.words(kind.stride), span.slot_bytes(kind.stride));
        let dead = words.clone().map(|word| dead_in(span, word)).collect();
        drop(state);
        let _undoom = Undoom(self, span);
        // SAFETY: a doomed span has no young objects, so what is initialized and not old is dead.
        unsafe { destroy(span, &kind, slot_bytes, words.start, &dead, poisons) };
        true
    }

    /// Runs the destructor of every object, when the heap closes. Like a `Vec`, it goes on after
    /// one panic.
    pub(super) fn destroy_everything(&self) {
        struct Rest<'a>(&'a Core, bool);
        impl Drop for Rest<'_> {
            fn drop(&mut self) {
                if self.1 {
                    self.0.destroy_everything();
                }
            }
        }
        let mut rest = Rest(self, true);
        let state = self.lock();
        for span in Span::all(self.regions) {
            let kind = state.space.kind(span.kind());
            if kind.drops {
                let words = span.words(kind.stride);
                let all = words.clone().map(|word| span.region.initialized.word(word)).collect();
                // SAFETY: the heap is being dropped, so nothing can reach any object.
                unsafe { destroy(span, kind, 0, words.start, &all, false) };
            }
        }
        rest.1 = false;
    }
}
