//! Kinds: what the slots of a span hold, and how big they are.

use super::{GRANULE, PAGE, span::SpanList};
use crate::raw::{Shape, erased::ErasedType};
use alloc::sync::Arc;
use core::alloc::Layout;
use profiler_api::ClassId;

/// Anything bigger gets pages of its own.
pub(crate) const MAX_SMALL: usize = 8192;
pub(crate) const MAX_SPAN_PAGES: usize = 16;
/// Size classes go up by a granule as far as this, and by four to a doubling after it.
const MAX_LINEAR: usize = 256;
const LINEAR_CLASSES: usize = MAX_LINEAR / GRANULE;
/// The class of large slices, and the number of small classes.
pub(crate) const LARGE_CLASS: usize = size_class(MAX_SMALL) + 1;

/// The size class for `bytes`, which is in `1..=MAX_SMALL`.
#[inline]
pub(crate) const fn size_class(bytes: usize) -> usize {
    let last = bytes - 1;
    if bytes <= MAX_LINEAR {
        return last / GRANULE;
    }
    let doublings = (last.ilog2() - MAX_LINEAR.ilog2()) as usize;
    LINEAR_CLASSES + doublings * 4 + (last >> (last.ilog2() - 2)) % 4
}

/// The slot size of a class, or 0 for the large one.
pub(crate) const fn class_stride(class: usize) -> usize {
    match class.checked_sub(LINEAR_CLASSES) {
        None => (class + 1) * GRANULE,
        Some(_) if class == LARGE_CLASS => 0,
        Some(step) => ((MAX_LINEAR / 4) << (step / 4)) * (5 + step % 4),
    }
}

/// The bytes that a value of a fixed size needs, so that its neighbour is aligned too.
pub(crate) const fn fixed_bytes(value: Layout) -> usize {
    assert!(value.align() <= PAGE, "an object's alignment is at most 2048");
    if value.size() < value.align() { value.align() } else { value.size() }
}

/// The slot size for a value of a fixed size, or 0 if it is large.
pub(crate) const fn fixed_stride(size: usize) -> usize {
    match size {
        ..GRANULE => GRANULE,
        GRANULE..=MAX_SMALL => size.next_multiple_of(8),
        _ => 0,
    }
}

/// An index into the heap's kinds. The kinds of one type are consecutive, by size class.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Debug)]
pub(crate) struct KindId(pub u16);

impl KindId {
    /// The kind of a page without objects: one that is free, or part of a root stack.
    pub const NONE: Self = Self(0);

    pub fn index(self) -> usize {
        usize::from(self.0) - 1
    }

    pub fn class(self, class: usize) -> Self {
        Self(self.0 + class as u16)
    }
}

/// The size of a span's slots, with what it takes to divide by it quickly.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stride {
    /// 0 for a large kind, whose one slot is the whole span.
    pub bytes: u32,
    reciprocal: u32,
}

impl Stride {
    pub fn new(bytes: usize) -> Self {
        let bytes = bytes as u32;
        Self { bytes, reciprocal: u32::MAX.checked_div(bytes).map_or(0, |low| low + 1) }
    }

    /// The whole slots in `offset` bytes of a small span. Exact, as the product of an offset and
    /// a stride stays below 2^32. For a large kind it is 0.
    #[inline]
    pub fn slots_in(self, offset: usize) -> usize {
        ((offset as u64 * u64::from(self.reciprocal)) >> 32) as usize
    }

    /// The start of the slot that holds the byte at `offset`.
    #[inline]
    pub fn round_down(self, offset: usize) -> usize {
        self.slots_in(offset) * self.bytes as usize
    }
}

#[derive(Clone)]
pub(crate) struct Kind {
    pub ty: Arc<dyn ErasedType>,
    /// The first kind of the same type.
    pub first: KindId,
    pub stride: Stride,
    /// The shortest span that wastes at most an eighth of itself.
    pub least_pages: usize,
    /// The size of a slice's element, or the most that there can be for any other object.
    pub element_bytes: usize,
    /// Tracing an object can find edges, or memory outside the heap.
    pub traced: bool,
    /// The offset of the last word that the marker prefetches.
    pub reach: u8,
    /// A collector thread may mark its objects while mutators run.
    pub steady: bool,
    pub drops: bool,
    /// The `initialized` bitmap is kept, for destructors or for the verifier.
    pub tracked: bool,
    /// Swept spans with room in them.
    pub partial: SpanList,
    /// What the last full collection left.
    pub live_objects: usize,
    pub live_bytes: usize,
    /// Its name among the profilers', once `name_classes` has run.
    pub class: ClassId,
}

impl Kind {
    /// The kinds of a type: one, or one for each size class.
    pub fn all_of(
        ty: &Arc<dyn ErasedType>,
        first: KindId,
        track_all: bool,
    ) -> impl ExactSizeIterator<Item = Self> {
        let layout = ty.layout();
        let classes = if let Shape::Fixed(_) = layout.shape { 1 } else { LARGE_CLASS + 1 };
        (0..classes).map(move |class| {
            let stride = match layout.shape {
                Shape::Fixed(value) => fixed_stride(fixed_bytes(value)),
                Shape::Slice(_) => class_stride(class),
            };
            let tight = |&pages: &usize| stride == 0 || pages * PAGE % stride * 8 <= pages * PAGE;
            Self {
                ty: Arc::clone(ty),
                first,
                stride: Stride::new(stride),
                least_pages: (1..MAX_SPAN_PAGES).find(tight).unwrap_or(MAX_SPAN_PAGES),
                element_bytes: match layout.shape {
                    Shape::Fixed(_) => usize::MAX,
                    Shape::Slice(element) => element.size(),
                },
                reach: stride.clamp(8, 64) as u8 - 8,
                traced: layout.has_edges || layout.needs_drop,
                steady: !(layout.has_edges || layout.needs_drop) || (ty.is_steady() && stride != 0),
                drops: layout.needs_drop,
                tracked: layout.needs_drop || track_all,
                partial: SpanList::default(),
                live_objects: 0,
                live_bytes: 0,
                class: ClassId::default(),
            }
        })
    }

    pub fn is_slice(&self) -> bool {
        self.element_bytes != usize::MAX
    }

    pub fn is_large(&self) -> bool {
        self.stride.bytes == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_small_size_gets_the_tightest_class() {
        for bytes in 1..=MAX_SMALL {
            let class = size_class(bytes);
            assert!(class_stride(class) >= bytes, "{bytes}");
            assert!(class == 0 || class_stride(class - 1) < bytes, "{bytes}");
        }
    }

    #[test]
    fn reciprocals_divide_exactly() {
        for stride in (GRANULE..=MAX_SMALL).step_by(8) {
            for multiple in (stride..=MAX_SPAN_PAGES * PAGE + GRANULE).step_by(stride) {
                assert_eq!(Stride::new(stride).round_down(multiple), multiple);
                assert_eq!(Stride::new(stride).round_down(multiple - 1), multiple - stride);
            }
        }
    }
}
