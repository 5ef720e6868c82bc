//! All that profilers are told, so that they speak Lox and not Rust:
//! `sessions → Map["u17"] → Session.history → List[3] → Request`, made in `handle (server.lox:12)`.
//!
//! None of it runs unless a profiler asks.

use crate::{
    bytecode::{Function, Local},
    instance::{Fields, Instance, Shape, Slot},
    object::*,
    value::{Key, Value},
    vm::{Calls, Finalizers, Frame, Globals, Names, Stack, Strings},
};
use kernel_gc::{
    Describe, Description, Ephemeron, Interner, KeyName, Peek, SampleStack, prelude::*,
};

/// Names the types that are not this crate's, and so cannot implement [`Describe`] here.
pub fn name_types(s: &Scope<'_>) {
    s.name_type::<str>("String");
    s.name_type::<[u8]>("Bytes");
    s.name_type::<Instance>("Instance");
    s.name_type::<Ephemeron<Value>>("(weak map entry)");
    s.name_type::<Ephemeron<Gc<Finalizer>>>("(finalizers entry)");
    GcVec::<Value>::name_storage(s, "(list storage)");
    GcMap::<Key, Value>::name_storage(s, "(map storage)");
    GcMap::<Gc<str>, Name>::name_storage(s, "(names storage)");
    kernel_gc::WeakMap::<Value>::name_storage(s, "(weak map storage)");
    kernel_gc::WeakMap::<Gc<Finalizer>>::name_storage(s, "(finalizers storage)");
    Interner::<str>::name_storage(s, "(string table storage)");
    Members::<Gc<Upvalue>>::name_storage(s, "(captures)");
    Members::<Gc<Closure>>::name_storage(s, "(methods)");
    Members::<Gc<Shape>>::name_storage(s, "(transitions)");
    GcVec::<Name>::name_storage(s, "(names storage)");
}

macro_rules! describe {
    ($($type:ident: |$this:pat_param, $it:ident| $description:expr;)*) => {$(
        impl<'gc> Describe<'gc> for $type<'gc> {
            fn describe(&self, _: &Peek<'gc>, $it: &mut Description<'_>) {
                let $this = self;
                $description;
            }
        }
    )*};
}

describe! {
    Class: |class, it| it.class("Class").label(class.name);
    Closure: |closure, it| it.class("Function").label(closure.function.full_name());
    BoundMethod: |_, it| it.class("BoundMethod");
    List: |List(items), it| it.class("List").length(items.len()).capacity(items.capacity());
    Map: |Map(entries), it| it.class("Map").length(entries.len());
    WeakRef: |_, it| it.class("WeakRef");
    WeakMap: |_, it| it.class("WeakMap");

    // Parentheses mark what a program cannot name, and paths skip helpers.
    Function: |function, it| it.class("(code)").label(function.full_name());
    Shape: |shape, it| it.class("(shape)").label(shape.class.name);
    Finalizer: |_, it| it.class("(finalizer)");
    Upvalue: |_, it| it.class("(variable)").helper();
    Globals: |_, it| it.class("(globals)").helper();
    Finalizers: |_, it| it.class("(finalizers)");
    Names: |_, it| it.class("(names)");
    Strings: |_, it| it.class("(string table)");
}

/// An instance goes by its class, and its slots by the names in its shape.
impl<'gc> Describe<'gc> for Slot<'gc> {
    fn describe_slice(slots: &[Self], peek: &Peek<'gc>, description: &mut Description<'_>) {
        description.class(&Fields::of(peek, slots).shape.class.name.text);
        if slots[0].is_annex(peek) {
            description.helper();
        }
    }

    fn name_in_slice(slots: &[Self], peek: &Peek<'gc>, index: usize, name: &mut KeyName<'_>) {
        match Fields::of(peek, slots).shape.name_at(index) {
            Some(field) => name.property(field),
            None => name.property("(shape)"),
        }
    }
}

/// What a held helper refers to become roots, so each of these is the start of a path.
impl<'gc> Describe<'gc> for Stack<'gc> {
    fn describe(&self, _: &Peek<'gc>, description: &mut Description<'_>) {
        description.class("(stack)").helper();
    }

    fn name_element(&self, peek: &Peek<'gc>, field: &str, index: usize, name: &mut KeyName<'_>) {
        let Some(calls) = self.0.peek(peek) else { return };
        let Calls { frames, open, .. } = &*calls;
        let slot = match field {
            "values" => index,
            "open" => open.slot(index),
            _ => return name.property("(running)"),
        };
        let Some(frame) = frames[..frames.partition_point(|it| it.base <= slot)].last() else {
            return;
        };
        let (function, pc) = (frame.closure.function, frame.pc.saturating_sub(1));
        let holds =
            |it: &&Local| frame.base + usize::from(it.register) == slot && it.scope.contains(&pc);
        let variable = function.locals.iter().find(holds).map(|local| &*local.name.text);
        let variable = variable.filter(|name| !name.is_empty()).unwrap_or("(temporary)");
        match function.name {
            Some(_) => name.property(format_args!("{variable} in {}()", function.full_name())),
            None => name.property(variable),
        }
    }
}

impl<'gc> Describe<'gc> for Symbol {
    fn describe(&self, _: &Peek<'gc>, description: &mut Description<'_>) {
        description.class("(name)").label(self);
    }

    fn name_key(&self, _: &Peek<'gc>, name: &mut KeyName<'_>) {
        name.property(self);
    }
}

impl<'gc> Describe<'gc> for Key<'gc> {
    fn name_key(&self, peek: &Peek<'gc>, name: &mut KeyName<'_>) {
        match self.0 {
            Value::String(text) => name.entry(format_args!("\"{text}\"")),
            key => name.entry(key.display(peek)),
        }
    }
}

impl Function<'_> {
    fn full_name(&self) -> String {
        self.class.map_or_else(|| self.name().into(), |class| format!("{class}.{}", self.name()))
    }
}

/// Gives a sampled allocation its stack. The innermost frame has reached `pc`.
pub fn describe_calls(sample: &mut SampleStack, frames: &[Frame<'_>], pc: usize) {
    let Some((innermost, callers)) = frames.split_last() else { return };
    let frames = [Frame { pc, ..*innermost }].into_iter().chain(callers.iter().rev().copied());
    for frame in frames.filter(|frame| !frame.is_entry()).take(SampleStack::MOST_FRAMES) {
        let function = frame.closure.function;
        sample.push(&function.full_name(), &function.file, frame.line());
    }
}
