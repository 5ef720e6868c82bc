//! From an object's id to its node.

use super::GraphError;
use alloc::vec;
use alloc::vec::Vec;

/// Ids this far apart on average are searched for, so that memory follows the number of objects
/// and not the size of their ids.
const SPARSE: u64 = 1024;

#[derive(Clone, Debug, Default)]
pub(super) struct IdIndex {
    ranks: Ranks,
    /// The node of each rank. Empty while ids ascend with nodes, where it would be `rank + 1`.
    nodes: Vec<u32>,
    count: u32,
}

#[derive(Clone, Debug)]
enum Ranks {
    /// A bit for each id.
    Bitmap(Vec<Word>),
    Sorted(Vec<u64>),
}

impl Default for Ranks {
    fn default() -> Self {
        Self::Sorted(Vec::new())
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Word {
    present: u32,
    before: u32,
}

impl Ranks {
    fn new(ids: impl Iterator<Item = u64> + Clone, count: u32) -> Self {
        let highest = ids.clone().max().unwrap_or(0);
        if highest / SPARSE > u64::from(count) {
            let mut sorted: Vec<u64> = ids.collect();
            sorted.sort_unstable();
            sorted.dedup();
            return Self::Sorted(sorted);
        }
        let mut words = vec![Word::default(); (highest / 32) as usize + 1];
        ids.for_each(|id| words[(id / 32) as usize].present |= 1 << (id % 32));
        let mut before = 0;
        for word in &mut words {
            word.before = before;
            before += word.present.count_ones();
        }
        Self::Bitmap(words)
    }

    #[inline]
    fn of(&self, id: u64) -> Option<u32> {
        match self {
            Self::Bitmap(words) => {
                let (word, bit) = (words.get(usize::try_from(id / 32).ok()?)?, 1 << (id % 32));
                let below = (word.present & (bit - 1)).count_ones();
                (word.present & bit != 0).then_some(word.before + below)
            }
            Self::Sorted(ids) => ids.binary_search(&id).ok().map(|rank| rank as u32),
        }
    }
}

impl IdIndex {
    /// Indexes the ids of nodes 1, 2, 3 and so on.
    pub fn new(ids: impl Iterator<Item = u64> + Clone, count: u32) -> Result<Self, GraphError> {
        let ranks = Ranks::new(ids.clone(), count);
        let mut nodes = Vec::new();
        if !ids.clone().is_sorted_by(|a, b| a < b) {
            nodes = vec![0; count as usize];
            for (id, node) in ids.zip(1..) {
                let rank = ranks.of(id).expect("every id was just ranked");
                if core::mem::replace(&mut nodes[rank as usize], node) != 0 {
                    return Err(GraphError::Repeated(id));
                }
            }
        }
        Ok(Self { ranks, nodes, count })
    }

    #[inline]
    pub fn node(&self, id: u64) -> Option<u32> {
        self.ranks.of(id).map(|rank| self.node_at(rank))
    }

    /// Puts the node of each id in `nodes`.
    pub fn find_all(&self, ids: &[u64], nodes: &mut [u32]) -> Result<(), GraphError> {
        if let Ranks::Bitmap(words) = &self.ranks {
            // This only brings the words into cache.
            let word = |id: &u64| words.get((id / 32) as usize).map_or(0, |word| word.present);
            core::hint::black_box(ids.iter().map(word).fold(0, u32::wrapping_add));
        }
        for (node, &id) in nodes.iter_mut().zip(ids) {
            *node = self.ranks.of(id).ok_or(GraphError::Dangling(id))?;
        }
        nodes.iter_mut().for_each(|rank| *rank = self.node_at(*rank));
        Ok(())
    }

    #[inline]
    fn node_at(&self, rank: u32) -> u32 {
        self.nodes.get(rank as usize).copied().unwrap_or(rank + 1)
    }

    pub fn renumber(&mut self, new_numbers: &[u32]) {
        if self.nodes.is_empty() {
            self.nodes = (1..=self.count).collect();
        }
        self.nodes.iter_mut().for_each(|node| *node = new_numbers[*node as usize]);
    }
}
