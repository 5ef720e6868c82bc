//! `List.sort`: a native that calls back into Lox, and so is interrupted by collections.
//!
//! It needs no care for that. What it has read in its [`Scope`] stays alive and in place, though
//! only plain `Vec`s and native frames refer to it.

use super::{
    machine::fail,
    thread::{Thread, scope},
};
use crate::{Error, object::List, value::Value};
use kernel_gc::prelude::*;

impl Thread<'_> {
    pub(super) fn sort<'gc>(
        &mut self,
        s: &mut Scope<'gc>,
        list: Gc<'gc, List<'gc>>,
        less: Value<'gc>,
    ) -> Result<(), Error> {
        let mut items = Vec::from_iter(list.0.iter(s));
        merge_sort(&mut items, &mut |left, right| {
            scope!(s.scope((less, [left, right]), |(less, pair)| {
                self.call(s, less, pair).map(Value::is_true)
            }))
        })?;
        if list.0.len() != items.len() {
            let resized = fail(format_args!("List changed its length while it was sorted."));
            return Err(self.error(s, resized));
        }
        items.into_iter().enumerate().for_each(|(at, item)| list.0.set(s, at, item));
        Ok(())
    }
}

/// A stable sort. Unlike that of `std`, it lets `less` fail, or contradict itself.
fn merge_sort<T: Copy, E>(
    items: &mut [T],
    less: &mut impl FnMut(T, T) -> Result<bool, E>,
) -> Result<(), E> {
    let middle @ 1.. = items.len() / 2 else { return Ok(()) };
    merge_sort(&mut items[..middle], less)?;
    merge_sort(&mut items[middle..], less)?;
    let (mut next, mut right) = (0, middle);
    let first_half = items[..middle].to_vec();
    for left in first_half {
        while right < items.len() && less(items[right], left)? {
            items[next] = items[right];
            (next, right) = (next + 1, right + 1);
        }
        items[next] = left;
        next += 1;
    }
    Ok(())
}
