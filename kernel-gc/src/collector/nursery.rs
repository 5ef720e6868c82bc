//! The size of the nursery when there is no pause goal.
//!
//! A small one stays in the cache, and a large one gives objects more time to die. So it grows while
//! much survives. But some objects outlive any nursery, as a cache's entries do. So once it can grow
//! no more it tries a warm size, and stays there if hardly more survives.

/// It starts here.
pub(super) const MIN_NURSERY: usize = 2 << 20;
pub(super) const MAX_NURSERY: usize = 64 << 20;
/// This much fits in a core's own cache.
const WARM: usize = 1 << 20;

const WHOLE: u64 = 1024;
/// It grows while more than this survives, and shrinks while less than the other does.
const MUCH: u64 = WHOLE / 16;
const LITTLE: u64 = WHOLE / 128;
const REST: u32 = 8;

#[derive(Default)]
pub(super) struct Nursery {
    /// The size that it has left for the warm one, and what survived at that size.
    left: Option<(usize, u64)>,
    /// The collections until it may try that again.
    rest: u32,
}

impl Nursery {
    pub fn least(&self) -> usize {
        if self.left.is_some() { WARM } else { MIN_NURSERY }
    }

    /// The next size, after `survived` of `allocated` bytes did. `size` was wanted, and was
    /// `too_big` if the heap had no room for more.
    pub fn next(&mut self, size: usize, too_big: bool, survived: usize, allocated: usize) -> usize {
        let survival = survived as u64 * WHOLE / allocated.max(1) as u64;
        self.rest = self.rest.saturating_sub(1);
        match self.left.take() {
            Some((large, then)) if survival > then + then / 4 => large,
            left @ Some(_) if survival > MUCH => {
                self.left = left;
                size
            }
            // Where most survives, little memory is used again, so a small one is no warmer.
            _ if too_big && self.rest == 0 && (MUCH..WHOLE / 2).contains(&survival) => {
                (self.left, self.rest) = (Some((size, survival)), REST);
                WARM
            }
            _ if survival > MUCH => size.saturating_mul(2),
            _ if survival < LITTLE => size - size / 4,
            _ => size,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sizes that it picks for a program of which `survivors` gives the bytes that survive.
    fn sizes(survivors: impl Fn(usize) -> usize) -> impl Iterator<Item = usize> {
        let mut nursery = Nursery::default();
        let next = move |&size: &usize| {
            let next = nursery.next(size, size == MAX_NURSERY, survivors(size), size);
            Some(next.clamp(nursery.least(), MAX_NURSERY))
        };
        core::iter::successors(Some(MIN_NURSERY), next).skip(10).take(80)
    }

    #[test]
    fn it_is_large_only_while_that_saves_marking() {
        assert!(sizes(|_| 1000).all(|size| size == MIN_NURSERY));
        assert!(sizes(|size| size / 4).all(|size| size == WARM));
        assert!(sizes(|size| size.min(16 << 20)).filter(|&size| size == MAX_NURSERY).count() >= 70);
    }
}
