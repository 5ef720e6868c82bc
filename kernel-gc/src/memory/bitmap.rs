//! Bitmaps over a region's side tables.
//!
//! ORDERING: all `Relaxed`. A bit publishes nothing by itself; the handshake and the heap's lock
//! order its writers before its readers.

use super::PAGE_GRANULES;
use crate::sync::AtomicUsize;
use core::{ops::Range, sync::atomic::Ordering::Relaxed};

pub(crate) const WORD: usize = usize::BITS as usize;
const PAGE_WORDS: usize = PAGE_GRANULES / WORD;

#[derive(Clone, Copy)]
pub(crate) struct Bitmap(pub &'static [AtomicUsize]);

#[inline(always)]
pub(crate) fn mask(bit: usize) -> usize {
    1 << (bit % WORD)
}

/// The positions of the ones in `word`, from the lowest.
#[inline]
pub(crate) fn ones(mut word: usize) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let lowest = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(lowest)
    })
}

/// The words that hold `bits`, which starts and ends at page boundaries.
#[inline]
pub(crate) fn words(bits: Range<usize>) -> Range<usize> {
    bits.start / WORD..bits.end / WORD
}

impl Bitmap {
    #[inline]
    pub fn word(self, index: usize) -> usize {
        self.0[index].load(Relaxed)
    }

    #[inline]
    pub fn set_word(self, index: usize, word: usize) {
        self.0[index].store(word, Relaxed);
    }

    #[inline]
    pub fn get(self, bit: usize) -> bool {
        self.word(bit / WORD) & mask(bit) != 0
    }

    /// For the only writer of the bit's word. Tells whether the bit was clear.
    #[inline]
    pub fn set(self, bit: usize) -> bool {
        let before = self.word(bit / WORD);
        self.set_word(bit / WORD, before | mask(bit));
        before & mask(bit) == 0
    }

    /// For the only writer of the bit's word.
    #[inline]
    pub fn clear(self, bit: usize) {
        self.set_word(bit / WORD, self.word(bit / WORD) & !mask(bit));
    }

    /// Sets a bit whose word other threads may be setting too. Returns the word as it was.
    #[inline]
    pub fn set_shared(self, bit: usize) -> usize {
        match self.word(bit / WORD) {
            word if word & mask(bit) != 0 => word,
            _ => self.0[bit / WORD].fetch_or(mask(bit), Relaxed),
        }
    }

    pub fn fill(self, bits: Range<usize>, value: bool) {
        let mut bit = bits.start;
        while bit < bits.end {
            let count = (WORD - bit % WORD).min(bits.end - bit);
            let part = (usize::MAX >> (WORD - count)) << (bit % WORD);
            let word = self.word(bit / WORD);
            self.set_word(bit / WORD, if value { word | part } else { word & !part });
            bit += count;
        }
    }

    pub fn clear_words(self, words: Range<usize>) {
        self.0[words].iter().for_each(|word| word.store(0, Relaxed));
    }

    /// The first of `bits` that equals `value`.
    #[inline]
    pub fn find(self, bits: Range<usize>, value: bool) -> Option<usize> {
        let invert = if value { 0 } else { usize::MAX };
        let mut bit = bits.start;
        while bit < bits.end {
            let rest = (self.word(bit / WORD) ^ invert) >> (bit % WORD);
            if rest != 0 {
                return Some(bit + rest.trailing_zeros() as usize).filter(|&at| at < bits.end);
            }
            bit = (bit / WORD + 1) * WORD;
        }
        None
    }

    /// The ones among `bits`.
    pub fn count_bits(self, bits: Range<usize>) -> usize {
        let below = |bit: usize| match bit % WORD {
            0 => 0,
            _ => (self.word(bit / WORD) & (mask(bit) - 1)).count_ones() as usize,
        };
        self.count(words(bits.clone())) + below(bits.end) - below(bits.start)
    }

    pub fn count(self, words: Range<usize>) -> usize {
        let counts = self.0[words].iter().map(|word| match word.load(Relaxed) {
            0 => 0,
            word => word.count_ones() as usize,
        });
        counts.sum()
    }
}

/// A set of granules, with a summary so that finding a few in a large heap is quick. Inserting
/// never allocates.
#[derive(Clone, Copy)]
pub(crate) struct GranuleSet {
    pub granules: Bitmap,
    /// Has the bit of every page that has a member.
    pub pages: Bitmap,
}

impl GranuleSet {
    /// For the only thread that uses the set.
    #[inline]
    pub fn insert(self, granule: usize) {
        self.granules.set(granule);
        // Most pages have their bit already, and a store would steal the line from other markers.
        if !self.pages.get(granule / PAGE_GRANULES) {
            self.pages.set(granule / PAGE_GRANULES);
        }
    }

    /// For threads that insert side by side.
    #[inline]
    pub fn insert_shared(self, granule: usize) {
        if self.granules.set_shared(granule) == 0 {
            self.pages.set_shared(granule / PAGE_GRANULES);
        }
    }

    /// Removes the members of the first of `pages` that has any, and returns them with the page.
    #[inline]
    pub fn take_page(self, pages: Range<usize>) -> Option<(usize, PageMembers)> {
        self.pages.find(pages, true).map(|page| (page, self.take(page)))
    }

    /// Removes the members of one page, and returns them.
    #[inline]
    pub fn take(self, page: usize) -> PageMembers {
        self.pages.clear(page);
        let members = core::array::from_fn(|word| {
            let members = self.granules.word(page * PAGE_WORDS + word);
            self.granules.set_word(page * PAGE_WORDS + word, 0);
            members
        });
        PageMembers { first: page * PAGE_GRANULES, members }
    }

    pub fn clear(self, pages: Range<usize>) {
        let mut next = pages.start;
        while let Some((page, _)) = self.take_page(next..pages.end) {
            next = page + 1;
        }
    }
}

pub(crate) struct PageMembers {
    first: usize,
    members: [usize; PAGE_WORDS],
}

impl PageMembers {
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(usize)) {
        for (index, &word) in self.members.iter().enumerate() {
            ones(word).for_each(|bit| visit(self.first + index * WORD + bit));
        }
    }
}
