//! A profiler's own thread.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::store::Parcel;
use super::sync::Receiver;
use super::{Shared, State};
use crate::delivery::{Playback, Trouble};
use crate::wire::{ChunkKind, Held, Visit};
use crate::{Attachment, FaultKind};

/// Runs the profiler from its `configure` to its `report`, and publishes how that went.
pub(super) fn run(attachment: Attachment, queue: &Receiver<Parcel>, shared: &Shared) {
    match Playback::start(attachment) {
        Ok(mut playback) => match play(&mut playback, queue, shared) {
            Ok(()) if shared.is_abandoned() => playback.abandon(),
            Ok(()) => {
                let outcome = playback.finish().map(crate::Detached::into_finished);
                shared
                    .publish(outcome.map_or_else(|fault| State::Failed(fault.into()), State::Done));
            }
            Err(trouble) => {
                // Published first, since the profiler's destructor may never return.
                shared.publish(State::Failed(trouble));
                playback.abandon();
            }
        },
        Err(fault) => shared.publish(State::Failed(fault.into())),
    }
}

/// Plays the queue up to its end chunk.
fn play(playback: &mut Playback, queue: &Receiver<Parcel>, shared: &Shared) -> Result<(), Trouble> {
    let chunk_size = playback.chunk_size();
    let mut scan = Parcels { shared, parcels: Vec::new(), buffer: Vec::new() };
    let mut buffer = Vec::new();
    shared.publish(State::Running { interest: playback.interest()?, chunk_size });
    while let Ok(parcel) = queue.recv()
        && !shared.is_abandoned()
    {
        let kind = parcel.kind;
        if playback.holds(kind) {
            scan.parcels.push(parcel);
            continue;
        }
        let chunk = shared.take(&parcel, &mut buffer).map_err(|error| {
            Trouble::new(FaultKind::Failed, format!("cannot read its spill file: {error}"))
        })?;
        playback.play(chunk, &mut scan, &|| !shared.is_abandoned())?;
        shared.store.release(parcel);
        match kind {
            ChunkKind::Notices if !shared.is_abandoned() => {
                scan.parcels.drain(..).for_each(|parcel| shared.store.release(parcel));
                shared.publish(State::Running { interest: playback.interest()?, chunk_size });
            }
            ChunkKind::End => break,
            _ => {}
        }
    }
    Ok(())
}

/// A scan's chunks, which stay in the store until its `post_gc` is over.
struct Parcels<'a> {
    shared: &'a Shared,
    parcels: Vec<Parcel>,
    buffer: Vec<u8>,
}

impl Held for Parcels<'_> {
    fn each(&mut self, kind: ChunkKind, visit: &mut Visit<'_>) -> Result<(), String> {
        for parcel in self.parcels.iter().filter(|parcel| parcel.kind == kind) {
            if self.shared.is_abandoned() {
                return Err("the profiler has been detached".into());
            }
            let chunk = self.shared.take(parcel, &mut self.buffer);
            if !visit(chunk.map_err(|error| error.to_string())?) {
                break;
            }
        }
        Ok(())
    }
}
