//! An edge has one owner, is traced, and changes only with a barrier.

use kernel_gc::prelude::*;
use std::{cell::Cell, collections::HashMap, rc::Rc, sync::OnceLock};

#[derive(Trace)] //~ escapes outside of method
struct PlainCell<'gc>(Cell<Gc<'gc, u8>>);

#[derive(Trace)] //~ escapes outside of method
struct Once<'gc>(OnceLock<Gc<'gc, u8>>);

#[derive(Trace)] //~ escapes outside of method
struct Counted<'gc>(Rc<GcCell<Gc<'gc, u8>>>);

#[derive(Trace)] //~ escapes outside of method
struct Reference<'gc>(&'gc u8);

#[derive(Trace)] //~ escapes outside of method
struct Skipped<'gc>(#[trace(skip)] Gc<'gc, u8>);

#[derive(Trace)] //~ escapes outside of method
struct InTheHasher<'gc>(HashMap<u8, u8, Gc<'gc, u8>>);

#[derive(Trace)] //~ escapes outside of method
struct InALeaf<'gc>(Leaf<Gc<'gc, u8>>);

#[derive(Trace)] //~ may not live long enough
struct OfAnotherBrand<'gc>(Gc<'gc, u8>, Gc<'static, u8>);

#[derive(Trace)] //~ the trait bound `dyn Fn(): 
struct Closure<'gc>(Box<dyn Fn() + 'gc>); //~ is not satisfied

fn main() {}
