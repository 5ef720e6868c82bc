//! The one line that makes a runtime profilable from outside: [`attach`].
//!
//! | Variable | Meaning |
//! |---|---|
//! | `GCPROF` | The file to record to. Unset or empty, nothing is attached |
//! | `GCPROF_OPTIONS` | What to record: [`Settings`], such as `allocations,limit=1GiB` |
//! | `GCPROF_RUN` | Set by [`Run`]: the file that lists the run's recordings |
//!
//! The first heap records to `GCPROF` itself. Every other heap, in that process or another, records
//! beside it, as `out.PID-N.gcprof`.

mod request;
mod run;

pub use request::request_snapshot;
pub use run::Run;

use crate::record::{FileRecorder, Settings, beside};
use profiler_api::{Profilable, ProfilerId};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{env, process};

const OUTPUT: &str = "GCPROF";
const OPTIONS: &str = "GCPROF_OPTIONS";
const RUN: &str = "GCPROF_RUN";

/// Attaches a recorder if `GCPROF` names a file, and serves [`request_snapshot`] for it. If the
/// variable is unset, this only reads it.
///
/// The recording ends when the recorder is detached or the heap is dropped. Take a snapshot before
/// that, while the program's globals are alive.
///
/// ```
/// # use profiler_api::Profilable;
/// # let mut heap = profiler_api::testing::TestHeap::new();
/// let recorder = profilers::environment::attach(&mut heap)?;
/// // Run the program.
/// if let Some(recorder) = recorder {
///     heap.snapshot()?;
///     heap.detach(recorder)?;
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn attach(heap: &mut (impl Profilable + ?Sized)) -> io::Result<Option<ProfilerId>> {
    let Some(output) = env::var_os(OUTPUT).filter(|output| !output.is_empty()) else {
        return Ok(None);
    };
    let settings = env::var_os(OPTIONS).unwrap_or_default().to_string_lossy().parse();
    let settings: Settings = settings
        .map_err(|error| io::Error::new(ErrorKind::InvalidInput, format!("{OPTIONS}: {error}")))?;
    let create = |first_of_run| create(output.as_ref(), &settings, first_of_run);
    let recorder = match env::var_os(RUN) {
        Some(list) => run::enlist(list.as_ref(), create)?,
        None => create(true)?.0,
    };
    serve(heap, &settings, recorder).map(Some)
}

/// Attaches a recorder for `path`, and serves [`request_snapshot`] for it, whatever the
/// environment says.
pub fn attach_to(
    heap: &mut (impl Profilable + ?Sized),
    path: impl AsRef<Path>,
    settings: &Settings,
) -> io::Result<ProfilerId> {
    serve(heap, settings, FileRecorder::create(path.as_ref(), settings)?)
}

fn serve(
    heap: &mut (impl Profilable + ?Sized),
    settings: &Settings,
    recorder: FileRecorder,
) -> io::Result<ProfilerId> {
    request::watch(&recorder, heap.snapshot_requester())?;
    heap.attach(settings.attachment(recorder)).map_err(io::Error::other)
}

/// A recorder, and the tag that its file's name has beside `output`: none for `output` itself.
fn create(
    output: &Path,
    settings: &Settings,
    first_of_run: bool,
) -> io::Result<(FileRecorder, String)> {
    static HEAPS: AtomicU32 = AtomicU32::new(0);
    let heap = HEAPS.fetch_add(1, Ordering::Relaxed) + 1;
    if first_of_run && heap == 1 {
        match FileRecorder::create(output, settings) {
            Err(error) if error.kind() == ErrorKind::ResourceBusy => {}
            created => return Ok((created?, String::new())),
        }
    }
    let tag = format!("{}-{heap}", process::id());
    Ok((FileRecorder::create(&beside(output, &tag), settings)?, tag))
}
