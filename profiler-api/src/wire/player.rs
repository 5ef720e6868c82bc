//! The far end of every encoded delivery: it reports a stream's contents to a base.

use alloc::format;
use alloc::vec::Vec;

use smallvec::SmallVec;

use super::capture::{Capture, Classes};
use super::record::{MAX_RUN, Record, take_record};
use super::{Chunk, ChunkKind, Held, Malformed, Wire};
use crate::source::{RunInfo, SampleInfo};
use crate::{Base, ClassId, Collection, Event, Frame, Interest, StackId, Summary};

/// How many collections may be in progress at once.
const MAX_OPEN: usize = 8;

#[derive(Default)]
pub(crate) struct Player {
    classes: Classes,
    /// The base's id for each of the stream's stacks.
    stacks: Vec<StackId>,
    /// The encoded frames of the stack being defined, which may span chunks.
    frames: Vec<u8>,
    census: Vec<(ClassId, u64, u64)>,
    /// The numbers of the collections in progress.
    open: Vec<u32>,
    /// All that the stream has said that it holds.
    pub interest: Interest,
    /// How many scans it has had.
    pub scans: u32,
    /// The stream is a later part of a recording, whose first classes were announced before it.
    pub resumes: bool,
}

impl Player {
    /// Plays a chunk that is not part of a scan, for as long as `go_on` allows. `held` has the
    /// scan chunks since the last `Notices`.
    pub fn play(
        &mut self,
        chunk: Chunk<'_>,
        base: &mut Base,
        held: &mut dyn Held,
        go_on: &dyn Fn() -> bool,
    ) -> Result<(), Malformed> {
        let mut input = chunk.payload();
        match chunk.kind() {
            ChunkKind::Notices if self.resumes => {
                self.resumes = false;
                self.classes.enter_all(base.names());
            }
            ChunkKind::Definitions | ChunkKind::Notices => {}
            ChunkKind::End => {
                let incomplete: Option<&str> = Wire::take(&mut input)?;
                incomplete.into_iter().for_each(|why| base.mark_incomplete(why));
                return Ok(());
            }
            _ => return Ok(()),
        }
        // A scan belongs to one collection, however many end in this chunk.
        let mut held = Some(held);
        while !input.is_empty() && go_on() {
            let (id, body) = take_record(&mut input)?;
            match Record::read(id, body)? {
                Some(Record::PostGc(gc, summary, scanned)) => {
                    let at = self.open.iter().position(|&number| number == gc.number);
                    self.open.remove(at.ok_or(Malformed("a collection ends that never began"))?);
                    self.post_gc(base, &gc, summary, held.take_if(|_| scanned));
                }
                Some(record) => self.record(base, record)?,
                None => Event::decode(id, body)?.iter().for_each(|event| base.event(event)),
            }
        }
        Ok(())
    }

    #[inline]
    fn record(&mut self, base: &mut Base, record: Record<'_>) -> Result<(), Malformed> {
        match record {
            Record::Interest(interest) => self.interest = self.interest.union(interest),
            Record::Class(name) => self.classes.define(name),
            Record::Frame(frame) => frame.put(&mut self.frames),
            Record::Stack(count) => {
                let mut input = self.frames.as_slice();
                let frames: Result<SmallVec<[Frame<'_>; 16]>, _> =
                    (0..count).map(|_| Wire::take(&mut input)).collect();
                self.stacks.push(base.names().intern_stack(&frames?));
                self.frames.clear();
            }
            Record::ClassesKnown(count) => {
                let last = count.checked_sub(1).ok_or(Malformed::RANGE)?;
                self.classes.resolve(ClassId::new(last), base.names())?;
            }
            Record::PreGc(_) if self.open.len() == MAX_OPEN => {
                return Err(Malformed("collections nest too deeply"));
            }
            Record::PreGc(gc) => {
                self.open.push(gc.number);
                base.pre_gc(&gc);
            }
            Record::CensusRow(class, count, bytes) => self.census.push((class, count, bytes)),
            Record::Run(run) => {
                let end =
                    run.stride.checked_mul(run.count).and_then(|n| n.checked_add(run.first_offset));
                end.filter(|_| run.count <= MAX_RUN).ok_or(Malformed::RANGE)?;
                let rust_type = self.classes.resolve(run.rust_type, base.names())?;
                base.allocation_run(&RunInfo { rust_type, ..run });
            }
            Record::Sample(id, sample) => {
                let class = self.classes.resolve(sample.class, base.names())?;
                let rust_type = self.classes.resolve(sample.rust_type, base.names())?;
                let stack = self.stacks.get(sample.stack.index());
                let stack = *stack.ok_or(Malformed("a stack has no frames"))?;
                base.sample_as(id, &SampleInfo { class, rust_type, stack, ..sample });
            }
            Record::SampleDied(id) => base.sample_died(id),
            Record::Marker(marker) => base.marker(&marker),
            Record::PostGc(..) | Record::Root(_) => return Err(Malformed("a record is misplaced")),
        }
        Ok(())
    }

    fn post_gc(
        &mut self,
        base: &mut Base,
        gc: &Collection,
        summary: Option<Summary>,
        held: Option<&mut dyn Held>,
    ) {
        self.scans += u32::from(summary.is_some() && held.is_some());
        let held = held.map(|held| held as _);
        let mut capture = summary.map(|summary| Capture {
            summary,
            census: &self.census,
            held,
            classes: &mut self.classes,
            broken: None,
        });
        base.post_gc(gc, capture.as_mut().map(|capture| capture as _));
        if let Some(why) = capture.and_then(|capture| capture.broken) {
            base.mark_incomplete(&format!("the scan of collection {} broke off: {why}", gc.number));
        }
        self.census.clear();
    }
}
