//! A profiler that checks the promises of the stream that it is given.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::ControlFlow::Continue;

use hashbrown::{HashMap, HashSet};

use crate::base::Order;
use crate::event::Value;
use crate::{
    AllocationRun, Class, ClassId, Collection, Event, GCProfiler, HeapView, Interest, Keywords,
    Level, ObjectId, Report, RootSource, Sample, SampleId, ScanError, Scans, Step, Strength,
    Summary,
};

/// Checks the order of callbacks, and that each scan is exact: its totals agree with the summary
/// and the census, its ids are unique and bounded, and its roots reach every object. It works on
/// a live heap, a recording or any other stream, and fails at the first broken rule.
pub struct Checker {
    interest: Interest,
    order: Order,
    classes: usize,
    live_samples: HashSet<SampleId>,
    collections: u64,
    scans: u64,
    failure: Option<String>,
}

impl Default for Checker {
    /// Asks for everything but samples and heavy events.
    fn default() -> Self {
        let interest = Interest::NONE.scans(Scans::All).births().weak_roots().allocations();
        Self::new(interest.events(Keywords::ALL, Level::Verbose))
    }
}

macro_rules! require {
    ($holds:expr, $($why:tt)*) => {
        if !$holds {
            return Err(format!($($why)*));
        }
    };
}

impl Checker {
    /// Checks collections, and whatever else `interest` asks for.
    pub fn new(interest: Interest) -> Self {
        let (order, live_samples, failure) = Default::default();
        let interest = interest.collections();
        Self { interest, order, classes: 0, live_samples, collections: 0, scans: 0, failure }
    }

    /// How many scans it has checked.
    pub fn scans(&self) -> u64 {
        self.scans
    }

    fn check(&mut self, rule: impl FnOnce(&mut Self) -> Result<(), String>) {
        if self.failure.is_none() {
            self.failure = rule(self).err();
        }
    }

    fn named(&self, class: ClassId) -> Result<(), String> {
        require!(class.index() < self.classes, "class {class} is mentioned before it is named");
        Ok(())
    }
}

impl GCProfiler for Checker {
    fn name(&self) -> &str {
        "checker"
    }

    fn interest(&self) -> Interest {
        self.interest
    }

    fn new_class(&mut self, Class { id, .. }: Class<'_>) {
        self.check(|checker| {
            require!(id.index() == checker.classes, "class {id} is named out of turn");
            checker.classes += 1;
            Ok(())
        });
    }

    fn allocation_run(&mut self, run: &AllocationRun<'_>) {
        self.check(|checker| checker.named(run.class.id).and(checker.order.allocation(run.birth)));
    }

    fn sample(&mut self, sample: &Sample<'_>) {
        self.check(|checker| {
            require!(checker.live_samples.insert(sample.id), "sample {} comes twice", sample.id);
            checker.named(sample.class.id).and(checker.order.allocation(sample.birth))
        });
    }

    fn sample_died(&mut self, sample: SampleId) {
        self.check(|checker| {
            require!(checker.live_samples.remove(&sample), "sample {sample} dies twice");
            Ok(())
        });
    }

    fn event(&mut self, event: &Event<'_>) {
        event.for_each_field(|_, value| {
            if let Value::Class(class) = value {
                self.check(|checker| checker.named(class));
            }
        });
    }

    fn pre_gc(&mut self, gc: &Collection) {
        self.check(|checker| checker.order.pre_gc(gc));
    }

    fn post_gc(&mut self, gc: &Collection, mut heap: HeapView<'_>) {
        self.collections += 1;
        self.check(|checker| checker.order.post_gc(gc));
        if heap.can_scan() {
            self.scans += 1;
            let exact = Scanned::read(&mut heap).map_err(|error| format!("{error}"));
            let exact = exact.and_then(|scanned| scanned.check(gc));
            self.check(|_| exact.map_err(|why| format!("collection {}: {why}", gc.number)));
        }
    }

    fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    fn report(&mut self) -> Report {
        Report::new()
            .text(format!("checked {} collections and {} scans", self.collections, self.scans))
    }
}

/// A count and a sum of sizes for each Rust type.
type Totals = HashMap<ClassId, (u64, u64)>;

#[derive(Default)]
struct Scanned {
    summary: Summary,
    census: Totals,
    totals: Totals,
    /// Each object, with its birth and its edges.
    objects: Vec<(ObjectId, u32, Vec<Reference>)>,
    roots: Vec<Reference>,
}

type Reference = (ObjectId, Strength);

impl Scanned {
    fn read(heap: &mut HeapView<'_>) -> Result<Self, ScanError> {
        fn add(totals: &mut Totals, class: ClassId, count: u64, bytes: u64) {
            let total = totals.entry(class).or_default();
            *total = (total.0.saturating_add(count), total.1.saturating_add(bytes));
        }
        let mut scan = Self { summary: heap.summary()?, ..Self::default() };
        heap.census(|row| add(&mut scan.census, row.class.id, row.count, row.bytes))?;
        heap.walk_roots(|root| {
            let strength = match root.source {
                _ if root.is_weak() => Strength::Weak,
                RootSource::Ephemeron => Strength::Ephemeron { key: ObjectId::new(root.key) },
                _ => Strength::Strong,
            };
            scan.roots.push((root.target, strength));
            Continue(())
        })?;
        heap.walk(|step| {
            match (step, scan.objects.last_mut()) {
                (Step::Start(object), _) => {
                    add(&mut scan.totals, object.rust_type.id, 1, object.size);
                    scan.objects.push((object.id, object.birth, Vec::new()));
                }
                (Step::Field(field), Some((.., edges))) => {
                    edges.push((field.target, field.strength))
                }
                _ => {}
            }
            Continue(())
        })?;
        Ok(scan)
    }

    fn check(self, gc: &Collection) -> Result<(), String> {
        let Summary { objects, bytes, index_bound } = self.summary;
        let seen = self.objects.len() as u64;
        let seen_bytes = self.totals.values().fold(0, |sum, total| total.1.saturating_add(sum));
        require!(seen == objects, "the scan has {seen} objects, and its summary {objects}");
        require!(seen_bytes == bytes, "the scan has {seen_bytes} bytes, and its summary {bytes}");
        require!(
            bytes == gc.after.bytes,
            "the scan has {bytes} bytes, and the heap {}",
            gc.after.bytes
        );
        require!(self.totals == self.census, "the scan and the census differ");
        let mut unreached = HashMap::new();
        for (id, birth, edges) in &self.objects {
            require!(id.get() < index_bound, "object {id} is past the bound of {index_bound}");
            require!(*birth <= gc.number, "object {id} is born after the collection");
            require!(unreached.insert(*id, edges).is_none(), "object {id} comes twice");
        }
        for (target, _) in self.objects.iter().flat_map(|(.., edges)| edges).chain(&self.roots) {
            require!(unreached.contains_key(target), "object {target} is referred to, and missing");
        }
        let (mut gray, mut waiting) = (self.roots, HashMap::<_, Vec<_>>::new());
        while let Some((target, strength)) = gray.pop() {
            match strength {
                Strength::Weak => {}
                Strength::Ephemeron { key } if unreached.contains_key(&key) => {
                    waiting.entry(key).or_default().push((target, Strength::Strong));
                }
                _ => {
                    gray.extend(unreached.remove(&target).into_iter().flatten());
                    gray.extend(waiting.remove(&target).into_iter().flatten());
                }
            }
        }
        unreached.keys().min().map_or(Ok(()), |id| Err(format!("no root reaches object {id}")))
    }
}
