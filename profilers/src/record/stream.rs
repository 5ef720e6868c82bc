//! The recorder for any byte sink. It needs no `std`.

use super::Settings;
use crate::text::Bytes;
use alloc::format;
use alloc::string::String;
use core::fmt::Display;
use profiler_api::wire::{Chunk, Sink, file_header};
use profiler_api::{Attachment, Interest, Report};

impl Settings {
    /// A recorder that hands the recording to `write`, about `buffer` bytes at a time. Attached
    /// inline, it reserves its buffer at once, and a snapshot of any size goes through it.
    ///
    /// The first error from `write` detaches the recorder. What was written before stays readable.
    /// `limit` and `keep` apply only to files.
    pub fn to_sink<E: Display>(
        &self,
        buffer: usize,
        write: impl FnMut(&[u8]) -> Result<(), E> + Send + 'static,
    ) -> Attachment {
        self.attachment(StreamRecorder { interest: self.interest(), buffer, write, written: 0 })
    }
}

struct StreamRecorder<W> {
    interest: Interest,
    buffer: usize,
    write: W,
    written: u64,
}

impl<W: FnMut(&[u8]) -> Result<(), E> + Send, E: Display> Sink for StreamRecorder<W> {
    fn name(&self) -> &str {
        "recorder"
    }

    fn interest(&self) -> Interest {
        self.interest
    }

    fn chunk_size(&self) -> usize {
        self.buffer
    }

    fn write(&mut self, chunk: Chunk<'_>) -> Result<(), String> {
        let header = file_header(0);
        for bytes in (self.written == 0).then_some(&header[..]).into_iter().chain([chunk.bytes()]) {
            (self.write)(bytes)
                .map_err(|error| format!("cannot write past byte {}: {error}", self.written))?;
            self.written += bytes.len() as u64;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<Report, String> {
        Ok(Report::new().text(format!("recorded {}", Bytes(self.written))))
    }
}
