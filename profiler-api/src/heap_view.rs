//! The capability to look at a heap, lent for the length of one `post_gc`.

use core::cell::Cell;
use core::ops::ControlFlow;

use static_assertions::assert_not_impl_any;

use crate::source::{Batch, Census, Filled, HeapSource, Names, Scan, Wanted};
use crate::{CensusRow, Field, GCProfiler, Object, Root, ScanError, Summary};

/// One step of [`HeapView::walk`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<'a> {
    /// An object begins.
    Start(&'a Object<'a>),
    /// It has this reference.
    Field(&'a Field<'a>),
    /// It has no more.
    End,
}

/// A source, and what the base lends to read it with.
pub(crate) struct Offer<'a> {
    pub source: &'a mut dyn HeapSource,
    pub names: &'a mut Names,
    pub batch: &'a mut Batch,
    pub wanted: Wanted,
    /// Roots and objects are on offer, and not only the census.
    pub scans: bool,
    /// True while the source's code runs, which tells whose a panic is.
    pub in_source: &'a Cell<bool>,
}

/// The heap as a collection left it. Only a base makes one, and it cannot be kept or sent away.
///
/// Every method can be repeated, in any order. Where the profiler's [`Interest`](crate::Interest)
/// or the kind of collection rules a method out, it returns an error, never an empty heap.
pub struct HeapView<'a>(Result<Offer<'a>, ScanError>);

assert_not_impl_any!(HeapView<'static>: Send, Sync, Clone, Default);

/// Runs `work` with `flag` set to `value`. A panic leaves it so, to show where it came from.
#[inline(always)]
fn with_flag<R>(flag: &Cell<bool>, value: bool, work: impl FnOnce() -> R) -> R {
    flag.set(value);
    let result = work();
    flag.set(!value);
    result
}

impl<'a> HeapView<'a> {
    pub(crate) fn new(offer: Result<Offer<'a>, ScanError>) -> Self {
        Self(offer)
    }

    fn offer(&mut self) -> Result<&mut Offer<'a>, ScanError> {
        self.0.as_mut().map_err(|error| error.clone())
    }

    fn scan_offer(&mut self) -> Result<&mut Offer<'a>, ScanError> {
        match self.offer()? {
            offer if !offer.scans => Err(ScanError::NotRequested),
            offer if !offer.source.can_scan() => Err(ScanError::Unavailable),
            offer => Ok(offer),
        }
    }

    pub(crate) fn names(&self) -> Option<&Names> {
        self.0.as_ref().ok().map(|offer| &*offer.names)
    }

    /// A view for a shorter time, to pass to another profiler's `post_gc`.
    ///
    /// ```
    /// # use profiler_api::{Collection, GCProfiler, HeapView};
    /// fn tell_all(all: &mut [Box<dyn GCProfiler>], gc: &Collection, mut heap: HeapView<'_>) {
    ///     all.iter_mut().for_each(|profiler| profiler.post_gc(gc, heap.reborrow()));
    /// }
    /// ```
    pub fn reborrow(&mut self) -> HeapView<'_> {
        HeapView(self.offer().map(|offer| Offer {
            source: &mut *offer.source,
            names: &mut *offer.names,
            batch: &mut *offer.batch,
            ..*offer
        }))
    }

    /// Whether roots and objects are on offer.
    pub fn can_scan(&self) -> bool {
        self.0.as_ref().is_ok_and(|offer| offer.scans && offer.source.can_scan())
    }

    /// The heap's totals, and the bound on its ids. On offer whenever a census is.
    pub fn summary(&mut self) -> Result<Summary, ScanError> {
        let Offer { source, in_source, .. } = self.offer()?;
        Ok(with_flag(in_source, true, || source.summary()))
    }

    /// Shows `visit` the count and bytes of each Rust type, without visiting any object.
    pub fn census(&mut self, mut visit: impl FnMut(&CensusRow<'_>)) -> Result<(), ScanError> {
        let Offer { source, names, in_source, .. } = self.offer()?;
        let visit = &mut |names: &Names, class, count, bytes| {
            let row = CensusRow { class: names.class(class), count, bytes };
            with_flag(in_source, false, || visit(&row));
        };
        with_flag(in_source, true, || source.census(&mut Census { names, visit }))
    }

    /// Calls `profiler`'s `scan_one_root` for each root.
    pub fn scan_roots<P: GCProfiler + ?Sized>(
        &mut self,
        profiler: &mut P,
    ) -> Result<(), ScanError> {
        self.walk_roots(|root| {
            profiler.scan_one_root(root);
            ControlFlow::Continue(())
        })
    }

    /// Calls `profiler`'s `start_scan_one_object`, `scan_one_object_field` and
    /// `end_scan_one_object` for each live object.
    pub fn scan_objects<P: GCProfiler + ?Sized>(
        &mut self,
        profiler: &mut P,
    ) -> Result<(), ScanError> {
        #[inline(always)]
        fn call<P: GCProfiler + ?Sized>(profiler: &mut P, step: Step<'_>) -> ControlFlow<()> {
            match step {
                Step::Start(object) => profiler.start_scan_one_object(object),
                Step::Field(field) => profiler.scan_one_object_field(field),
                Step::End => profiler.end_scan_one_object(),
            }
            ControlFlow::Continue(())
        }
        self.steps(profiler, call)
    }

    /// Shows `visit` each root, until it breaks.
    pub fn walk_roots(
        &mut self,
        mut visit: impl FnMut(&Root<'_>) -> ControlFlow<()>,
    ) -> Result<(), ScanError> {
        let Offer { source, wanted, in_source, .. } = self.scan_offer()?;
        let mut flow = ControlFlow::Continue(());
        let visit = &mut |root: &Root<'_>| {
            if flow.is_continue() && (wanted.weak_roots || !root.is_weak()) {
                flow = with_flag(in_source, false, || visit(root));
            }
            flow
        };
        with_flag(in_source, true, || source.roots(wanted.weak_roots, visit))
    }

    /// Shows `visit` each step of [`scan_objects`](Self::scan_objects), until it breaks.
    pub fn walk(
        &mut self,
        mut visit: impl FnMut(Step<'_>) -> ControlFlow<()>,
    ) -> Result<(), ScanError> {
        self.steps(&mut visit, |visit, step| visit(step))
    }

    fn steps<S: ?Sized>(
        &mut self,
        state: &mut S,
        visit: impl Fn(&mut S, Step<'_>) -> ControlFlow<()>,
    ) -> Result<(), ScanError> {
        let mut open = false;
        let flow = self.batches(&mut |batch| batch.play(&mut open, state, &visit))?;
        if open && flow.is_continue() {
            let _ = visit(state, Step::End);
        }
        Ok(())
    }

    /// Shows `drain` each batch of objects, and says whether it broke.
    pub(crate) fn batches(
        &mut self,
        drain: &mut dyn FnMut(&Filled<'_>) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, ScanError> {
        let Offer { source, names, batch, wanted, in_source, .. } = self.scan_offer()?;
        let drain = &mut |filled: &Filled<'_>| with_flag(in_source, false, || drain(filled));
        let mut scan = Scan::new(batch, names, *wanted, drain);
        with_flag(in_source, true, || source.objects(&mut scan).map(|()| scan.flush()))?;
        Ok(if scan.is_stopped() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }
}
