//! Safe code cannot widen a mode, or pose as a context or a visitor.

use kernel_gc::{Admits, Mode, Reader, Shared, Visitor};

trait Local {}
struct Smuggler(&'static dyn Local);
impl Admits<Smuggler> for Shared {} //~ `(dyn Local + 'static)` cannot be shared between threads safely

struct Impostor;
impl Mode for Impostor {} //~ `Impostor: kernel_gc::
impl Reader<'_> for Impostor {} //~ `Impostor: kernel_gc::
impl Visitor for Impostor {} //~ `Impostor: kernel_gc::

fn main() {}
