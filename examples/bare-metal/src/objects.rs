//! What lives in the collected heap: processes, and the channels that carry their messages.

use alloc::{format, string::String};
use kernel_gc::{GcAtomic, Shared, prelude::*};

#[derive(Trace)]
pub struct Kernel<'gc> {
    pub processes: Gc<'gc, [GcAtomic<'gc, Process<'gc>>]>,
    /// Processes that failed, and wait for someone to ask why. Nobody does: this is the leak.
    pub zombies: GcAtomic<'gc, Process<'gc>>,
}

#[derive(Trace)]
pub struct Process<'gc> {
    /// It comes from the global allocator, so a process has a destructor.
    name: String,
    pub inbox: Gc<'gc, Channel<'gc>>,
    memory: Gc<'gc, [u8]>,
    pub next_zombie: GcAtomic<'gc, Process<'gc>>,
}

/// Any CPU sends, without a lock. The receiver takes all that has come.
#[derive(Default, Trace)]
pub struct Channel<'gc> {
    newest: GcAtomic<'gc, Message<'gc>>,
}

#[derive(Trace)]
pub struct Message<'gc> {
    pub from_cpu: usize,
    /// Word `i` of the body is this plus `i`.
    seed: u64,
    body: Gc<'gc, [u64]>,
    older: GcAtomic<'gc, Message<'gc>>,
}

/// What one CPU keeps alive.
#[derive(Default, Trace)]
pub struct Cpu<'gc> {
    pub running: GcAtomic<'gc, Process<'gc>>,
}

/// Names this line in profiles, if what was just allocated has been sampled.
macro_rules! allocated_in {
    ($cx:expr, $function:literal) => {
        $cx.describe_sample(|stack| stack.push($function, file!(), line!()))
    };
}

impl<'gc> Kernel<'gc> {
    pub fn new(cx: &impl Context<'gc, Shared>, processes: usize) -> Gc<'gc, Self> {
        let first = |slot| Process::spawn(cx, slot, cx.alloc(Channel::default()));
        let processes = cx.alloc_with(processes, |slot| GcAtomic::new(Some(first(slot))));
        cx.alloc(Self { processes, zombies: GcAtomic::default() })
    }

    pub fn process(&self, cx: &impl Reader<'gc>, slot: usize) -> Gc<'gc, Process<'gc>> {
        self.processes[slot].load(cx).expect("a process that exits is replaced")
    }
}

impl<'gc> Process<'gc> {
    pub fn spawn(
        cx: &impl Context<'gc, Shared>,
        slot: usize,
        inbox: Gc<'gc, Channel<'gc>>,
    ) -> Gc<'gc, Self> {
        let (name, memory) = (format!("worker {slot}"), cx.alloc_slice(&[0; 1000]));
        let process = cx.alloc(Self { name, inbox, memory, next_zombie: GcAtomic::default() });
        allocated_in!(cx, "Process::spawn");
        process
    }
}

impl<'gc> Channel<'gc> {
    pub fn send(&self, cx: &impl Context<'gc, Shared>, from_cpu: usize, seed: u32, words: usize) {
        let seed = u64::from(seed);
        let body = cx.alloc_with(words, |index| seed + index as u64);
        let message = cx.alloc(Message { from_cpu, seed, body, older: GcAtomic::default() });
        allocated_in!(cx, "Channel::send");
        push(cx, &self.newest, message, &message.older);
    }

    pub fn receive(&self, cx: &impl Writer<'gc>) -> impl Iterator<Item = Gc<'gc, Message<'gc>>> {
        core::iter::successors(self.newest.swap(cx, None), |message| message.older.load(cx))
    }
}

impl Message<'_> {
    pub fn is_intact(&self) -> bool {
        self.body.iter().zip(self.seed..).all(|(&word, expected)| word == expected)
    }
}

/// Puts `item`, whose own link is `next`, at the head of a list.
pub fn push<'gc, T: Trace<'gc>>(
    cx: &impl Writer<'gc>,
    head: &GcAtomic<'gc, T>,
    item: Gc<'gc, T>,
    next: &GcAtomic<'gc, T>,
) {
    while let Err(found) = head.compare_exchange(cx, next.load(cx), Some(item)) {
        next.store(cx, found);
    }
}
