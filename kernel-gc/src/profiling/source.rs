//! The heap as profilers scan it, after a full collection and its sweep, with the world stopped.

use super::{
    Profiling,
    births::{Births, SpanBirths},
    slots::{Found, Hold, Sink, Slots},
};
use crate::{
    Description, KeyName, Peek, Trace,
    api::describe::Scratch,
    collector::{Core, State, roots::Holder},
    memory::{
        Address, PAGE_GRANULES, kind::Kind, prefetch, region::Regions, space::Space, span::Span,
    },
    raw::{ObjectType, RawGc, Shape, erased::trace_whole},
    references::References,
    threads::{mutator::Mutator, root_stack::Extent},
    trace::visitor::{ExternalBytes, Part},
};
use core::ops::ControlFlow;
use profiler_api::{
    Base, HeapView, Interest, ObjectId, Root, ScanError, Strength, Summary,
    source::{Census, Edge, EdgeSlot, HeapSource, ObjectInfo, Scan},
};

/// Spans are scanned in the order of their addresses, but a CPU stops reading ahead at each page.
const READ_AHEAD: usize = 2048;

pub(super) struct Source<'a> {
    core: &'static Core,
    space: &'a Space,
    references: &'a mut References,
    mutators: &'a [&'static Mutator],
    births: &'a Births,
    scratch: &'a mut Scratch,
}

impl State {
    pub(super) fn source(&mut self, core: &'static Core) -> (&mut Base, Source<'_>) {
        let Self { space, references, mutators, profiling, .. } = self;
        profiling.name_classes(space);
        let Profiling { base, births, scratch, .. } = profiling;
        (base, Source { core, space, references, mutators, births, scratch })
    }

    pub fn view<R>(
        &mut self,
        core: &'static Core,
        interest: Interest,
        look: impl FnOnce(HeapView<'_>) -> R,
    ) -> R {
        let (base, mut source) = self.source(core);
        base.view(&mut source, interest, look)
    }
}

fn totals(kinds: &[Kind]) -> (u64, u64) {
    let add = |(objects, bytes), kind: &Kind| {
        (objects + kind.live_objects as u64, bytes + kind.live_bytes as u64)
    };
    kinds.iter().fold((0, 0), add)
}

impl HeapSource for Source<'_> {
    fn summary(&mut self) -> Summary {
        let ((objects, bytes), last) = (totals(&self.space.kinds), self.space.regions().last());
        let index_bound = (last.first_page + last.frontier.get()) as u64 * PAGE_GRANULES as u64;
        Summary { objects, bytes, index_bound }
    }

    fn census(&mut self, census: &mut Census<'_>) -> Result<(), ScanError> {
        for kinds in self.space.kinds.chunk_by(|a, b| a.first == b.first) {
            if let (objects @ 1.., bytes) = totals(kinds) {
                census.add(kinds[0].class, objects, bytes);
            }
        }
        Ok(())
    }

    fn roots(
        &mut self,
        weak: bool,
        visit: &mut dyn FnMut(&Root<'_>) -> ControlFlow<()>,
    ) -> Result<(), ScanError> {
        let (regions, mut flow) = (self.space.regions(), ControlFlow::Continue(()));
        let mut show = |&Holder { source, flags, key, name }: &Holder<'_>, object| {
            if flow.is_continue() {
                flow = visit(&Root { source, flags, key, name, target: regions.id(object) });
            }
        };
        self.references.for_each_root(self.mutators, Extent::Inspect, &mut show);
        if weak {
            self.references.handles.for_each(true, true, &mut show);
        }
        Ok(())
    }

    fn objects(&mut self, scan: &mut Scan<'_>) -> Result<(), ScanError> {
        for span in Span::all(self.space.regions()).filter(|span| span.entry().live > 0) {
            if scan.is_stopped() {
                break;
            }
            let kind = self.space.kind(span.kind());
            let births =
                if scan.wants_births() { self.births.of(span) } else { &SpanBirths::Uniform(0) };
            // SAFETY: the span is of this kind.
            unsafe {
                kind.ty.scan(SpanScan {
                    core: self.core,
                    span,
                    kind,
                    births,
                    scratch: self.scratch,
                    scan,
                })
            };
        }
        Ok(())
    }
}

/// The scan of one span.
pub(crate) struct SpanScan<'a, 's> {
    core: &'static Core,
    span: Span,
    kind: &'a Kind,
    births: &'a SpanBirths,
    scratch: &'a mut Scratch,
    scan: &'a mut Scan<'s>,
}

impl SpanScan<'_, '_> {
    /// # Safety
    /// The span holds objects of type `ty`.
    #[inline(always)]
    pub unsafe fn run(self, ty: &impl ObjectType) {
        let (core, size) = (self.core, self.span.slot_bytes(self.kind.stride));
        let (ids, describes) = (Ids::new(core.regions), self.scan.wants_descriptions());
        let describe = |object, description: &mut Description<'_>| {
            let mut external = ExternalBytes(0);
            // SAFETY: an old object is initialized (I2), and the caller promises its type. The
            // world is stopped, and `describe` is generic over the brand.
            unsafe {
                ty.describe(RawGc::at(object), &Peek::new(core.host()), description);
                if ty.layout().needs_drop {
                    trace_whole(ty, object, &mut external);
                }
            }
            external
        };
        let list_edges = |object, scratch: &mut Scratch, scan: &mut Scan<'_>| {
            let extent = match ty.layout().shape {
                Shape::Fixed(value) => value.size(),
                Shape::Slice(_) => size,
            };
            let sink = Edges { ty, core, ids, object, extent, describes, scratch, scan };
            // SAFETY: as above.
            unsafe { trace_whole(ty, object, &mut Slots::new(sink)) };
        };
        // A kernel's types share one copy of the loop, which is most of their code.
        #[cfg(not(feature = "std"))]
        let (describe, list_edges) = (
            &describe as &dyn Fn(Address, &mut Description<'_>) -> ExternalBytes,
            &list_edges as &dyn Fn(Address, &mut Scratch, &mut Scan<'_>),
        );
        self.for_each_object(describe, list_edges);
    }

    #[cfg_attr(feature = "std", inline(always))]
    fn for_each_object(
        self,
        describe: impl Fn(Address, &mut Description<'_>) -> ExternalBytes,
        list_edges: impl Fn(Address, &mut Scratch, &mut Scan<'_>),
    ) {
        let Self { span, kind, births, scratch, scan, .. } = self;
        let (stride, start) = (kind.stride, span.start());
        let (size, first_offset) = (span.slot_bytes(stride), span.region.offset(start));
        let describes = scan.wants_descriptions();
        span.for_each_in(span.region.old.get(), stride, |object| {
            prefetch(object.wrapping_add(READ_AHEAD));
            let info = ObjectInfo {
                id: ObjectId::at_offset(first_offset + (object - start) as u64),
                rust_type: kind.class,
                size: size as u64,
                birth: births.of_slot(|| stride.slots_in(object - start)),
            };
            if describes {
                report_described(info, |description| describe(object, description), scratch, scan);
            } else {
                scan.object(info);
            }
            list_edges(object, scratch, scan);
        });
    }
}

#[inline(always)]
fn report_described(
    info: ObjectInfo,
    describe: impl FnOnce(&mut Description<'_>) -> ExternalBytes,
    scratch: &mut Scratch,
    scan: &mut Scan<'_>,
) {
    let mut description = Description::new(scan.names(), scratch);
    let external = describe(&mut description);
    let (mut said, labelled) = description.finish();
    said.external_bytes = external.0 as u64;
    let counted = said.length.is_some() || said.capacity.is_some() || external.0 > 0;
    if labelled || counted || said.helper || said.class.is_some() {
        let label = labelled.then(|| scratch.0.as_str().into());
        scan.described_object(info, &profiler_api::source::Description { label, ..said });
    } else {
        scan.object(info);
    }
}

/// [`Regions::id`], with the first region's bounds kept where a scan's stores cannot touch them.
#[derive(Clone, Copy)]
struct Ids {
    start: Address,
    bytes: usize,
    regions: Regions,
}

impl Ids {
    #[inline(always)]
    fn new(regions: Regions) -> Self {
        Self { start: regions.0.start, bytes: regions.0.bytes, regions }
    }

    #[inline(always)]
    fn of(self, object: Address) -> ObjectId {
        match object.wrapping_sub(self.start) {
            offset if offset < self.bytes => ObjectId::at_offset(offset as u64),
            _ => Self::in_later_region(self.regions, object),
        }
    }

    #[cold]
    #[inline(never)]
    fn in_later_region(regions: Regions, object: Address) -> ObjectId {
        regions.id(object)
    }
}

/// Reports the edges of one object.
struct Edges<'a, 's, T> {
    ty: &'a T,
    core: &'static Core,
    ids: Ids,
    object: Address,
    /// The bytes from `object` on in which its own slots lie.
    extent: usize,
    describes: bool,
    scratch: &'a mut Scratch,
    scan: &'a mut Scan<'s>,
}

impl<T: ObjectType> Edges<'_, '_, T> {
    /// The name that the object has for an element, or else `part`.
    #[inline(always)]
    fn name_element(&mut self, part: Option<Part>, element: Option<usize>) -> Option<Part> {
        let (field, index) = match (part, element) {
            (Some(Part::Field(field)), Some(index)) if self.describes => (field, index),
            (Some(Part::Index(index)), _) if self.describes => ("", index),
            _ => return part,
        };
        let mut name = KeyName::new(self.scratch);
        // SAFETY: the object is of this type, the world is stopped, and the method is generic over
        // the brand.
        unsafe {
            let (object, peek) = (RawGc::at(self.object), Peek::new(self.core.host()));
            self.ty.name_element(object, &peek, field, index, &mut name);
        }
        if matches!(name.part, Part::UnnamedEntry) { part } else { Some(name.part) }
    }
}

impl<T: ObjectType> Sink for Edges<'_, '_, T> {
    #[inline(always)]
    fn found(&mut self, Found { slot, target, part, element, hold }: Found) {
        let Some(target) = target else { return };
        let part = self.name_element(part, element);
        let offset = Some(slot.wrapping_sub(self.object)).filter(|&offset| offset < self.extent);
        self.scan.edge(Edge {
            target: self.ids.of(target),
            slot: match part {
                None => EdgeSlot::Unnamed,
                Some(Part::Field(name)) => EdgeSlot::Field(name),
                Some(Part::Index(index)) => EdgeSlot::Index(index as u64),
                Some(Part::Key) => EdgeSlot::Key,
                Some(Part::UnnamedEntry) => EdgeSlot::Entry(None),
                Some(Part::Entry) => EdgeSlot::Entry(Some(self.scratch.0.as_str().into())),
                Some(Part::Property) => EdgeSlot::Property(self.scratch.0.as_str().into()),
            },
            offset: offset.and_then(|offset| offset.try_into().ok()),
            strength: match hold {
                Hold::Strong => Strength::Strong,
                Hold::Weak => Strength::Weak,
                Hold::While(key) => Strength::Ephemeron { key: self.ids.of(key) },
            },
        });
    }

    fn name_key<'gc, K: Trace<'gc>>(&mut self, key: &K) -> Part {
        let mut name = KeyName::new(self.scratch);
        if self.describes {
            // SAFETY: the world is stopped, and `name_key` is generic over the brand.
            key.__name_key(&unsafe { Peek::new(self.core.host()) }, &mut name);
        }
        name.part
    }
}
