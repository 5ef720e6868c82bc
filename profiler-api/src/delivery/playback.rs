//! The receiving end of an encoded stream.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::Any;

use super::attachment::Body;
use super::guard::{Guarded, catch};
use super::{Finished, Trouble};
use crate::wire::{Chunk, ChunkKind, Held, Malformed, Outlet, Player, Sink};
use crate::{Attachment, Base, Delivery, Detached, Fault, FaultKind, Interest, ProfilerId};

/// A sink that can be given back as its own type.
pub(crate) trait AnySink: Sink + Any {}

impl<S: Sink + Any> AnySink for S {}

/// Drives one profiler or sink from encoded chunks. A profiler's thread, a [`Pump`](super::Pump)
/// and a sandboxed guest each run one.
pub struct Playback {
    name: String,
    target: Target,
    chunk_size: usize,
    /// The scan that `feed` has been given since the last `Notices` chunk.
    scan: Vec<u8>,
    trouble: Option<Trouble>,
}

enum Target {
    Profiler(Box<(Base, Player)>),
    Sink(Guarded<dyn AnySink>),
}

/// Runs one of a sink's hooks.
fn call<R>(hook: &'static str, work: impl FnOnce() -> Result<R, String>) -> Result<R, Trouble> {
    let result = catch(work).map_err(|panic| Trouble::panicked(hook, &panic))?;
    result.map_err(|message| Trouble::new(FaultKind::Failed, message))
}

impl Playback {
    /// Configures the profiler or sink. Its hooks will run inside this value's methods.
    pub fn start(attachment: impl Into<Attachment>) -> Result<Self, Fault> {
        let attachment = attachment.into();
        let (name, mut chunk_size) = (attachment.name.clone(), Chunk::DEFAULT_SIZE);
        let target = if let Body::Sink(sink) = attachment.body {
            let mut sink = Guarded::new(sink);
            let configured = call("configure", || {
                let configured = attachment.options.apply(|options| sink.configure(options));
                chunk_size = sink.chunk_size();
                Ok(configured)
            });
            configured.flatten().map_err(|trouble| trouble.blame(ProfilerId::default(), &name))?;
            Target::Sink(sink)
        } else {
            let mut base = Base::with_default_delivery(Delivery::Inline);
            base.seat(attachment.inline())?;
            Target::Profiler(Box::new((base, Player::default())))
        };
        Ok(Self { name, target, chunk_size, scan: Vec::new(), trouble: None })
    }

    /// What the stream should hold now.
    pub fn interest(&mut self) -> Result<Interest, Fault> {
        self.guard(|target| match target {
            Target::Profiler(parts) => Ok(*parts.0.interest()),
            Target::Sink(sink) => call("interest", || Ok(sink.interest())),
        })
    }

    /// Takes the next chunk. For a profiler, a scan's chunks wait in memory until its `post_gc`.
    pub fn feed(&mut self, chunk: Chunk<'_>) -> Result<(), Fault> {
        if self.holds(chunk.kind()) {
            self.scan.extend_from_slice(chunk.bytes());
            return Ok(());
        }
        let scan = core::mem::take(&mut self.scan);
        self.play(chunk, &mut scan.as_slice(), &|| true)?;
        if chunk.kind() != ChunkKind::Notices {
            self.scan = scan;
        }
        Ok(())
    }

    /// Shuts the profiler down, and gives it back with its report, or else its fault.
    pub fn finish(mut self) -> Result<Detached, Fault> {
        self.guard(|_| Ok(()))?;
        let id = ProfilerId::default();
        match self.target {
            Target::Profiler(mut parts) => parts.0.shutdown().swap_remove(0).finish(),
            Target::Sink(mut sink) => match call("finish", || sink.finish()) {
                Ok(report) => {
                    Ok(Detached::new(id, self.name, (report, Guarded::new(sink.into_inner()))))
                }
                Err(trouble) => Err(trouble.blame(id, &self.name)),
            },
        }
    }

    /// Drops the profiler without calling another hook.
    #[cfg(feature = "std")]
    pub(super) fn abandon(mut self) {
        if let Target::Profiler(parts) = &mut self.target {
            parts.0.shutdown().into_iter().for_each(crate::Detaching::abandon);
        }
    }

    pub(super) fn chunk_size(&self) -> usize {
        self.chunk_size
    }

    /// Whether chunks of this kind are to be kept for `play`'s `held`, and not played.
    pub(super) fn holds(&self, kind: ChunkKind) -> bool {
        kind.is_scan() && matches!(self.target, Target::Profiler(_))
    }

    pub(super) fn play(
        &mut self,
        chunk: Chunk<'_>,
        held: &mut dyn Held,
        go_on: &dyn Fn() -> bool,
    ) -> Result<(), Fault> {
        self.guard(|target| match target {
            Target::Profiler(parts) => {
                let (base, player) = &mut **parts;
                player.play(chunk, base, held, go_on)?;
                base.take_fault().map_or(Ok(()), |fault| Err(fault.into()))
            }
            Target::Sink(sink) => call("write", || sink.write(chunk)),
        })
    }

    /// Runs `work` unless something has gone wrong before.
    fn guard<R>(
        &mut self,
        work: impl FnOnce(&mut Target) -> Result<R, Trouble>,
    ) -> Result<R, Fault> {
        let result = self.trouble.clone().map_or_else(|| work(&mut self.target), Err);
        result.map_err(|trouble| {
            self.trouble.insert(trouble).clone().blame(ProfilerId::default(), &self.name)
        })
    }
}

impl From<Malformed> for Trouble {
    fn from(error: Malformed) -> Self {
        Self::new(FaultKind::Failed, format!("its stream is malformed: {error}"))
    }
}

impl Outlet for Playback {
    fn interest(&mut self) -> Result<Interest, Trouble> {
        Ok(self.interest()?)
    }

    fn send(&mut self, chunk: Chunk<'_>) -> Result<(), Trouble> {
        Ok(self.feed(chunk)?)
    }

    fn finish(self) -> Result<Finished, Trouble> {
        Ok(self.finish()?.into_finished())
    }
}
