//! When each object was born, kept by span and only while a profiler wants it.
//!
//! A span is handed out anew after each collection, and whatever then fills its free slots is born
//! before the next. So allocation itself records nothing.

use crate::memory::{kind::Stride, span::Span};
use alloc::{boxed::Box, vec};
use hashbrown::HashMap;

pub(crate) enum SpanBirths {
    Uniform(u32),
    BySlot(Box<[u32]>),
}

impl SpanBirths {
    #[inline(always)]
    pub fn of_slot(&self, slot: impl FnOnce() -> usize) -> u32 {
        match self {
            Self::Uniform(birth) => *birth,
            Self::BySlot(births) => births[slot()],
        }
    }
}

/// By the span's number.
#[derive(Default)]
pub(crate) struct Births(Option<HashMap<usize, SpanBirths>>);

impl Births {
    pub fn enable(&mut self, enabled: bool) {
        self.0 = enabled.then(|| self.0.take().unwrap_or_default());
    }

    pub fn of(&self, span: Span) -> &SpanBirths {
        self.0
            .as_ref()
            .and_then(|spans| spans.get(&span.number()))
            .unwrap_or(&SpanBirths::Uniform(0))
    }

    pub fn note_handed_out(&mut self, span: Span, stride: Stride, birth: u32) {
        let Some(spans) = &mut self.0 else { return };
        let births = spans.entry(span.number()).or_insert(SpanBirths::Uniform(0));
        if span.entry().live == 0 {
            *births = SpanBirths::Uniform(birth);
            return;
        }
        if let SpanBirths::Uniform(earlier) = *births {
            *births = SpanBirths::BySlot(vec![earlier; span.slots(stride)].into());
        }
        if let SpanBirths::BySlot(births) = births {
            let mut first_free = 0;
            span.for_each_in(span.region.old.get(), stride, |survivor| {
                let slot = stride.slots_in(survivor - span.start());
                births[first_free..slot].fill(birth);
                first_free = slot + 1;
            });
            births[first_free..].fill(birth);
        }
    }
}
