//! Where chunks wait for a profiler's thread: in memory up to a budget, then in a file up to a cap.
//!
//! Only the heap's side adds, and only the profiler's side releases.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::sync::atomic::Ordering;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use tempfile::NamedTempFile;

use super::Limits;
use super::sync::{AtomicUsize, Mutex, lock};
use crate::wire::{Chunk, ChunkKind};

/// The least room that a chunk takes in the file. With the cap, it bounds the queue's length.
const LEAST_SPILL: u64 = 8 << 10;

/// A chunk that is waiting.
pub(super) struct Parcel {
    pub kind: ChunkKind,
    place: Place,
}

enum Place {
    Memory(Box<[u8]>),
    File { offset: u64, length: usize },
}

#[derive(Default)]
struct Spill {
    file: Option<File>,
    end: u64,
    /// Parcels in the file. When there are none, it is written from its start again.
    waiting: usize,
}

pub(super) struct Store {
    limits: Limits,
    /// Bytes of parcels in memory.
    in_memory: AtomicUsize,
    spill: Mutex<Spill>,
}

/// What a chunk in memory counts for.
fn cost(bytes: &[u8]) -> usize {
    bytes.len() + size_of::<Parcel>()
}

impl Store {
    pub fn new(limits: Limits) -> Self {
        Self { limits, in_memory: AtomicUsize::new(0), spill: Mutex::new(Spill::default()) }
    }

    /// Keeps a copy of `chunk`, or says why there is no room. An end chunk always has room.
    pub fn add(&self, chunk: Chunk<'_>) -> Result<Parcel, String> {
        let (kind, bytes) = (chunk.kind(), chunk.bytes());
        // Relaxed: the count publishes nothing, and only this side raises it, so a stale value
        // is too high and errs towards the file.
        let room = self.limits.memory.saturating_sub(self.in_memory.load(Ordering::Relaxed));
        if cost(bytes) <= room || kind == ChunkKind::End {
            self.in_memory.fetch_add(cost(bytes), Ordering::Relaxed);
            return Ok(Parcel { kind, place: Place::Memory(bytes.into()) });
        }
        let mut spill = lock(&self.spill);
        let offset = if spill.waiting == 0 { 0 } else { spill.end };
        let end = offset + LEAST_SPILL.max(bytes.len() as u64);
        let Limits { memory, spill: cap, spill_directory, .. } = &self.limits;
        if end > *cap {
            return Err(format!(
                "{memory} bytes of memory and {cap} of spill file were not enough"
            ));
        }
        let directory = || spill_directory.clone().unwrap_or_else(std::env::temp_dir);
        let written = (|| {
            let file = match &mut spill.file {
                Some(file) => file,
                // A named one is created for its owner alone; `into_file` then removes the name.
                none => none.insert(NamedTempFile::new_in(directory())?.into_file()),
            };
            file.seek(SeekFrom::Start(offset))?;
            file.write_all(bytes)
        })();
        written.map_err(|error| format!("cannot spill to {}: {error}", directory().display()))?;
        spill.end = end;
        spill.waiting += 1;
        Ok(Parcel { kind, place: Place::File { offset, length: bytes.len() } })
    }

    /// A parcel's chunk, read into `buffer` if need be.
    pub fn open<'a>(&self, parcel: &'a Parcel, buffer: &'a mut Vec<u8>) -> io::Result<Chunk<'a>> {
        let mut bytes: &[u8] = match parcel.place {
            Place::Memory(ref bytes) => bytes,
            Place::File { offset, length } => {
                buffer.resize(length, 0);
                let mut spill = lock(&self.spill);
                let file = spill.file.as_mut().expect("a parcel was written to it");
                file.seek(SeekFrom::Start(offset))?;
                file.read_exact(buffer)?;
                buffer
            }
        };
        Chunk::take(&mut bytes).map_err(io::Error::other)
    }

    /// Frees a parcel's room.
    pub fn release(&self, parcel: Parcel) {
        match parcel.place {
            Place::Memory(bytes) => {
                let cost = cost(&bytes);
                drop(bytes);
                self.in_memory.fetch_sub(cost, Ordering::Relaxed);
            }
            Place::File { .. } => lock(&self.spill).waiting -= 1,
        }
    }
}
