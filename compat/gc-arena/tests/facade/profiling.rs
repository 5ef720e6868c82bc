//! What only the facade has. The environment is the process's, so each test starts this binary again.

use crate::support::{List, collect_as_paced, list};
use gc_arena::{Arena, Collect, Gc, GcWeak, Rootable, lock::Lock};
use kernel_gc::profiler_api::{
    Collection, Field, GCProfiler, HeapView, Object, Recording, Strength, testing::Checker,
};
use profilers::environment::request_snapshot;
use std::{
    collections::BTreeSet, env, ffi::OsStr, path::Path, process::Command, thread, time::Duration,
};

/// Runs one test of this binary, and gives whether it passed and what it wrote to stderr.
fn run(test: &str, variable: &str, value: impl AsRef<OsStr>) -> (bool, String) {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--include-ignored", "--nocapture", test]).env(variable, value);
    let output = command.output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("running 1 test"));
    (output.status.success(), String::from_utf8_lossy(&output.stderr).into())
}

#[derive(Collect)]
#[collect(no_drop)]
struct Server<'gc> {
    queue: List<'gc, Gc<'gc, Job>>,
    cache: Cache<'gc>,
}

#[derive(Collect)]
#[collect(no_drop)]
struct Cache<'gc> {
    last: Option<GcWeak<'gc, Job>>,
    finalized: Option<GcWeak<'gc, u8>>,
}

#[derive(Collect)]
#[collect(no_drop)]
struct Job {
    text: String,
}

/// It collects as piccolo does, until a snapshot that another thread has asked for is taken.
#[test]
#[ignore = "other tests run it"]
fn recorded_program() {
    let mut arena = Arena::<Rootable![Server<'_>]>::new(|mc| {
        let job = || Gc::new(mc, Job { text: String::with_capacity(100) });
        let (last, finalized) = (Gc::downgrade(job()), Gc::downgrade(Gc::new(mc, 7)));
        let queue = list(mc);
        queue.borrow_mut(mc).push(job());
        Server { queue, cache: Cache { last: Some(last), finalized: Some(finalized) } }
    });
    let path = env::var_os("GCPROF").unwrap();
    let asker = thread::spawn(move || request_snapshot(Path::new(&path), Duration::from_secs(60)));
    while !asker.is_finished() {
        arena.mutate(|_, _| thread::sleep(Duration::from_millis(1)));
        if let Some(marked) = arena.mark_debt() {
            marked.finalize(|fc, server| _ = server.cache.finalized.unwrap().resurrect(fc));
        }
        arena.collect_debt();
    }
    arena.mutate(|mc, server| assert_eq!(*server.cache.finalized.unwrap().upgrade(mc).unwrap(), 7));
}

/// A line for each kind of object and edge in the scans.
#[derive(Default)]
struct Lines {
    class: String,
    lines: BTreeSet<String>,
}

impl GCProfiler for Lines {
    fn post_gc(&mut self, _: &Collection, mut heap: HeapView<'_>) {
        if heap.can_scan() {
            heap.scan_objects(self).unwrap();
        }
    }

    fn start_scan_one_object(&mut self, object: &Object<'_>) {
        self.class = object.class.name.to_owned();
        self.lines.insert(format!("{} owns {}", self.class, object.external_bytes));
    }

    fn scan_one_object_field(&mut self, field: &Field<'_>) {
        let weak = if field.strength == Strength::Weak { " weakly" } else { "" };
        self.lines.insert(format!("{}{}{weak}", self.class, field.slot));
    }
}

#[test]
fn a_recording_has_exact_scans_in_the_programs_own_names() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.gcprof");
    assert_eq!(run("recorded_program", "GCPROF", &path), (true, String::new()));

    let mut recording = Recording::open(&path).unwrap();
    let checked = recording.replay(Checker::new(Lines::default().interest())).unwrap();
    assert_eq!(checked.profiler::<Checker>().unwrap().scans(), 2, "{}", checked.report);
    assert!(!checked.report.to_string().contains("FAILED"), "{}", checked.report);
    let lines = recording.replay(Lines::default()).unwrap().into_profiler::<Lines>().unwrap().lines;
    let expected = [
        "(tombstone) owns 0",
        "Job owns 100",
        "RefLock<Vec<Gc<Job>>> owns 32",
        "RefLock<Vec<Gc<Job>>>[0]",
        "Server owns 0",
        "Server.cache.finalized weakly",
        "Server.cache.last weakly",
        "Server.queue",
        "u8 owns 0",
    ];
    assert_eq!(Vec::from_iter(lines), expected);
}

#[test]
fn a_recording_that_cannot_be_made_is_reported_and_the_program_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    let (passed, stderr) =
        run("the_phases_follow", "GCPROF", folder.path().join("none/out.gcprof"));
    assert!(passed && stderr.contains("this arena is not recorded"), "{stderr}");
}

#[test]
#[ignore = "other tests run it"]
fn program_without_a_barrier() {
    #[derive(Collect)]
    #[collect(no_drop)]
    struct Holder<'gc> {
        child: Lock<Option<Gc<'gc, u32>>>,
    }
    let mut arena = Arena::<Rootable![Gc<'_, Holder<'_>>]>::new(|mc| {
        Gc::new(mc, Holder { child: None.into() })
    });
    arena.collect_all();
    // SAFETY: it is not safe. The verifier stops the collection before anything is freed.
    arena.mutate(|mc, holder| unsafe { holder.child.as_cell() }.set(Some(Gc::new(mc, 1))));
    collect_as_paced(&mut arena);
}

#[test]
fn stress_names_a_missed_barrier_and_finds_none_in_safe_programs() {
    let (passed, stderr) = run("program_without_a_barrier", "KERNEL_GC_STRESS", "1");
    assert!(!passed && stderr.contains("missed barrier: Holder.child"), "{stderr}");
    assert_eq!(run("model::", "KERNEL_GC_STRESS", "1"), (true, String::new()));
}
