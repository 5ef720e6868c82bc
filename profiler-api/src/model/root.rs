//! Roots. The sources have Mono's numbers.

use crate::ObjectId;
use crate::wire::{coded_enum, coded_flags};

coded_enum! {
    /// What holds a root.
    pub enum RootSource {
        /// A range or provider that the embedder registered.
        External = 0 "external",
        /// A thread's stack. The key is the thread.
        Stack = 1 "stack",
        /// The queue of objects that wait for their finalizer.
        FinalizerQueue = 2 "finalizer-queue",
        /// A global.
        Static = 3 "static",
        /// A thread-local. The key is the thread.
        ThreadStatic = 4 "thread-static",
        /// A global of one of the runtime's contexts.
        ContextStatic = 5 "context-static",
        /// A persistent handle. The key is the handle.
        Handle = 6 "handle",
        /// The runtime's compiler.
        Jit = 7 "jit",
        /// The runtime's thread objects.
        Threading = 8 "threading",
        /// One of the runtime's domains.
        Domain = 9 "domain",
        /// The runtime's reflection data.
        Reflection = 10 "reflection",
        /// A call into foreign code.
        Marshal = 11 "marshal",
        /// The runtime's thread pool.
        ThreadPool = 12 "thread-pool",
        /// A debugger.
        Debugger = 13 "debugger",
        /// A scoped handle. The key is the thread.
        LocalHandle = 14 "local-handle",
        /// A free-standing ephemeron's value. The key is the number of its key's [`ObjectId`].
        Ephemeron = 15 "ephemeron",
        /// A toggleref.
        ToggleRef = 16 "toggleref",
    }
}

coded_flags! {
    /// How a root holds its target.
    pub struct RootFlags {
        /// Foreign code has the target's address.
        PINNED = 0,
        /// It keeps nothing alive, and is listed only on request.
        WEAK = 1,
        /// The embedder's reference count decides its strength.
        REF_COUNTED = 3,
        /// The target waits for a critical finalizer.
        CRITICAL = 4,
    }
}

/// One reference into the heap from outside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Root<'a> {
    /// What holds it.
    pub source: RootSource,
    /// How it holds its target.
    pub flags: RootFlags,
    /// Tells apart the holders of one source; 0 if the source has no keys.
    pub key: u64,
    /// The name that the runtime gave it, or empty.
    pub name: &'a str,
    /// The object that it refers to.
    pub target: ObjectId,
}

impl<'a> Root<'a> {
    /// A strong root with no key.
    pub const fn new(source: RootSource, name: &'a str, target: ObjectId) -> Self {
        Self { source, flags: RootFlags::NONE, key: 0, name, target }
    }

    /// Whether it keeps nothing alive.
    pub const fn is_weak(&self) -> bool {
        self.flags.intersects(RootFlags::WEAK)
    }
}
