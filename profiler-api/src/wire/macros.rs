//! Macros that define a type and its encoding from one list, so that the two cannot drift apart.

/// An enum whose variants have a fixed number and a name.
macro_rules! coded_enum {
    ($(#[$meta:meta])* pub enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $code:literal $text:literal,)*
    }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $(#[$meta])*
        pub enum $name {
            $($(#[$variant_meta])* $variant = $code,)*
        }

        impl $name {
            /// A short lower-case name, which is also how it displays.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl core::fmt::Display for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.pad(self.name())
            }
        }

        impl core::str::FromStr for $name {
            type Err = &'static str;

            fn from_str(name: &str) -> Result<Self, Self::Err> {
                match name {
                    $($text => Ok(Self::$variant),)*
                    _ => Err(concat!("expected one of" $(, " `", $text, "`")*)),
                }
            }
        }

        impl $crate::wire::Wire<'_> for $name {
            fn put(&self, out: &mut alloc::vec::Vec<u8>) {
                $crate::wire::Wire::put(&(*self as u64), out);
            }

            fn take(input: &mut &[u8]) -> Result<Self, $crate::wire::Malformed> {
                match <u64 as $crate::wire::Wire>::take(input)? {
                    $($code => Ok(Self::$variant),)*
                    _ => Err($crate::wire::Malformed(concat!("unknown ", stringify!($name)))),
                }
            }
        }

        impl From<$name> for $crate::event::Value<'_> {
            fn from(value: $name) -> Self {
                Self::Word(value.name())
            }
        }
    };
}

/// A set of flags, each with a fixed bit.
macro_rules! coded_flags {
    ($(#[$meta:meta])* pub struct $name:ident {
        $($(#[$flag_meta:meta])* $flag:ident = $bit:literal,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name(u32);

        impl $name {
            /// The empty set.
            pub const NONE: Self = Self(0);
            /// The full set.
            pub const ALL: Self = Self(0 $(| 1 << $bit)*);
            $($(#[$flag_meta])* pub const $flag: Self = Self(1 << $bit);)*

            /// What is in either set; `|` does the same.
            #[inline]
            pub const fn union(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }

            /// Whether the sets have anything in common.
            #[inline]
            pub const fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }

            /// The set as a number.
            #[inline]
            pub const fn bits(self) -> u32 {
                self.0
            }

            /// The set that [`bits`](Self::bits) gave this number for.
            #[inline]
            pub const fn from_bits(bits: u32) -> Self {
                Self(bits)
            }
        }

        impl core::ops::BitOr for $name {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                self.union(other)
            }
        }

        impl $crate::wire::Wire<'_> for $name {
            fn put(&self, out: &mut alloc::vec::Vec<u8>) {
                $crate::wire::Wire::put(&self.0, out);
            }

            fn take(input: &mut &[u8]) -> Result<Self, $crate::wire::Malformed> {
                $crate::wire::Wire::take(input).map(Self)
            }
        }
    };
}

/// A struct of public fields, encoded in order.
macro_rules! coded_struct {
    ($(#[$meta:meta])* pub struct $name:ident {
        $($(#[$field_meta:meta])* $field:ident: $type:ty,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
        }

        impl $crate::wire::Wire<'_> for $name {
            fn put(&self, out: &mut alloc::vec::Vec<u8>) {
                $($crate::wire::Wire::put(&self.$field, out);)*
            }

            fn take(input: &mut &[u8]) -> Result<Self, $crate::wire::Malformed> {
                Ok(Self { $($field: $crate::wire::Wire::take(input)?,)* })
            }
        }
    };
}

pub(crate) use {coded_enum, coded_flags, coded_struct};
