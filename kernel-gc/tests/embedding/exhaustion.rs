//! Running out of pages, at every point where a heap asks for them.

use crate::support::*;
use kernel_gc::host::{FixedHost, Host, Memory};
use kernel_gc::profiler_api::Attachment;
use kernel_gc::{AllocError, Builder, Local, Refused, prelude::*};
use profilers::{record::Settings, stock::Census};
use std::ops::ControlFlow::{Break, Continue};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{fmt, num::NonZeroUsize, ops::Range, sync::Arc};

/// Refuses the requests for memory whose numbers are in `failing`.
struct Failing {
    host: FixedHost,
    requests: Arc<AtomicUsize>,
    failing: Range<usize>,
}

impl Failing {
    fn grants(&self) -> bool {
        !self.failing.contains(&self.requests.fetch_add(1, Relaxed))
    }
}

// SAFETY: it is a `FixedHost` that sometimes says no.
unsafe impl Host for Failing {
    fn reserve(&self, at_least: usize) -> Option<Memory> {
        self.grants().then(|| self.host.reserve(at_least))?
    }

    unsafe fn release(&self, memory: Memory) {
        // SAFETY: the caller's promise.
        unsafe { self.host.release(memory) }
    }

    unsafe fn commit(&self, _: *mut u8, _: usize) -> bool {
        self.grants()
    }

    fn current_thread(&self) -> NonZeroUsize {
        self.host.current_thread()
    }

    fn fatal(&self, message: fmt::Arguments<'_>) -> ! {
        self.host.fatal(message)
    }
}

/// Small objects, large ones, a growing array and a deep root stack, over several regions.
fn work(s: &Scope<'_>) -> Result<(), AllocError> {
    let array = s.try_alloc(GcVec::new()).map_err(AllocError::without_value)?;
    let (cell, mut list, mut buffers) = (GcCell::new(array), None, Vec::new());
    let outcome = (0..4000).try_for_each(|position| {
        list = Some(s.try_alloc(Node { next: list, position }).map_err(AllocError::without_value)?);
        if position % 500 == 0 {
            buffers.push(s.try_alloc_slice(&[buffers.len() as u8; 20_000])?);
            s.release_memory();
        }
        // Each read takes a root.
        (0..4).for_each(|_| _ = cell.get(s));
        array.try_push(s, position)
    });
    s.verify().unwrap();
    assert!(checked_len(list) >= array.len() && array.iter(s).eq(0..array.len()));
    assert!(buffers.iter().zip(0..).all(|(buffer, byte)| **buffer == [byte; 20_000]));
    outcome
}

#[test]
fn each_refused_request_for_pages_is_an_error_that_loses_nothing() {
    let host = FixedHost::new(region(200 * KIB));
    (0..3).for_each(|_| host.add_region(region(160 * KIB)));
    let run = |failing| {
        let requests = Arc::new(AtomicUsize::new(0));
        let host = Failing { host: host.clone(), requests: requests.clone(), failing };
        let heap = Builder::new(host).build::<Local>();
        let done = heap.is_ok_and(|heap| heap.try_enter(|s| work(s)).flatten().is_ok());
        (done, requests.load(Relaxed))
    };
    let (done, requests) = run(0..0);
    assert!(done && requests > 50);
    let survived = (0..requests).filter(|&n| run(n..n + 1).0).count();
    let refused = (0..requests).filter(|&n| !run(n..usize::MAX).0).count();
    assert!(survived > requests / 2 && refused > requests / 2, "{survived} {refused} {requests}");
}

#[test]
fn a_scope_whose_roots_fill_the_region_gets_an_error() {
    let heap = heap_in(256 * KIB);
    heap.enter(|s| {
        // Every page is left with holes, so objects have room for longer than their roots do.
        let sparse = s.scope((), |s, ()| {
            let [kept, _] = s.repeat(([None::<Gc<Node>>; 2], 0usize), |s, (mut lists, turn)| {
                let list = &mut lists[usize::from(turn % 64 != 0)];
                let position = list.map_or(0, |node| node.position + 1);
                let node = s.try_alloc(Node { next: *list, position }).ok();
                *list = node.or(*list);
                out(if node.is_some() { Continue((lists, turn + 1)) } else { Break(lists) })
            });
            out(kept)
        });
        let len = checked_len(sparse);
        for _ in 0..2 {
            let refused = s.scope((), |s, ()| {
                let refusal =
                    (0..).find_map(|_| s.try_alloc(Node { next: None, position: 0 }).err());
                out(refusal.unwrap().without_value())
            });
            assert_eq!(refused.cause(), Refused::OutOfMemory);
            assert_eq!((checked_len(sparse), checked_len(grow(s, None, 1000))), (len, 1000));
        }
        s.verify().unwrap();
    });
}

#[test]
fn a_thread_that_finds_no_page_for_its_roots_gets_an_error() {
    fn enter_until_refused(heap: &Heap) -> Refused {
        let deeper = heap.try_enter(|s| s.blocking(|| enter_until_refused(heap)));
        deeper.unwrap_or_else(|refusal| refusal.cause())
    }
    let heap = heap_in(64 * KIB);
    heap.enter(|s| {
        let list = grow(s, None, usize::MAX);
        assert_eq!(s.blocking(|| enter_until_refused(&heap)), Refused::OutOfMemory);
        s.verify().unwrap();
        assert!(checked_len(list) > 2000);
    });
}

#[test]
fn a_full_region_is_recorded_and_walked_whole() {
    let heap = heap_in(MIB);
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut sink = file.reopen().unwrap();
    let write = move |bytes: &[u8]| std::io::Write::write_all(&mut sink, bytes);
    let recorder: Attachment = Settings::default().to_sink(1024, write).inline();
    let recorder = heap.attach(recorder).unwrap();
    let len = heap.enter(|s| {
        let len = checked_len(grow(s, None, usize::MAX));
        assert!(s.try_alloc_str("").is_err());
        Scope::snapshot(s);
        let mut walked = 0;
        s.walk_heap(|_| {
            walked += 1;
            Continue(())
        });
        assert_eq!(walked, len);
        len
    });
    heap.detach(recorder).unwrap();
    let recording = kernel_gc::profiler_api::Recording::open(file.path());
    let census = recording.unwrap().replay(Census::default()).unwrap();
    assert_eq!(census.profiler::<Census>().unwrap().lines().unwrap()[0].count, len as u64);
}
