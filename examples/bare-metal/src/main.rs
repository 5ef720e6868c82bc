//! A small kernel with a collected heap, on two CPUs. `./boot` builds it and runs it under QEMU.
//!
//! Both CPUs run processes in rounds. After each round the heap's snapshot goes out of a serial
//! port. Then both use up all memory, let it go, and run once more. Any failed check panics.

#![no_std]
#![no_main]
#![deny(unsafe_code)]

extern crate alloc;

#[expect(unsafe_code)]
mod machine;
mod objects;
mod plugins;
mod scheduler;
mod stack_check;

use alloc::{format, string::ToString, vec::Vec};
use core::convert::Infallible;
use core::ops::ControlFlow::{Break, Continue};
use core::time::Duration;
use kernel_gc::profiler_api::{Attachment, Detached, Generation, Options};
use kernel_gc::{Builder, Refused, Shared, host::FixedHost, prelude::*};
use machine::{Boot, CPUS, Pc, Serial, Status, current_cpu};
use objects::Kernel;
use plugins::Sandboxed;
use profilers::record::Settings;
use profilers::stock::{CollectionLog, Sampler, TypeCensus};
use profilers::text::{Bytes, Count};
use scheduler::{Scheduler, Traffic};
use spin::{Barrier, Once, mutex::SpinMutex};

const PROCESSES: usize = 64;
const ROUNDS: usize = 5;
const SLICES_PER_ROUND: usize = 8;

/// What the CPUs share.
struct System {
    heap: Heap<Shared>,
    kernel: Handle<Kernel<'static>>,
    /// Wait here only outside the heap, or in `blocking`: the other CPU may want to collect.
    all_cpus: Barrier,
    traffic: SpinMutex<Traffic>,
}

static SYSTEM: Once<System> = Once::new();

fn first_cpu(Boot { region, initrd }: Boot) -> ! {
    log!("boot: {CPUS} CPUs share a region of {}", Bytes(region.len() as u64));
    let host = FixedHost::with_platform(region, Pc);
    stack_check::run(host.clone());

    let builder = Builder::new(host).nursery(128 << 10).defer_destructors(true).verify(true);
    let heap: Heap<Shared> = builder.build().expect("the region holds a heap");
    let attach = |profiler| heap.attach(profiler).expect("a stock profiler attaches");
    let send = |bytes: &[u8]| {
        Serial::RECORDING.send(bytes);
        Ok::<_, Infallible>(())
    };
    let settings = Settings { samples: Some(32 << 10), ..Settings::default() };
    let recorder = attach(settings.to_sink(4096, send));
    let stock: [Attachment; _] = [
        TypeCensus::default().into(),
        CollectionLog::default().into(),
        Sampler::every(32 << 10).into(),
    ];
    let stock = stock.map(|profiler| attach(profiler.options(Options::parse("top=4"))));
    let mut tally = Sandboxed::attach(&heap, "tally", plugins::TALLY).expect("it loads");
    let mut endless = Sandboxed::attach(&heap, "endless", plugins::ENDLESS).expect("it loads");
    let mut guest = initrd.and_then(|wasm| Sandboxed::attach(&heap, "guest", wasm));

    let kernel = heap.enter(|s| Handle::named(s, Kernel::new(s, PROCESSES), "kernel"));
    let (all_cpus, traffic) = (Barrier::new(CPUS), SpinMutex::default());
    let system = SYSTEM.call_once(|| System { heap, kernel, all_cpus, traffic });
    let heap = &system.heap;
    system.run(&mut || {
        [&mut tally, &mut endless].into_iter().chain(&mut guest).for_each(Sandboxed::catch_up);
    });

    let Traffic { sent, received, between_cpus } = *system.traffic.lock();
    log!(
        "messages: {} sent, {} received, {} between CPUs",
        Count(sent),
        Count(received),
        Count(between_cpus)
    );
    assert!(sent == received && between_cpus > 0);

    heap.enter(|s| s.verify()).expect("the heap is sound");
    let stock = stock.map(|id| heap.detach(id).expect("a stock profiler does not fail"));
    let log = stock.iter().find_map(Detached::profiler::<CollectionLog>).expect("it was attached");
    let [minor, full] = [Generation::Young, Generation::Full]
        .map(|generation| log.collections().filter(|gc| gc.generation == generation).count());
    log!("verifier: no fault in {minor} minor and {full} full collections");
    assert!(minor >= 100 && full >= 10);

    let counted = tally.finish(heap).expect("a good plugin finishes").to_string();
    log!("plugin tally: {}", counted.split_whitespace().collect::<Vec<_>>().join(" "));
    assert_eq!(counted, format!("{minor:10} minor, {full:10} full\n"));
    let fault = endless.finish(heap).expect_err("an endless plugin is stopped");
    log!("plugin endless: {}", fault.message);
    assert!(fault.message.contains("fuel"));
    match guest.map(|guest| guest.finish(heap)) {
        Some(Ok(report)) => log!("plugin guest reports:\n{report}"),
        Some(Err(fault)) => log!("plugin guest: {}", fault.message),
        None => {}
    }

    log!("");
    stock.iter().for_each(|profiler| log!("{}", profiler.report));
    log!("{}", heap.detach(recorder).expect("the serial port does not fail").report);
    machine::exit(Status::Passed)
}

fn other_cpu() -> ! {
    SYSTEM.wait().run(&mut || ());
    machine::halt()
}

impl System {
    /// What each CPU does. `idle` is for work that must not hold up the other.
    fn run(&self, idle: &mut dyn FnMut()) {
        let Self { heap, all_cpus, .. } = self;
        let mut scheduler = heap.enter(|s| Scheduler::new(s, current_cpu(), self.kernel.clone()));
        for round in 1..=ROUNDS {
            if round == ROUNDS {
                heap.enter(|s| self.exhaust_memory(s));
            }
            for slice in 0..SLICES_PER_ROUND {
                heap.enter(|s| {
                    scheduler.run_slice(s);
                    match slice.checked_sub(current_cpu()) {
                        Some(0) => s.collect(),
                        Some(4) => while !s.collect_for(Duration::from_micros(200)) {},
                        _ => {}
                    }
                    s.run_destructors();
                });
                idle();
            }
            if all_cpus.wait().is_leader() {
                heap.snapshot();
            }
            all_cpus.wait();
        }
        let traffic = heap.enter(|s| scheduler.finish(s));
        *self.traffic.lock() += traffic;
        all_cpus.wait();
    }

    /// Hoards memory until the heap refuses, and lets it go once that has happened to every CPU.
    fn exhaust_memory(&self, s: &mut Scope<'_, Shared>) {
        #[derive(Trace)]
        struct Hoard<'gc>(Option<Gc<'gc, Hoard<'gc>>>, [u8; 1016]);

        s.scope((), |s, ()| {
            let (_hoard, refusal) = s.repeat(None::<Gc<Hoard>>, |s, hoard| {
                out(match s.try_alloc(Hoard(hoard, [0; _])) {
                    Ok(more) => Continue(Some(more)),
                    Err(refusal) => Break((hoard, refusal.without_value())),
                })
            });
            assert_eq!(refusal.cause(), Refused::OutOfMemory);
            log!(
                "cpu{}: {refusal} with {} alive",
                current_cpu(),
                Bytes(s.stats().live_bytes as u64)
            );
            s.blocking(|| self.all_cpus.wait());
            out(())
        });
        s.blocking(|| self.all_cpus.wait());
    }
}
