//! Runs one workload, and prints its result, time, longest stall and peak memory as JSON.
//! compare.py runs it with and without the patch.

#[path = "../../../benchmarks/peers/rust/src/common.rs"]
#[rustfmt::skip]
mod common;

mod arena {
    use super::FinishCycle;
    include!("../../../benchmarks/peers/rust/src/arena.rs");
}

use common::{Rng, depths, fold, median_of_five, timed};
use gc_arena::{Arena, Rootable};
use piccolo::{Closure, Executor, Fuel, Lua};
use std::{env, error::Error, fs, mem::ManuallyDrop, time::Instant};

/// The name that later versions have for `collect_all`.
trait FinishCycle {
    fn finish_cycle(&mut self);
}

impl<R: for<'a> Rootable<'a>> FinishCycle for Arena<R> {
    fn finish_cycle(&mut self) {
        self.collect_all();
    }
}

/// Steps a script as `Lua::finish` does. Gives its result, and the longest time in milliseconds
/// that piccolo spent collecting after a step.
fn lua(path: &str) -> Result<(u64, f64), Box<dyn Error>> {
    let (source, mut lua) = (fs::read(path)?, ManuallyDrop::new(Lua::full()));
    let script = lua.try_enter(|ctx| {
        let main = Closure::load(ctx, Some(path), &source[..])?;
        Ok(ctx.stash(Executor::start(ctx, main.into(), ())))
    })?;
    let mut stall = 0f64;
    loop {
        let (done, stepped) =
            lua.enter(|ctx| (ctx.fetch(&script).step(ctx, &mut Fuel::with(4096)), Instant::now()));
        stall = stall.max(stepped.elapsed().as_secs_f64() * 1e3);
        if done {
            return Ok((lua.execute::<i64>(&script)? as u64, stall));
        }
    }
}

fn peak_kib() -> Result<u64, Box<dyn Error>> {
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(peak.ok_or("the kernel reports no VmHWM")?.trim().parse()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = env::args().skip(1).collect();
    let ((result, stall), ms) = match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["trees", depth] => depth.parse().map(|depth| timed(|| (arena::trees(depth), 0.0)))?,
        ["cache", entries, operations] => {
            let (entries, operations) = (entries.parse()?, operations.parse()?);
            timed(|| (arena::cache(entries, operations), 0.0))
        }
        ["graph", nodes] => nodes.parse().map(arena::graph).map(|(sum, ms)| ((sum, 0.0), ms))?,
        ["lua", path] => {
            let (outcome, ms) = timed(|| lua(path));
            (outcome?, ms)
        }
        _ => return Err("usage: measure trees D | cache N OPS | graph N | lua FILE".into()),
    };
    println!(r#"{{"result":{result},"ms":{ms:.1},"stall_ms":{stall:.3},"kib":{}}}"#, peak_kib()?);
    Ok(())
}
