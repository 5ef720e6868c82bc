//! A destructor could read a neighbour that has been freed, so a traced type has none, even in a
//! crate that poses as this one.

extern crate kernel_gc as real;

#[derive(real::Trace)] //~ TracedTypesMustNotImplementDrop` for type `Reader
#[trace(crate = impostor)]
struct Reader<'gc>(real::Gc<'gc, u8>);

impl Drop for Reader<'_> {
    fn drop(&mut self) {
        println!("{}", self.0);
    }
}

mod impostor {
    pub use real::{__impl_trace, Trace};

    pub mod __derive {
        pub trait TracedTypesMustNotImplementDrop {}
    }
}

fn main() {}
