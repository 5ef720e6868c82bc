//! Threaded delivery and recordings, on a real heap.

use crate::support::{Counter, Link, MIB, in_region, inside, link};
use kernel_gc::{
    AnyGc, Shared, Shown, Weak, WeakMap,
    prelude::*,
    profiler_api::{
        Allocation, Attachment, Class, Collection, Delivery, Error, Event, FaultKind, Field,
        GCProfiler, HeapView, Interest, Keywords, Level, Limits, Marker, Object, Recording, Report,
        Root, Sample, SampleId, Scans, testing::Checker,
    },
};
use profilers::record::Settings;
use std::{
    fmt::Debug,
    io::Cursor,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
        mpsc,
    },
    thread,
    time::Duration,
};

const EVERYTHING: Interest = Interest::NONE
    .scans(Scans::All)
    .births()
    .weak_roots()
    .allocations()
    .samples(4096)
    .events(Keywords::ALL, Level::Heavy);

const SNAPSHOTS: Interest = Interest::NONE.scans(Scans::Snapshots);

/// Keeps a line for each callback, after calling a function with the hook's name.
struct Transcript(Interest, Vec<String>, Box<dyn FnMut(&str) + Send>);

impl Transcript {
    fn attachment(interest: Interest, before: impl FnMut(&str) + Send + 'static) -> Attachment {
        Self(interest, Vec::new(), Box::new(before)).into()
    }

    fn note(&mut self, hook: &str, value: impl Debug) {
        self.2(hook);
        self.1.push(format!("{hook} {value:?}"));
    }
}

macro_rules! noted {
    ($($hook:ident($($value:ident: $type:ty)?))*) => {
        const HOOKS: &[&str] = &["post_gc", $(stringify!($hook)),*];

        impl GCProfiler for Transcript {
            fn interest(&self) -> Interest {
                self.0
            }

            $(fn $hook(&mut self, $($value: $type)?) {
                self.note(stringify!($hook), ($($value,)?));
            })*

            fn post_gc(&mut self, gc: &Collection, mut heap: HeapView<'_>) {
                let seen = (gc, heap.summary(), heap.scan_roots(self), heap.scan_objects(self));
                self.note("post_gc", seen);
            }

            fn report(&mut self) -> Report {
                Report::new().text(self.1.join("\n"))
            }
        }
    };
}

noted! {
    new_class(class: Class<'_>)
    allocation(allocation: &Allocation<'_>)
    sample(sample: &Sample<'_>)
    sample_died(sample: SampleId)
    marker(marker: &Marker<'_>)
    pre_gc(gc: &Collection)
    scan_one_root(root: &Root<'_>)
    start_scan_one_object(object: &Object<'_>)
    scan_one_object_field(field: &Field<'_>)
    end_scan_one_object()
    event(event: &Event<'_>)
}

/// Makes every kind of edge, and reaches every hook.
fn program(heap: &Heap, rounds: u32) {
    heap.enter(|s| {
        let tables = (s.alloc(GcMap::<Shown<u32>, AnyGc>::new()), s.alloc(WeakMap::<AnyGc>::new()));
        for n in 0..rounds {
            inside(s, tables, |s, (by_name, by_object)| {
                let (key, value) =
                    (link(s, n.into(), None), s.alloc_str(&"x".repeat(n as usize % 300)));
                by_object.insert(s, key, value.into());
                let entry = s.alloc((s.alloc_slice(&[key; 3]), Weak::new(s, value)));
                by_name.insert(s, Shown(n % 50), entry.into());
            });
            if n % 200 == 199 {
                s.marker("round");
                s.snapshot();
            }
        }
    });
}

#[derive(Clone, Default)]
struct Tape(Arc<Mutex<Vec<u8>>>);

impl Tape {
    /// A recorder whose writes fail past `room` bytes.
    fn recorder(&self, settings: Settings, room: usize) -> Attachment {
        let tape = self.0.clone();
        settings.to_sink(512, move |bytes| {
            let tape = &mut *tape.lock().unwrap();
            let fits = bytes.len().min(room - tape.len());
            tape.extend_from_slice(&bytes[..fits]);
            if fits == bytes.len() { Ok(()) } else { Err("the disk is full") }
        })
    }

    fn open(&self) -> Option<Recording<Cursor<Vec<u8>>>> {
        Recording::new(Cursor::new(self.0.lock().unwrap().clone())).ok()
    }
}

/// The lines of a report that is complete, with the classes first. A class that a scan names is
/// announced before it to the profilers that scan later, and after it to the first.
fn lines(report: &Report) -> Vec<String> {
    assert_eq!(report.incomplete, None);
    let mut lines: Vec<_> = report.to_string().lines().map(String::from).collect();
    lines.sort_by_key(|line| !line.starts_with("new_class"));
    lines
}

#[test]
fn every_delivery_and_a_replay_give_the_same_callbacks() {
    let (heap, tape) = (Heap::builder().nursery(16 << 10).build().unwrap(), Tape::default());
    let transcript = || Transcript::attachment(EVERYTHING, |_| ());
    let spilling = Limits { memory: 1024, ..Limits::default() };
    let (pumped, pump) = transcript().pumped(16 * MIB).unwrap();
    let recorder = tape.recorder(Settings::default().including(&EVERYTHING), usize::MAX);
    let ids =
        [transcript().inline(), transcript(), transcript().threaded(spilling), pumped, recorder]
            .map(|profiler| heap.attach(profiler).unwrap());
    program(&heap, 600);
    let [inline, threaded, spilled, ..] = ids.map(|id| heap.detach(id).unwrap().report);
    let (pumped, mut recording) = (pump.finish().unwrap().report, tape.open().unwrap());
    let replayed = recording.replay(transcript()).unwrap().report;

    let expected = lines(&inline);
    for part in HOOKS.iter().chain(&["Entry(Some(", "Index(", "Weak", "Ephemeron"]) {
        assert!(expected.iter().any(|line| line.contains(part)), "no {part}");
    }
    for (delivery, found) in [threaded, spilled, pumped, replayed].iter().map(lines).enumerate() {
        found.iter().zip(&expected).for_each(|(found, expected)| assert_eq!(found, expected));
        assert_eq!(found.len(), expected.len(), "delivery {delivery}");
    }
    let checked = recording.replay(Checker::new(EVERYTHING)).unwrap();
    assert!(checked.profiler::<Checker>().unwrap().scans() > 0);
}

#[test]
fn what_waits_for_a_profiler_counts_in_neither_the_pacing_nor_the_limit() {
    let run = |watched: bool| {
        let heap = Heap::builder().limit(MIB).nursery(16 << 10).build().unwrap();
        let (gate, closed) = mpsc::channel::<()>();
        let stuck = Transcript::attachment(EVERYTHING, move |_| _ = closed.recv());
        let recorder = Tape::default().recorder(Settings::default(), usize::MAX);
        [stuck, recorder]
            .into_iter()
            .filter(|_| watched)
            .for_each(|it| _ = heap.attach(it).unwrap());
        program(&heap, 3000);
        drop(gate);
        let stats = heap.stats();
        (
            stats.collections,
            stats.full_collections,
            stats.allocated_bytes,
            stats.live_bytes,
            stats.used_bytes,
        )
    };
    assert_eq!(run(true), run(false));
}

#[test]
fn a_snapshot_of_a_heap_that_is_full_goes_whole_through_a_tiny_buffer() {
    let (heap, tape): (Heap, _) = (Heap::builder().limit(MIB).build().unwrap(), Tape::default());
    let (gate, closed) = mpsc::channel::<()>();
    let slow = Transcript::attachment(SNAPSHOTS, move |_| _ = closed.recv());
    let slow = heap.attach(slow.threaded(Limits { memory: 1024, ..Limits::default() })).unwrap();
    let recorder = heap.attach(tape.recorder(Settings::default(), usize::MAX).inline()).unwrap();
    let objects = heap.enter(|s| {
        let head = s.alloc(Link { value: 0, next: GcCell::new(None) });
        while s.scope(head, |s, head| {
            let longer = s.try_alloc(Link { value: 0, next: GcCell::new(head.next.get(s)) });
            out(longer.map(|longer| head.next.set(s, Some(longer))).is_ok())
        }) {}
        assert!(s.stats().used_bytes >= MIB / 100 * 99, "{:?}", s.stats());
        s.snapshot();
        s.stats().live_objects
    });
    drop(gate);
    heap.detach(recorder).unwrap();
    let replayed = tape.open().unwrap().replay(Transcript::attachment(SNAPSHOTS, |_| ())).unwrap();
    for report in [heap.detach(slow).unwrap().report, replayed.report] {
        assert_eq!(
            lines(&report).iter().filter(|line| line.starts_with("start_")).count(),
            objects
        );
    }
}

#[test]
fn a_writer_that_fails_at_any_byte_is_reported_and_the_program_goes_on() {
    for room in 0.. {
        let (heap, tape): (Heap, _) = (in_region(64 << 10).0.build().unwrap(), Tape::default());
        let recorder = tape.recorder(Settings::default(), room);
        let recorder = heap.attach(if room % 2 == 0 { recorder.inline() } else { recorder });
        heap.enter(|s| {
            let pair = link(s, 1, Some(link(s, 2, None)));
            s.snapshot();
            assert_eq!(pair.next.get(s).unwrap().value, 2);
        });
        let outcome = recorder.and_then(|recorder| heap.detach(recorder));
        let replayed =
            tape.open().map(|mut cut| cut.replay(Checker::new(SNAPSHOTS)).unwrap().report);
        assert_eq!(outcome.is_ok(), replayed.is_some_and(|report| report.incomplete.is_none()));
        match outcome {
            Ok(_) => return assert!(room > 100),
            Err(error) => assert!(error.to_string().contains("the disk is full"), "{error}"),
        }
    }
}

#[test]
fn from_every_hook_a_call_into_the_heap_answers_or_is_refused_beside_a_hook_that_never_returns() {
    let calls: [fn(&Heap<Shared>); 4] = [
        Heap::snapshot,
        |heap| _ = heap.stats(),
        |heap| heap.enter(|s| _ = s.alloc(0)),
        |heap| _ = heap.detach(heap.attach(Checker::default()).unwrap()).unwrap(),
    ];
    for (&hook, call) in HOOKS.iter().flat_map(|hook| calls.map(|call| (hook, call))) {
        let heap: Arc<Heap<Shared>> = Arc::new(in_region(MIB).0.build().unwrap());
        let (answers, (_gate, closed)) = (Counter::default(), mpsc::channel::<()>());
        let stuck = Transcript::attachment(EVERYTHING, move |_| _ = closed.recv());
        let stuck = stuck.threaded(Limits { patience: Duration::ZERO, ..Limits::default() });
        let stuck = heap.attach(stuck).unwrap();
        let [inline, threaded] = [Delivery::Inline, Delivery::default()].map(|delivery| {
            let (mut own, answers) = (Some(heap.clone()), answers.clone());
            let meddler = Transcript::attachment(EVERYTHING, move |name| {
                if let Some(heap) = own.take_if(|_| name == hook) {
                    call(&heap);
                    answers.add();
                }
            });
            heap.attach(meddler.delivery(delivery)).unwrap()
        });
        heap.enter(|s| {
            s.alloc(Some(s.alloc(0)));
            inside(s, (), |s, ()| _ = s.alloc_filled(100_000, 0u8, |_| ()));
            s.marker("a sample has died");
            s.snapshot();
        });
        let refusal = heap.detach(inline).unwrap_err().to_string();
        assert!(refusal.contains("tried to use the heap that called it"), "{hook}: {refusal}");
        heap.detach(threaded).unwrap();
        assert_eq!(answers.get(), 1, "{hook}");
        let Err(Error::Fault(fault)) = heap.detach(stuck) else { panic!("it is stuck") };
        assert_eq!(fault.kind, FaultKind::Stalled);
        heap.collect();
    }
}

#[test]
fn no_callback_follows_a_detach_or_the_heaps_close_and_each_collection_starts_and_ends_once() {
    let late = Counter::default();
    let watch = |heap: &Heap<Shared>, turn: u32| {
        let (gone, late) = (Arc::new(AtomicBool::new(false)), late.clone());
        let seen_gone = gone.clone();
        let watcher = Transcript::attachment(SNAPSHOTS, move |_| {
            seen_gone.load(SeqCst).then(|| late.add());
        });
        (
            heap.attach(if turn.is_multiple_of(2) { watcher.inline() } else { watcher }).unwrap(),
            gone,
        )
    };
    let check = |report: Report, gone: &AtomicBool| {
        gone.store(true, SeqCst);
        let hooks = report.to_string();
        let hooks = hooks.lines().filter_map(|line| line.split_once("_gc ")).map(|(hook, _)| hook);
        let hooks: Vec<_> = hooks.collect();
        assert!(!hooks.is_empty() && hooks.chunks(2).all(|pair| pair == ["pre", "post"]));
    };
    for round in 0..4 {
        let heap: Heap<Shared> = Heap::builder().nursery(4096).build().unwrap();
        let (_, closed) = watch(&heap, round);
        let churn = || heap.enter(|s| (0..400).for_each(|n| _ = s.alloc(n)));
        let come_and_go = || {
            for turn in 0..8 {
                let (id, gone) = watch(&heap, turn);
                heap.snapshot();
                check(heap.detach(id).unwrap().report, &gone);
            }
        };
        thread::scope(|threads| {
            (0..2).for_each(|_| _ = threads.spawn(come_and_go));
            (0..8).for_each(|_| threads.spawn(churn).join().unwrap());
        });
        check(heap.close().pop().unwrap().unwrap().report, &closed);
    }
    assert_eq!(late.get(), 0);
}
