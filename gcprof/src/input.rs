//! A file to be analysed: a recording, or snapshots that V8 wrote.

use anyhow::{Context, Result, anyhow, bail, ensure};
use indicatif::{ProgressBar, ProgressBarIter, ProgressFinish, ProgressStyle};
use profiler_api::{
    Attachment, Base, Delivery, Detached, Error, GCProfiler, Recording, ReplayError,
};
use profilers::analysis::{Pick, Survey};
use profilers::graph::{Detail, Snapshot};
use profilers::text::Counted;
use profilers::v8::V8Heap;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A smaller file is done with before a progress bar could be read.
const LONG_WORK: u64 = 16 << 20;

enum Heaps {
    Recording(Recording<ProgressBarIter<File>>),
    V8(Vec<V8Heap>),
}

/// An open file.
pub struct Input {
    heaps: Heaps,
    snapshots: Option<usize>,
    pub origin: Origin,
}

/// What an answer has to say about the file that it came from.
pub struct Origin {
    /// The file, as the user calls it.
    pub name: String,
    /// Why it does not cover the whole run, if it does not. Known once it has been played.
    pub incomplete: Option<String>,
    pub is_v8: bool,
    pub progress: ProgressBar,
}

impl Origin {
    /// Refuses a V8 snapshot, which has no `what`.
    pub fn need_recording(&self, what: &str) -> Result<()> {
        ensure!(
            !self.is_v8,
            "{} is a V8 snapshot, which has no {what}; `gcprof top` shows what is in it",
            self.name
        );
        Ok(())
    }
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let file = seekable(path).with_context(|| format!("cannot read {name}"))?;
        Self::of(file, name)
    }

    /// Opens one file of any kind, or several snapshots of one V8 process, oldest first.
    pub fn open_series(paths: &[PathBuf]) -> Result<Self> {
        let mut input = Self::open(&paths[0])?;
        for path in &paths[1..] {
            input.origin.progress.finish_and_clear();
            let (Heaps::V8(all), Heaps::V8(more)) = (&mut input.heaps, Self::open(path)?.heaps)
            else {
                bail!(
                    "only V8 snapshots can be given in series; give one recording, which has its own"
                );
            };
            all.extend(more);
        }
        Ok(input)
    }

    pub fn of(file: File, name: String) -> Result<Self> {
        let (heaps, progress) = read(file).with_context(|| format!("cannot read {name}"))?;
        let is_v8 = matches!(heaps, Heaps::V8(_));
        Ok(Self {
            heaps,
            snapshots: None,
            origin: Origin { name, incomplete: None, is_v8, progress },
        })
    }

    /// Plays the file to some profilers, and gives the outcome of each.
    pub fn play_all(&mut self, profilers: Vec<Attachment>) -> Result<Vec<Result<Detached, Error>>> {
        let mut base = Base::with_default_delivery(Delivery::Inline);
        let attached: Vec<_> =
            profilers.into_iter().map(|profiler| base.attach(profiler)).collect();
        match &mut self.heaps {
            Heaps::Recording(recording) => {
                let replayed = recording.play_into(&mut base);
                self.origin.incomplete = replayed
                    .with_context(|| format!("cannot read {}", self.origin.name))?
                    .incomplete;
            }
            Heaps::V8(heaps) => {
                heaps.iter_mut().zip(1..).for_each(|(heap, number)| heap.play(&mut base, number))
            }
        }
        Ok(attached.into_iter().map(|id| Ok(base.detach(id?)?.finish()?)).collect())
    }

    /// Plays the file to one of our own profilers, and gives it back.
    pub fn play<P: GCProfiler + 'static>(&mut self, profiler: P) -> Result<P> {
        match self.play_all(vec![profiler.into()])?.remove(0) {
            Ok(detached) => Ok(detached.into_profiler().expect("the one that was attached")),
            Err(Error::Fault(fault)) => bail!(
                "cannot analyse {}: {}; try another --snapshot",
                self.origin.name,
                fault.message
            ),
            Err(error) => Err(error.into()),
        }
    }

    /// It reads no objects.
    pub fn count_snapshots(&mut self) -> Result<usize> {
        let count = match (&self.heaps, self.snapshots) {
            (Heaps::V8(heaps), _) => heaps.len(),
            (_, Some(count)) => count,
            (_, None) => self.play(Survey::new())?.snapshots_seen(),
        };
        Ok(*self.snapshots.insert(count))
    }

    /// Checks the number of a snapshot, which by default is the last.
    pub fn pick(&mut self, number: Option<usize>) -> Result<usize> {
        let count = self.count_snapshots()?;
        let Origin { name, incomplete, .. } = &self.origin;
        let cut = incomplete.as_ref().map_or_else(String::new, |why| format!(" ({why})"));
        ensure!(
            count > 0,
            "{name} has no snapshot{cut}; have the program take one, or ask it for one with `gcprof snapshot` while it runs"
        );
        let (number, has) = (number.unwrap_or(count), Counted(count as u64, "snapshot"));
        ensure!(
            (1..=count).contains(&number),
            "{name} has {has}{cut}, so there is no snapshot {number}; pick one from 1 to {count}"
        );
        Ok(number)
    }

    /// Runs a survey up to a snapshot, or else to the end, and frees the file's memory.
    pub fn survey(mut self, survey: Survey, until: Option<usize>) -> Result<(Survey, Origin)> {
        let until = until.map(|number| self.pick(Some(number))).transpose()?;
        let survey = self.play(survey.until(until))?;
        Ok((survey, self.close()))
    }

    /// Frees the file's memory.
    pub fn close(self) -> Origin {
        self.origin.progress.set_message("Analysing");
        self.origin
    }

    /// One snapshot, with its number.
    pub fn snapshot(
        mut self,
        number: Option<usize>,
        detail: Detail,
    ) -> Result<(Snapshot, usize, Origin)> {
        let number = self.pick(number)?;
        let (mut survey, origin) =
            self.survey(Survey::new().keep(Pick::Number(number), detail), None)?;
        Ok((take(&mut survey, number)?, number, origin))
    }
}

/// Takes a snapshot that [`Input::pick`] has vouched for.
pub fn take(survey: &mut Survey, number: usize) -> Result<Snapshot> {
    survey.take_snapshot(Pick::Number(number)).context("the file changed while it was read")
}

/// A recording is read more than once, so a pipe is copied to a temporary file.
fn seekable(path: &Path) -> io::Result<File> {
    let mut stream: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else {
        let mut file = File::open(path)?;
        if file.stream_position().is_ok() {
            return Ok(file);
        }
        Box::new(file)
    };
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut stream, &mut copy).map(|_| copy)
}

fn read(mut file: File) -> Result<(Heaps, ProgressBar)> {
    let mut start = Vec::new();
    file.rewind()?;
    (&file).take(256).read_to_end(&mut start)?;
    file.rewind()?;
    let progress = progress_bar(file.metadata()?.len());
    let file = progress.wrap_read(file);
    let heaps = if V8Heap::could_start_with(&start) {
        Heaps::V8(vec![V8Heap::read(file)?])
    } else {
        Heaps::Recording(Recording::new(file).map_err(|error| match error {
            ReplayError::NotARecording if start.starts_with(b"\x1f\x8b") => anyhow!("it is compressed; pipe it through `gunzip`, and give `-` as the file"),
            ReplayError::NotARecording => anyhow!("it is neither a gcprof recording nor a V8 .heapsnapshot; `gcprof run` and `gcprof record` make recordings"),
            error => error.into(),
        })?)
    };
    Ok((heaps, progress))
}

/// It draws only on a terminal.
fn progress_bar(length: u64) -> ProgressBar {
    if length < LONG_WORK {
        return ProgressBar::hidden();
    }
    let style =
        ProgressStyle::with_template("{spinner} {msg:9} {bar:30} {bytes}/{total_bytes}, {elapsed}");
    let bar = ProgressBar::new(length).with_style(style.expect("the template is valid"));
    bar.enable_steady_tick(Duration::from_millis(100));
    bar.with_message("Reading").with_finish(ProgressFinish::AndClear)
}
