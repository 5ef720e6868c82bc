//! Having a collector thread take the page faults of a growing heap, before the mutators get there.

use super::{Core, State};
use crate::memory::{PAGE, pages::LARGE_PAGE, span::Span};

/// A heap of fewer pages does not repay a thread.
const LEAST: usize = 4 * LARGE_PAGE;
/// How far ahead it works, which is memory that may never be needed. Under a pause goal it has to
/// stay ahead through its other work.
const LEAD: usize = 2 * LARGE_PAGE;
const LEAD_FOR_GOAL: usize = 8 * LARGE_PAGE;

impl State {
    /// Looks at the pages above a span that has just been handed out. First fit gets to them next.
    #[inline]
    pub fn prefault_above(&mut self, core: &Core, span: Span) {
        let end = span.number() + span.pages().len();
        if end > self.space.pages.looked_ahead_at.max(LEAST) {
            self.space.pages.looked_ahead_at = end.next_multiple_of(LARGE_PAGE);
            self.prefault_from(core, span, end);
        }
    }

    #[cold]
    fn prefault_from(&mut self, core: &Core, span: Span, end: usize) {
        let (Some(crew), region) = (&core.crew, span.region) else { return };
        // The mutator would get to the next large page before the thread was done with it.
        let near = end.next_multiple_of(LARGE_PAGE) + LARGE_PAGE;
        let most = self.pacer.expected_peak().min(self.space.limit) / PAGE;
        let lead = if core.settings.pause_goal.is_some() { LEAD_FOR_GOAL } else { LEAD };
        let far = (near + lead.min(end / 4)).min(most) / LARGE_PAGE * LARGE_PAGE;
        let pages =
            near - region.first_page..far.saturating_sub(region.first_page).min(region.pages());
        let before = self.space.pages.committed;
        if !pages.is_empty()
            && self.space.pages.commit(core.host(), region, pages.clone())
            && self.space.pages.committed > before
        {
            // SAFETY: the pages lie in the region, and closing the heap closes the crew first.
            unsafe {
                crew.prefault(region.start + pages.start * PAGE..region.start + pages.end * PAGE)
            };
        }
    }
}
