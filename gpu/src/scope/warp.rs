//! Reductions and scans over a warp.

use bytemuck::Pod;

use super::{Group, InKernel, scope_param};
use crate::arch;
use crate::launch::Needs;

/// The 32 threads that run together, or fewer at the end of a block. The host passes no argument
/// for it.
///
/// **Every thread of the warp must make the same call.** Otherwise the CPU back end fails the
/// launch and names the calls; the GPU gives a wrong value or hangs, but touches no memory.
///
/// `combine` must be associative. Values are combined in the order of their lanes, and in the same
/// grouping on every run and back end.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn sum_lanes(warp: Warp, sums: Stage<u32>) {
///     let (lane, add) = (warp.lane(), |a: u32, b: u32| a + b);
///     assert_eq!(warp.inclusive_scan(1, add), lane + 1);
///     assert_eq!(warp.exclusive_scan(1, add).unwrap_or(0), lane);
///     let sum = warp.reduce(lane, add);
///     if lane == 0 {
///         sums.push(sum);
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?;
/// let mut sums = DeviceVec::with_capacity(2)?;
/// kernels.launch(sum_lanes, Shape::new(1, 64), (&mut sums,))?;
/// assert_eq!(sums.to_vec()?, [496, 496]);
/// # Ok::<(), Error>(())
/// ```
pub struct Warp<'a>(InKernel<'a>);

scope_param!(Warp, Needs { cooperative: true, ..Needs::NONE });

/// The whole warp, for values that are valid whatever a wrong call makes of them.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub(super) fn whole_warp() -> Group {
    arch::same_site(arch::warp_mask());
    // SAFETY: every lane must make the caller's call. If one does not, a shuffle gives arbitrary
    // bits, which are a valid `Pod`.
    unsafe { Group::warp() }
}

impl Warp<'_> {
    /// This thread's number in the warp. Any thread may ask.
    #[inline(always)]
    pub fn lane(&self) -> u32 {
        arch::lane()
    }

    /// The number of threads in the warp. Any thread may ask.
    #[inline(always)]
    pub fn lanes(&self) -> u32 {
        arch::warp_lanes()
    }

    /// Combines the values of all lanes. Every lane gets the result.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn reduce<T: Pod>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        let (warp, lanes) = (whole_warp(), self.lanes());
        // SAFETY: the last lane is in the warp.
        unsafe { warp.shuffle(warp.scan(value, lanes, combine), lanes - 1) }
    }

    /// Combines the values of the lanes up to and including this one.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn inclusive_scan<T: Pod>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        whole_warp().scan(value, self.lanes(), combine)
    }

    /// Combines the values of the lanes before this one. The first lane gets `None`.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn exclusive_scan<T: Pod>(&self, value: T, combine: impl Fn(T, T) -> T) -> Option<T> {
        let (warp, lane) = (whole_warp(), self.lane());
        // SAFETY: the lanes of a warp are numbered from 0 without gaps.
        let before = unsafe {
            warp.shuffle(warp.scan(value, self.lanes(), combine), lane.saturating_sub(1))
        };
        (lane > 0).then_some(before)
    }

    /// The `value` that lane `from` passes.
    ///
    /// # Safety
    ///
    /// Every thread of the warp makes this call, and `from` is below [`lanes`](Self::lanes).
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub unsafe fn shuffle<T: Copy>(&self, value: T, from: u32) -> T {
        // SAFETY: the caller's.
        unsafe { whole_warp().shuffle(value, from) }
    }
}
