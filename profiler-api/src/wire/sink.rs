//! The seam for consumers of the encoded stream.

use alloc::string::String;

use super::Chunk;
use crate::{Interest, OptionError, Options, Report};

/// Takes a heap's stream as encoded chunks, as the recorder and the sandbox do. It is attached
/// with [`Attachment::sink`](crate::Attachment::sink), in any delivery. Like a profiler, it is
/// detached if it panics or returns an error.
#[allow(unused_variables, reason = "the names document the hooks")]
pub trait Sink: Send {
    /// What messages call this sink.
    fn name(&self) -> &str {
        core::any::type_name::<Self>()
    }

    /// Takes the options that it knows. The attach fails if any are left.
    fn configure(&mut self, options: &mut Options) -> Result<(), OptionError> {
        Ok(())
    }

    /// What the stream should hold; asked when it is attached and after each collection.
    fn interest(&self) -> Interest;

    /// The size at which a chunk is full. The base reserves a little more than this at attach.
    fn chunk_size(&self) -> usize {
        Chunk::DEFAULT_SIZE
    }

    /// Takes the next chunk. One comes at least at the end of each collection.
    fn write(&mut self, chunk: Chunk<'_>) -> Result<(), String>;

    /// The stream has ended.
    fn finish(&mut self) -> Result<Report, String>;
}
