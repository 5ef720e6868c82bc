//! Bridges a reference-counted object to its wrapper in the heap, as a binding to GObject or
//! Objective-C must.
//!
//! Each refers to the other, so two strong references would leak both. A weak one would lose the
//! wrapper's state while native code still uses the widget. A toggleref is strong just while
//! someone besides the wrapper holds a count.

use kernel_gc::{Toggle, ToggleRef, prelude::*};
use std::sync::{Arc, OnceLock};

/// The native side, which knows nothing of tracing.
struct Widget {
    wrapper: OnceLock<ToggleRef<Wrapper<'static>>>,
}

/// The managed side, which owns one count of its widget.
#[derive(Trace)]
struct Wrapper<'gc> {
    widget: Arc<Widget>,
    clicks: GcCell<u32>,
    greeting: Gc<'gc, str>,
}

fn new_widget(s: &Scope<'_>, greeting: &str) -> Arc<Widget> {
    let widget = Arc::new(Widget { wrapper: OnceLock::new() });
    let wrapper = s.alloc(Wrapper {
        widget: Arc::clone(&widget),
        clicks: GcCell::new(0),
        greeting: s.alloc_str(greeting),
    });
    // This runs in each collection, with the world stopped. It must not own a count itself.
    let counts = Arc::downgrade(&widget);
    let decide = move || if counts.strong_count() > 1 { Toggle::Strong } else { Toggle::Weak };
    widget.wrapper.get_or_init(|| ToggleRef::new(s, wrapper, "widget", decide));
    widget
}

/// A call from native code into the runtime.
fn click(heap: &Heap, widget: &Widget) {
    heap.enter(|s| {
        let wrapper = widget.wrapper.get().and_then(|wrapper| wrapper.upgrade(s));
        let wrapper = wrapper.expect("the caller's count keeps the wrapper alive");
        wrapper.clicks.set(s, wrapper.clicks.get(s) + 1);
        println!("{}, click {}", wrapper.greeting, wrapper.clicks.get(s));
    });
}

fn main() {
    let heap = Heap::new();
    let widget = heap.enter(|s| new_widget(s, "hello"));
    let watch = Arc::downgrade(&widget);

    // Only native code holds the widget, and the wrapper keeps its state.
    click(&heap, &widget);
    heap.collect();
    click(&heap, &widget);

    // Only the runtime holds the wrapper, which later hands the widget back to native code.
    let handle = heap.enter(|s| widget.wrapper.get()?.upgrade(s).map(|it| Handle::new(s, it)));
    let handle = handle.expect("the toggleref is strong");
    drop(widget);
    heap.collect();
    let widget = heap.enter(|s| Arc::clone(&handle.get(s).widget));
    drop(handle);
    heap.collect();
    click(&heap, &widget);

    // Neither side holds anything, and one collection frees the cycle.
    drop(widget);
    heap.collect();
    assert_eq!((watch.strong_count(), heap.stats().live_objects), (0, 0));
    println!("both sides are freed");
}
