//! Strings that grow by concatenation, so that each length is soon garbage.

use super::{Link, part};
use crate::measure::Random;
use kernel_gc::{Admits, prelude::*};

const LETTERS: &str = "abcdefghijklmnop";
const LINE: usize = 200;

pub fn run<M: Admits<Link<'static, str>>>(s: &mut Scope<'_, M>, size: u32) -> u32 {
    // The last one is the line that is being built.
    let count = part(size, 256);
    let lines = s.alloc_with(count as usize + 1, |_| Link::<str>::default());
    let (mut random, mut sum) = (Random::new(), 0u32);
    for _ in 0..size {
        s.scope(lines, |s, lines| {
            let open = &lines[count as usize];
            let parts = [open.load(s).map_or("", Gc::into_ref), &LETTERS[random.below(16)..]];
            let line = s.try_alloc_concat(&parts).expect("the heap has room");
            if line.len() < LINE {
                open.store(s, Some(line));
            } else {
                sum = sum.wrapping_add(line.len() as u32 + u32::from(line.as_bytes()[LINE / 2]));
                lines[random.below(count)].store(s, Some(line));
                open.store(s, None);
            }
            out(())
        });
    }
    sum
}
