//! Strangers' profilers, run as WebAssembly. A plugin can import nothing, so it has no files, clock
//! or network, and it gets fuel and memory in proportion to its input.
//!
//! This needs no `std`: where there are no threads, attach with [`Attachment::pumped`].

mod allowance;
mod guest;
mod sink;

pub use allowance::Allowance;

use alloc::format;
use alloc::string::{String, ToString};
use core::fmt::{self, Display, Formatter};
use profiler_api::{Attachment, Escaped, Fault, Interest, Options, Playback};
use wasmi::{CompilationMode, Config, EnforcedLimits, Engine, Module};

/// The largest module that is loaded.
const MAX_MODULE: usize = 64 << 20;
/// wasmi's default of 1,000 would stop a recursive walk that works natively.
const MAX_CALL_DEPTH: usize = 10_000;

/// A checked and translated module. None of its code has run.
#[derive(Clone)]
pub struct Plugin {
    name: String,
    module: Module,
    allowance: Allowance,
}

/// Why a file is no plugin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadError {
    name: String,
    why: String,
}

impl Display for LoadError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "cannot load the plugin {}: {}", Escaped(&self.name), Escaped(&self.why))
    }
}

impl core::error::Error for LoadError {}

impl Plugin {
    /// Loads the plugin in a file, with the default allowance.
    #[cfg(feature = "std")]
    pub fn open(path: impl AsRef<std::path::Path>) -> Result<Self, LoadError> {
        use std::io::Read;
        let (name, mut wasm) = (path.as_ref().display().to_string(), Vec::new());
        let file = std::fs::File::open(path);
        match file.and_then(|file| file.take(MAX_MODULE as u64 + 1).read_to_end(&mut wasm)) {
            Ok(_) => Self::load(&name, &wasm, Allowance::default()),
            Err(error) => Err(LoadError { name, why: error.to_string() }),
        }
    }

    /// Loads a module that messages will call `name`.
    pub fn load(name: &str, wasm: &[u8], allowance: Allowance) -> Result<Self, LoadError> {
        match translate(wasm) {
            Ok(module) => Ok(Self { name: name.into(), module, allowance }),
            Err(why) => Err(LoadError { name: name.into(), why }),
        }
    }

    /// A fresh instance, which starts when it is attached.
    pub fn attachment(&self, options: Options) -> Attachment {
        Attachment::sink(sink::Sandbox::new(self.clone())).options(options).metered()
    }

    /// What an instance with these options asks for at its start.
    pub fn interest(&self, options: Options) -> Result<Interest, Fault> {
        Playback::start(self.attachment(options))?.interest()
    }
}

fn translate(wasm: &[u8]) -> Result<Module, String> {
    if !wasm.starts_with(b"\0asm") {
        return Err("it is not a WebAssembly module".into());
    }
    if wasm.len() > MAX_MODULE {
        return Err(format!("it is larger than {} MiB", MAX_MODULE >> 20));
    }
    let mut config = Config::default();
    config.consume_fuel(true).compilation_mode(CompilationMode::Eager);
    config.enforced_limits(EnforcedLimits::strict()).ignore_custom_sections(true);
    config.set_max_recursion_depth(MAX_CALL_DEPTH);
    let module = Module::new(&Engine::new(&config), wasm).map_err(|error| error.to_string())?;
    if let Some(import) = module.imports().next() {
        let (from, name) = (import.module(), import.name());
        return Err(format!(
            "it imports `{from}.{name}`, and a plugin may import nothing: \
             build it for wasm32-unknown-unknown"
        ));
    }
    match module.get_export("gcprof_abi") {
        Some(_) => Ok(module),
        None => Err("it does not export `gcprof_abi`: add `profiler_api::plugin!` to it".into()),
    }
}
