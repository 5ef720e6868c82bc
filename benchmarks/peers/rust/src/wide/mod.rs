//! The wide workloads, and what they share.

/// The sum of 256 calls of `$function`, each with its own two constants.
macro_rules! each_type {
    ($function:ident $arguments:tt) => {
        each_type!(@high $function $arguments 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    (@high $function:ident $arguments:tt $($a:literal)*) => {
        0 $(+ each_type!(@low $function $arguments $a 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15))*
    };
    (@low $function:ident $arguments:tt $a:literal $($b:literal)*) => {
        0 $(+ $function::<$a, $b> $arguments)*
    };
}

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
