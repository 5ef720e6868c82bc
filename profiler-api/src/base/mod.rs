//! The sealed base: it takes reports from one heap and gives each profiler what it asked for.

mod detach;
mod order;
mod seat;

use alloc::string::String;
use alloc::vec::Vec;
use core::cell::Cell;

use static_assertions::{assert_impl_all, assert_not_impl_any};

pub use detach::{Detached, Detaching};
pub(crate) use order::Order;
use seat::Seat;

use crate::delivery::{Notice, Trouble, guard};
use crate::heap_view::Offer;
use crate::source::{Batch, HeapSource, Names, RunInfo, SampleInfo, Wanted};
use crate::{
    Attachment, Collection, Delivery, Error, Event, Fault, HeapView, Interest, Keywords, Level,
    Marker, ProfilerId, SampleId, ScanError,
};

/// Stands between one heap and its profilers. The heap owns it, and no hook ever receives it.
///
/// A profiler that goes wrong is cut off at once; [`take_fault`](Self::take_fault) tells the
/// host. Dropping the base shuts down the profilers that are left.
pub struct Base {
    seats: Vec<Seat>,
    /// The union of the seats' interests.
    interest: Interest,
    names: Names,
    /// Reserved by the first attach, so that a heap nobody watches pays nothing.
    batch: Option<Batch>,
    default_delivery: Delivery,
    /// There only after `check_order`.
    order: Option<Order>,
    attached_ever: u32,
    sampled_ever: u64,
}

assert_impl_all!(Base: Send);
assert_impl_all!(Attachment: Send);
assert_impl_all!(Detaching: Send);
assert_not_impl_any!(Base: Clone, Sync);

impl Default for Base {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Base {
    fn drop(&mut self) {
        self.shutdown();
    }
}

impl Base {
    /// A base with no profilers.
    pub fn new() -> Self {
        Self::with_default_delivery(Delivery::default())
    }

    /// A base whose profilers get `default_delivery` unless they ask for another.
    pub fn with_default_delivery(default_delivery: Delivery) -> Self {
        Self {
            default_delivery,
            order: None,
            seats: Vec::new(),
            interest: Interest::NONE,
            names: Names::new(),
            batch: None,
            attached_ever: 0,
            sampled_ever: 0,
        }
    }

    /// Configures a profiler and attaches it, and reserves all that its scans will need.
    pub fn attach(&mut self, attachment: impl Into<Attachment>) -> Result<ProfilerId, Error> {
        Ok(self.seat(attachment.into())?)
    }

    pub(crate) fn seat(&mut self, attachment: Attachment) -> Result<ProfilerId, Fault> {
        self.attached_ever += 1;
        let (id, labels) = (ProfilerId::new(self.attached_ever), attachment.labels);
        let name = String::from(attachment.name());
        let consumer = attachment.start(&self.default_delivery);
        let started = consumer.and_then(|mut consumer| Ok((consumer.interest()?, consumer)));
        let (interest, consumer) = started.map_err(|trouble| trouble.blame(id, &name))?;
        let consumer = Some(consumer);
        let tenant = Detaching { id, name, consumer, trouble: None, incomplete: None };
        self.seats.push(Seat::new(tenant, interest, labels));
        self.batch.get_or_insert_with(Batch::new);
        self.names.reserve();
        self.merge_interests();
        Ok(id)
    }

    /// Lets go of a profiler, whether or not it is at fault.
    pub fn detach(&mut self, id: ProfilerId) -> Result<Detaching, Error> {
        let at = self.seats.iter().position(|seat| seat.tenant.id == id);
        let seat = self.seats.remove(at.ok_or(Error::NotAttached(id))?);
        self.merge_interests();
        Ok(seat.vacate())
    }

    /// Lets go of every profiler, in the order in which they were attached.
    pub fn shutdown(&mut self) -> Vec<Detaching> {
        self.interest = Interest::NONE;
        self.seats.drain(..).map(Seat::vacate).collect()
    }

    /// Makes the base panic from now on when its source breaks a rule of order: collections are
    /// numbered upwards and nest only inside background ones, and each allocation is reported
    /// outside pauses, before the collection that is its birth number.
    pub fn check_order(&mut self) {
        self.order.get_or_insert_default();
    }

    /// Whether no profiler is attached.
    pub fn is_empty(&self) -> bool {
        self.seats.is_empty()
    }

    /// All that any profiler wants. It grows only in `attach` and `post_gc`.
    #[inline]
    pub fn interest(&self) -> &Interest {
        &self.interest
    }

    /// Whether any profiler wants events with this keyword and level.
    #[inline]
    pub fn wants(&self, keyword: Keywords, level: Level) -> bool {
        self.interest.wants(keyword, level)
    }

    /// The table in which a source interns classes and stacks.
    #[inline]
    pub fn names(&mut self) -> &mut Names {
        &mut self.names
    }

    /// A fault that the host has not been told of. The profiler's detach returns it too.
    pub fn take_fault(&mut self) -> Option<Fault> {
        self.seats.iter_mut().find_map(Seat::take_fault)
    }

    /// Marks the report of every attached profiler as not covering the whole run.
    pub fn mark_incomplete(&mut self, why: &str) {
        self.seats.iter_mut().for_each(|seat| seat.mark_incomplete(why));
    }

    /// Marks the report of each profiler that wants more than a recording has.
    #[cfg(feature = "std")]
    pub(crate) fn mark_unserved(&mut self, recorded: &Interest) {
        for seat in &mut self.seats {
            if seat.interest.allocations && !recorded.allocations {
                seat.mark_incomplete("the recording was made without allocations");
            } else if seat.interest.sample_interval.is_some() && recorded.sample_interval.is_none()
            {
                seat.mark_incomplete("the recording was made without samples");
            }
        }
    }

    /// Reports neighbouring allocations.
    pub fn allocation_run(&mut self, run: &RunInfo) {
        self.check(|order| order.allocation(run.birth));
        self.notify(None, Notice::Run(run));
    }

    /// Reports a sampled allocation, and gives the id to report its death by.
    pub fn sample(&mut self, sample: &SampleInfo) -> SampleId {
        let id = SampleId::new(self.sampled_ever);
        self.sampled_ever += 1;
        self.sample_as(id, sample);
        id
    }

    pub(crate) fn sample_as(&mut self, id: SampleId, sample: &SampleInfo) {
        self.check(|order| order.allocation(sample.birth));
        self.notify(None, Notice::Sample(id, sample));
    }

    /// Reports a sampled object's death, to the profilers that heard of its birth.
    pub fn sample_died(&mut self, sample: SampleId) {
        self.notify(None, Notice::SampleDied(sample));
    }

    /// Reports a marker. The caller first reports all that the marker's thread has allocated.
    pub fn marker(&mut self, marker: &Marker<'_>) {
        self.notify(None, Notice::Marker(marker));
    }

    /// Reports an event to the profilers that want it.
    #[inline]
    pub fn event(&mut self, event: &Event<'_>) {
        if self.wants(event.keyword(), event.level()) {
            self.notify(None, Notice::Event(event));
        }
    }

    /// Reports an event to one profiler, if it wants it: a thread or segment older than it, say.
    pub fn event_for(&mut self, id: ProfilerId, event: &Event<'_>) {
        self.notify(Some(id), Notice::Event(event));
    }

    /// Reports that a collection begins. The caller first reports all allocations.
    pub fn pre_gc(&mut self, gc: &Collection) {
        self.check(|order| order.pre_gc(gc));
        self.notify(None, Notice::PreGc(gc));
    }

    /// Reports that a collection has ended, and asks each profiler for its interest again.
    /// `source` is used only if [`Interest::wants_heap`].
    ///
    /// # Panics
    /// If the source does, once every profiler has heard of the collection's end.
    pub fn post_gc(&mut self, gc: &Collection, mut source: Option<&mut dyn HeapSource>) {
        self.check(|order| order.post_gc(gc));
        let mut host_panic = None;
        for seat in &mut self.seats {
            if seat.closes(gc) {
                seat.serve(|consumer| consumer.catch_up(&self.names));
                let in_source = &Cell::new(false);
                let offer = match (source.as_deref_mut(), &mut self.batch) {
                    _ if !gc.is_blocking_full() => Err(ScanError::NotExact),
                    _ if !seat.interest.wants_heap(gc) => Err(ScanError::NotRequested),
                    (Some(source), Some(batch)) if host_panic.is_none() => {
                        let (wanted, scans) = (seat.wanted(), seat.interest.scans.includes(gc));
                        Ok(Offer {
                            source,
                            names: &mut self.names,
                            batch,
                            wanted,
                            scans,
                            in_source,
                        })
                    }
                    _ => Err(ScanError::Unavailable),
                };
                seat.serve(|consumer| {
                    match guard::catch(|| consumer.post_gc(gc, HeapView::new(offer))) {
                        Ok(result) => result,
                        Err(panic) if in_source.get() => {
                            host_panic = Some(panic);
                            consumer.post_gc_interrupted(gc)
                        }
                        Err(panic) => Err(Trouble::panicked("post_gc", &panic)),
                    }
                });
                if host_panic.is_some() && seat.interest.wants_heap(gc) {
                    seat.mark_incomplete("the heap panicked during a scan");
                }
            }
            seat.refresh_interest();
        }
        self.merge_interests();
        if let Some(panic) = host_panic {
            panic.resume();
        }
    }

    /// Lends the host a view of `source`, with the descriptions, births and weak roots that
    /// `interest` asks for. No profiler is involved.
    pub fn view<R>(
        &mut self,
        source: &mut dyn HeapSource,
        interest: Interest,
        look: impl FnOnce(HeapView<'_>) -> R,
    ) -> R {
        look(HeapView::new(Ok(Offer {
            source,
            names: &mut self.names,
            batch: self.batch.get_or_insert_with(Batch::new),
            wanted: Wanted::new(&interest, true),
            scans: true,
            in_source: &Cell::new(false),
        })))
    }

    #[inline]
    fn check(&mut self, rule: impl FnOnce(&mut Order) -> Result<(), String>) {
        if let Some(Err(why)) = self.order.as_mut().map(rule) {
            panic!("the heap broke a rule of order: {why}");
        }
    }

    fn notify(&mut self, only: Option<ProfilerId>, notice: Notice<'_>) {
        let mut faulted = false;
        for seat in &mut self.seats {
            if only.is_none_or(|id| id == seat.tenant.id) && seat.admits(notice) {
                faulted |= seat.serve(|consumer| consumer.notify(notice, &self.names));
            }
        }
        if faulted {
            self.merge_interests();
        }
    }

    fn merge_interests(&mut self) {
        self.interest =
            self.seats.iter().fold(Interest::NONE, |all, seat| all.union(seat.interest));
    }
}
