//! One run of a command, with however many heaps and processes it turns out to have.

use super::{OPTIONS, OUTPUT, RUN};
use crate::record::{FileRecorder, Settings, beside};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{self, Path, PathBuf};
use std::process::Command;
use tempfile::NamedTempFile;

/// The side that launches a program to be recorded.
pub struct Run {
    output: PathBuf,
    /// A line for each recording, with the tag in its name.
    list: NamedTempFile,
}

impl Run {
    /// Sets `command`'s environment so that its heaps record to `output` and beside it. No
    /// recording is touched until a heap attaches.
    pub fn new(command: &mut Command, output: &Path, settings: &Settings) -> io::Result<Self> {
        let list = NamedTempFile::new()?;
        command.env(OUTPUT, path::absolute(output)?).env(OPTIONS, settings.to_string());
        command.env(RUN, list.path());
        Ok(Self { output: output.into(), list })
    }

    /// The recordings so far, in the order in which their heaps attached.
    pub fn recordings(&self) -> io::Result<Vec<PathBuf>> {
        let tags = fs::read_to_string(self.list.path())?;
        let path = |tag: &str| match tag {
            "" => self.output.clone(),
            tag => beside(&self.output, tag),
        };
        Ok(tags.lines().map(path).collect())
    }
}

/// Has `create` make a recorder, telling it whether it is the run's first, and lists its tag.
pub(super) fn enlist(
    list: &Path,
    create: impl FnOnce(bool) -> io::Result<(FileRecorder, String)>,
) -> io::Result<FileRecorder> {
    let mut list = match File::options().append(true).open(list) {
        // This process has outlived the command that was launched.
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(create(false)?.0),
        opened => opened?,
    };
    list.lock()?;
    let (recorder, tag) = create(list.metadata()?.len() == 0)?;
    list.write_all(format!("{tag}\n").as_bytes())?;
    Ok(recorder)
}
