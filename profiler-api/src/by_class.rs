//! A table with one value per class, which most profilers need.

use alloc::string::String;
use alloc::vec::Vec;

use crate::{Class, ClassId};

/// One value per class, in an array. It remembers the names for the report.
#[derive(Clone, Debug, Default)]
pub struct ByClass<T>(Vec<Option<(String, T)>>);

impl<T: Default> ByClass<T> {
    /// The value of `class`, which starts as the default.
    #[inline]
    pub fn entry(&mut self, class: Class<'_>) -> &mut T {
        let index = class.id.index();
        if index >= self.0.len() {
            self.0.resize_with(index + 1, || None);
        }
        &mut self.0[index].get_or_insert_with(|| (class.name.into(), T::default())).1
    }
}

impl<T> ByClass<T> {
    /// The name and value of a class that has an entry.
    pub fn get(&self, id: ClassId) -> Option<(&str, &T)> {
        self.0.get(id.index())?.as_ref().map(|(name, value)| (name.as_str(), value))
    }

    /// The name and value of each class that has an entry, in the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.0.iter().flatten().map(|(name, value)| (name.as_str(), value))
    }
}
