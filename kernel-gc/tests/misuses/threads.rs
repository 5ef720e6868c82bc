//! Only what is thread-safe reaches a second thread.

use kernel_gc::{Movable, Shared, prelude::*};
use std::{rc::Rc, thread};

fn local_heap(heap: Heap) {
    thread::spawn(move || drop(heap)); //~ Heap` cannot be sent between threads safely
}

fn movable_heap_in_use(heap: &Heap<Movable>) {
    thread::scope(|threads| _ = threads.spawn(|| heap.collect())); //~ Heap<Movable>` cannot be shared between threads safely
}

fn cell(cell: &GcCell<u8>) {
    thread::scope(|threads| _ = threads.spawn(|| format!("{cell:?}"))); //~ `Cell<u8>` cannot be shared between threads safely
}

fn rc_in_a_movable_heap(s: &Scope<'_, Movable>) {
    s.alloc(Rc::new(1u8)); //~ `Rc<u8>` cannot be sent between threads safely
}

fn cell_in_a_shared_heap(s: &Scope<'_, Shared>) {
    s.alloc(GcCell::new(1u8)); //~ `Cell<u8>` cannot be shared between threads safely
}

fn rc_behind_a_mutex(s: &Scope<'_, Shared>) {
    s.alloc(kernel_gc::GcMutex::new(Rc::new(1u8))); //~ `Rc<u8>` cannot be sent between threads safely
}

fn main() {}
