//! The heap that a workload runs in, and its profiler.

use clap::{Args, ValueEnum};
use kernel_gc::{Builder, Heap, Mode, host::FixedHost};
use profiler_api::{
    Allocation, Attachment, Event, GCProfiler, Interest, Keywords, Level, Report, Sample,
};
use profilers::record::Settings;
use std::{hint::black_box, path::PathBuf, sync::OnceLock};

#[derive(Args)]
pub struct Setup {
    /// Makes every collection a full one
    #[arg(long, global = true)]
    full_only: bool,
    /// Runs on a `FixedHost` with one region of this size. It is for one thread only
    #[arg(long, global = true, value_name = "MIB")]
    fixed: Option<u16>,
    /// The most threads that help to mark
    #[arg(long, global = true)]
    helpers: Option<usize>,
    /// Collects after this much allocation, instead of adapting
    #[arg(long, global = true, value_name = "KIB")]
    nursery: Option<u32>,
    /// The pause goal, in microseconds
    #[arg(long, global = true)]
    pause_goal: Option<u64>,
    /// Attaches an inline profiler that counts
    #[arg(long, global = true, value_enum)]
    count: Option<Counted>,
    /// Records every allocation to this file
    #[arg(long, global = true)]
    record: Option<PathBuf>,
    /// Prints the heap's counters to stderr at the end
    #[arg(long, global = true)]
    stats: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Counted {
    /// Collection events
    Events,
    /// Every allocation, one by one
    Allocations,
    /// Samples 512 KiB apart, with native stacks
    Samples,
}

impl Setup {
    pub fn with_heap<M: Mode, R>(&self, work: impl FnOnce(&Heap<M>) -> R) -> R {
        let mut builder = self.fixed.map_or_else(Heap::builder, on_fixed_host);
        builder = builder.generational(!self.full_only);
        if let Some(micros) = self.pause_goal {
            builder = builder.pause_goal(std::time::Duration::from_micros(micros));
        }
        if let Some(kib) = self.nursery {
            builder = builder.nursery((kib as usize) << 10);
        }
        if let Some(helpers) = self.helpers {
            builder = builder.collector_threads(helpers);
        }
        let heap = builder.build().expect("the settings make sense");
        let counter = self.count.map(|counted| Attachment::new(Counter(counted, 0)).inline());
        let recorder = self.record.as_ref().map(|path| {
            let settings = Settings::default().including(&Interest::NONE.allocations());
            settings.to_file(path).expect("the recording can be created")
        });
        for profiler in counter.into_iter().chain(recorder) {
            heap.attach(profiler).expect("the profiler takes no options");
        }
        let result = work(&heap);
        if self.stats {
            eprintln!("{:?}", heap.stats());
        }
        for detached in heap.close() {
            eprint!("{}", detached.expect("the profiler works").report);
        }
        result
    }
}

/// One heap after another gets the same region.
fn on_fixed_host(mib: u16) -> Builder {
    static HOST: OnceLock<FixedHost> = OnceLock::new();
    let region = || Box::leak(Box::new_uninit_slice(usize::from(mib) << 20));
    Builder::new(HOST.get_or_init(|| FixedHost::new(region())).clone())
}

struct Counter(Counted, u64);

impl GCProfiler for Counter {
    fn interest(&self) -> Interest {
        match self.0 {
            Counted::Events => Interest::NONE.collections().events(Keywords::GC, Level::Info),
            Counted::Allocations => Interest::NONE.allocations(),
            Counted::Samples => Interest::NONE.samples(512 << 10),
        }
    }

    fn allocation(&mut self, allocation: &Allocation<'_>) {
        // Or the compiler would count a run in one step.
        black_box(allocation.id);
        self.1 += 1;
    }

    fn sample(&mut self, _: &Sample<'_>) {
        self.1 += 1;
    }

    fn event(&mut self, _: &Event<'_>) {
        self.1 += 1;
    }

    fn report(&mut self) -> Report {
        Report::new().text(format!("counted {}", self.1))
    }
}
