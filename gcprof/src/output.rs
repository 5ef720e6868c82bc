//! A file that appears whole or not at all.

use anyhow::{Context, Result, anyhow, ensure};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::{NamedTempFile, TempPath};

pub struct Output {
    pub name: String,
    file: File,
    /// Where it is being written, and where it belongs. A pipe or a device is written as it is.
    staged: Option<(TempPath, PathBuf)>,
}

impl Output {
    /// Call this before the long work, so that a bad path fails at once.
    pub fn create(path: &Path, input: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let resolve = |path| fs::canonicalize(path).or_else(|_| std::path::absolute(path));
        let real = resolve(path).with_context(|| format!("cannot write {name}"))?;
        ensure!(
            !resolve(input).is_ok_and(|input| input == real),
            "{name} is the input; choose another name for the output"
        );
        let open = || -> io::Result<_> {
            if path.metadata().is_ok_and(|found| !found.is_file()) {
                return Ok((File::options().write(true).open(path)?, None));
            }
            // The library's error names the temporary file, which would only confuse.
            let staged = NamedTempFile::new_in(real.parent().unwrap_or(&real))
                .map_err(|error| error.kind())?;
            let (file, staged) = staged.into_parts();
            Ok((file, Some((staged, real))))
        };
        let (file, staged) = open().map_err(|error| anyhow!("cannot write {name}: {error}; name a file in a directory that exists and that you may write to"))?;
        Ok(Self { name, file, staged })
    }

    /// Fills the file and gives it its name.
    pub fn write<T>(self, fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<T>) -> Result<T> {
        let finish = || -> io::Result<T> {
            let mut out = BufWriter::with_capacity(1 << 18, self.file);
            let result = fill(&mut out)?;
            out.flush()?;
            self.staged.map(|(staged, real)| staged.persist(real)).transpose()?;
            Ok(result)
        };
        finish().with_context(|| format!("cannot write {}", self.name))
    }
}
