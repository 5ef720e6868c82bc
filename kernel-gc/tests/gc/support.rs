//! What the tests share.

use kernel_gc::{Mode, prelude::*};

/// An inner scope that returns nothing.
pub fn inside<'s, M: Mode, A: Trace<'s>>(
    s: &mut Scope<'s, M>,
    args: A,
    work: impl for<'i> FnOnce(&mut Scope<'i, M>, A::Of<'i>),
) {
    s.scope(args, |s, args| {
        work(s, args);
        out(())
    })
}
