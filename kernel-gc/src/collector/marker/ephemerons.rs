//! The ephemeron fixpoint, in linear time.
//!
//! An ephemeron that is traced before its key waits. When strong marking is done, the waiting
//! ones go into a table by key, and from then on the marker looks up each object that it finds.
//! The lists are linked through the ephemerons, and the table grows when they are made.

use super::{Liveness, Marker};
use crate::{
    memory::{Address, GRANULE, kind::Kind, pointer, prefetch},
    references::ephemeron::Link,
    trace::visitor::address_of,
};
use alloc::{collections::TryReserveError, vec::Vec};
use core::mem;

/// A stack of ephemerons.
#[derive(Clone, Copy, Default)]
struct Chain(Address);

impl Chain {
    fn push(&mut self, link: &Link) {
        link.set_next(mem::replace(&mut self.0, address_of(link)));
    }

    fn pop<'a>(&mut self) -> Option<&'a Link> {
        // SAFETY: a chain holds ephemerons that this collection has marked (I2).
        let link = unsafe { pointer::<Link>(self.0).as_ref() }?;
        self.0 = link.next();
        Some(link)
    }
}

/// Several chains, which are walked side by side so that their cache misses overlap.
#[derive(Default)]
struct Early([Chain; 16], usize);

impl Early {
    fn push(&mut self, link: &Link) {
        self.1 = (self.1 + 1) % self.0.len();
        self.0[self.1].push(link);
    }

    fn drain(mut self, mut visit: impl FnMut(&Link)) {
        while self.0.iter().any(|chain| chain.0 != 0) {
            for chain in &mut self.0 {
                chain.pop().map(&mut visit);
                prefetch(chain.0);
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Waiting {
    /// Those that were traced before the table was in use.
    early: Early,
    /// Those whose key has been found since.
    woken: Chain,
    /// Empty until strong marking is done, but with room for `made` chains.
    by_key: Vec<Chain>,
    /// At least as many as there are, and as there are young ones.
    made: usize,
    young: usize,
    /// The most that this collection can meet, and how many it has.
    candidates: usize,
    met: usize,
    full: bool,
}

impl Waiting {
    /// Makes room for one more ephemeron.
    pub fn expect_one(&mut self) -> Result<(), TryReserveError> {
        self.by_key.clear();
        self.by_key.try_reserve((self.made + 1).next_power_of_two())?;
        self.made += 1;
        self.young += 1;
        Ok(())
    }

    pub fn reset(&mut self, full: bool) {
        (self.early, self.woken, self.met, self.full) = (Early::default(), Chain(0), 0, full);
        self.by_key.clear();
        self.candidates = if full { self.made } else { self.young };
    }

    /// Takes over the ephemerons that another marker has met. Neither is watching.
    pub fn absorb(&mut self, other: &mut Self) {
        self.met += mem::take(&mut other.met);
        mem::take(&mut other.early).drain(|link| self.early.push(link));
    }

    #[inline]
    pub fn is_watching(&self) -> bool {
        !self.by_key.is_empty()
    }

    /// Neighbouring keys get neighbouring chains, which suits the cache; the high bits are folded
    /// in so that keys with a wide stride spread too.
    fn chain(&mut self, key: Address) -> &mut Chain {
        let (granule, chains) = (key / GRANULE, self.by_key.len());
        let high = (granule >> chains.ilog2()).wrapping_mul(0x9E37_79B9);
        &mut self.by_key[granule.wrapping_add(high) & (chains - 1)]
    }

    /// Tells whether to trace the ephemeron's value now. If not, it waits for its key.
    pub fn admit(&mut self, link: &Link, live: Liveness) -> bool {
        self.met += 1;
        match link.key() {
            None => false,
            Some(key) if live.has(key) => true,
            Some(key) => {
                if self.is_watching() {
                    self.chain(key).push(link)
                } else {
                    self.early.push(link)
                }
                false
            }
        }
    }

    pub fn key_found(&mut self, key: Address) {
        let mut sharing = mem::take(self.chain(key));
        while let Some(link) = sharing.pop() {
            if link.key() == Some(key) { &mut self.woken } else { self.chain(key) }.push(link);
        }
    }

    /// Whatever still waits has a dead key.
    pub fn clear_dead_keys(&mut self) {
        for mut chain in self.by_key.drain(..) {
            while let Some(link) = chain.pop() {
                link.clear_key();
            }
        }
        self.young = 0;
        if self.full {
            self.made = self.met.min(self.made);
        }
    }
}

impl Marker {
    /// Marks the value of every marked ephemeron with a marked key, now and in each later drain.
    pub(crate) fn resolve_ephemerons(&mut self, kinds: &[Kind]) {
        let (live, waiting) = (self.live(), &mut self.found.ephemerons);
        if waiting.candidates > 0 {
            waiting.by_key.resize(waiting.candidates.next_power_of_two(), Chain(0));
            mem::take(&mut waiting.early).drain(|link| match link.key() {
                Some(key) if !live.has(key) => waiting.chain(key).push(link),
                _ => waiting.woken.push(link),
            });
            self.drain(kinds);
        }
    }

    /// Traces some woken ephemerons again. False if there are none.
    pub(super) fn wake_ephemerons(&mut self, kinds: &[Kind]) -> bool {
        let any = self.found.ephemerons.woken.0 != 0;
        while let Some(link) = self.found.ephemerons.woken.pop() {
            let object = address_of(link);
            let kind = &kinds[self.live().regions.of(object).kind_at(object).index()];
            self.found.ephemerons.met -= 1;
            // SAFETY: a link starts its ephemeron, which is marked (I2).
            unsafe { kind.ty.mark(&[object], self) };
        }
        any
    }
}
