//! Later frames make no new buffers. The CPU's device memory comes from the same allocator as the host's.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

use spherical_caps::{Caps, Device, Error, Sphere};

static LARGEST: AtomicUsize = AtomicUsize::new(0);

struct Watching;

// SAFETY: the system does all the work.
unsafe impl GlobalAlloc for Watching {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.fetch_max(layout.size(), Ordering::Relaxed);
        // SAFETY: the contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        // SAFETY: it came from the system, with this layout.
        unsafe { System.dealloc(address, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watching = Watching;

#[test]
fn a_later_frame_allocates_nothing_that_grows_with_its_spheres() -> Result<(), Error> {
    const SPHERES: usize = 200_000;
    // Triangles of spheres, in a row.
    let place =
        |i: usize| [(i / 3 * 5) as f64 + [0.0, 1.0, 0.5][i % 3], [0.0, 0.0, 0.8][i % 3], 0.0];
    let mut spheres =
        Vec::from_iter((0..SPHERES).map(|i| Sphere { centre: place(i), radius: 1.0 }));
    let (mut caps, mut largest) = (Caps::new(&Device::cpu())?, [0; 2]);
    for bytes in &mut largest {
        spheres.iter_mut().for_each(|sphere| sphere.centre[2] += 0.3);
        LARGEST.store(0, Ordering::Relaxed);
        caps.set(&spheres)?;
        assert!(caps.areas()?[0] > 0.0);
        caps.vertices(..3000, |_, vertices| assert_eq!(vertices.len(), 4))?;
        *bytes = LARGEST.load(Ordering::Relaxed);
    }
    // A launch on the CPU allocates its blocks' shared memory.
    assert!(largest[0] > 32 * SPHERES && largest[1] <= 64 << 10, "{largest:?}");
    Ok(())
}
