//! Replay: a `.gcprof` file drives profilers with the callbacks of the live run.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;

use crate::wire::{
    Chunk, ChunkKind, FILE_HEADER_LEN, Held, MAGIC, Malformed, Player, VERSION, Visit, Wire,
};
use crate::{Attachment, Base, Delivery, Detached, Detaching, Error, Interest};

/// An open recording. It can be played any number of times, and reads a snapshot's objects only
/// when a profiler scans them.
pub struct Recording<R = File> {
    chunks: Chunks<R>,
    part: u32,
}

/// What playing a recording found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Replayed {
    /// Each profiler with its report, or its fault, in the order in which they were given.
    pub outcomes: Vec<Result<Detached, Error>>,
    /// How many collections have a scan.
    pub snapshots: u32,
    /// All that was recorded at any time.
    pub interest: Interest,
    /// Why the file does not cover the whole run, if it does not. Each report says so too.
    pub incomplete: Option<String>,
}

/// Why a recording cannot be played. One that is cut or damaged can, up to that place.
#[derive(Debug)]
#[non_exhaustive]
pub enum ReplayError {
    /// It cannot be read.
    Io(io::Error),
    /// It has no bytes.
    Empty,
    /// It does not begin as a recording does.
    NotARecording,
    /// It has this version of the format, which this build does not know.
    Version(u32),
    /// The profiler went wrong.
    Profiler(Error),
}

impl fmt::Display for ReplayError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io(error) => error.fmt(f),
            Self::Empty => f.write_str("the file is empty"),
            Self::NotARecording => f.write_str("the file is not a gcprof recording"),
            Self::Version(version) => write!(
                f,
                "the recording has format version {version}, and this build reads version {VERSION}"
            ),
            Self::Profiler(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for ReplayError {}

impl From<io::Error> for ReplayError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl Recording {
    /// Opens the recording in a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReplayError> {
        Self::new(File::open(path)?)
    }
}

impl<R: Read + Seek> Recording<R> {
    /// Opens the recording that is all of `input`.
    pub fn new(mut input: R) -> Result<Self, ReplayError> {
        let mut header = Vec::new();
        input.rewind()?;
        input.by_ref().take(FILE_HEADER_LEN as u64).read_to_end(&mut header)?;
        let (version, part) = match header.strip_prefix(&MAGIC).map(<[u8]>::as_chunks) {
            Some((&[version, part], _)) => (u32::from_le_bytes(version), u32::from_le_bytes(part)),
            _ if header.is_empty() => return Err(ReplayError::Empty),
            _ => return Err(ReplayError::NotARecording),
        };
        if version != VERSION {
            return Err(ReplayError::Version(version));
        }
        let length = input.seek(io::SeekFrom::End(0))?;
        Ok(Self { chunks: Chunks { input: BufReader::new(input), at: length, length }, part })
    }

    /// Plays it to one profiler.
    pub fn replay(&mut self, profiler: impl Into<Attachment>) -> Result<Detached, ReplayError> {
        self.play([profiler.into()])?.outcomes.swap_remove(0).map_err(ReplayError::Profiler)
    }

    /// Plays it to any number of profilers at once. Their default delivery is inline.
    pub fn play(
        &mut self,
        profilers: impl IntoIterator<Item = Attachment>,
    ) -> Result<Replayed, ReplayError> {
        let mut base = Base::with_default_delivery(Delivery::Inline);
        let attached: Vec<_> =
            profilers.into_iter().map(|profiler| base.attach(profiler)).collect();
        let replayed = self.play_into(&mut base)?;
        let detaching: Vec<_> = attached.into_iter().map(|id| base.detach(id?)).collect();
        let finish = |detaching: Result<Detaching, Error>| Ok(detaching?.finish()?);
        Ok(Replayed { outcomes: detaching.into_iter().map(finish).collect(), ..replayed })
    }

    /// Plays it to the profilers of a base that has seen no other heap, and leaves them attached.
    pub fn play_into(&mut self, base: &mut Base) -> Result<Replayed, ReplayError> {
        let mut player = Player::default();
        player.resumes = self.part > 0;
        let mut at = FILE_HEADER_LEN as u64;
        let ending = match self.play_chunks(&mut player, base, &mut at) {
            Ok(why) => why,
            Err(Stop::Cut) => Some(format!("the recording was cut off at byte {at}")),
            Err(Stop::Damaged(why)) => {
                Some(format!("the recording is damaged at byte {at}: {why}"))
            }
            Err(Stop::Io(error)) => return Err(error.into()),
        };
        let part =
            (self.part > 0).then(|| format!("this is part {} of a rotated recording", self.part));
        let incomplete = ending.or(part);
        incomplete.iter().for_each(|why| base.mark_incomplete(why));
        base.mark_unserved(&player.interest);
        Ok(Replayed {
            outcomes: Vec::new(),
            snapshots: player.scans,
            interest: player.interest,
            incomplete,
        })
    }

    /// Plays from `at` to the end chunk, and gives that chunk's reason.
    fn play_chunks(
        &mut self,
        player: &mut Player,
        base: &mut Base,
        at: &mut u64,
    ) -> Result<Option<String>, Stop> {
        let (mut bytes, mut scan_start) = (Vec::new(), *at);
        loop {
            let (kind, end) = self.chunks.peek(*at, &mut bytes)?;
            if !kind.is_scan() {
                let chunk = self.chunks.read_rest(end, &mut bytes)?;
                if kind == ChunkKind::End {
                    return Ok(Wire::take(&mut chunk.payload())?);
                }
                let held = &mut InFile { chunks: &mut self.chunks, range: scan_start..*at };
                player.play(chunk, base, held, &|| true)?;
            }
            *at = end;
            if kind == ChunkKind::Notices {
                scan_start = end;
            }
        }
    }
}

/// Why reading stopped before the end chunk.
enum Stop {
    Cut,
    Damaged(Malformed),
    Io(io::Error),
}

impl From<Malformed> for Stop {
    fn from(error: Malformed) -> Self {
        Self::Damaged(error)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

struct Chunks<R> {
    input: BufReader<R>,
    /// The input's position.
    at: u64,
    length: u64,
}

impl<R: Read + Seek> Chunks<R> {
    /// Puts the header of the chunk at `start` in `bytes`, and gives its kind and its end.
    fn peek(&mut self, start: u64, bytes: &mut Vec<u8>) -> Result<(ChunkKind, u64), Stop> {
        let mut header = [0; Chunk::HEADER_LEN];
        if start + header.len() as u64 > self.length {
            return Err(Stop::Cut);
        }
        self.input.seek_relative(start.wrapping_sub(self.at).cast_signed())?;
        self.input.read_exact(&mut header)?;
        self.at = start + header.len() as u64;
        // Only the header is replaced, so that the rest need not be zeroed again.
        bytes.splice(..header.len().min(bytes.len()), header);
        let (kind, length) = Chunk::peek(&header);
        Some((kind, start + length)).filter(|&(_, end)| end <= self.length).ok_or(Stop::Cut)
    }

    /// Reads and verifies the chunk that was just peeked at.
    fn read_rest<'a>(&mut self, end: u64, bytes: &'a mut Vec<u8>) -> Result<Chunk<'a>, Stop> {
        bytes.resize(Chunk::HEADER_LEN + (end - self.at) as usize, 0);
        self.input.read_exact(&mut bytes[Chunk::HEADER_LEN..])?;
        self.at = end;
        Ok(Chunk::take(&mut bytes.as_slice())?.verify()?)
    }
}

/// A scan's chunks, left where they are.
struct InFile<'a, R> {
    chunks: &'a mut Chunks<R>,
    range: Range<u64>,
}

impl<R: Read + Seek> InFile<'_, R> {
    fn try_each(&mut self, wanted: ChunkKind, visit: &mut Visit<'_>) -> Result<(), Stop> {
        let (mut bytes, mut at) = (Vec::new(), self.range.start);
        while at < self.range.end {
            let (kind, end) = self.chunks.peek(at, &mut bytes)?;
            if kind == wanted && !visit(self.chunks.read_rest(end, &mut bytes)?) {
                break;
            }
            at = end;
        }
        Ok(())
    }
}

impl<R: Read + Seek> Held for InFile<'_, R> {
    fn each(&mut self, kind: ChunkKind, visit: &mut Visit<'_>) -> Result<(), String> {
        self.try_each(kind, visit).map_err(|stop| match stop {
            Stop::Cut => "the file has changed".into(),
            Stop::Damaged(why) => why.to_string(),
            Stop::Io(error) => error.to_string(),
        })
    }
}
