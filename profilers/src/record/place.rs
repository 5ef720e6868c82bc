//! How a new recording takes its name without harm to what had it.
//!
//! A recorder holds a lock on its file from before the file has its name. So an unlocked
//! recording belongs to an earlier run.

use profiler_api::wire::{MAGIC, end_chunk};
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// `out.gcprof` with the tag `7` is `out.7.gcprof`.
pub(crate) fn beside(path: &Path, tag: &str) -> PathBuf {
    path.with_extension(tag).with_added_extension(path.extension().unwrap_or_default())
}

/// Whether a recorder has the file open.
pub(crate) fn is_being_written(path: &Path) -> io::Result<bool> {
    would_block(File::open(path)?.try_lock_shared())
}

fn would_block(locked: Result<(), TryLockError>) -> io::Result<bool> {
    match locked {
        Ok(()) => Ok(false),
        Err(TryLockError::WouldBlock) => Ok(true),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn busy() -> io::Error {
    io::Error::new(ErrorKind::ResourceBusy, "another heap is being recorded to it")
}

/// Makes a locked file that begins with `header` and that only its owner can read.
pub(super) fn create(path: &Path, header: &[u8]) -> io::Result<File> {
    let directory = path.parent().filter(|parent| *parent != Path::new(""));
    // The library's error names the temporary file, which would only confuse.
    let file = NamedTempFile::new_in(directory.unwrap_or(Path::new(".")));
    let mut file = file.map_err(|error| io::Error::from(error.kind()))?;
    file.as_file().lock()?;
    file.write_all(header)?;
    file.persist_noclobber(path).map_err(|failed| match failed.error.kind() {
        ErrorKind::AlreadyExists => busy(),
        _ => failed.error,
    })
}

/// Moves an earlier recording from `path` to `path.old`, and gives it back locked, so that a
/// recorder that is racing with this one leaves the name alone.
///
/// A recording that was cut off does not take the place of a whole one, and goes to `path.cut`.
pub(super) fn set_aside(path: &Path) -> io::Result<Option<File>> {
    let mut earlier = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    if would_block(earlier.try_lock())? {
        return Err(busy());
    }
    let mut start = Vec::new();
    (&mut earlier).take(MAGIC.len() as u64).read_to_end(&mut start)?;
    if !MAGIC.starts_with(&start) {
        return Err(io::Error::new(ErrorKind::AlreadyExists, "it exists and is not a recording"));
    }
    let old = path.with_added_extension("old");
    if start.is_empty() {
        fs::remove_file(path)?;
    } else if !is_whole(path) && is_whole(&old) {
        fs::rename(path, path.with_added_extension("cut"))?;
    } else {
        fs::rename(path, old)?;
    }
    Ok(Some(earlier))
}

fn is_whole(path: &Path) -> bool {
    let end = end_chunk(None);
    let tail = File::open(path).and_then(|mut file| {
        let mut tail = vec![0; end.len()];
        file.seek(SeekFrom::End(-(end.len() as i64)))?;
        file.read_exact(&mut tail).map(|()| tail)
    });
    tail.is_ok_and(|tail| tail == end)
}
