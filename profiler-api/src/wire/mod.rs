//! The one encoding: the same bytes go over a channel, into a file and into a sandbox.
//!
//! A stream is a series of [`Chunk`]s. A [`Sink`] takes them from a base without decoding them, a
//! [`Playback`](crate::Playback) turns them back into hooks, and a recording is a
//! [`file_header`] followed by them. `docs/recordings.md` has the format.

mod capture;
mod chunk;
mod encoder;
mod macros;
mod objects;
mod player;
mod record;
mod sink;
mod value;

pub(crate) use capture::Held;
#[cfg(feature = "std")]
pub(crate) use capture::Visit;
pub use chunk::{Chunk, ChunkKind, FILE_HEADER_LEN, MAGIC, VERSION, end_chunk, file_header};
pub(crate) use encoder::{Encoder, Outlet};
pub(crate) use macros::{coded_enum, coded_flags, coded_struct};
pub(crate) use player::Player;
pub use sink::Sink;
pub use value::{Malformed, Wire};
