//! A mutator's stack of roots, on a chain of the heap's own pages.
//!
//! Each scope keeps its own copy of the top, so leaving one, even by a panic, takes no work at
//! all. A collection tags the entries that it has seen. What lies under a tagged entry has not
//! changed since, so a minor collection stops at the first tag.
//!
//! A push cannot fail, so the stack holds a spare page above its top. While it cannot get one,
//! allocations in scopes are refused, and only a page's worth of reads can still exhaust it.

use super::mutator::Mutator;
use crate::{
    host::Host,
    memory::{Address, PAGE, cursor::Cursor, pointer, space::Space, span::Span},
};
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

/// The page above `page`, which is new if there was none.
fn page_above(page: Address, space: &mut Space, host: &dyn Host) -> Option<Address> {
    let above = word(page + ABOVE);
    if above.get() == 0 {
        above.set(link(space.take_root_page(host)?, page));
    }
    Some(above.get())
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
    /// There may be no page above the top's. Every allocation takes the slow path meanwhile.
    pub lacks_spare: Cell<bool>,
}

impl RootStack {
    pub fn new(space: &mut Space, host: &dyn Host) -> Option<Self> {
        let bottom = link(space.take_root_page(host)?, 0) + FIRST;
        let stack = Self { bottom, top: Cell::new(bottom), lacks_spare: Cell::new(false) };
        stack.take_spare(bottom, space, host);
        Some(stack)
    }

    /// Sees to it that there is a page above that of `top`.
    pub fn take_spare(&self, top: Address, space: &mut Space, host: &dyn Host) -> Option<()> {
        let spare = page_above(page_of(top), space, host);
        self.lacks_spare.set(spare.is_none());
        spare.map(drop)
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

    /// Frees the pages above the spare.
    pub fn trim(&self, space: &mut Space) {
        let spare @ 1.. = word(page_of(self.top.get()) + ABOVE).get() else { return };
        self.lacks_spare.set(false);
        let mut page = word(spare + ABOVE).replace(0);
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
        let above = |page| match word(page + ABOVE).get() {
            0 => page_above(page, &mut self.core.lock().space, self.core.host()),
            above => Some(above),
        };
        let page = above(end - PAGE).expect("out of memory: no page is left for a scope's roots");
        if above(page).is_none() {
            self.roots.lacks_spare.set(true);
            self.lanes.for_each_active(Cursor::interrupt);
        }
        page + FIRST
    }
}
