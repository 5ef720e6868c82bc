//! The recorder for files.

use super::{Settings, beside, place};
use crate::text::{Bytes, Counted};
use profiler_api::wire::{Chunk, ChunkKind, Sink, end_chunk, file_header};
use profiler_api::{Attachment, Interest, Report};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

impl Settings {
    /// A recorder that writes to a file, which it creates now, readable by its owner alone.
    ///
    /// An earlier recording at `path` moves to `path.old`. A file that is not a recording, or that
    /// another recorder is writing, is refused; a pipe or a device is written as it is. Under a
    /// `limit`, `out.gcprof` is always the newest part, and the others are `out.part0.gcprof` on.
    pub fn to_file(&self, path: impl AsRef<Path>) -> io::Result<Attachment> {
        Ok(self.attachment(FileRecorder::create(path.as_ref(), self)?))
    }
}

pub(crate) struct FileRecorder {
    settings: Settings,
    /// As it was given, for messages.
    shown: PathBuf,
    /// Absolute, since the program may change its directory.
    path: PathBuf,
    file: File,
    /// Held for its lock.
    _earlier: Option<File>,
    part: u32,
    part_bytes: u64,
    all_bytes: u64,
    notice_bytes: u64,
    /// Every `Definitions` chunk so far, if the recording rotates.
    definitions: Vec<u8>,
    at_rest: bool,
    in_scan: bool,
    /// How many scans are in the file, whole.
    pub scans: Arc<AtomicU64>,
}

fn explain(path: &Path, error: &io::Error) -> String {
    format!("cannot record to {}: {error}", path.display())
}

impl FileRecorder {
    pub fn create(path: &Path, settings: &Settings) -> io::Result<Self> {
        Self::try_create(path, *settings)
            .map_err(|error| io::Error::new(error.kind(), explain(path, &error)))
    }

    fn try_create(shown: &Path, mut settings: Settings) -> io::Result<Self> {
        let path = fs::canonicalize(shown).or_else(|_| path::absolute(shown))?;
        let header = file_header(0);
        let (_earlier, file) = if path.metadata().is_ok_and(|found| !found.is_file()) {
            settings.limit = None;
            let mut file = File::options().write(true).open(&path)?;
            file.write_all(&header)?;
            (None, file)
        } else {
            (place::set_aside(&path)?, place::create(&path, &header)?)
        };
        Ok(Self {
            settings,
            shown: shown.into(),
            path,
            file,
            _earlier,
            part: 0,
            part_bytes: header.len() as u64,
            all_bytes: header.len() as u64,
            notice_bytes: 0,
            definitions: Vec::new(),
            at_rest: false,
            in_scan: false,
            scans: Arc::default(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.part_bytes += bytes.len() as u64;
        self.all_bytes += bytes.len() as u64;
        self.file.write_all(bytes)
    }

    /// Definitions fill at most half of a part, so that copying them stays in proportion.
    fn is_full(&self) -> bool {
        let least = 2 * self.definitions.len() as u64;
        self.settings.limit.is_some_and(|limit| self.part_bytes >= limit.max(least))
    }

    fn rotate(&mut self) -> io::Result<()> {
        let why = format!("this is part {} of a rotated recording", self.part);
        self.append(&end_chunk(Some(&why)))?;
        let name = |part: u32| beside(&self.path, &format!("part{part}"));
        place::set_aside(&name(self.part))?;
        fs::rename(&self.path, name(self.part))?;
        if let Some(oldest) = self.settings.keep.and_then(|keep| self.part.checked_sub(keep)) {
            // Its owner may have taken it away already.
            fs::remove_file(name(oldest)).ok();
        }
        self.part += 1;
        let start = [&file_header(self.part)[..], &self.definitions].concat();
        self.file = place::create(&self.path, &start)?;
        self.part_bytes = start.len() as u64;
        self.all_bytes += self.part_bytes;
        Ok(())
    }

    fn record(&mut self, chunk: Chunk<'_>) -> io::Result<()> {
        let kind = chunk.kind();
        if self.at_rest && kind != ChunkKind::End && self.is_full() {
            self.rotate()?;
        }
        self.append(chunk.bytes())?;
        self.at_rest = chunk.is_at_rest();
        if kind == ChunkKind::Notices {
            self.notice_bytes += chunk.bytes().len() as u64;
        }
        match kind {
            ChunkKind::Definitions if self.settings.limit.is_some() => {
                self.definitions.extend_from_slice(chunk.bytes());
            }
            ChunkKind::Objects => self.in_scan = true,
            ChunkKind::Notices if std::mem::take(&mut self.in_scan) => {
                // Relaxed: the scan itself is published through the file system.
                self.scans.fetch_add(1, Ordering::Relaxed);
            }
            _ => {}
        }
        Ok(())
    }
}

impl Sink for FileRecorder {
    fn name(&self) -> &str {
        "recorder"
    }

    fn interest(&self) -> Interest {
        self.settings.interest_after(self.notice_bytes)
    }

    fn write(&mut self, chunk: Chunk<'_>) -> Result<(), String> {
        self.record(chunk).map_err(|error| explain(&self.shown, &error))
    }

    fn finish(&mut self) -> Result<Report, String> {
        // The host may keep this value for long. A pipe or a device has no lock to release.
        self.file.unlock().ok();
        let scans = Counted(self.scans.load(Ordering::Relaxed), "snapshot");
        let (bytes, path) = (Bytes(self.all_bytes), self.shown.display());
        Ok(Report::new().text(match self.part {
            0 => format!("recorded {scans} to {path} ({bytes})"),
            ended => {
                format!(
                    "recorded {scans} to {path} and {} ({bytes})",
                    Counted(ended.into(), "part")
                )
            }
        }))
    }
}
