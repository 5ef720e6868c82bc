//! The trait that profilers implement.

use alloc::boxed::Box;

use crate::{
    Allocation, AllocationRun, Class, Collection, Event, Field, HeapView, Interest, Marker, Object,
    OptionError, Options, Report, Root, Sample, SampleId, Scans,
};

/// A profiler. Every hook has a default, and hooks are called one at a time, in the order in
/// which things happened: `configure`, `interest`, all that was asked for, `shutdown`, `report`.
///
/// A profiler that panics in a hook, or has a [`failure`](Self::failure), is detached, and the
/// host is told why.
#[allow(unused_variables, reason = "the names document the hooks")]
pub trait GCProfiler: Send {
    /// What messages call this profiler.
    fn name(&self) -> &str {
        core::any::type_name::<Self>()
    }

    /// Takes the options that it knows. The attach fails if any are left.
    fn configure(&mut self, options: &mut Options) -> Result<(), OptionError> {
        Ok(())
    }

    /// What it wants; asked when it is attached and after each collection. By default:
    /// collections, and a scan at each of the host's snapshots.
    fn interest(&self) -> Interest {
        Interest::NONE.scans(Scans::Snapshots)
    }

    /// A class has been named. Every class comes here once, before any allocation, sample or
    /// event that mentions it. One first met in a scan comes after that `post_gc`.
    fn new_class(&mut self, class: Class<'_>) {}

    /// An object was allocated. It is reported before the next collection begins.
    fn allocation(&mut self, allocation: &Allocation<'_>) {}

    /// Neighbouring objects were allocated. Override this to count them in one step.
    #[inline]
    fn allocation_run(&mut self, run: &AllocationRun<'_>) {
        run.iter().for_each(|allocation| self.allocation(&allocation));
    }

    /// An allocation was sampled.
    fn sample(&mut self, sample: &Sample<'_>) {}

    /// The object of an earlier [`sample`](Self::sample) was found dead.
    fn sample_died(&mut self, sample: SampleId) {}

    /// The host named a moment.
    fn marker(&mut self, marker: &Marker<'_>) {}

    /// A collection begins.
    fn pre_gc(&mut self, gc: &Collection) {}

    /// A collection has ended. This is the only moment at which the heap can be seen.
    fn post_gc(&mut self, gc: &Collection, heap: HeapView<'_>) {}

    /// [`HeapView::scan_roots`] found a root.
    fn scan_one_root(&mut self, root: &Root<'_>) {}

    /// [`HeapView::scan_objects`] found an object. Its fields follow.
    fn start_scan_one_object(&mut self, object: &Object<'_>) {}

    /// The current object has this reference.
    fn scan_one_object_field(&mut self, field: &Field<'_>) {}

    /// The current object has no more references.
    fn end_scan_one_object(&mut self) {}

    /// The collector did something else that was asked for.
    fn event(&mut self, event: &Event<'_>) {}

    /// Why it cannot go on, if it cannot. Asked after each call from the base.
    fn failure(&self) -> Option<&str> {
        None
    }

    /// It is being detached, or the heap is closing. Nothing more will be reported.
    fn shutdown(&mut self) {}

    /// What it found. Asked once, after `shutdown`.
    fn report(&mut self) -> Report {
        Report::new()
    }
}

macro_rules! forward {
    ($($hook:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        fn $hook(&mut self, $($argument: $type),*) $(-> $result)? {
            (**self).$hook($($argument),*)
        }
    )*};
}

impl<P: GCProfiler + ?Sized> GCProfiler for Box<P> {
    fn name(&self) -> &str {
        (**self).name()
    }

    fn interest(&self) -> Interest {
        (**self).interest()
    }

    fn failure(&self) -> Option<&str> {
        (**self).failure()
    }

    forward! {
        configure(options: &mut Options) -> Result<(), OptionError>;
        new_class(class: Class<'_>);
        allocation(allocation: &Allocation<'_>);
        allocation_run(run: &AllocationRun<'_>);
        sample(sample: &Sample<'_>);
        sample_died(sample: SampleId);
        marker(marker: &Marker<'_>);
        pre_gc(gc: &Collection);
        post_gc(gc: &Collection, heap: HeapView<'_>);
        scan_one_root(root: &Root<'_>);
        start_scan_one_object(object: &Object<'_>);
        scan_one_object_field(field: &Field<'_>);
        end_scan_one_object();
        event(event: &Event<'_>);
        shutdown();
        report() -> Report;
    }
}
