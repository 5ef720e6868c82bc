//! The heap's end of every encoded delivery: it turns reports into chunks, and captures scans.

use alloc::boxed::Box;
use core::ops::ControlFlow;

use super::chunk::ChunkBuffer;
use super::objects::ObjectWriter;
use super::record::{MAX_RUN, Record};
use super::{Chunk, ChunkKind, end_chunk};
use crate::delivery::{Consumer, Finished, Notice, Trouble};
use crate::source::{Names, RunInfo};
use crate::{Collection, HeapView, Interest, ScanError, StackId, Summary};

/// Where an encoder's chunks go.
pub(crate) trait Outlet: Send {
    fn interest(&mut self) -> Result<Interest, Trouble>;

    fn send(&mut self, chunk: Chunk<'_>) -> Result<(), Trouble>;

    /// The end has been sent, or else `send` has failed.
    fn finish(self) -> Result<Finished, Trouble>;
}

/// The outlet, behind the definitions that must reach it before any other chunk.
struct Stream<O> {
    outlet: O,
    definitions: ChunkBuffer,
    /// How many collections have begun and not ended.
    open: u32,
}

impl<O: Outlet> Stream<O> {
    fn define(&mut self, record: Record<'_>) -> Result<(), Trouble> {
        record.write(&mut self.definitions);
        if self.definitions.is_full() { self.flush_definitions() } else { Ok(()) }
    }

    fn flush_definitions(&mut self) -> Result<(), Trouble> {
        Self::send(&mut self.outlet, &mut self.definitions, false)
    }

    fn flush(&mut self, buffer: &mut ChunkBuffer) -> Result<(), Trouble> {
        self.flush_definitions()?;
        Self::send(&mut self.outlet, buffer, self.open == 0)
    }

    fn send(outlet: &mut O, buffer: &mut ChunkBuffer, at_rest: bool) -> Result<(), Trouble> {
        if !buffer.is_empty() {
            outlet.send(buffer.seal(at_rest))?;
            buffer.clear();
        }
        Ok(())
    }
}

pub(crate) struct Encoder<O> {
    stream: Stream<O>,
    buffer: ChunkBuffer,
    /// What the stream has been told so far.
    interest: Option<Interest>,
    classes_defined: usize,
    classes_known: usize,
    stacks_defined: u32,
}

impl<O: Outlet> Encoder<O> {
    pub fn new(outlet: O, chunk_size: usize) -> Self {
        const LEAST: usize = 64;
        const DEFINITIONS: usize = 1024;
        let definitions = ChunkBuffer::new(ChunkKind::Definitions, DEFINITIONS);
        Self {
            stream: Stream { outlet, definitions, open: 0 },
            buffer: ChunkBuffer::new(ChunkKind::Notices, chunk_size.max(LEAST)),
            interest: None,
            classes_defined: 0,
            classes_known: 0,
            stacks_defined: 0,
        }
    }

    /// The buffer, with room in it for a record of this kind of chunk.
    #[inline]
    fn room(&mut self, kind: ChunkKind) -> Result<&mut ChunkBuffer, Trouble> {
        if self.buffer.kind != kind || self.buffer.is_full() {
            self.stream.flush(&mut self.buffer)?;
            self.buffer.kind = kind;
        }
        Ok(&mut self.buffer)
    }

    #[inline]
    fn write(&mut self, record: Record<'_>) -> Result<(), Trouble> {
        self.room(ChunkKind::Notices).map(|buffer| record.write(buffer))
    }

    fn define_classes(&mut self, names: &Names) -> Result<(), Trouble> {
        for name in &names.classes()[self.classes_defined..] {
            self.stream.define(Record::Class(name))?;
            self.classes_defined += 1;
        }
        Ok(())
    }

    fn define_stacks(&mut self, names: &Names, last: StackId) -> Result<(), Trouble> {
        for id in self.stacks_defined..=last.get() {
            let frames = names.stack(StackId::new(id)).frames;
            frames.iter().try_for_each(|&frame| self.stream.define(Record::Frame(frame)))?;
            self.stream.define(Record::Stack(frames.len() as u32))?;
            self.stacks_defined = id + 1;
        }
        Ok(())
    }

    fn write_run(&mut self, mut run: RunInfo) -> Result<(), Trouble> {
        while run.count > MAX_RUN {
            self.write(Record::Run(RunInfo { count: MAX_RUN, ..run }))?;
            run.first_offset += MAX_RUN * run.stride;
            run.count -= MAX_RUN;
        }
        self.write(Record::Run(run))
    }

    fn end_collection(&mut self, post_gc: Record<'_>) -> Result<(), Trouble> {
        self.write(post_gc)?;
        self.stream.open -= 1;
        self.stream.flush(&mut self.buffer)
    }

    fn capture_census(&mut self, heap: &mut HeapView<'_>) -> Capture<Summary> {
        let mut written = Ok(());
        let seen = heap.census(|row| {
            if written.is_ok() {
                written = self.write(Record::CensusRow(row.class.id, row.count, row.bytes));
            }
        });
        written.map(|()| seen.and_then(|()| heap.summary()))
    }

    fn capture_roots(&mut self, heap: &mut HeapView<'_>) -> Capture<()> {
        let mut written = Ok(());
        let seen = heap.walk_roots(|root| {
            written = self.room(ChunkKind::Roots).map(|buffer| Record::Root(*root).write(buffer));
            flow(&written)
        });
        written.map(|()| seen)
    }

    fn capture_objects(&mut self, heap: &mut HeapView<'_>, index_bound: u64) -> Capture<()> {
        let mut renew = |buffer: &mut ChunkBuffer| {
            self.stream.flush(buffer)?;
            buffer.kind = ChunkKind::Objects;
            Ok(ObjectWriter::begin(index_bound, &mut buffer.bytes))
        };
        let mut writer = renew(&mut self.buffer)?;
        let mut written = Ok(());
        let seen = heap.batches(&mut |batch| {
            written = writer.write(batch, &mut self.buffer, &mut renew);
            flow(&written)
        });
        written.map(|()| seen.map(drop))
    }
}

/// The stream's failure, or else the heap's answer.
type Capture<T> = Result<Result<T, ScanError>, Trouble>;

fn flow(written: &Result<(), Trouble>) -> ControlFlow<()> {
    if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
}

impl<O: Outlet> Consumer for Encoder<O> {
    fn interest(&mut self) -> Result<Interest, Trouble> {
        let interest = self.stream.outlet.interest()?;
        if self.interest.replace(interest) != Some(interest) {
            self.stream.define(Record::Interest(interest))?;
            self.stream.flush_definitions()?;
        }
        Ok(interest)
    }

    fn notify(&mut self, notice: Notice<'_>, names: &Names) -> Result<(), Trouble> {
        self.catch_up(names)?;
        match notice {
            Notice::PreGc(gc) => self.write(Record::PreGc(*gc)).map(|()| self.stream.open += 1),
            Notice::Run(run) => self.write_run(*run),
            Notice::Sample(id, sample) => {
                self.define_stacks(names, sample.stack)?;
                self.write(Record::Sample(id, *sample))
            }
            Notice::SampleDied(id) => self.write(Record::SampleDied(id)),
            Notice::Marker(marker) => self.write(Record::Marker(*marker)),
            Notice::Event(event) => {
                let buffer = self.room(ChunkKind::Notices)?;
                buffer.record(event.record_id(), |out| event.encode(out));
                Ok(())
            }
        }
    }

    #[inline]
    fn catch_up(&mut self, names: &Names) -> Result<(), Trouble> {
        if self.classes_known < names.classes().len() {
            self.define_classes(names)?;
            self.classes_known = self.classes_defined;
            self.write(Record::ClassesKnown(self.classes_known as u32))?;
        }
        Ok(())
    }

    fn post_gc(&mut self, gc: &Collection, mut heap: HeapView<'_>) -> Result<(), Trouble> {
        let summary = self.capture_census(&mut heap)?.ok();
        let scanned = match summary {
            Some(Summary { index_bound, .. }) if heap.can_scan() => {
                self.capture_roots(&mut heap)?.is_ok()
                    && self.capture_objects(&mut heap, index_bound)?.is_ok()
            }
            _ => false,
        };
        heap.names().map_or(Ok(()), |names| self.define_classes(names))?;
        self.end_collection(Record::PostGc(*gc, summary, scanned))
    }

    fn post_gc_interrupted(&mut self, gc: &Collection) -> Result<(), Trouble> {
        self.end_collection(Record::PostGc(*gc, None, false))
    }

    fn close(&mut self, incomplete: Option<&str>) -> Result<(), Trouble> {
        let end = end_chunk(incomplete);
        let end = Chunk::take(&mut end.as_slice()).expect("it was just made");
        self.stream.flush(&mut self.buffer)?;
        self.stream.outlet.send(end)
    }

    fn finish(self: Box<Self>) -> Result<Finished, Trouble> {
        self.stream.outlet.finish()
    }
}
