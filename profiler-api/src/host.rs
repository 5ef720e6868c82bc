//! How code that knows no collector reaches a heap. The host hands these out; no hook gets one.

use alloc::sync::Arc;

use crate::{Attachment, Detached, Error, ProfilerId};

/// A heap that profilers can be attached to.
pub trait Profilable {
    /// Attaches a profiler.
    fn attach(&mut self, attachment: Attachment) -> Result<ProfilerId, Error>;

    /// Detaches a profiler, and gives it back with its report. No hook starts after this returns.
    fn detach(&mut self, id: ProfilerId) -> Result<Detached, Error>;

    /// Runs a blocking full collection that profilers may scan.
    fn snapshot(&mut self) -> Result<(), Error>;

    /// A way for other threads to ask for snapshots.
    fn snapshot_requester(&self) -> Arc<dyn SnapshotRequester>;
}

/// Asks a heap for snapshots from any thread. It does not keep the heap open.
pub trait SnapshotRequester: Send + Sync {
    /// Asks for a snapshot at the heap's next safepoint, and returns at once: `false` if the heap
    /// has closed. Requests that wait together are served by one snapshot.
    fn request_snapshot(&self) -> bool;
}
