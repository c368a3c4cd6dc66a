//! Watching the heap, which is the CPU's device memory. The figures are the whole process's.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Above what a launch on the CPU takes for itself, such as a block's shared memory.
pub const LARGE: usize = 256 << 10;

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);
static LARGE_ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

pub fn live_bytes() -> usize {
    LIVE_BYTES.load(Relaxed)
}

/// How many allocations there have been of [`LARGE`] bytes or more.
pub fn large_allocations() -> usize {
    LARGE_ALLOCATIONS.load(Relaxed)
}

struct Counting;

#[global_allocator]
static HEAP: Counting = Counting;

fn counted(memory: *mut u8, layout: Layout) -> *mut u8 {
    if !memory.is_null() {
        LIVE_BYTES.fetch_add(layout.size(), Relaxed);
        if layout.size() >= LARGE {
            LARGE_ALLOCATIONS.fetch_add(1, Relaxed);
        }
    }
    memory
}

// SAFETY: passes each call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the layout has a size, as `GlobalAlloc` requires.
        counted(unsafe { System.alloc(layout) }, layout)
    }

    /// The default would touch every page of a container of gigabytes.
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the layout has a size, as `GlobalAlloc` requires.
        counted(unsafe { System.alloc_zeroed(layout) }, layout)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the memory came from the system's allocator, with this layout.
        unsafe { System.dealloc(memory, layout) }
    }
}
