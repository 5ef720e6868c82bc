//! A random graph: marking and scanning, bound by cache misses.

use crate::{
    measure::{Outcome, Random, median_of, ms, timed, with_peak_kib},
    setup::Setup,
};
use clap::ValueEnum;
use kernel_gc::{Local, prelude::*};
use profiler_api::{Attachment, Field, GCProfiler, Interest, Object, Recording, Scans};
use profilers::record::Settings;
use std::{hint::black_box, time::Duration};

const RUNS: usize = 5;

#[derive(Clone, Copy, ValueEnum)]
pub enum Look {
    /// An inline scan of every object and field
    Scan,
    /// A census by Rust type
    Census,
    /// A snapshot to a file, and then its replay
    Snapshot,
    /// The pause for a threaded profiler's scan
    Threaded,
    /// The same, if that profiler sleeps in every callback
    Sleepy,
}

type Link<'gc> = Option<Gc<'gc, Node<'gc>>>;

#[derive(Trace)]
struct Node<'gc> {
    id: u32,
    prev: Link<'gc>,
    a: GcCell<Link<'gc>>,
    b: GcCell<Link<'gc>>,
    c: GcCell<Link<'gc>>,
}

fn build<'s>(s: &mut Scope<'s>, nodes: u32) -> Link<'s> {
    s.scope((), |s, ()| {
        let (mut prev, mut random, none) = (None, Random::new(), GcCell::default);
        let all = s.alloc_with(nodes as usize, |id| {
            *prev.insert(s.alloc(Node { id: id as u32, prev, a: none(), b: none(), c: none() }))
        });
        for link in all.iter().flat_map(|node| [&node.a, &node.b, &node.c]) {
            link.set(s, Some(all[random.below(nodes)]));
        }
        out(prev)
    })
}

#[derive(Default)]
struct Counter {
    objects: u64,
    targets: u64,
    nap: Option<Duration>,
}

impl GCProfiler for Counter {
    fn post_gc(&mut self, _: &profiler_api::Collection, mut heap: profiler_api::HeapView<'_>) {
        heap.scan_objects(self).ok();
    }

    fn start_scan_one_object(&mut self, _: &Object<'_>) {
        self.objects += 1;
        if let Some(nap) = self.nap {
            std::thread::sleep(nap);
        }
    }

    fn scan_one_object_field(&mut self, field: &Field<'_>) {
        self.targets ^= field.target.get();
    }
}

/// How much longer a snapshot takes than its collection.
fn snapshot_time(s: &Scope<'_>) -> Duration {
    timed(|| s.snapshot()).1.saturating_sub(s.stats().last_pause)
}

fn look(s: &mut Scope<'_>, nodes: u32, look: Look, outcome: &mut Outcome) -> Duration {
    let scans = Interest::NONE.scans(Scans::All);
    match look {
        Look::Scan => median_of(RUNS, || {
            let mut counter = Counter::default();
            let (scanned, time) =
                s.view_heap(scans, |mut heap| timed(|| heap.scan_objects(&mut counter)));
            assert!(scanned.is_ok() && black_box(&counter).objects == u64::from(nodes));
            time
        }),
        Look::Census => median_of(RUNS, || {
            let mut objects = 0;
            let census = Interest::NONE.census(Scans::All);
            let (counted, time) =
                s.view_heap(census, |mut heap| timed(|| heap.census(|row| objects += row.count)));
            assert!(counted.is_ok() && objects == u64::from(nodes));
            // The counting is done by the sweep, which every full collection has.
            time
        }),
        Look::Snapshot => {
            let file = std::env::temp_dir().join(format!("gc-bench-{}.gcprof", std::process::id()));
            // The collector's own tables become resident first.
            (0..2).for_each(|_| s.collect());
            let (time, extra_kib) = with_peak_kib(|| {
                median_of(RUNS, || {
                    let recorder =
                        Settings::default().to_file(&file).expect("the recording can be created");
                    let id = s.attach(recorder).expect("it takes no options");
                    snapshot_time(s)
                        + timed(|| s.detach(id).expect("the recording can be written")).1
                })
            });
            let replay = median_of(RUNS, || {
                let mut recording = Recording::open(&file).expect("the recording is whole");
                let (done, time) = timed(|| recording.replay(Counter::default()));
                let counter = done.ok().and_then(|done| done.into_profiler::<Counter>());
                assert_eq!(counter.map(|counter| counter.objects), Some(nodes.into()));
                time
            });
            let bytes = file.metadata().expect("the recording is there").len();
            std::fs::remove_file(file).expect("the recording is there");
            outcome.figures.extend([
                ("extra_mib", extra_kib / 1024.0),
                ("replay_ms", ms(replay)),
                ("bytes_per_object", bytes as f64 / f64::from(nodes)),
            ]);
            time
        }
        Look::Threaded | Look::Sleepy => {
            let nap = matches!(look, Look::Sleepy).then_some(Duration::from_millis(1));
            let patience = Duration::from_millis(100);
            let limits = profiler_api::Limits { patience, ..Default::default() };
            median_of(RUNS, || {
                let profiler =
                    Attachment::new(Counter { nap, ..Counter::default() }).threaded(limits.clone());
                let id = s.attach(profiler).expect("it takes no options");
                let time = snapshot_time(s);
                // A profiler that is still busy is given up on, which is no failure here.
                s.detach(id).ok();
                time
            })
        }
    }
}

pub fn run(setup: &Setup, nodes: u32, how: Option<Look>) -> Outcome {
    setup.with_heap::<Local, _>(|heap| {
        heap.enter(|s| {
            let (last, mut outcome) = (build(s, nodes), Outcome::new("graph", Default::default()));
            outcome.time = match how {
                None => median_of(RUNS, || timed(|| s.collect()).1),
                Some(how) => look(s, nodes, how, &mut outcome),
            };
            outcome.checksum = s.no_gc(last, |cx, last| {
                let ids = std::iter::successors(last, |node| node.prev)
                    .flat_map(|node| [Some(node), node.a.get(cx), node.b.get(cx), node.c.get(cx)]);
                out(ids.flatten().fold(0u32, |sum, node| sum.wrapping_add(node.id)))
            });
            outcome
        })
    })
}
