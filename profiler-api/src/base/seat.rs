//! One attached profiler, and which of the heap's reports are for it.

use alloc::string::String;

use smallvec::SmallVec;

use super::Detaching;
use crate::delivery::{Consumer, Notice, Trouble};
use crate::source::Wanted;
use crate::{Collection, Fault, Interest, SampleId};

pub(super) struct Seat {
    pub tenant: Detaching,
    /// Empty once the profiler is at fault.
    pub interest: Interest,
    pub labels: bool,
    /// The collections whose start it has seen and whose end it has not.
    open: SmallVec<[u32; 2]>,
    /// The ranges of samples that it has been given, so that it hears of no other's death.
    samples: SmallVec<[(u64, u64); 1]>,
    fault_taken: bool,
}

impl Seat {
    pub fn new(tenant: Detaching, interest: Interest, labels: bool) -> Self {
        let (open, samples) = Default::default();
        Self { tenant, interest, labels, open, samples, fault_taken: false }
    }

    /// Whether `notice` is for this profiler. If so, it counts as delivered.
    #[inline]
    pub fn admits(&mut self, notice: Notice<'_>) -> bool {
        match notice {
            Notice::Run(_) => self.interest.allocations,
            Notice::Event(event) => self.interest.wants(event.keyword(), event.level()),
            Notice::Marker(_) => true,
            Notice::PreGc(gc) if self.interest.collections => {
                self.open.push(gc.number);
                true
            }
            Notice::Sample(id, _) if self.interest.sample_interval.is_some() => {
                match self.samples.last_mut() {
                    Some((_, last)) if last.checked_add(1) == Some(id.get()) => *last = id.get(),
                    _ => self.samples.push((id.get(), id.get())),
                }
                true
            }
            Notice::SampleDied(id) => self.was_given(id),
            Notice::PreGc(_) | Notice::Sample(..) => false,
        }
    }

    fn was_given(&self, sample: SampleId) -> bool {
        let at = self.samples.partition_point(|&(_, last)| last < sample.get());
        self.samples.get(at).is_some_and(|&(first, _)| first <= sample.get())
    }

    /// Whether the profiler saw `gc` begin. If so, its end counts as delivered.
    pub fn closes(&mut self, gc: &Collection) -> bool {
        let at = self.open.iter().rposition(|&number| number == gc.number);
        at.map(|at| self.open.remove(at)).is_some()
    }

    pub fn wanted(&self) -> Wanted {
        Wanted::new(&self.interest, self.labels)
    }

    /// Runs `work` unless the profiler is at fault, and says whether it has just become so.
    #[inline]
    pub fn serve(&mut self, work: impl FnOnce(&mut dyn Consumer) -> Result<(), Trouble>) -> bool {
        let Detaching { consumer: Some(consumer), trouble: trouble @ None, .. } = &mut self.tenant
        else {
            return false;
        };
        let Err(new) = work(&mut **consumer) else { return false };
        *trouble = Some(new);
        self.interest = Interest::NONE;
        true
    }

    pub fn refresh_interest(&mut self) {
        let mut interest = Interest::NONE;
        self.serve(|consumer| consumer.interest().map(|new| interest = new));
        self.interest = interest;
    }

    /// Ends the profiler's stream.
    pub fn vacate(mut self) -> Detaching {
        let incomplete = self.tenant.incomplete.clone();
        self.serve(|consumer| consumer.close(incomplete.as_deref()));
        self.tenant
    }

    pub fn mark_incomplete(&mut self, why: &str) {
        self.tenant.incomplete.get_or_insert_with(|| String::from(why));
    }

    /// The profiler's fault, the first time that this is asked after it.
    pub fn take_fault(&mut self) -> Option<Fault> {
        let trouble = self.tenant.trouble.as_ref().filter(|_| !self.fault_taken)?;
        self.fault_taken = true;
        Some(trouble.clone().blame(self.tenant.id, &self.tenant.name))
    }
}
