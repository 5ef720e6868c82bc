//! The wide workloads, and what they share.

pub mod arena;
pub mod dump;

use crate::common::Rng;
use std::cell::Cell;

const LETTERS: &str = "abcdefghijklmnop";

thread_local! {
    static RELEASED: Cell<u64> = const { Cell::new(0) };
}

struct Resource(Box<u32>);

impl Drop for Resource {
    fn drop(&mut self) {
        RELEASED.set(RELEASED.get() + u64::from(*self.0));
    }
}

fn part(size: usize, divisor: usize) -> usize {
    (size / divisor).max(1)
}
