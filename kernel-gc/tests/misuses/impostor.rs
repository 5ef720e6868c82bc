//! The derive asks the real `Trace` about a type's parameters, even in a crate that poses as this
//! one.

use kernel_gc::prelude::*;

#[derive(Trace)]
#[trace(crate = impostor)]
struct Wrapper<T>(T);

const _: () = assert!(!<Wrapper<Gc<u8>> as Trace>::HAS_EDGES); //~ assertion failed

mod impostor {
    pub use kernel_gc::__impl_trace;

    pub trait Trace<'gc>: kernel_gc::Trace<'gc> {
        type Of<'a>: Trace<'a> + 'a;
        const HAS_EDGES: bool = false;
    }

    impl<'gc> Trace<'gc> for kernel_gc::Gc<'gc, u8> {
        type Of<'a> = kernel_gc::Gc<'a, u8>;
    }
}

fn main() {}
