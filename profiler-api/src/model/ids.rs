//! Ids. Anyone may make one, since no collector accepts one back.

use core::fmt;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident($number:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name($number);

        impl $name {
            /// The id with this number.
            #[inline]
            pub const fn new(number: $number) -> Self {
                Self(number)
            }

            /// The id's number.
            #[inline]
            pub const fn get(self) -> $number {
                self.0
            }

            /// The id's number, for indexing an array.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

ids! {
    /// Names an object for as long as it lives; a later object may get the same id. Together
    /// with the object's birth number it is unique for ever.
    ///
    /// In a scan, every [`index`](Self::index) is below [`Summary::index_bound`](crate::Summary).
    ObjectId(u64);
    /// Names a Rust type or a runtime's class. Ids count up from 0, and equal names share one.
    ClassId(u32);
    /// Names a call stack. Ids count up from 0, and equal stacks share one.
    StackId(u32);
    /// Names one sampled allocation for ever.
    SampleId(u64);
    /// Names a mutator thread within its heap.
    ThreadId(u32);
    /// Names one attachment of a profiler within its base.
    ProfilerId(u32);
}

impl ObjectId {
    /// Bytes of heap per id. No object is smaller, so no two share an id.
    pub const GRANULE: u64 = 16;

    /// The id of the object that starts `offset` bytes into its heap.
    #[inline]
    pub const fn at_offset(offset: u64) -> Self {
        Self(offset / Self::GRANULE)
    }
}

/// A Rust type or a runtime's class, with its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class<'a> {
    /// The same for every object of the class.
    pub id: ClassId,
    /// The profiled program's own text: see [`Escaped`](crate::Escaped).
    pub name: &'a str,
}
