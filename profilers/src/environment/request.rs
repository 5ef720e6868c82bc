//! Snapshots on request from another process.
//!
//! The asker creates `out.gcprof.request`. The recorded process removes it once the snapshot is in
//! the recording. So whoever may write to the recording's directory may ask.

use crate::record::{FileRecorder, is_being_written};
use profiler_api::SnapshotRequester;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(50);

fn request_file(recording: &Path) -> PathBuf {
    recording.with_added_extension("request")
}

/// Asks the program that is writing `recording` for a snapshot, and waits until it is in the file.
///
/// The heap takes it at its next safepoint. If that does not come within `timeout`, the error's
/// kind is [`ErrorKind::TimedOut`].
pub fn request_snapshot(recording: &Path, timeout: Duration) -> io::Result<()> {
    ask(recording, timeout).map_err(|error| {
        io::Error::new(error.kind(), format!("no snapshot in {}: {error}", recording.display()))
    })
}

fn ask(recording: &Path, timeout: Duration) -> io::Result<()> {
    let recording = fs::canonicalize(recording)?;
    if !is_being_written(&recording)? {
        return Err(io::Error::other("no running program is recording to it"));
    }
    let request = request_file(&recording);
    match File::create_new(&request) {
        // Requests that wait together are served together.
        Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
        _ => {}
    }
    let start = Instant::now();
    let error = loop {
        thread::sleep(POLL);
        // While a recording rotates, its name is missing for a moment.
        let ended = matches!(is_being_written(&recording), Ok(false));
        if !request.exists() {
            return Ok(());
        } else if ended {
            break io::Error::other("the program stopped recording");
        } else if start.elapsed() >= timeout {
            let why = format!(
                "the heap did not deliver one within {timeout:?}. It may be idle, and then takes \
                 the snapshot when it next runs"
            );
            break io::Error::new(ErrorKind::TimedOut, why);
        }
    };
    fs::remove_file(request).ok();
    Err(error)
}

/// Starts a thread that serves requests for as long as `recorder` and the heap live.
pub(super) fn watch(recorder: &FileRecorder, heap: Arc<dyn SnapshotRequester>) -> io::Result<()> {
    let (request, scans) = (request_file(recorder.path()), Arc::downgrade(&recorder.scans));
    let serve = move || {
        // How many scans there were when the waiting request was passed on.
        let mut asked_at = None;
        while let Some(now) = scans.upgrade().map(|scans| scans.load(Ordering::Relaxed)) {
            match asked_at {
                _ if !request.exists() => asked_at = None,
                None if !heap.request_snapshot() => return,
                None => asked_at = Some(now),
                Some(then) if then == now => {}
                // A request that cannot be removed must not be served again and again.
                Some(_) => asked_at = fs::remove_file(&request).is_err().then_some(now),
            }
            thread::sleep(POLL);
        }
    };
    thread::Builder::new().name("gcprof-requests".into()).spawn(serve).map(drop)
}
