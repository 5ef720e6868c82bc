//! One CPU's share of the work: it runs processes, which send, receive, exit and are replaced.

use crate::objects::{Cpu, Kernel, Process, push};
use core::ops::AddAssign;
use fastrand::Rng;
use kernel_gc::{Origin, RootSource, Shared, prelude::*};

const TICKS_PER_SLICE: usize = 500;
/// One tick in this many ends its process, and one exit in this many is a failure.
const TICKS_PER_EXIT: u32 = 8;
const EXITS_PER_FAILURE: u32 = 16;

/// Counts of messages.
#[derive(Clone, Copy, Default)]
pub struct Traffic {
    pub sent: u64,
    pub received: u64,
    pub between_cpus: u64,
}

impl AddAssign for Traffic {
    fn add_assign(&mut self, other: Self) {
        self.sent += other.sent;
        self.received += other.received;
        self.between_cpus += other.between_cpus;
    }
}

pub struct Scheduler {
    number: usize,
    kernel: Handle<Kernel<'static>>,
    cpu: Handle<Cpu<'static>>,
    random: Rng,
    traffic: Traffic,
}

impl Scheduler {
    pub fn new(s: &Scope<'_, Shared>, number: usize, kernel: Handle<Kernel<'static>>) -> Self {
        let origin = Origin::new(RootSource::ThreadStatic, "cpu").key(number as u64);
        let cpu = Handle::named(s, s.alloc(Cpu::default()), origin);
        let random = Rng::with_seed(number as u64);
        Self { number, kernel, cpu, random, traffic: Traffic::default() }
    }

    pub fn run_slice(&mut self, s: &mut Scope<'_, Shared>) {
        for _ in 0..TICKS_PER_SLICE {
            s.safepoint();
            s.scope((), |s, ()| {
                self.tick(s);
                out(())
            });
        }
        self.cpu.get(s).running.store(s, None);
    }

    /// Delivers the messages that are still on their way.
    pub fn finish(mut self, s: &Scope<'_, Shared>) -> Traffic {
        let kernel = self.kernel.get(s);
        (0..kernel.processes.len()).for_each(|slot| self.receive(s, kernel.process(s, slot)));
        self.traffic
    }

    fn tick(&mut self, s: &Scope<'_, Shared>) {
        let kernel = self.kernel.get(s);
        let [slot, peer] = [(); 2].map(|()| self.random.usize(..kernel.processes.len()));
        let process = kernel.process(s, slot);
        self.cpu.get(s).running.store(s, Some(process));

        self.receive(s, process);
        let (seed, words) = (self.random.u32(..), self.random.usize(1..64));
        kernel.process(s, peer).inbox.send(s, self.number, seed, words);
        self.traffic.sent += 1;

        if self.random.u32(..TICKS_PER_EXIT) == 0 {
            let heir = Process::spawn(s, slot, process.inbox);
            // The other CPU may be ending the same process.
            let ended = kernel.processes[slot].compare_exchange(s, Some(process), Some(heir));
            if ended.is_ok() && self.random.u32(..EXITS_PER_FAILURE) == 0 {
                push(s, &kernel.zombies, process, &process.next_zombie);
            }
        }
    }

    fn receive<'s>(&mut self, s: &Scope<'s, Shared>, process: Gc<'s, Process<'s>>) {
        for message in process.inbox.receive(s) {
            assert!(message.is_intact(), "a message changed on its way");
            self.traffic.received += 1;
            self.traffic.between_cpus += u64::from(message.from_cpu != self.number);
        }
    }
}
