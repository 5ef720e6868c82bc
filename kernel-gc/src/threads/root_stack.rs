//! A mutator's stack of roots, on a chain of the heap's own pages.
//!
//! Each scope keeps its own copy of the top, so leaving one, even by a panic, takes no work at
//! all. A collection tags the entries that it has seen. What lies under a tagged entry has not
//! changed since, so a minor collection stops at the first tag.

use super::mutator::Mutator;
use crate::memory::{Address, PAGE, pointer, space::Space, span::Span};
use core::cell::Cell;

const ENTRY: usize = size_of::<Address>();
/// A page begins with the addresses of the pages below and above it, or zeroes.
const BELOW: usize = 0;
const ABOVE: usize = ENTRY;
const FIRST: usize = 2 * ENTRY;
const SEEN: Address = 1;

/// Every address that this file reads or writes lies in a page of the stack, and every read is of
/// a link or of an entry under the top, which have been written.
#[inline(always)]
fn word<'a>(address: Address) -> &'a Cell<Address> {
    // SAFETY: as above; and the stack belongs to its record (I5).
    unsafe { &*pointer(address) }
}

fn page_of(address: Address) -> Address {
    address / PAGE * PAGE
}

fn link(page: Address, below: Address) -> Address {
    word(page + BELOW).set(below);
    word(page + ABOVE).set(0);
    page
}

/// Which entries to visit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// Those that no collection has seen, for a minor one.
    New,
    /// All, for a full collection.
    All,
    /// All, for someone who marks nothing.
    Inspect,
}

pub(crate) struct RootStack {
    bottom: Address,
    /// The next free entry, as of the owner's last safepoint.
    top: Cell<Address>,
}

impl RootStack {
    pub fn new(page: Address) -> Self {
        let bottom = link(page, 0) + FIRST;
        Self { bottom, top: Cell::new(bottom) }
    }

    pub fn bottom(&self) -> Address {
        self.bottom
    }

    pub fn publish(&self, top: Address) {
        self.top.set(top);
    }

    /// Visits entries, from the top down.
    pub fn for_each(&self, extent: Extent, mut visit: impl FnMut(Address)) {
        let (mut page, mut end) = (page_of(self.top.get()), self.top.get());
        while page != 0 {
            for entry in (page + FIRST..end).step_by(ENTRY).rev().map(word) {
                let root = entry.get();
                if root & SEEN != 0 && extent == Extent::New {
                    return;
                }
                if extent != Extent::Inspect {
                    entry.set(root | SEEN);
                }
                visit(root & !SEEN);
            }
            page = word(page + BELOW).get();
            end = page + PAGE;
        }
    }

    /// Frees the pages above the top's.
    pub fn trim(&self, space: &mut Space) {
        let mut page = word(page_of(self.top.get()) + ABOVE).replace(0);
        while page != 0 {
            let above = word(page + ABOVE).get();
            space.free_span(Span::of(space.regions(), page));
            page = above;
        }
    }
}

/// A scope's view of the stack.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub(crate) mutator: &'a Mutator,
    pub(crate) top: &'a Cell<Address>,
}

impl Frame<'_> {
    #[inline(always)]
    pub(crate) fn push(self, object: Address) {
        let entry = self.top.get();
        word(entry).set(object);
        let next = entry + ENTRY;
        self.top.set(if next.is_multiple_of(PAGE) {
            self.mutator.root_page_after(next)
        } else {
            next
        });
    }
}

impl Mutator {
    /// The first entry of the page above the one that ends at `end`.
    #[cold]
    #[inline(never)]
    fn root_page_after(&self, end: Address) -> Address {
        let above = word(end - PAGE + ABOVE);
        if above.get() == 0 {
            let page = self.core.lock().space.take_root_page(self.core.host());
            above.set(link(
                page.expect("out of memory: no page is left for a scope's roots"),
                end - PAGE,
            ));
        }
        above.get() + FIRST
    }
}
