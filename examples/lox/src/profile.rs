//! All that profilers are told, so that they speak Lox and not Rust:
//! `sessions → Map["u17"] → Session.history → List[3] → Request`, made in `handle (server.lox:12)`.
//!
//! None of it runs unless a profiler asks.

use crate::{
    bytecode::Function,
    object::*,
    value::{Key, Value},
    vm::{Finalizers, Frame, Globals, Names, Stack, Strings},
};
use kernel_gc::{Describe, Description, KeyName, Peek, SampleStack, prelude::*};

/// Names the types that are not this crate's, and so cannot implement [`Describe`] here.
pub fn name_types(s: &Scope<'_>) {
    s.name_type::<str>("String");
    s.name_type::<[u8]>("Bytes");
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
    Instance: |instance, it| it.class(&instance.class.name.text);
    Class: |class, it| it.class("Class").label(class.name);
    Closure: |closure, it| it.class("Function").label(closure.function.full_name());
    BoundMethod: |bound, it| it.class("BoundMethod").label(bound.method);
    List: |List(items), it| it.class("List").length(items.len()).capacity(items.capacity());
    Map: |Map(entries), it| it.class("Map").length(entries.len());
    WeakRef: |_, it| it.class("WeakRef");
    WeakMap: |_, it| it.class("WeakMap");

    // Parentheses mark what a program cannot name, and paths skip helpers.
    Function: |function, it| it.class("(code)").label(function.full_name());
    Finalizer: |_, it| it.class("(finalizer)");
    Upvalue: |_, it| it.class("(variable)").helper();
    Globals: |_, it| it.class("(globals)").helper();
    Stack: |_, it| it.class("(stack)").helper();
    Finalizers: |_, it| it.class("(finalizers)");
    Names: |_, it| it.class("(names)");
    Strings: |_, it| it.class("(string table)");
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
    fn name_key(&self, _: &Peek<'gc>, name: &mut KeyName<'_>) {
        match self.0 {
            Value::String(text) => name.entry(format_args!("\"{text}\"")),
            key => name.entry(key),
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
