//! A seeded stream with every kind of report, object and edge that a source can give.

use std::ops::ControlFlow;

use fastrand::Rng;
use profiler_api::source::*;
use profiler_api::*;

/// A heap that is made up afresh, and alike, for each scan. It need not be reachable.
pub struct Invented {
    pub seed: u64,
    pub objects: u64,
}

const TYPES: [&str; 3] = ["Pair", "List", "Table<K, V>"];

impl Invented {
    fn index_bound(&self) -> u64 {
        (self.objects * 40 + 1) << (self.seed % 5 * 8)
    }

    fn edge<'a>(&self, rng: &mut Rng, text: &'a str, names: &mut Names) -> Edge<'a> {
        let [target, key] = [(); 2].map(|()| ObjectId::new(rng.u64(..self.index_bound())));
        let slots = [
            EdgeSlot::Unnamed,
            EdgeSlot::Field("next"),
            EdgeSlot::Property(text.into()),
            EdgeSlot::Interned(names.intern_name("name")),
            EdgeSlot::Index(rng.u64(..) >> rng.u32(..64)),
            EdgeSlot::Entry(Some(text.into())),
            EdgeSlot::Entry(None),
            EdgeSlot::Key,
        ];
        let strengths = [Strength::Weak, Strength::Ephemeron { key }];
        let strength = strengths.get(rng.usize(..6)).copied().unwrap_or(Strength::Strong);
        let offset = rng.bool().then(|| rng.u32(..) >> rng.u32(..32));
        Edge { target, slot: slots[rng.usize(..slots.len())], offset, strength }
    }
}

impl HeapSource for Invented {
    fn summary(&mut self) -> Summary {
        Summary { objects: self.objects, bytes: 16 * self.objects, index_bound: self.index_bound() }
    }

    fn census(&mut self, census: &mut Census<'_>) -> Result<(), ScanError> {
        let pair = census.names().intern_class(TYPES[0]);
        census.add(pair, self.objects, 16 * self.objects);
        Ok(())
    }

    fn roots(
        &mut self,
        _weak: bool,
        visit: &mut dyn FnMut(&Root<'_>) -> ControlFlow<()>,
    ) -> Result<(), ScanError> {
        let _ = (0..self.objects.min(9)).try_for_each(|key| {
            let flags = if key % 3 == 2 { RootFlags::WEAK } else { RootFlags::NONE };
            visit(&Root {
                flags, key, ..Root::new(RootSource::Handle, "röot", ObjectId::new(key))
            })
        });
        Ok(())
    }

    fn objects(&mut self, scan: &mut Scan<'_>) -> Result<(), ScanError> {
        let rng = &mut Rng::with_seed(self.seed);
        let types = TYPES.map(|name| scan.names().intern_class(name));
        let long = "é".repeat(MAX_TEXT);
        let mut info = ObjectInfo { id: ObjectId::new(0), rust_type: types[0], size: 16, birth: 0 };
        for _ in 0..self.objects {
            info.id = ObjectId::new((info.id.get() + rng.u64(1..18)) % self.index_bound());
            if rng.u8(..8) == 0 {
                (info.rust_type, info.size) = (types[rng.usize(..3)], rng.u64(1..4) * 16);
                info.birth = rng.u32(..3) * u32::from(scan.wants_births());
                info.id = ObjectId::new(rng.u64(..self.index_bound()));
            }
            let text = if rng.u8(..40) == 0 { &long } else { "\"text\"" };
            if rng.u8(..6) == 0 && scan.wants_descriptions() {
                let description = Description {
                    class: rng.bool().then(|| scan.names().intern_class("Session")),
                    external_bytes: rng.u64(..),
                    helper: rng.bool(),
                    label: rng.bool().then_some(text.into()),
                    length: rng.bool().then_some(3),
                    capacity: rng.bool().then_some(8),
                };
                scan.described_object(info, &description);
            } else {
                scan.object(info);
            }
            let edges = if rng.u8(..100) == 0 { 600 } else { rng.u32(..10) };
            for at in 0..edges {
                let mut edge = self.edge(rng, text, scan.names());
                if rng.u8(..8) > 0 {
                    let slot = match info.rust_type == types[1] {
                        true => EdgeSlot::Index(at.into()),
                        false => EdgeSlot::Field(["left", "right"][at as usize % 2]),
                    };
                    edge = Edge { offset: Some(8 * at), ..Edge::new(edge.target, slot) };
                }
                scan.edge(edge);
            }
        }
        Ok(())
    }
}

/// What mutators do before collection `birth`.
fn mutate(base: &mut Base, rng: &mut Rng, birth: u32) {
    for _ in 0..rng.u8(1..12) {
        let thread = ThreadId::new(rng.u32(1..4));
        let rust_type = base.names().intern_class(&format!("Type{}", rng.u32(..birth * 2)));
        let (first_offset, count) = (rng.u64(..1 << 40), rng.u64(1..5));
        base.allocation_run(&RunInfo { thread, rust_type, first_offset, stride: 32, count, birth });
        let stack = base.names().intern_stack(&[
            Frame::Runtime { function: "handle", file: "server.lox", line: rng.u32(1..5) },
            Frame::Native { module: "/bin/lox", offset: 0x1f40, build: 0 },
        ]);
        let (object, class, weight) = (ObjectId::at_offset(first_offset), rust_type, rng.f64());
        let (size, interval) = (32, 1);
        let sample =
            SampleInfo { object, rust_type, class, size, interval, weight, birth, thread, stack };
        let sample = base.sample(&sample);
        match rng.u8(..4) {
            0 => base.sample_died(sample),
            1 => base.marker(&Marker { text: &"ab".repeat(rng.usize(..99)), thread, time_ns: 7 }),
            2 => base.event(&Event::Dynamic { name: "host", payload: &[0, 255] }),
            _ => base.event(&Event::Allocated { object, class, size }),
        }
    }
}

/// Six collections: young, full, snapshots, and a background one with a young one inside it.
pub fn drive(base: &mut Base, seed: u64, objects: u64) {
    let rng = &mut Rng::with_seed(seed);
    let full = |number| Collection { number, start_ns: u64::from(number) << 33, ..<_>::default() };
    let young = |number| Collection { generation: Generation::Young, ..full(number) };
    let snapshot = |number| Collection { snapshot: true, reason: Reason::Snapshot, ..full(number) };
    let background = Collection { background: true, ..full(4) };
    for gc in [young(1), snapshot(2), full(3), background, young(5), snapshot(6)] {
        mutate(base, rng, gc.number);
        base.pre_gc(&gc);
        if !gc.background {
            base.post_gc(&gc, Some(&mut Invented { seed: rng.u64(..), objects }));
        }
        if gc.number == 5 {
            base.post_gc(&background, None);
        }
    }
    mutate(base, rng, 7);
}

/// Drives a new base with one profiler.
pub fn run(profiler: impl Into<Attachment>, seed: u64, objects: u64) -> Result<Detached, Error> {
    let mut base = Base::with_default_delivery(Delivery::Inline);
    base.check_order();
    let id = base.attach(profiler)?;
    drive(&mut base, seed, objects);
    Ok(base.detach(id)?.finish()?)
}
