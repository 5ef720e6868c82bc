//! Sampling. Each cursor counts down a random number of bytes, and lowers its limit to where they
//! end. Every byte is so as likely to be picked as any other, whatever the program's pattern.
//!
//! A sample waits until its object is initialized, and until the runtime can give its stack.

use super::Profiling;
use crate::{
    Description, Peek,
    collector::State,
    memory::{Address, cursor::Cursor},
    threads::mutator::Mutator,
};
use alloc::{string::String, vec::Vec};
use core::{
    cell::{Cell, RefCell},
    ops::Range,
};
use profiler_api::{
    Frame, StackId, ThreadId,
    source::{Names, SampleInfo},
};
use smallvec::SmallVec;

/// More samples than this do not wait for the runtime's stack.
const MOST_PENDING: usize = 256;

/// A call stack, as a runtime gives it to [`describe_sample`](crate::Writer::describe_sample).
#[derive(Debug, Default)]
pub struct SampleStack {
    text: String,
    frames: Vec<Call>,
}

/// A [`Frame`] whose texts are parts of the stack's.
#[derive(Debug)]
enum Call {
    Runtime { function: Range<usize>, file: Range<usize>, line: u32 },
    Native { module: Range<usize>, offset: u64, build: u32 },
}

impl SampleStack {
    /// A stack keeps this many calls, so a runtime need walk no further.
    pub const MOST_FRAMES: usize = 128;

    /// Adds a call, innermost first.
    pub fn push(&mut self, function: &str, file: &str, line: u32) {
        if self.frames.len() < Self::MOST_FRAMES {
            self.add(Frame::Runtime { function, file, line });
        }
    }

    fn add(&mut self, frame: Frame<'_>) {
        let call = match frame {
            Frame::Runtime { function, file, line } => {
                Call::Runtime { function: self.copy(function), file: self.copy(file), line }
            }
            Frame::Native { module, offset, build } => {
                Call::Native { module: self.copy(module), offset, build }
            }
        };
        self.frames.push(call);
    }

    fn copy(&mut self, text: &str) -> Range<usize> {
        self.text.push_str(text);
        self.text.len() - text.len()..self.text.len()
    }

    /// Interns the stack, and empties it.
    fn take(&mut self, names: &mut Names) -> StackId {
        let frames = self.frames.drain(..).map(|call| match call {
            Call::Runtime { function, file, line } => {
                Frame::Runtime { function: &self.text[function], file: &self.text[file], line }
            }
            Call::Native { module, offset, build } => {
                Frame::Native { module: &self.text[module], offset, build }
            }
        });
        let id = names.intern_stack(&frames.collect::<SmallVec<[_; 16]>>());
        self.text.clear();
        id
    }
}

struct Pending {
    object: Address,
    size: usize,
    interval: usize,
    native: Option<StackId>,
}

pub(crate) struct Sampler {
    is_pending: Cell<bool>,
    pending: RefCell<Vec<Pending>>,
    /// The runtime gives stacks, so native ones are not worth their cost.
    described: Cell<bool>,
    stack: Cell<SampleStack>,
    random: Cell<u64>,
    chances: Cell<u32>,
}

impl Sampler {
    pub fn new(thread: ThreadId) -> Self {
        Self {
            is_pending: Cell::new(false),
            pending: RefCell::default(),
            described: Cell::new(false),
            stack: Cell::default(),
            random: Cell::new(thread.get().into()),
            chances: Cell::new(0),
        }
    }

    #[inline(always)]
    pub fn is_pending(&self) -> bool {
        self.is_pending.get()
    }

    /// Counts an allocation for the stress mode.
    pub fn count_chance(&self) -> u32 {
        self.chances.update(|chances| chances.wrapping_add(1));
        self.chances.get()
    }

    /// An exponentially distributed number of bytes.
    fn draw(&self, mean: usize) -> usize {
        let mut random = fastrand::Rng::with_seed(self.random.get());
        let uniform = 1.0 - random.f64();
        self.random.set(random.get_seed());
        (-libm::log(uniform) * mean as f64) as usize
    }
}

impl Profiling {
    /// Makes room for one more sample now, because a collection may be the one to report it.
    fn expect_sample(&mut self) {
        self.expected_samples += 1;
        self.sampled.reserve(self.expected_samples);
        self.base.names().intern_stack(&[]);
    }
}

impl Mutator {
    /// Decides whether the object that `cursor` has just made is a sample, and how many more bytes
    /// it may allocate unwatched. It never unwinds, as the object is not initialized yet.
    #[inline(never)]
    pub(crate) fn watch_allocation(&self, cursor: &Cursor, object: Address, size: usize) -> usize {
        let watch = self.watch.get();
        let (mut left, drawn_for) = cursor.countdown.get();
        if watch.interval != 0 {
            if drawn_for != watch.interval {
                left = self.sampler.draw(watch.interval);
            }
            left = left.checked_sub(size).unwrap_or_else(|| {
                self.take_sample(object, size, watch.interval);
                self.sampler.draw(watch.interval)
            });
        }
        left
    }

    fn take_sample(&self, object: Address, size: usize, interval: usize) {
        struct NoUnwind<'a>(&'a Mutator);
        impl Drop for NoUnwind<'_> {
            fn drop(&mut self) {
                self.0.core.host().fatal(format_args!("a panic left an object uninitialized"));
            }
        }
        let no_unwind = NoUnwind(self);
        let native = (!self.sampler.described.get()).then(|| {
            let mut stack = self.sampler.stack.take();
            self.core.host().native_stack(&mut |frame| stack.add(frame));
            let id = stack.take(self.core.lock().profiling.base.names());
            self.sampler.stack.set(stack);
            id
        });
        self.core.lock().profiling.expect_sample();
        self.sampler.pending.borrow_mut().push(Pending { object, size, interval, native });
        self.sampler.is_pending.set(true);
        core::mem::forget(no_unwind);
    }

    #[cold]
    pub(crate) fn describe_samples(&self, describe: impl FnOnce(&mut SampleStack)) {
        let mut stack = self.sampler.stack.take();
        describe(&mut stack);
        self.sampler.described.set(true);
        let state = &mut *self.core.lock_for_callbacks();
        let id = stack.take(state.profiling.base.names());
        self.sampler.stack.set(stack);
        self.report_samples_locked(state, Some(id));
    }

    #[inline]
    pub(crate) fn report_samples(&self) {
        if self.sampler.is_pending() {
            self.report_samples_locked(&mut self.core.lock_for_callbacks(), None);
        }
    }

    /// Stops waiting for a runtime that does not seem to give stacks.
    pub(crate) fn report_stale_samples(&self) {
        if self.sampler.pending.borrow().len() >= MOST_PENDING {
            self.report_samples();
        }
    }

    pub(crate) fn report_samples_locked(&self, state: &mut State, stack: Option<StackId>) {
        if !self.sampler.is_pending.take() {
            return;
        }
        let (thread, birth) = (self.thread_id(state), state.next_collection());
        for Pending { object, size, interval, native } in
            self.sampler.pending.borrow_mut().drain(..)
        {
            let kind = self.core.regions.of(object).kind_at(object);
            let rust_type = state.profiling.class_of(&mut state.space, kind);
            let Profiling { base, scratch, sampled, .. } = &mut state.profiling;
            let mut description = Description::new(base.names(), scratch);
            // SAFETY: the object has been initialized, and no collection has begun since (I2).
            unsafe {
                state.space.kind(kind).ty.describe(
                    object,
                    &Peek::new(self.core.host()),
                    &mut description,
                )
            };
            let class = description.finish().0.class.unwrap_or(rust_type);
            let stack = stack.or(native).unwrap_or_else(|| base.names().intern_stack(&[]));
            let weight = -1.0 / libm::expm1(-(size as f64) / interval as f64);
            let (id, size, interval) = (self.core.regions.id(object), size as u64, interval as u64);
            let info = SampleInfo {
                object: id,
                rust_type,
                class,
                size,
                interval,
                weight,
                birth,
                thread,
                stack,
            };
            sampled.push((object, base.sample(&info)));
            state.profiling.expected_samples -= 1;
        }
    }
}
