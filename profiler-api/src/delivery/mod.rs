//! How reports get from a base to a profiler: on the spot, over a thread, or through a pump.

mod attachment;
mod consumer;
pub(crate) mod guard;
mod inline;
mod playback;
mod pump;
#[cfg(feature = "std")]
mod threaded;

pub use attachment::{Attachment, Delivery};
pub(crate) use consumer::{Consumer, Finished, Notice, Trouble};
pub use playback::Playback;
pub use pump::Pump;
#[cfg(feature = "std")]
pub use threaded::Limits;
