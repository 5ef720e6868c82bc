//! Interned text, in one buffer.

use alloc::string::String;
use alloc::vec::Vec;
use core::hash::BuildHasher;
use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

/// Numbers distinct strings from 0, in order of arrival.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    text: String,
    ends: Vec<usize>,
    numbers: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

fn slice<'a>(text: &'a str, ends: &[usize], number: u32) -> &'a str {
    let number = number as usize;
    &text[number.checked_sub(1).map_or(0, |previous| ends[previous])..ends[number]]
}

impl Names {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, number: u32) -> &str {
        slice(&self.text, &self.ends, number)
    }

    pub fn find(&self, name: &str) -> Option<u32> {
        self.numbers.find(self.hasher.hash_one(name), |&number| self.get(number) == name).copied()
    }

    pub fn intern(&mut self, name: &str) -> u32 {
        let Self { text, ends, numbers, hasher } = self;
        let entry = numbers.entry(
            hasher.hash_one(name),
            |&number| slice(text, ends, number) == name,
            |&number| hasher.hash_one(slice(text, ends, number)),
        );
        match entry {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(vacant) => {
                text.push_str(name);
                ends.push(text.len());
                *vacant.insert(ends.len() as u32 - 1).get()
            }
        }
    }

    #[cfg(feature = "export")]
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len() as u32).map(|number| self.get(number))
    }
}
