//! The guest's side of a sandbox. [`plugin!`](crate::plugin!) is all that an author needs.
//!
//! A guest imports nothing. The host writes its input where `gcprof_input` says, calls a function,
//! and reads the reply: an encoded `Result`, whose error is text. `docs/plugins.md` has the table.

use alloc::string::String;
use alloc::vec::Vec;

use spin::mutex::SpinMutex;

use crate::wire::{Chunk, Wire};
use crate::{Attachment, Fault, Options, Playback};

/// The version of the functions that a guest exports, and of the bytes that they exchange.
pub const ABI_VERSION: u32 = 1;

/// Makes a profiler's crate a plugin. The profiler must implement `Default`.
///
/// On every target, this defines `pub fn attachment() -> Attachment`. Built as a `cdylib` for
/// `wasm32-unknown-unknown`, the crate also exports what the sandbox calls.
///
/// ```
/// #[derive(Default)]
/// struct Mine;
/// impl profiler_api::GCProfiler for Mine {}
///
/// profiler_api::plugin!(Mine);
/// # assert!(attachment().name().ends_with("Mine"));
/// ```
#[macro_export]
macro_rules! plugin {
    ($profiler:ty) => {
        /// This plugin's profiler, ready to attach natively.
        pub fn attachment() -> $crate::Attachment {
            $crate::Attachment::new(<$profiler as ::core::default::Default>::default())
        }

        #[cfg(target_arch = "wasm32")]
        const _: () = {
            extern crate std;
            static GUEST: $crate::plugin::Guest = $crate::plugin::Guest::new();

            #[unsafe(no_mangle)]
            extern "C" fn gcprof_abi() -> u32 {
                $crate::plugin::ABI_VERSION
            }
            #[unsafe(no_mangle)]
            extern "C" fn gcprof_input(length: usize) -> usize {
                GUEST.input(length)
            }
            #[unsafe(no_mangle)]
            extern "C" fn gcprof_start() -> u64 {
                std::panic::set_hook(std::boxed::Box::new(|panic| {
                    GUEST.panicking(panic.payload_as_str(), panic.location());
                }));
                GUEST.start(attachment())
            }
            #[unsafe(no_mangle)]
            extern "C" fn gcprof_feed() -> u64 {
                GUEST.feed()
            }
            #[unsafe(no_mangle)]
            extern "C" fn gcprof_finish() -> u64 {
                GUEST.finish()
            }
            #[unsafe(no_mangle)]
            extern "C" fn gcprof_panic() -> u64 {
                GUEST.panic()
            }
        };
    };
}

/// The state behind a guest's exports. A guest has one thread; the locks only let it be a static.
#[doc(hidden)]
#[derive(Default)]
pub struct Guest {
    playback: SpinMutex<Option<Playback>>,
    /// The input, and then the reply.
    buffer: SpinMutex<Vec<u8>>,
    /// Apart from the rest, whose locks a panic leaves held.
    panic: SpinMutex<String>,
}

/// A reply's address in the upper half, and its length in the lower.
fn place(bytes: &[u8]) -> u64 {
    (bytes.as_ptr().expose_provenance() as u64) << 32 | bytes.len() as u64
}

const TRUSTED: &str = "the host keeps to the protocol";

impl Guest {
    pub const fn new() -> Self {
        Self {
            playback: SpinMutex::new(None),
            buffer: SpinMutex::new(Vec::new()),
            panic: SpinMutex::new(String::new()),
        }
    }

    pub fn input(&self, length: usize) -> usize {
        let mut buffer = self.buffer.lock();
        buffer.resize(length, 0);
        buffer.as_mut_ptr().expose_provenance()
    }

    pub fn start(&self, attachment: Attachment) -> u64 {
        self.answer(|playback, mut input| {
            let options: Options = Wire::take(&mut input).expect(TRUSTED);
            playback.insert(Playback::start(attachment.options(options))?).interest()
        })
    }

    pub fn feed(&self) -> u64 {
        self.answer(|playback, mut input| {
            let playback = playback.as_mut().expect(TRUSTED);
            playback.feed(Chunk::take(&mut input).expect(TRUSTED))?;
            playback.interest()
        })
    }

    pub fn finish(&self) -> u64 {
        self.answer(|playback, _| Ok(playback.take().expect(TRUSTED).finish()?.report))
    }

    pub fn panicking(&self, message: Option<&str>, at: Option<&core::panic::Location<'_>>) {
        let at = at.map(|at| alloc::format!(" at {at}")).unwrap_or_default();
        *self.panic.lock() = alloc::format!("it panicked{at}: {}", message.unwrap_or("no message"));
    }

    pub fn panic(&self) -> u64 {
        place(self.panic.lock().as_bytes())
    }

    fn answer<R: for<'a> Wire<'a>>(
        &self,
        work: impl FnOnce(&mut Option<Playback>, &[u8]) -> Result<R, Fault>,
    ) -> u64 {
        let mut buffer = self.buffer.lock();
        let reply = work(&mut self.playback.lock(), &buffer).map_err(|fault| fault.message);
        buffer.clear();
        reply.put(&mut buffer);
        place(&buffer)
    }
}
