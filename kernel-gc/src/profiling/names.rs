//! What profilers call Rust types.

use super::Profiling;
use crate::memory::{Address, kind::KindId, space::Space};
use alloc::string::String;
use hashbrown::HashSet;
use profiler_api::ClassId;

/// A type's name without module paths and lifetimes.
pub(crate) fn short_name(full: &str) -> String {
    let mut short = String::new();
    for piece in full.split_inclusive(|c: char| !(c.is_alphanumeric() || "_:'".contains(c))) {
        short.push_str(piece.rsplit("::").next().unwrap_or(piece));
    }
    short.replace("<'_>", "").replace("'_, ", "")
}

#[derive(Default)]
pub(super) struct Classes {
    /// The short names that a type has taken. A later type keeps its full name.
    taken: HashSet<ClassId>,
    /// The kinds before this have their class.
    named: usize,
}

impl Profiling {
    /// Names every type, so that a scan need not allocate.
    pub(super) fn name_classes(&mut self, space: &mut Space) {
        let (names, classes) = (self.base.names(), &mut self.classes);
        for index in classes.named..space.kinds.len() {
            let kind = &space.kinds[index];
            space.kinds[index].class = if kind.first.index() < index {
                space.kind(kind.first).class
            } else {
                let short = names.intern_class(&short_name(kind.ty.name()));
                if classes.taken.insert(short) { short } else { names.intern_class(kind.ty.name()) }
            };
        }
        classes.named = space.kinds.len();
    }

    /// Replaces the name of the type whose first kind is `first`.
    pub fn rename(&mut self, space: &mut Space, first: KindId, name: &str) {
        self.name_classes(space);
        let class = self.base.names().intern_class(name);
        self.classes.taken.insert(class);
        space
            .kinds
            .iter_mut()
            .filter(|kind| kind.first == first)
            .for_each(|kind| kind.class = class);
    }

    pub fn class_of(&mut self, space: &mut Space, kind: KindId) -> ClassId {
        self.name_classes(space);
        space.kind(kind).class
    }

    pub fn class_at(&mut self, space: &mut Space, object: Address) -> ClassId {
        self.class_of(space, space.regions().of(object).kind_at(object))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn short_names_have_no_paths_or_lifetimes() {
        let full = "[kernel_gc::Gc<'_, (a::b::Node<'_>, core::option::Option<u8>)>]";
        assert_eq!(super::short_name(full), "[Gc<(Node, Option<u8>)>]");
    }
}
