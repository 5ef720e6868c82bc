//! Lengauer and Tarjan's semidominators, arranged for heaps far larger than the processor's caches.
//!
//! Nodes go by their depth-first numbers. An edge from a lower number bounds its target's
//! semidominator at once. An edge from a higher number, a retreat, bounds it by the least
//! semidominator met on the climb from its source up the search tree, through higher numbers than
//! its target's. So the numbers are taken from the highest down.
//!
//! They are taken a block at a time. The climbs of a block's retreats first go through the finished
//! blocks side by side, so that their cache misses overlap. What is left of them lies in the block.

use super::{BATCH, Snapshot};
use alloc::vec;
use alloc::vec::Vec;
use core::hint::select_unpredictable;

/// A climb, from where it has got to.
#[derive(Clone, Copy)]
struct Retreat {
    at: u32,
    target: u32,
}

/// A shortcut up the search tree, and the least semidominator that it passes, its start included.
#[derive(Clone, Copy)]
struct Link {
    ancestor: u32,
    least: u32,
}

/// The semidominator of each number. `numbers` is by node, and `parents` by number.
pub(super) fn semidominators(snapshot: &Snapshot, numbers: Vec<u32>, parents: &[u32]) -> Vec<u32> {
    // Few enough blocks to be filled at once, and each small enough to stay in cache.
    let shift = (parents.len().ilog2() / 2 + 3).min(15);
    let mut semis = parents.to_vec();
    let mut blocks = vec![Vec::new(); (parents.len() >> shift) + 1];
    let mut retreats = [Retreat { at: 0, target: 0 }; BATCH];
    for_each_edge(snapshot, &numbers, |edges| {
        let mut count = 0;
        for &(from, to) in edges {
            // A retreat changes nothing here; it touches an entry that is in cache.
            let semi = &mut semis[select_unpredictable(from < to, to, 0) as usize];
            *semi = from.min(*semi);
            retreats[count] = Retreat { at: from, target: to };
            count += usize::from(from > to);
        }
        retreats[..count]
            .iter()
            .for_each(|&retreat| blocks[retreat.target as usize >> shift].push(retreat));
    });
    drop(numbers);

    let mut forest: Vec<_> = parents.iter().map(|&ancestor| Link { ancestor, least: 0 }).collect();
    for (block, mut retreats) in blocks.into_iter().enumerate().rev() {
        let (first, end) = (block << shift, ((block + 1) << shift).min(parents.len()));
        for batch in retreats.chunks_mut(BATCH) {
            climb_together(&mut forest, batch, end as u32, &mut semis);
        }
        retreats.retain(|retreat| retreat.at > retreat.target);
        retreats.sort_unstable_by_key(|retreat| retreat.target);
        for number in (first..end).rev() {
            let floor = number as u32 + 1;
            while let Some(mut retreat) = retreats.pop_if(|last| last.target as usize == number) {
                while retreat.at >= floor {
                    step(&mut forest, &mut retreat, floor, &mut semis);
                }
            }
            forest[number].least = semis[number];
        }
    }
    semis
}

/// Takes each climb below `floor`, a step of each in turn.
fn climb_together(
    forest: &mut [Link],
    mut climbing: &mut [Retreat],
    floor: u32,
    semis: &mut [u32],
) {
    while !climbing.is_empty() {
        let mut count = 0;
        for at in 0..climbing.len() {
            let goes_on = climbing[at].at >= floor;
            climbing.swap(at, count);
            count += usize::from(goes_on);
        }
        climbing = &mut climbing[..count];
        climbing.iter_mut().for_each(|retreat| step(forest, retreat, floor, semis));
    }
}

/// Climbs two links, if both start at `floor` or higher, and makes them one: path halving.
#[inline(always)]
fn step(forest: &mut [Link], retreat: &mut Retreat, floor: u32, semis: &mut [u32]) {
    let link = forest[retreat.at as usize];
    let above =
        forest[select_unpredictable(link.ancestor >= floor, link.ancestor, retreat.at) as usize];
    let joined = Link { ancestor: above.ancestor, least: link.least.min(above.least) };
    forest[retreat.at as usize] = joined;
    retreat.at = joined.ancestor;
    let semi = &mut semis[retreat.target as usize];
    *semi = joined.least.min(*semi);
}

/// Gives every edge as two numbers, in batches.
fn for_each_edge(snapshot: &Snapshot, numbers: &[u32], mut visit: impl FnMut(&[(u32, u32)])) {
    let mut batch = Vec::with_capacity(BATCH);
    let mut node = 0;
    for (index, targets) in snapshot.targets.chunks(BATCH).enumerate() {
        batch.clear();
        batch.extend(targets.iter().map(|&target| (0, numbers[target as usize])));
        for ((from, _), edge) in batch.iter_mut().zip(index * BATCH..) {
            while snapshot.edge_ends[node] as usize <= edge {
                node += 1;
            }
            *from = numbers[node];
        }
        visit(&batch);
    }
}
