//! One kernel that warpvec launches, and one that `cudarc` does.

use warpvec_gpu::prelude::*;

/// Keeps the readings above `limit`, in their order.
#[kernel]
pub fn keep_high(readings: Items<f32>, limit: f32, high: OrderedTiles<f32>) {
    high.filter(&readings, |&reading| reading > limit);
}

/// Pushes the whole part of each reading that is odd. It is declared by hand, as an existing kernel would be.
///
/// # Safety
///
/// The twins are from `as_raw_mut`, for the stream of this launch.
#[cfg(all(target_arch = "nvptx64", not(target_feature = "compute_50")))]
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn push_odd(
    readings: warpvec_gpu::RawVec<f32>,
    odd: warpvec_gpu::RawVec<u32>,
) {
    // SAFETY: each twin is as its view needs, and gives only that one.
    let (readings, odd) = unsafe { (readings.items_mut(), odd.pusher()) };
    for (_, &mut reading) in readings {
        if reading as u32 % 2 == 1 {
            // The host learns of an overflow as it reads the vector.
            let _ = odd.push(reading as u32);
        }
    }
}
