//! How single values are encoded: numbers as LEB128, text and bytes behind their length.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use crate::{ClassId, ObjectId, SampleId, StackId, ThreadId};

/// Bytes that break the encoding's rules, and the rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed(pub &'static str);

impl Malformed {
    pub(crate) const SHORT: Self = Self("a record ends too soon");
    pub(crate) const PAST_BOUND: Self = Self("an id is past its scan's bound");
    pub(crate) const RANGE: Self = Self("a number is out of range");
}

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl core::error::Error for Malformed {}

/// A value with an encoding. [`Options`](crate::Options), [`Interest`](crate::Interest) and
/// [`Report`](crate::Report) have one, so that they can cross into and out of a sandbox.
pub trait Wire<'a>: Sized {
    /// Appends the value to `out`.
    fn put(&self, out: &mut Vec<u8>);
    /// Reads a value off the front of `input`.
    fn take(input: &mut &'a [u8]) -> Result<Self, Malformed>;
}

impl Wire<'_> for u64 {
    #[inline]
    fn put(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }

    #[inline]
    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = *input.split_off_first().ok_or(Malformed::SHORT)?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(Malformed::RANGE)
    }
}

impl Wire<'_> for u32 {
    #[inline]
    fn put(&self, out: &mut Vec<u8>) {
        u64::from(*self).put(out);
    }

    #[inline]
    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        u64::take(input)?.try_into().map_err(|_| Malformed::RANGE)
    }
}

impl Wire<'_> for bool {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        Ok(u64::take(input)? != 0)
    }
}

impl<'a> Wire<'a> for &'a [u8] {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u64).put(out);
        out.extend_from_slice(self);
    }

    fn take(input: &mut &'a [u8]) -> Result<Self, Malformed> {
        let length = u32::take(input)? as usize;
        input.split_off(..length).ok_or(Malformed::SHORT)
    }
}

impl<'a> Wire<'a> for &'a str {
    fn put(&self, out: &mut Vec<u8>) {
        self.as_bytes().put(out);
    }

    fn take(input: &mut &'a [u8]) -> Result<Self, Malformed> {
        str::from_utf8(Wire::take(input)?).map_err(|_| Malformed("text is not UTF-8"))
    }
}

impl<'a, T: Wire<'a>> Wire<'a> for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        if let Some(value) = self {
            value.put(out);
        }
    }

    fn take(input: &mut &'a [u8]) -> Result<Self, Malformed> {
        bool::take(input)?.then(|| T::take(input)).transpose()
    }
}

impl<'a, T: Wire<'a>, E: Wire<'a>> Wire<'a> for Result<T, E> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_err().put(out);
        match self {
            Ok(value) => value.put(out),
            Err(error) => error.put(out),
        }
    }

    fn take(input: &mut &'a [u8]) -> Result<Self, Malformed> {
        Ok(if bool::take(input)? { Err(E::take(input)?) } else { Ok(T::take(input)?) })
    }
}

/// Zigzag: small numbers of either sign are short.
impl Wire<'_> for i64 {
    #[inline]
    fn put(&self, out: &mut Vec<u8>) {
        ((self << 1) ^ (self >> 63)).cast_unsigned().put(out);
    }

    #[inline]
    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        let number = u64::take(input)?;
        Ok((number >> 1).cast_signed() ^ -(number & 1).cast_signed())
    }
}

impl Wire<'_> for f64 {
    fn put(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.to_le_bytes());
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        let (bytes, rest) = input.split_first_chunk().ok_or(Malformed::SHORT)?;
        *input = rest;
        Ok(Self::from_le_bytes(*bytes))
    }
}

impl Wire<'_> for String {
    fn put(&self, out: &mut Vec<u8>) {
        self.as_str().put(out);
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        <&str>::take(input).map(Into::into)
    }
}

impl<'a, A: Wire<'a>, B: Wire<'a>> Wire<'a> for (A, B) {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
        self.1.put(out);
    }

    fn take(input: &mut &'a [u8]) -> Result<Self, Malformed> {
        Ok((A::take(input)?, B::take(input)?))
    }
}

impl<'a, T: Wire<'a>> Wire<'a> for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u64).put(out);
        self.iter().for_each(|item| item.put(out));
    }

    fn take(input: &mut &'a [u8]) -> Result<Self, Malformed> {
        // Collecting results reserves nothing ahead, so a false count costs nothing.
        (0..u64::take(input)?).map(|_| T::take(input)).collect()
    }
}

macro_rules! wire_ids {
    ($($id:ty),*) => {$(
        impl Wire<'_> for $id {
            #[inline]
            fn put(&self, out: &mut Vec<u8>) {
                self.get().put(out);
            }

            #[inline]
            fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
                Wire::take(input).map(Self::new)
            }
        }
    )*};
}

wire_ids!(ClassId, ObjectId, SampleId, StackId, ThreadId);
