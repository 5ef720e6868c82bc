//! Allocation: a bump, or else the next hole, or else a new span, or else a collection.
//!
//! `top` is the top of the caller's root stack, or `None` if the caller cannot collect. Each
//! function returns uninitialized memory, which the caller fills before its next safepoint (I2).

use super::{
    attention::{COLLECT, COLLECT_FULL},
    lanes::Lane,
    mutator::Mutator,
};
use crate::{
    collector::{State, pause::Request},
    error::{Refusal, Refused},
    memory::{
        Address, PAGE,
        cursor::Cursor,
        kind::{LARGE_CLASS, MAX_SMALL, fixed_bytes, fixed_stride, size_class},
        pointer, prefetch,
    },
    raw::{Shape, StaticType, erased::ErasedType},
};
use alloc::sync::Arc;
use core::{alloc::Layout, any::TypeId};
use profiler_api::Reason;

/// A thread tells the space of memory outside the heap in lots of this size.
const EXTERNAL_LOT: usize = 16 << 10;
/// How far past a hole's start its successors are fetched.
const LOOK_AHEAD: usize = 512;

const fn size_of_fixed<T: StaticType>() -> usize {
    let Shape::Fixed(value) = T::LAYOUT.shape else { panic!("a slice needs a length") };
    fixed_bytes(value)
}

impl Mutator {
    /// The fast path, for a type of fixed size.
    #[inline(always)]
    pub(crate) fn bump<T: StaticType>(&self) -> Option<Address> {
        self.touch();
        self.lanes.recent_for::<T>()?.cursor.bump(const { fixed_stride(size_of_fixed::<T>()) })
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn allocate_in_lane(
        &self,
        id: TypeId,
        make: &dyn Fn() -> Arc<dyn ErasedType>,
        bytes: usize,
        top: Option<Address>,
    ) -> Result<Address, Refusal> {
        let lane = self.lanes.recent_by_id(id).unwrap_or_else(|| self.find_lane_by_id(id, make));
        self.allocate_from(&lane.cursor, bytes, top)
    }

    /// What to do when `bump` fails.
    #[inline(always)]
    pub(crate) fn allocate<T: StaticType>(&self, top: Option<Address>) -> Result<Address, Refusal> {
        let bytes = const { size_of_fixed::<T>() };
        self.allocate_in_lane(TypeId::of::<T>(), &|| Arc::new(T::INSTANCE), bytes, top)
    }

    /// Allocates a slice, and writes its length.
    #[inline(always)]
    pub(crate) fn allocate_slice(
        &self,
        lane: &Lane,
        element: Layout,
        len: usize,
        top: Option<Address>,
    ) -> Result<Address, Refusal> {
        self.touch();
        let bytes = (element.size().checked_mul(len))
            .and_then(|bytes| bytes.checked_add(Shape::slice_header(element)))
            .ok_or(Refusal::TOO_LARGE)?;
        let cursor =
            &lane.classes[if bytes <= MAX_SMALL { size_class(bytes) } else { LARGE_CLASS }];
        let object =
            cursor.unlink().map_or_else(|| self.allocate_unlinked(cursor, bytes, top), Ok)?;
        // SAFETY: the slot is new, aligned, and has room for the header.
        unsafe { pointer::<usize>(object).write(len) };
        Ok(object)
    }

    #[cold]
    #[inline(never)]
    fn allocate_unlinked(
        &self,
        cursor: &Cursor,
        bytes: usize,
        top: Option<Address>,
    ) -> Result<Address, Refusal> {
        self.allocate_from(cursor, bytes, top)
    }

    #[inline(always)]
    pub(crate) fn allocate_from(
        &self,
        cursor: &Cursor,
        bytes: usize,
        top: Option<Address>,
    ) -> Result<Address, Refusal> {
        match cursor.bump(cursor.stride.bytes as usize) {
            Some(object) => Ok(object),
            None => self.allocate_slowly(cursor, bytes, top),
        }
    }

    #[cold]
    #[inline(never)]
    fn allocate_slowly(
        &self,
        cursor: &Cursor,
        bytes: usize,
        top: Option<Address>,
    ) -> Result<Address, Refusal> {
        let watch = self.watch.get();
        if watch.interval != 0 {
            self.report_stale_samples();
        }
        if let Some(period) = watch.stress {
            self.stress(period, top);
        }
        if let Some(top) = top.filter(|_| self.roots.lacks_spare.get()) {
            self.obtain_root_page(top)?;
        }
        if cursor.next.get() == cursor.run_end.get() {
            self.close_run(cursor, None);
            while !cursor.open_next_run() {
                self.take_span(cursor, bytes, top)?;
            }
            prefetch(cursor.next.get() + LOOK_AHEAD);
        }
        let object = cursor.next.get();
        let size = match cursor.stride.bytes {
            0 => cursor.run_end.get() - object,
            stride => stride as usize,
        };
        cursor.next.set(object + size);
        // A collection above may have changed what is watched.
        let watch = self.watch.get();
        let unwatched = match watch.limits_runs() {
            true => self.watch_allocation(cursor, object, size),
            false => usize::MAX,
        };
        if watch.stress.is_some() {
            cursor.limit.set(cursor.next.get());
            cursor.countdown.set((unwatched, watch.interval));
        } else {
            cursor.allow(unwatched, watch.interval, !watch.runs);
        }
        if self.roots.lacks_spare.get() {
            cursor.interrupt();
        }
        Ok(object)
    }

    #[cold]
    fn obtain_root_page(&self, top: Address) -> Result<(), Refusal> {
        let host = self.core.host();
        let take = &mut |state: &mut State| self.roots.take_spare(top, &mut state.space, host);
        self.obtain(Some(top), Reason::Allocation, 0, take)
            .map_err(|cause| Refusal::new(cause, 1, 0))
    }

    #[inline(never)]
    fn take_span(
        &self,
        cursor: &Cursor,
        bytes: usize,
        top: Option<Address>,
    ) -> Result<(), Refusal> {
        let large = cursor.stride.bytes == 0;
        let pages = bytes.div_ceil(PAGE);
        if bytes > self.core.largest_object {
            return Err(Refusal::TOO_LARGE);
        }
        let (reason, wanted, coming) = match large {
            true => (Reason::LargeAllocation, pages, bytes),
            false => (Reason::Allocation, cursor.pages_wanted(), 0),
        };
        let mut least = pages;
        let span = self.obtain(top, reason, coming, &mut |state| {
            least = least.max(state.space.kind(cursor.kind).least_pages);
            let before = state.space.young_bytes;
            let span = state.space.take_span(self.core.host(), cursor.kind, wanted)?;
            let (thread, room) = (self.thread_id(state), state.space.young_bytes - before);
            state.note_span(span, room, thread);
            state.prefault_above(self.core, span);
            Some(span)
        });
        let span = span.map_err(|cause| Refusal::new(cause, least, 0))?;
        if cursor.span().is_none() {
            self.lanes.activate(cursor);
        }
        cursor.adopt(span);
        Ok(())
    }

    /// Counts the memory that a value owns outside the heap, before the value is allocated.
    #[inline]
    pub(crate) fn charge_external(
        &self,
        bytes: usize,
        top: Option<Address>,
    ) -> Result<(), Refusal> {
        let debt = self.external_debt.get().saturating_add(bytes);
        if debt < EXTERNAL_LOT {
            self.external_debt.set(debt);
            return Ok(());
        }
        self.settle_external(debt, top)
    }

    #[cold]
    fn settle_external(&self, debt: usize, top: Option<Address>) -> Result<(), Refusal> {
        let take = &mut |state: &mut State| state.space.take_external(debt).then_some(());
        let taken = self.obtain(top, Reason::ExternalMemory, debt, take);
        taken.map_err(|cause| Refusal::new(cause, 0, debt))?;
        self.external_debt.set(0);
        Ok(())
    }

    /// Takes something from the space, collecting first if `coming` more bytes would overspend
    /// the nursery, and again, fully, before it gives up.
    fn obtain<T>(
        &self,
        top: Option<Address>,
        reason: Reason,
        coming: usize,
        take: &mut dyn FnMut(&mut State) -> Option<T>,
    ) -> Result<T, Refused> {
        let mut paced = top.is_none();
        let mut last_chance = false;
        loop {
            if let Some(top) = top.filter(|_| self.attention.flags() != 0) {
                self.safepoint(top);
                paced = true;
            }
            let mut state = self.core.lock_for_callbacks();
            let spent = state.space.young_bytes;
            if spent > 0 && spent.saturating_add(coming) >= state.pacer.budget {
                state.wanted_for = reason;
                if !paced {
                    self.attention.raise(COLLECT);
                    continue;
                }
                if top.is_none() {
                    self.attention.raise(COLLECT);
                }
            }
            let was_ample = state.space.headroom() >= state.space.reserve();
            if let Some(taken) = take(&mut state) {
                if was_ample && state.space.headroom() < state.space.reserve() {
                    self.attention.raise(COLLECT);
                }
                return Ok(taken);
            }
            drop(state);
            match top {
                None => {
                    self.attention.raise(COLLECT_FULL);
                    return Err(Refused::CollectFirst);
                }
                Some(_) if last_chance => return Err(Refused::OutOfMemory),
                Some(top) => self.collect(top, Request::full(Reason::OutOfSpace)),
            }
            (paced, last_chance) = (true, true);
        }
    }

    /// Is told that a part of a long slice has been filled. Under a pause goal it collects, so that
    /// no pause has all of the slice to trace.
    #[cold]
    pub(crate) fn pace_filling(&self, top: Option<Address>) {
        if let Some(top) = top.filter(|_| self.core.settings.pause_goal.is_some()) {
            self.core.lock().wanted_for = Reason::LargeAllocation;
            self.attention.raise(COLLECT);
            self.safepoint(top);
        }
    }

    #[cold]
    fn stress(&self, period: u32, top: Option<Address>) {
        if self.sampler.count_chance().is_multiple_of(period) {
            self.core.lock().wanted_for = Reason::Stress;
            self.attention.raise(COLLECT);
            if let Some(top) = top {
                self.safepoint(top);
            }
        }
    }

    /// Accounts for the objects that `cursor` has allocated since the last call.
    #[inline]
    pub(crate) fn close_run(&self, cursor: &Cursor, locked: Option<&mut State>) {
        let (run, bytes) = cursor.close_run();
        self.allocated.set(self.allocated.get() + bytes);
        if self.watch.get().runs && !run.is_empty() {
            self.report_run(cursor, run, locked);
        }
    }

    pub(crate) fn close_runs(&self, state: &mut State) {
        self.touch();
        self.lanes.for_each_active(|cursor| self.close_run(cursor, Some(state)));
    }
}
