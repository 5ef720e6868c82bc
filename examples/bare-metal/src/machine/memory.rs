//! The kernel's memory: one part for `Box` and `Vec`, and one for the collected heap.

use core::{mem::MaybeUninit, ptr, slice};
use linked_list_allocator::LockedHeap;

/// Nearly all of this is for plugins and for the verifier.
const ALLOCATOR_BYTES: usize = 48 << 20;
const REGION_BYTES: usize = 4 << 20;

#[global_allocator]
static ALLOCATOR: LockedHeap = LockedHeap::empty();

/// Starts the global allocator, and returns the region for the collected heap.
///
/// # Safety
/// It is called once.
pub(super) unsafe fn divide() -> &'static mut [MaybeUninit<u8>] {
    const BYTES: usize = ALLOCATOR_BYTES + REGION_BYTES;
    static mut MEMORY: [MaybeUninit<u8>; BYTES] = [MaybeUninit::uninit(); BYTES];
    let memory = &raw mut MEMORY;
    // SAFETY: the caller's promise makes this the only reference.
    let (arena, region) = unsafe { &mut *memory }.split_at_mut(ALLOCATOR_BYTES);
    ALLOCATOR.lock().init_from_slice(arena);
    region
}

/// The start of Xen's `hvm_start_info`.
#[repr(C)]
struct StartInfo {
    _magic_version_flags: [u32; 3],
    module_count: u32,
    modules: *const Module,
}

/// The start of its `hvm_modlist_entry`.
#[repr(C)]
struct Module {
    start: *const u8,
    len: usize,
}

/// # Safety
/// `start_info` is the address that the firmware passed, and low memory is as it left it.
pub(super) unsafe fn initrd(start_info: usize) -> Option<&'static [u8]> {
    // SAFETY: the caller's promise. QEMU puts the file at the top of memory, which nothing uses.
    unsafe {
        let info = ptr::with_exposed_provenance::<StartInfo>(start_info).read_unaligned();
        let module = (info.module_count > 0).then(|| info.modules.read_unaligned())?;
        Some(slice::from_raw_parts(module.start, module.len))
    }
}
