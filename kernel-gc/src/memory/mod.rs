//! Where objects live.
//!
//! The [`Host`](crate::host::Host) gives *regions*. A region is an array of pages, with flat side
//! tables. A run of pages is a *span*, and holds equal slots of one *kind*: one type, and for
//! slices one size class. Objects have no header. A bitmap has one bit for each 16-byte
//! *granule*, and as no slot is smaller than that, the granule where an object starts names it.

pub(crate) mod bitmap;
pub(crate) mod cursor;
pub(crate) mod kind;
pub(crate) mod pages;
pub(crate) mod region;
pub(crate) mod space;
pub(crate) mod span;
pub(crate) mod sweep;
mod tidy;

/// An address inside a region. Regions expose their provenance when they are made.
pub(crate) type Address = usize;

pub(crate) const GRANULE: usize = 16;
/// Small, so that many types on many threads, or a kernel's small region, waste little.
pub(crate) const PAGE: usize = 2048;
pub(crate) const PAGE_GRANULES: usize = PAGE / GRANULE;
/// Memory is committed, and handed back, this many pages at a time.
pub(crate) const CHUNK_PAGES: usize = if cfg!(gc_loom) { 4 } else { 32 };

#[inline(always)]
pub(crate) fn pointer<T>(address: Address) -> *mut T {
    core::ptr::with_exposed_provenance_mut(address)
}

/// Tells AddressSanitizer, under `cfg(gc_asan)`, whether a range may be touched.
#[inline(always)]
pub(crate) fn set_addressable(start: Address, bytes: usize, addressable: bool) {
    #[cfg(gc_asan)]
    // SAFETY: they change only the sanitizer's own records.
    unsafe extern "C" {
        safe fn __asan_poison_memory_region(start: Address, bytes: usize);
        safe fn __asan_unpoison_memory_region(start: Address, bytes: usize);
    }
    #[cfg(gc_asan)]
    match addressable {
        true => __asan_unpoison_memory_region(start, bytes),
        false => __asan_poison_memory_region(start, bytes),
    }
    let _ = (start, bytes, addressable);
}

/// Starts to load the cache line of `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch(address: Address) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch has no effect on memory and never faults.
    unsafe {
        core::arch::asm!("prefetcht0 [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch has no effect on memory and never faults.
    unsafe {
        core::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}
