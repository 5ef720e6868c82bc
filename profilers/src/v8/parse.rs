//! The JSON of a `.heapsnapshot`.
//!
//! Nearly all of the file is two arrays of integers. They are parsed here as they stream by, and
//! what is left goes to `serde_json`.

use super::Error;
use crate::graph::Column;
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, SeqAccess, Visitor};
use std::fmt::{self, Formatter};
use std::io::{BufRead, BufReader, Read};

pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Debug)]
pub(super) struct Parsed {
    pub meta: Meta,
    pub nodes: Column,
    pub edges: Column,
    pub strings: Strings,
}

#[derive(Debug, Deserialize)]
pub(super) struct Meta {
    pub node_fields: Vec<String>,
    pub node_types: Vec<FieldType>,
    pub edge_fields: Vec<String>,
    pub edge_types: Vec<FieldType>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub(super) enum FieldType {
    OneOf(Vec<String>),
    Other(IgnoredAny),
}

#[derive(Deserialize)]
struct Rest {
    snapshot: Header,
    strings: Strings,
}

#[derive(Deserialize)]
struct Header {
    meta: Meta,
}

pub(super) fn parse(input: impl Read) -> Result<Parsed, Error> {
    let mut input = BufReader::with_capacity(1 << 18, input);
    let (mut rest, mut nodes, mut edges) = (Vec::new(), None, None);
    let (mut depth, mut string_start, mut in_string, mut escaped) = (0usize, 0, false, false);
    while nodes.is_none() || edges.is_none() {
        let byte = *input.fill_buf()?.first().ok_or(Error::Cut)?;
        input.consume(1);
        rest.push(byte);
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' if in_string => in_string = false,
            _ if in_string => {}
            b'"' => (in_string, string_start) = (true, rest.len()),
            b'[' if depth == 1 && rest[string_start..].starts_with(b"nodes\"") => {
                nodes = Some(integers(&mut input)?);
                rest.push(b']');
            }
            b'[' if depth == 1 && rest[string_start..].starts_with(b"edges\"") => {
                edges = Some(integers(&mut input)?);
                rest.push(b']');
            }
            b'[' | b'{' => depth += 1,
            b']' | b'}' if depth > 1 => depth -= 1,
            b']' | b'}' => return Err(Error::Malformed("it has no `nodes` and `edges`".into())),
            _ => {}
        }
    }
    input.read_to_end(&mut rest)?;
    let json = rest.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&rest);
    let Rest { snapshot, strings } = serde_json::from_slice(json).map_err(|error| {
        if error.is_eof() { Error::Cut } else { Error::Malformed(error.to_string()) }
    })?;
    let (nodes, edges) = nodes.zip(edges).expect("the loop ends with both");
    Ok(Parsed { meta: snapshot.meta, nodes, edges, strings })
}

/// Reads integers up to and including the `]` that ends them.
fn integers(input: &mut impl BufRead) -> Result<Column, Error> {
    let malformed = || Error::Malformed("`nodes` and `edges` must hold unsigned integers".into());
    let mut numbers = Column::default();
    // A number that the last buffer ended in, or that is too long for one word.
    let mut partial: Option<u64> = None;
    loop {
        let buffer = input.fill_buf()?;
        if buffer.is_empty() {
            return Err(Error::Cut);
        }
        let mut at = 0;
        while at < buffer.len() {
            if partial.is_none() {
                at = short_integers(buffer, at, &mut numbers);
            }
            let byte = buffer[at];
            at += 1;
            if byte.is_ascii_digit() {
                let tens = partial.unwrap_or(0).checked_mul(10);
                let sum = tens.and_then(|tens| tens.checked_add(u64::from(byte - b'0')));
                partial = Some(sum.ok_or_else(malformed)?);
                continue;
            }
            partial.take().into_iter().for_each(|number| numbers.push(number));
            match byte {
                b']' => {
                    input.consume(at);
                    return Ok(numbers);
                }
                _ if is_separator(byte) => {}
                _ => return Err(malformed()),
            }
        }
        input.consume(at);
    }
}

fn is_separator(byte: u8) -> bool {
    (byte == b',') | (byte == b' ') | (byte == b'\t') | (byte == b'\r') | (byte == b'\n')
}

/// Takes numbers of up to eight digits, and stops before the end of the buffer. It finds all the
/// numbers in 64 bytes first, so that reading one does not wait for the length of the last.
fn short_integers(buffer: &[u8], mut at: usize, numbers: &mut Column) -> usize {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    while let Some(window) = buffer[at..].first_chunk::<72>() {
        if !window[..64]
            .iter()
            .fold(true, |all, &byte| all & (byte.is_ascii_digit() | is_separator(byte)))
        {
            break;
        }
        let word = |start: usize| {
            u64::from_le_bytes(*window[start % 64..].first_chunk().expect("8 bytes are spare"))
        };
        // Of these bytes only digits have bit 4, and the product gathers a word's eight such bits.
        let flags =
            |start| (word(start) >> 4 & EACH).wrapping_mul(0x0102_0408_1020_4080) >> 56 << start;
        let digits = (0..8).fold(0, |digits, index| digits | flags(8 * index));
        let (mut starts, mut ends) = (digits & !(digits << 1), !digits & digits << 1);
        if digits == u64::MAX {
            break;
        }
        while ends != 0 {
            let (start, end) = (starts.trailing_zeros() as usize, ends.trailing_zeros() as usize);
            if end - start > 8 {
                return at + start;
            }
            // Pairs of digits, then fours, then all eight.
            let mut value = (word(start) & (EACH * 0x0f)) << (64 - 8 * (end - start));
            value = (value * 10 + (value >> 8)) & 0x00ff_00ff_00ff_00ff;
            value = (value * 100 + (value >> 16)) & 0x0000_ffff_0000_ffff;
            numbers.push(u64::from((value.wrapping_mul(10_000) + (value >> 32)) as u32));
            (starts, ends) = (starts & (starts - 1), ends & (ends - 1));
        }
        at += 64 - digits.leading_ones() as usize;
    }
    at
}

/// The table of strings, in one buffer.
#[derive(Debug, Default)]
pub(super) struct Strings {
    text: String,
    ends: Vec<usize>,
}

impl Strings {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, index: usize) -> &str {
        &self.text[index.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[index]]
    }
}

impl<'de> Deserialize<'de> for Strings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut strings = Self::default();
        deserializer.deserialize_seq(&mut strings)?;
        Ok(strings)
    }
}

impl<'de> serde::de::DeserializeSeed<'de> for &mut Strings {
    type Value = ();

    /// As bytes, since a JavaScript string may hold half of a surrogate pair.
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_bytes(self)
    }
}

impl<'de> Visitor<'de> for &mut Strings {
    type Value = ();

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("strings")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(&mut *self)?.is_some() {}
        Ok(())
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<(), E> {
        self.text.push_str(&String::from_utf8_lossy(bytes));
        self.ends.push(self.text.len());
        Ok(())
    }
}
