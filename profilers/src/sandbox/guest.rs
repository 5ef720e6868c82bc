//! One running instance, and the calls into it. Nothing that it returns is trusted.

use crate::text::{Bytes, Count, clip};
use alloc::format;
use alloc::string::{String, ToString};
use profiler_api::plugin::ABI_VERSION;
use profiler_api::wire::Wire;
use wasmi::{
    Instance, Module, Store, StoreLimits, StoreLimitsBuilder, TrapCode, WasmParams, WasmResults,
};

const MAX_TABLE: usize = 100_000;
/// Enough to return a message that is ready.
const LAST_WORDS_FUEL: u64 = 10_000;
/// The most characters of a guest's message that are passed on.
const MAX_MESSAGE: usize = 1000;

/// What one call may use.
#[derive(Clone, Copy)]
pub(super) struct Ration {
    pub fuel: u64,
    pub memory: u64,
    pub output: u32,
}

impl Ration {
    fn grant(self, store: &mut Store<StoreLimits>) {
        let limits = StoreLimitsBuilder::new().instances(1).memories(1).tables(1);
        let limits = limits.memory_size(self.memory.try_into().unwrap_or(usize::MAX));
        *store.data_mut() = limits.table_elements(MAX_TABLE).trap_on_grow_failure(true).build();
        store.set_fuel(self.fuel).expect("the engine counts fuel");
    }

    fn explain(self, error: &wasmi::Error) -> String {
        match error.as_trap_code() {
            Some(TrapCode::OutOfFuel) => {
                format!("it used up its fuel of {} instructions", Count(self.fuel))
            }
            Some(TrapCode::GrowthOperationLimited) => {
                format!("it asked for more than its {} of memory", Bytes(self.memory))
            }
            Some(TrapCode::StackOverflow) => "its stack overflowed".into(),
            Some(_) => format!("it trapped: {error}"),
            None => error.to_string(),
        }
    }
}

pub(super) struct Guest {
    store: Store<StoreLimits>,
    instance: Instance,
    ration: Ration,
}

impl Guest {
    pub fn start(module: &Module, ration: Ration) -> Result<Self, String> {
        let mut store = Store::new(module.engine(), StoreLimits::default());
        store.limiter(|limits| limits);
        ration.grant(&mut store);
        let instance = Instance::new(&mut store, module, &[]);
        let instance = instance.map_err(|error| ration.explain(&error))?;
        let mut guest = Self { store, instance, ration };
        match guest.call("gcprof_abi", ())? {
            ABI_VERSION => Ok(guest),
            other => Err(format!("it has ABI version {other}, and this host has {ABI_VERSION}")),
        }
    }

    /// Gives `function` its input, and decodes its reply.
    pub fn ask<R: for<'a> Wire<'a>>(
        &mut self,
        function: &str,
        input: &[u8],
        ration: Ration,
    ) -> Result<R, String> {
        self.ration = ration;
        ration.grant(&mut self.store);
        let at: u32 = self.call("gcprof_input", input.len() as u32)?;
        self.memory(at, input.len())?.copy_from_slice(input);
        let place = self.call(function, ())?;
        let reply = Result::<R, &str>::take(&mut self.reply(place)?);
        reply.map_err(|error| format!("its reply is malformed: {error}"))?.map_err(shorten)
    }

    /// Bytes of memory that it has.
    pub fn size(&self) -> u64 {
        let memory = self.instance.get_memory(&self.store, "memory");
        memory.map_or(0, |memory| memory.data_size(&self.store) as u64)
    }

    fn call<P: WasmParams, R: WasmResults>(&mut self, name: &str, input: P) -> Result<R, String> {
        let function = self.instance.get_typed_func(&self.store, name);
        let function = function.map_err(|_| format!("it lacks `{name}`, or has another type"))?;
        function.call(&mut self.store, input).map_err(|error| {
            let aborted = error.as_trap_code() == Some(TrapCode::UnreachableCodeReached);
            let words = aborted.then(|| self.last_words()).flatten();
            words.unwrap_or_else(|| self.ration.explain(&error))
        })
    }

    /// The message of the panic that made it abort, if it kept one.
    fn last_words(&mut self) -> Option<String> {
        self.store.set_fuel(LAST_WORDS_FUEL).ok()?;
        let function = self.instance.get_typed_func(&self.store, "gcprof_panic").ok()?;
        let place = function.call(&mut self.store, ()).ok()?;
        let words = str::from_utf8(self.reply(place).ok()?).ok()?;
        (!words.is_empty()).then(|| shorten(words))
    }

    fn reply(&mut self, place: u64) -> Result<&[u8], String> {
        let (at, length, limit) = ((place >> 32) as u32, place as u32, self.ration.output);
        if length > limit {
            let (length, limit) = (Bytes(length.into()), Bytes(limit.into()));
            return Err(format!("its output of {length} is over the limit of {limit}"));
        }
        Ok(self.memory(at, length as usize)?)
    }

    fn memory(&mut self, at: u32, length: usize) -> Result<&mut [u8], String> {
        let memory = self.instance.get_memory(&self.store, "memory");
        let memory = memory.ok_or("it does not export `memory`")?.data_mut(&mut self.store);
        let bytes = memory.get_mut(at as usize..).and_then(|rest| rest.get_mut(..length));
        bytes.ok_or_else(|| "it pointed outside its memory".into())
    }
}

fn shorten(message: &str) -> String {
    let mut message = message.into();
    clip(&mut message, MAX_MESSAGE);
    message
}
