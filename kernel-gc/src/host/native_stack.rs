//! The calling thread's return addresses, as modules and offsets. Linux with glibc only.

use core::ffi::{CStr, c_int, c_void};
use core::ops::Range;
use profiler_api::Frame;
use std::{
    string::String,
    sync::{Mutex, PoisonError},
    vec::Vec,
};

const MOST_FRAMES: usize = 64;

struct Module {
    path: String,
    build: u32,
    bias: usize,
    code: Range<usize>,
}

static MODULES: Mutex<Vec<Module>> = Mutex::new(Vec::new());

pub(super) fn walk(frame: &mut dyn FnMut(Frame<'_>)) {
    let mut addresses = [core::ptr::null_mut(); MOST_FRAMES];
    // SAFETY: the buffer has that many entries.
    let count = unsafe { libc::backtrace(addresses.as_mut_ptr(), MOST_FRAMES as c_int) };
    let mut modules = MODULES.lock().unwrap_or_else(PoisonError::into_inner);
    let mut fresh = false;
    for address in addresses[..count as usize].iter().map(|address| address.addr()) {
        let has_it = |module: &Module| module.code.contains(&address);
        if !fresh && !modules.iter().any(has_it) {
            (*modules, fresh) = (loaded_modules(), true);
        }
        if let Some(module) = modules.iter().find(|module| has_it(module)) {
            let offset = (address - module.bias) as u64;
            frame(Frame::Native { module: &module.path, offset, build: module.build });
        }
    }
}

fn loaded_modules() -> Vec<Module> {
    unsafe extern "C" fn add(
        info: *mut libc::dl_phdr_info,
        _: usize,
        modules: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes a module, and passes on the pointer given below.
        let (info, name, headers, modules) = unsafe {
            let info = &*info;
            let headers = core::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
            (info, CStr::from_ptr(info.dlpi_name), headers, &mut *modules.cast::<Vec<Module>>())
        };
        // The program itself has no name here.
        let path: String = match name.is_empty() {
            true => std::env::current_exe().unwrap_or_default().to_string_lossy().into(),
            false => name.to_string_lossy().into(),
        };
        let bias = info.dlpi_addr as usize;
        for header in
            headers.iter().filter(|h| h.p_type == libc::PT_LOAD && h.p_flags & libc::PF_X != 0)
        {
            let start = bias + header.p_vaddr as usize;
            modules.push(Module {
                path: path.clone(),
                build: Frame::build_of(&path),
                bias,
                code: start..start + header.p_memsz as usize,
            });
        }
        0
    }
    let mut modules = Vec::new();
    // SAFETY: `add` expects this pointer.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut modules).cast()) };
    modules
}
