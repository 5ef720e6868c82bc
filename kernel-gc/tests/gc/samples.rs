//! Allocation reports: every allocation, or unbiased samples.

use crate::support::{Log, inside};
use kernel_gc::{
    prelude::*,
    profiler_api::{
        Allocation, Attachment, GCProfiler, Interest, Marker, ObjectId, Sample, SampleId,
    },
};
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

#[derive(Default)]
struct Sampler {
    interval: Arc<AtomicU64>,
    /// The estimated count of allocations, by their innermost frame.
    sites: BTreeMap<String, f64>,
    intervals: BTreeSet<u64>,
    alive: BTreeMap<SampleId, ObjectId>,
}

impl GCProfiler for Sampler {
    fn interest(&self) -> Interest {
        Interest::NONE.collections().samples(self.interval.load(Relaxed))
    }

    fn sample(&mut self, sample: &Sample<'_>) {
        let site = sample.stack.frames.first().map(ToString::to_string).unwrap_or_default();
        *self.sites.entry(site).or_default() += sample.weight;
        self.intervals.insert(sample.interval);
        self.alive.insert(sample.id, sample.object);
    }

    fn sample_died(&mut self, sample: SampleId) {
        self.alive.remove(&sample).unwrap();
    }
}

fn sample(interval: u64, work: impl FnOnce(&mut Scope<'_>, &AtomicU64)) -> Sampler {
    let (heap, interval) = (Heap::new(), Arc::new(AtomicU64::new(interval)));
    let sampler = Sampler { interval: Arc::clone(&interval), ..Sampler::default() };
    let id = heap.attach(Attachment::new(sampler).inline()).unwrap();
    heap.enter(|s| work(s, &interval));
    heap.detach(id).unwrap().into_profiler().unwrap()
}

#[test]
fn a_pattern_with_the_intervals_period_is_sampled_without_bias() {
    const TURNS: usize = 20_000;
    // Each turn allocates 1024 bytes, and the first two sites share a type.
    let sites = [("a", 128), ("b", 128), ("c", 256), ("d", 512)];
    let sampler = sample(1024, |s, _| {
        for turn in 0..TURNS {
            inside(s, (), |s, ()| {
                for (site, bytes) in sites {
                    s.alloc_slice(&[0u8; 512][..bytes - 8]);
                    s.describe_sample(|stack| stack.push(site, "loop", 1));
                }
            });
            if turn % 500 == 0 {
                s.collect_young();
            }
        }
    });
    for (site, bytes) in sites {
        let chance = 1.0 - (-(bytes as f64) / 1024.0).exp();
        let deviation = (TURNS as f64 * (1.0 - chance) / chance).sqrt();
        let estimate = sampler.sites[&format!("{site} (loop:1)")];
        assert!((estimate - TURNS as f64).abs() < 4.0 * deviation, "{site}: {estimate}");
    }
}

#[test]
fn large_objects_and_rare_types_are_sampled_without_bias() {
    let sampler = sample(40_000, |s, _| {
        for _ in 0..4000 {
            inside(s, (), |s, ()| {
                s.alloc([0u8; 10_000]);
                s.describe_sample(|stack| stack.push("large", "loop", 1));
                s.alloc([0u8; 4000]);
                s.describe_sample(|stack| stack.push("rare", "loop", 1));
                s.collect_young();
            });
        }
    });
    assert_eq!(sampler.sites.len(), 2);
    // Four standard deviations of the rarer site's estimate.
    assert!(
        sampler.sites.values().all(|count| (count - 4000.0).abs() < 800.0),
        "{:?}",
        sampler.sites
    );
}

#[test]
fn sampling_keeps_nothing_alive_and_tells_of_each_death() {
    let mut kept = Vec::new();
    let sampler = sample(1, |s, _| {
        for n in 0..100 {
            kept.push(s.object_id(s.alloc([n; 64])));
            inside(s, (), |s, ()| {
                s.alloc([n; 64]);
                if n % 10 == 0 {
                    s.collect_young();
                }
            });
        }
        s.collect();
        assert_eq!(s.stats().live_objects, 100);
    });
    assert_eq!(Vec::from_iter(sampler.alive.into_values()), kept);
}

#[test]
fn the_rate_can_change_at_run_time() {
    let sampler = sample(u64::MAX, |s, interval| {
        for next in [100, 1000, 1000] {
            (0..1000).for_each(|n| _ = s.alloc(n));
            interval.store(next, Relaxed);
            s.collect_young();
        }
    });
    assert_eq!(sampler.intervals, [100, 1000].into());
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn a_runtime_that_gives_no_stacks_gets_native_frames() {
    let sampler = sample(1, |s, _| _ = s.alloc([0u8; 100]));
    let program = std::env::current_exe().unwrap();
    let site = sampler.sites.keys().next().unwrap();
    assert!(site.starts_with(&format!("{}+0x", program.display())), "{site}");
}

#[test]
fn every_allocation_is_reported_once_and_on_the_right_side_of_a_marker() {
    struct Every(Log<Option<ObjectId>>);
    impl GCProfiler for Every {
        fn interest(&self) -> Interest {
            Interest::NONE.allocations()
        }

        fn allocation(&mut self, allocation: &Allocation<'_>) {
            self.0.push(Some(allocation.id));
        }

        fn marker(&mut self, _: &Marker<'_>) {
            self.0.push(None);
        }
    }
    let (heap, log): (Heap, _) =
        (Heap::builder().nursery(64 << 10).build().unwrap(), Log::default());
    heap.enter(|s| _ = s.alloc_str("before it was attached"));
    heap.attach(Attachment::new(Every(log.clone())).inline()).unwrap();
    heap.enter(|s| {
        for _ in 0..3 {
            let make = |n: usize| {
                s.scope((), |s, ()| out(Leaf(s.object_id(s.alloc_with(n * n, |_| 0u8)))))
            };
            let mut made = Vec::from_iter((0..120).map(make).map(|id| Some(id.0)));
            s.marker("turn");
            let mut reported = log.take();
            assert_eq!(reported.pop(), Some(None));
            made.sort();
            reported.sort();
            assert_eq!(reported, made);
        }
    });
}
