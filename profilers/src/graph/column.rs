//! A vector of `u64` that takes four bytes an item until one of them needs more.

use super::BATCH;
use alloc::vec::Vec;

#[derive(Clone, Debug, Default)]
pub(crate) struct Column {
    low: Vec<u32>,
    /// Ends at the last item that does not fit in `low`.
    high: Vec<u32>,
}

impl Column {
    pub fn len(&self) -> usize {
        self.low.len()
    }

    #[inline]
    pub fn push(&mut self, value: u64) {
        if value > u64::from(u32::MAX) {
            self.push_high((value >> 32) as u32);
        }
        self.low.push(value as u32);
    }

    #[cold]
    fn push_high(&mut self, high: u32) {
        self.high.resize(self.low.len(), 0);
        self.high.push(high);
    }

    #[inline]
    pub fn get(&self, index: usize) -> u64 {
        u64::from(self.low[index]) | self.high.get(index).map_or(0, |&high| u64::from(high) << 32)
    }

    /// The item, or 0 past the end: see [`Self::push_at`].
    #[inline]
    pub fn get_or_zero(&self, index: usize) -> u64 {
        if index < self.len() { self.get(index) } else { 0 }
    }

    /// Sets an item past the end, and those before it to 0. A column of zeros stays empty.
    #[inline]
    pub fn push_at(&mut self, index: usize, value: u64) {
        if value != 0 {
            self.low.resize(index, 0);
            self.push(value);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = u64> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The items, if all of them fit.
    #[cfg(feature = "v8")]
    pub fn into_narrow(self) -> Option<Vec<u32>> {
        self.high.is_empty().then_some(self.low)
    }

    /// Maps the items to `u32`s in place. `map` gets a batch of items, and the room for its results.
    pub fn try_narrow<E>(
        mut self,
        mut map: impl FnMut(&[u64], &mut [u32]) -> Result<(), E>,
    ) -> Result<Vec<u32>, E> {
        let mut items = Vec::new();
        for start in (0..self.len()).step_by(BATCH) {
            let batch = start..self.len().min(start + BATCH);
            items.clear();
            items.extend(batch.clone().map(|index| self.get(index)));
            map(&items, &mut self.low[batch])?;
        }
        Ok(self.low)
    }
}
