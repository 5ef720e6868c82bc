//! One block of the host's memory: its pages, followed by the tables that describe them.

use super::{
    Address, CHUNK_PAGES, GRANULE, PAGE, PAGE_GRANULES,
    bitmap::{Bitmap, GranuleSet, WORD},
    kind::KindId,
    pages::{DENSE_PAGES, Hints},
    pointer,
    span::{PageEntry, PageExtent},
};
use crate::{
    host::{Host, Memory},
    sync::{AtomicPtr, AtomicUsize},
};
use core::{
    cell::Cell,
    ops::Range,
    ptr,
    sync::atomic::Ordering::{Acquire, Release},
};
use profiler_api::ObjectId;

/// The `'static` on a region and its tables stands for the life of the heap (I1).
pub(crate) struct Region {
    pub start: Address,
    pub bytes: usize,
    /// Pages are numbered across regions, which gives span links and object ids.
    pub first_page: usize,
    pub kinds: &'static [Cell<KindId>],
    pub extents: &'static [Cell<PageExtent>],
    pub entries: &'static [Cell<PageEntry>],
    /// The objects that have survived a collection. Written in pauses only.
    pub old: Cell<Bitmap>,
    /// The objects that the running full collection has found. Swapped with `old` at its end.
    pub mark: Cell<Bitmap>,
    /// The objects that have a destructor still to run. A span's owner writes its part.
    pub initialized: Bitmap,
    /// The cells written since the last collection. Set by barriers.
    pub dirty: GranuleSet,
    /// The objects that a minor collection must trace: set by barriers that know no owner, and by
    /// the marker when its stack is full.
    pub gray: GranuleSet,
    /// The same for a full collection's marker.
    pub full_gray: GranuleSet,
    /// The rest belongs to the page allocator, under the heap's lock.
    pub used: Bitmap,
    pub committed: Bitmap,
    /// The tables are valid for the pages below this.
    pub frontier: Frontier,
    pub hints: Hints,
    next: AtomicPtr<Region>,
    memory: Memory,
}

/// ORDERING: a background marker, which takes no lock, sees the tables below it initialized.
pub(crate) struct Frontier(AtomicUsize);

impl Frontier {
    #[inline]
    pub fn get(&self) -> usize {
        self.0.load(Acquire)
    }
}

const WORD_BYTES: usize = size_of::<AtomicUsize>();
const GRANULE_MAPS: usize = 6;
/// Rounded up by a byte for the five bitmaps with a bit for each page or chunk.
const TABLE_BYTES_PER_PAGE: usize = GRANULE_MAPS * PAGE_GRANULES / WORD * WORD_BYTES
    + size_of::<KindId>()
    + size_of::<PageExtent>()
    + size_of::<PageEntry>()
    + 1;
/// The header, and the rounding of each table.
const FIXED_BYTES: usize = size_of::<Region>() + 16 * 2 * TABLE_ALIGN;
const TABLE_ALIGN: usize = 64;

/// Lays tables out one after another.
struct Tables(Address);

impl Tables {
    /// # Safety
    /// The table lies in the region's memory, and no entry is used until it is initialized.
    unsafe fn take<T>(&mut self, len: usize) -> &'static [T] {
        let start = self.0.next_multiple_of(TABLE_ALIGN);
        self.0 = start + len * size_of::<T>();
        // SAFETY: the caller's promise. Every `T` here is a cell, so nothing is read early.
        unsafe { core::slice::from_raw_parts(pointer(start), len) }
    }
}

impl Region {
    /// The memory that a region of `pages` pages needs, however it is aligned.
    pub fn bytes_for(pages: usize) -> Option<usize> {
        pages.checked_mul(PAGE + TABLE_BYTES_PER_PAGE)?.checked_add(FIXED_BYTES + PAGE)
    }

    /// Makes a region of at least `least_pages`, or gives the memory back to the host.
    pub fn new(
        host: &dyn Host,
        memory: Memory,
        first_page: usize,
        least_pages: usize,
    ) -> Option<&'static Self> {
        let base = memory.start.as_ptr().expose_provenance();
        let start = base.next_multiple_of(PAGE);
        let usable = memory.len.saturating_sub(start - base + FIXED_BYTES);
        let pages = (usable / (PAGE + TABLE_BYTES_PER_PAGE)).min(u32::MAX as usize - first_page);
        let header = start + pages * PAGE;
        // SAFETY: the header lies inside `memory` if any page does, by the sum above.
        if pages < least_pages || !unsafe { host.commit(pointer(header), size_of::<Self>()) } {
            // SAFETY: the host gave this memory, and nothing has used it.
            unsafe { host.release(memory) };
            return None;
        }
        let mut tables = Tables(header + size_of::<Self>());
        // SAFETY: `pages` left room for every table, and `extend` initializes their entries before
        // their pages are used (I1). The header is committed and aligned to a page.
        unsafe {
            let (kinds, extents, entries) =
                (tables.take(pages), tables.take(pages), tables.take(pages));
            let mut bitmap = |bits: usize| Bitmap(tables.take(bits.div_ceil(WORD)));
            let granules = pages * PAGE_GRANULES;
            let region = pointer::<Self>(header);
            region.write(Self {
                start,
                bytes: pages * PAGE,
                first_page,
                kinds,
                extents,
                entries,
                old: Cell::new(bitmap(granules)),
                mark: Cell::new(bitmap(granules)),
                initialized: bitmap(granules),
                dirty: GranuleSet { granules: bitmap(granules), pages: bitmap(pages) },
                gray: GranuleSet { granules: bitmap(granules), pages: bitmap(pages) },
                full_gray: GranuleSet { granules: bitmap(granules), pages: bitmap(pages) },
                used: bitmap(pages),
                committed: bitmap(pages.div_ceil(CHUNK_PAGES)),
                frontier: Frontier(AtomicUsize::new(0)),
                hints: Hints::default(),
                next: AtomicPtr::new(ptr::null_mut()),
                memory,
            });
            debug_assert!(tables.0 <= base + memory.len);
            Some(&*region)
        }
    }

    /// Makes the tables valid for the pages below `end`. False if the host has no memory.
    pub fn extend(&self, host: &dyn Host, end: usize, touch: bool) -> bool {
        let pages = self.frontier.get()..end.next_multiple_of(CHUNK_PAGES).min(self.pages());
        if pages.is_empty() {
            return true;
        }
        let ready = self.initialize_tables(
            host,
            pages.clone(),
            touch || cfg!(gc_loom) || !self.memory.zeroed,
        );
        if ready {
            self.frontier.0.store(pages.end, Release);
        }
        ready
    }

    /// Commits the tables' entries for `pages`, which nobody is using. Unless they are `dirty` they
    /// stay untouched, so a table that a program never needs is never resident.
    fn initialize_tables(&self, host: &dyn Host, pages: Range<usize>, dirty: bool) -> bool {
        let part = |bitmap: Bitmap, bits: fn(usize) -> usize| {
            let words = bits(pages.start).div_ceil(WORD)..bits(pages.end).div_ceil(WORD);
            initialize(host, dirty, bitmap.0, words, || AtomicUsize::new(0))
        };
        let (old, mark) = (self.old.get(), self.mark.get());
        let by_granule = [
            old,
            mark,
            self.initialized,
            self.dirty.granules,
            self.gray.granules,
            self.full_gray.granules,
        ];
        let by_page = [self.used, self.dirty.pages, self.gray.pages, self.full_gray.pages];
        by_granule.into_iter().all(|map| part(map, |page| page * PAGE_GRANULES))
            && by_page.into_iter().all(|map| part(map, |page| page))
            && part(self.committed, |page| page.div_ceil(CHUNK_PAGES))
            && initialize(host, dirty, self.kinds, pages.clone(), Cell::default)
            && initialize(host, dirty, self.extents, pages.clone(), Cell::default)
            && initialize(host, dirty, self.entries, pages.clone(), Cell::default)
    }

    /// Whether `scrub` is possible, and cheaper than new memory.
    fn is_worth_scrubbing(&self) -> bool {
        let (pages, zeroed) = (self.frontier.get(), self.memory.zeroed && !cfg!(gc_loom));
        let is_whole = || self.committed.find(0..pages.div_ceil(CHUNK_PAGES), false).is_none();
        zeroed && pages <= DENSE_PAGES && is_whole()
    }

    /// Zeroes all that has been written.
    ///
    /// # Safety
    /// The region is worth scrubbing, and nothing uses it again.
    unsafe fn scrub(region: Address, host: &dyn Host) {
        // SAFETY: the pages below the frontier are committed, and the header is the last to go.
        unsafe {
            let this = &*pointer::<Self>(region);
            pointer::<u8>(this.start).write_bytes(0, this.frontier.get() * PAGE);
            this.initialize_tables(host, 0..this.frontier.get(), true);
            pointer::<Self>(region).write_bytes(0, 1);
        }
    }

    pub fn pages(&self) -> usize {
        self.bytes / PAGE
    }

    #[inline]
    pub fn contains(&self, address: Address) -> bool {
        address.wrapping_sub(self.start) < self.bytes
    }

    #[inline]
    pub fn granule(&self, address: Address) -> usize {
        (address - self.start) / GRANULE
    }

    #[inline]
    pub fn page(&self, address: Address) -> usize {
        (address - self.start) / PAGE
    }

    #[inline]
    pub fn kind_at(&self, address: Address) -> KindId {
        self.kinds[self.page(address)].get()
    }

    /// The distance of `address` from the start of the heap, as if its regions were adjacent.
    #[inline]
    pub fn offset(&self, address: Address) -> u64 {
        self.first_page as u64 * PAGE as u64 + (address - self.start) as u64
    }
}

fn initialize<T>(
    host: &dyn Host,
    dirty: bool,
    table: &[T],
    part: Range<usize>,
    zero: fn() -> T,
) -> bool {
    let (start, len) = (pointer::<T>(table[part.clone()].as_ptr().addr()), part.len());
    // SAFETY: the part lies in a region's memory where nobody looks: beyond the frontier, or in a
    // heap that has closed.
    unsafe {
        let committed = len == 0 || host.commit(start.cast(), len * size_of::<T>());
        if committed && dirty {
            (0..len).for_each(|index| start.add(index).write(zero()));
        }
        committed
    }
}

/// A heap's regions, in the order in which they came. Most heaps only ever have the first.
#[derive(Clone, Copy)]
pub(crate) struct Regions(pub &'static Region);

impl Regions {
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = &'static Region> {
        // SAFETY: a link is null or a region of the same heap (I1).
        // ORDERING: Acquire sees the header that `append` published, for barriers take no lock.
        core::iter::successors(Some(self.0), |last| unsafe { last.next.load(Acquire).as_ref() })
    }

    #[inline]
    pub fn find(self, address: Address) -> Option<&'static Region> {
        if self.0.contains(address) { Some(self.0) } else { self.find_later(address) }
    }

    #[cold]
    fn find_later(self, address: Address) -> Option<&'static Region> {
        self.iter().find(|region| region.contains(address))
    }

    /// The region of an object.
    #[inline]
    pub fn of(self, object: Address) -> &'static Region {
        self.find(object).expect("a pointer leads out of its heap")
    }

    /// What profilers call an object.
    #[inline]
    pub fn id(self, object: Address) -> ObjectId {
        ObjectId::at_offset(self.of(object).offset(object))
    }

    #[inline]
    pub fn with_page(self, page: usize) -> &'static Region {
        let found = self.iter().find(|region| page < region.first_page + region.pages());
        found.expect("a page number lies in its heap")
    }

    /// The next `most` pages or fewer that have tables, from page number `from` on.
    pub fn stretch(self, from: usize, most: usize) -> Option<(&'static Region, Range<usize>)> {
        let mut stretches = self.iter().map(|region| {
            let start = from.saturating_sub(region.first_page);
            (region, start..(start + most).min(region.frontier.get()))
        });
        stretches.find(|(_, pages)| !pages.is_empty())
    }

    pub fn last(self) -> &'static Region {
        self.iter().last().unwrap_or(self.0)
    }

    pub fn append(self, region: &'static Region) {
        self.last().next.store(ptr::from_ref(region).cast_mut(), Release);
    }
}

impl Region {
    /// Gives this region and those after it back. It takes a pointer, as it frees what that is to.
    ///
    /// # Safety
    /// Nothing uses the regions again.
    pub unsafe fn release_all(mut next: *const Self, host: &dyn Host) {
        while !next.is_null() {
            // SAFETY: the header is read before its memory goes (I1); the rest is the caller's.
            unsafe {
                let (region, memory, small) =
                    (next.addr(), (*next).memory, (*next).is_worth_scrubbing());
                #[cfg(gc_asan)]
                super::set_addressable((*next).start, (*next).frontier.get() * PAGE, true);
                next = (*next).next.load(Acquire);
                match small {
                    true => host.recycle(memory, &|| Region::scrub(region, host)),
                    false => host.release(memory),
                }
            }
        }
    }
}
