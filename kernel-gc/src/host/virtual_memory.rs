//! Address space from the operating system. Each function owes what its namesake on
//! [`Host`](super::Host) does, and asks the same of its caller.

pub(super) use system::*;

/// The pages that lie wholly inside a range.
#[cfg(any(unix, windows))]
fn whole_pages(start: *mut u8, len: usize, page: usize) -> (*mut core::ffi::c_void, usize) {
    let (first, end) = (start.addr().next_multiple_of(page), (start.addr() + len) / page * page);
    (start.with_addr(first).cast(), end.saturating_sub(first))
}

/// Costs nothing until it is touched, and lets a 64-bit process have some 30,000 heaps.
#[cfg(any(unix, windows))]
pub(super) const BLOCK: usize = 1 << if usize::BITS == 64 { 32 } else { 26 };

#[cfg(unix)]
mod system {
    use core::ptr::{self, NonNull};

    pub fn reserve(len: usize) -> Option<NonNull<u8>> {
        #[cfg(any(target_os = "linux", target_os = "android"))]
        const LAZY: i32 = libc::MAP_NORESERVE;
        #[cfg(not(any(target_os = "linux", target_os = "android")))]
        const LAZY: i32 = 0;
        // SAFETY: `sysconf` only reads.
        let physical_pages = || unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) } as usize;
        // Systems that overcommit would grant an absurd request, and kill the process later.
        if len > super::BLOCK && len / 2 / page_size() > physical_pages() {
            return None;
        }
        // Only the usual block escapes the system's own check.
        let lazy = if len <= super::BLOCK { LAZY } else { 0 };
        let flags = libc::MAP_PRIVATE | libc::MAP_ANON | lazy;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: an anonymous mapping at an address of the system's choosing disturbs nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), len, access, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return None;
        }
        // Where huge pages are the default, each table of an idle heap would get one.
        #[cfg(target_os = "linux")]
        // SAFETY: the range is the new mapping, and the advice changes no contents.
        unsafe {
            advise(start.cast(), len, libc::MADV_NOHUGEPAGE);
        }
        NonNull::new(start.cast())
    }

    pub unsafe fn release(start: *mut u8, len: usize) {
        // SAFETY: the caller's promise.
        unsafe { libc::munmap(start.cast(), len) };
    }

    pub unsafe fn commit(_start: *mut u8, _len: usize) -> bool {
        #[cfg(target_os = "macos")]
        // SAFETY: the caller's promise. The advice only counts the pages as the process's again.
        unsafe {
            advise(_start, _len, libc::MADV_FREE_REUSE);
        }
        true
    }

    pub unsafe fn decommit(start: *mut u8, len: usize) {
        // On these two, `MADV_DONTNEED` only lowers the pages' priority.
        const DISCARD: i32 = cfg_select! {
            target_os = "macos" => libc::MADV_FREE_REUSABLE,
            target_os = "freebsd" => libc::MADV_FREE,
            _ => libc::MADV_DONTNEED,
        };
        // SAFETY: the caller's promise.
        unsafe { advise(start, len, DISCARD) }
    }

    #[cfg(target_os = "linux")]
    pub unsafe fn use_huge_pages(start: *mut u8, len: usize) {
        // SAFETY: the caller's promise.
        unsafe { advise(start, len, libc::MADV_HUGEPAGE) }
    }

    /// Linux has this advice since 5.14.
    #[cfg(target_os = "linux")]
    pub unsafe fn prefault(start: *mut u8, len: usize) {
        // SAFETY: the caller's promise, and the advice changes no contents.
        unsafe { advise(start, len, libc::MADV_POPULATE_WRITE) }
    }

    /// Advice that is refused costs only speed or memory, so the result is ignored.
    unsafe fn advise(start: *mut u8, len: usize, advice: i32) {
        let (start, len) = super::whole_pages(start, len, page_size());
        // SAFETY: the range is within the caller's.
        unsafe { libc::madvise(start, len, advice) };
    }

    fn page_size() -> usize {
        // SAFETY: `sysconf` only reads.
        unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
    }
}

#[cfg(windows)]
mod system {
    use core::ptr::{self, NonNull};
    use windows_sys::Win32::System::Memory::{
        MEM_COMMIT, MEM_DECOMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_READWRITE, VirtualAlloc,
        VirtualFree,
    };

    /// The allocation granularity, which is a multiple of the page size.
    const ALIGN: usize = 64 << 10;

    pub fn reserve(len: usize) -> Option<NonNull<u8>> {
        // SAFETY: a reservation at an address of the system's choosing disturbs nothing.
        NonNull::new(unsafe { VirtualAlloc(ptr::null(), len, MEM_RESERVE, PAGE_READWRITE) }.cast())
    }

    pub unsafe fn release(start: *mut u8, _len: usize) {
        // SAFETY: the caller's promise.
        unsafe { VirtualFree(start.cast(), 0, MEM_RELEASE) };
    }

    pub unsafe fn commit(start: *mut u8, len: usize) -> bool {
        // SAFETY: the caller's promise. Pages that are committed already keep their contents.
        !unsafe { VirtualAlloc(start.cast(), len, MEM_COMMIT, PAGE_READWRITE) }.is_null()
    }

    pub unsafe fn decommit(start: *mut u8, len: usize) {
        // A length of zero would mean the whole reservation.
        if let (start, len @ 1..) = super::whole_pages(start, len, ALIGN) {
            // SAFETY: the range is within the caller's.
            unsafe { VirtualFree(start, len, MEM_DECOMMIT) };
        }
    }
}

/// Without virtual memory, as on WebAssembly, blocks come from the global allocator.
#[cfg(not(any(unix, windows)))]
mod system {
    use alloc::alloc::{Layout, alloc_zeroed, dealloc};
    use core::ptr::NonNull;

    pub const BLOCK: usize = 1 << 20;

    pub fn reserve(len: usize) -> Option<NonNull<u8>> {
        // SAFETY: a heap never asks for zero bytes.
        NonNull::new(unsafe { alloc_zeroed(Layout::array::<u8>(len).ok()?) })
    }

    pub unsafe fn release(start: *mut u8, len: usize) {
        // SAFETY: the caller's promise; `reserve` made this layout.
        unsafe { dealloc(start, Layout::from_size_align_unchecked(len, 1)) }
    }

    pub unsafe fn commit(_start: *mut u8, _len: usize) -> bool {
        true
    }

    pub unsafe fn decommit(_start: *mut u8, _len: usize) {}
}
