//! [`Collect`] for containers. Each also tells profilers of its buffer.

use crate::{Collect, Collection};
use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet, LinkedList, VecDeque},
    rc::Rc,
    sync::Arc,
};

/// `[parameters] Type, needs a trace if (these do) => |value, cc| body;`
macro_rules! containers {
    ($(
        [$($parameter:tt)*] $type:ty $(, ($($part:ty),*))? => |$this:ident, $cc:ident| $body:expr;
    )*) => {$(
        // SAFETY: the body shows every part that is not `'static`, and the container neither
        // changes behind a shared reference nor looks at its parts when it drops them.
        unsafe impl<$($parameter)*> Collect for $type {
            $(
                #[inline]
                fn needs_trace() -> bool {
                    false $(|| <$part>::needs_trace())*
                }
            )?

            #[inline]
            fn trace(&self, $cc: &Collection) {
                let $this = self;
                $body
            }
        }
    )*};
}

containers! {
    [] String, () => |text, cc| cc.owns(text.capacity());
    [T: Collect] Option<T>, (T) => |option, cc| if let Some(value) = option { value.trace(cc) };
    [T: Collect, E: Collect] Result<T, E>, (T, E) => |result, cc| match result {
        Ok(value) => value.trace(cc),
        Err(error) => error.trace(cc),
    };
    [T: Collect + ?Sized] Box<T> => |boxed, cc| cc.boxed::<T>(boxed);
    [T: Collect + ?Sized] Rc<T> => |shared, cc| cc.shared::<T>(shared);
    [T: Collect + ?Sized] Arc<T> => |shared, cc| cc.shared::<T>(shared);
    [T: Collect] [T] => |slice, cc| cc.elements(0, slice);
    [T: Collect, const N: usize] [T; N], (T) => |array, cc| cc.elements(0, array);
    [T: Collect] Vec<T>, (T) => |list, cc| cc.elements(list.capacity(), list);
    [T: Collect] VecDeque<T>, (T) => |list, cc| cc.elements(list.capacity(), list);
    [T: Collect] LinkedList<T>, (T) => |list, cc| cc.elements(list.len(), list);
    [T: Collect] BTreeSet<T>, (T) => |set, cc| cc.elements(set.len(), set);
    [T: Collect, S: 'static] HashSet<T, S>, (T) => |set, cc| cc.elements(set.capacity(), set);
    [K: Collect, V: Collect] BTreeMap<K, V>, (K, V) => |map, cc| cc.entries(map.len(), map);
    [K: Collect, V: Collect, S: 'static] HashMap<K, V, S>, (K, V) => |map, cc| {
        cc.entries(map.capacity(), map)
    };
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        containers! {
            [$first: Collect, $($rest: Collect),*] ($first, $($rest),*), ($first $(, $rest)*) => |tuple, cc| {
                #[expect(non_snake_case, reason = "the parts are named after their types")]
                let ($first, $($rest),*) = tuple;
                $first.trace(cc);
                $($rest.trace(cc);)*
            };
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L M N O P);

#[cfg(feature = "allocator-api2")]
use allocator_api2::{alloc::Allocator, boxed, vec};

#[cfg(feature = "allocator-api2")]
containers! {
    [T: Collect + ?Sized, A: Collect + Allocator] boxed::Box<T, A> => |boxed, cc| {
        cc.boxed::<T>(boxed);
        boxed::Box::allocator(boxed).trace(cc)
    };
    [T: Collect, A: Collect + Allocator] vec::Vec<T, A>, (T, A) => |list, cc| {
        cc.elements(list.capacity(), list);
        list.allocator().trace(cc)
    };
}

#[cfg(all(feature = "hashbrown", feature = "allocator-api2"))]
containers! {
    [K: Collect, V: Collect, S: 'static, A: Allocator + Clone + Collect]
    hashbrown::HashMap<K, V, S, A>, (K, V, A) => |map, cc| {
        cc.entries(map.capacity(), map);
        map.allocator().trace(cc)
    };
    [T: Collect, S: 'static, A: Allocator + Clone + Collect]
    hashbrown::HashSet<T, S, A>, (T, A) => |set, cc| {
        cc.elements(set.capacity(), set);
        set.allocator().trace(cc)
    };
    [T: Collect, A: Allocator + Clone + Collect] hashbrown::HashTable<T, A>, (T, A) => |table, cc| {
        cc.elements(table.capacity(), table);
        table.allocator().trace(cc)
    };
}

#[cfg(all(feature = "hashbrown", not(feature = "allocator-api2")))]
containers! {
    [K: Collect, V: Collect, S: 'static] hashbrown::HashMap<K, V, S>, (K, V) => |map, cc| {
        cc.entries(map.capacity(), map)
    };
    [T: Collect, S: 'static] hashbrown::HashSet<T, S>, (T) => |set, cc| {
        cc.elements(set.capacity(), set)
    };
    [T: Collect] hashbrown::HashTable<T>, (T) => |table, cc| cc.elements(table.capacity(), table);
}
