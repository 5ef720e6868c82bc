//! Roots that foreign code takes and gives up in no order.

use super::part;
use crate::measure::Random;
use kernel_gc::{Admits, prelude::*};

pub fn run<M: Admits<u32>>(s: &mut Scope<'_, M>, size: u32) -> u32 {
    let count = part(size, 256);
    let mut handles = vec![None::<Handle<u32>>; count as usize];
    let (mut random, mut sum) = (Random::new(), 0u32);
    for step in 0..size {
        s.scope((), |s, ()| {
            if let Some(old) = handles[random.below(count)].replace(Handle::new(s, s.alloc(step))) {
                sum = sum.wrapping_add(*old.get(s));
            }
            out(())
        });
    }
    sum
}
