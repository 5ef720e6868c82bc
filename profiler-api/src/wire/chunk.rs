//! Framing: the header of a file, and the checksummed chunks that follow it.

use alloc::vec::Vec;
use core::iter;

use super::record::{Record, take_record};
use super::{Malformed, Wire};

/// How every recording begins.
pub const MAGIC: [u8; 8] = *b"\x89GCPROF\n";
/// The version of the encoding. It changes only when an older reader would misread the stream.
pub const VERSION: u32 = 1;
/// Bytes in a [`file_header`].
pub const FILE_HEADER_LEN: usize = 16;

/// The start of a recording. `part` counts the files of a rotated recording from 0.
pub fn file_header(part: u32) -> [u8; FILE_HEADER_LEN] {
    let mut header = [0; FILE_HEADER_LEN];
    header[..8].copy_from_slice(&MAGIC);
    header[8..12].copy_from_slice(&VERSION.to_le_bytes());
    header[12..].copy_from_slice(&part.to_le_bytes());
    header
}

/// The chunk that ends a stream, with the reason if the stream does not cover the whole run.
pub fn end_chunk(incomplete: Option<&str>) -> Vec<u8> {
    let mut buffer = ChunkBuffer::new(ChunkKind::End, 0);
    incomplete.put(&mut buffer.bytes);
    buffer.seal(true);
    buffer.bytes
}

/// What a chunk holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChunkKind {
    /// Classes, stacks and the stream's interest, which any later chunk may refer to.
    Definitions = 1,
    /// Collections, allocations, markers and events, in order.
    Notices = 2,
    /// Roots of the scan whose collection ends in the next `Notices`.
    Roots = 3,
    /// Objects of that scan.
    Objects = 4,
    /// The end of the stream.
    End = 5,
    /// Something that a later version defines, and this one skips.
    Unknown = 0,
}

impl ChunkKind {
    /// Whether it is part of a scan, to be read only when a profiler asks.
    pub fn is_scan(self) -> bool {
        matches!(self, Self::Roots | Self::Objects)
    }
}

const CHECKSUM: usize = 0;
const LENGTH: usize = 4;
const KIND: usize = 8;
const FLAGS: usize = 9;
/// The kind with its bits inverted. A reader skips scans by their headers, without their checksums.
const KIND_CHECK: usize = 10;
const AT_REST: u8 = 1;

/// One whole chunk: a header, and a payload of the length that the header gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chunk<'a>(&'a [u8]);

impl<'a> Chunk<'a> {
    /// Bytes in a chunk's header.
    pub const HEADER_LEN: usize = 12;
    /// The size at which a chunk is full, unless its sink says otherwise.
    pub const DEFAULT_SIZE: usize = 64 << 10;

    /// The kind and the length, header included, of the chunk that begins with `header`.
    pub fn peek(header: &[u8; Chunk::HEADER_LEN]) -> (ChunkKind, u64) {
        use ChunkKind::{Definitions, End, Notices, Objects, Roots, Unknown};
        let known = [Definitions, Notices, Roots, Objects, End];
        let is_meant = |&kind: &ChunkKind| [header[KIND], !header[KIND_CHECK]] == [kind as u8; 2];
        let kind = known.into_iter().find(is_meant).unwrap_or(Unknown);
        (kind, Self::HEADER_LEN as u64 + u64::from(word(header, LENGTH)))
    }

    /// Takes one chunk off the front of `input`. Its checksum is left to [`verify`](Self::verify).
    pub fn take(input: &mut &'a [u8]) -> Result<Self, Malformed> {
        const SHORT: Malformed = Malformed("a chunk ends too soon");
        let (_, length) = Self::peek(input.first_chunk().ok_or(SHORT)?);
        let length = usize::try_from(length).map_err(|_| SHORT)?;
        input.split_off(..length).map(Self).ok_or(SHORT)
    }

    /// Checks its checksum.
    pub fn verify(self) -> Result<Self, Malformed> {
        let intact = crc32fast::hash(&self.0[LENGTH..]) == word(self.header(), CHECKSUM);
        intact.then_some(self).ok_or(Malformed("a chunk's checksum is wrong"))
    }

    /// What it holds.
    pub fn kind(self) -> ChunkKind {
        Self::peek(self.header()).0
    }

    /// Whether no collection is in progress after it. A new file can begin there, with a copy of
    /// every `Definitions` chunk so far.
    pub fn is_at_rest(self) -> bool {
        self.0[FLAGS] & AT_REST != 0
    }

    /// How much work it stands for: its bytes, plus the allocations in its runs, plus an eighth of
    /// the bound on the ids of a scan that it ends.
    pub fn weight(self) -> u64 {
        let mut input = if self.kind() == ChunkKind::Notices { self.payload() } else { &[] };
        let more = iter::from_fn(|| take_record(&mut input).ok()).map(|(id, body)| {
            match Record::read(id, body) {
                Ok(Some(Record::Run(run))) => run.count,
                Ok(Some(Record::PostGc(_, Some(summary), true))) => summary.index_bound / 8,
                _ => 0,
            }
        });
        more.fold(self.0.len() as u64, u64::saturating_add)
    }

    /// All of it.
    pub fn bytes(self) -> &'a [u8] {
        self.0
    }

    /// What follows its header.
    pub fn payload(self) -> &'a [u8] {
        &self.0[Self::HEADER_LEN..]
    }

    fn header(self) -> &'a [u8; Chunk::HEADER_LEN] {
        self.0.first_chunk().expect("a chunk is made only with a header")
    }
}

fn word(header: &[u8; Chunk::HEADER_LEN], at: usize) -> u32 {
    u32::from_le_bytes(core::array::from_fn(|byte| header[at + byte]))
}

/// A chunk being written.
pub(super) struct ChunkBuffer {
    pub kind: ChunkKind,
    /// Room for the header, then the payload so far.
    pub bytes: Vec<u8>,
    size: usize,
}

impl ChunkBuffer {
    /// Room past the full size for the record that crosses it.
    const SLACK: usize = crate::source::MAX_TEXT + 256;

    pub fn new(kind: ChunkKind, size: usize) -> Self {
        let mut bytes = Vec::with_capacity(size + Self::SLACK);
        bytes.resize(Chunk::HEADER_LEN, 0);
        Self { kind, bytes, size }
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.len() == Chunk::HEADER_LEN
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.bytes.len() >= self.size
    }

    pub fn clear(&mut self) {
        self.bytes.truncate(Chunk::HEADER_LEN);
    }

    /// Appends a record: its id, its length, and what `body` writes.
    #[inline]
    pub fn record(&mut self, id: u32, body: impl FnOnce(&mut Vec<u8>)) {
        let out = &mut self.bytes;
        id.put(out);
        out.push(0);
        let start = out.len();
        body(out);
        let (length, end) = (out.len() - start, out.len());
        if length < 0x80 {
            out[start - 1] = length as u8;
        } else {
            // The length needs more than the byte kept for it: write it last, and bring it round.
            (length as u64).put(out);
            out[start - 1] = out.remove(end);
            let more = out.len() - end;
            out[start..].rotate_right(more);
        }
    }

    /// Fills in the header.
    pub fn seal(&mut self, at_rest: bool) -> Chunk<'_> {
        let length = u32::try_from(self.bytes.len() - Chunk::HEADER_LEN);
        let length = length.expect("a record is smaller than 4 GiB");
        self.bytes[LENGTH..KIND].copy_from_slice(&length.to_le_bytes());
        self.bytes[KIND] = self.kind as u8;
        self.bytes[KIND_CHECK] = !(self.kind as u8);
        self.bytes[FLAGS] = if at_rest { AT_REST } else { 0 };
        let checksum = crc32fast::hash(&self.bytes[LENGTH..]);
        self.bytes[CHECKSUM..LENGTH].copy_from_slice(&checksum.to_le_bytes());
        Chunk(&self.bytes)
    }
}
