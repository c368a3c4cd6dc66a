//! Reductions and scans over a block.

use core::marker::PhantomData;

use bytemuck::Pod;

use super::InKernel;
use super::warp::whole_warp;
use crate::arch::{self, Shared, WARP};
use crate::launch::{Needs, Param, Setup};
use crate::plain::Layout;

/// The room for each warp's partial result.
const VALUE_BYTES: u32 = 64;

/// The threads of a block. The host passes no argument for it.
///
/// **Every thread of the block must make the same call.** Otherwise the CPU back end fails the
/// launch and names the calls; the GPU gives a wrong value or hangs, but stays inside the block's
/// own memory.
///
/// `combine` must be associative. Values are [`Pod`], of up to 64 bytes and aligned to at most 16.
/// They are combined in the order of their threads, and in the same grouping on every run and back
/// end.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn sum_threads(block: Block, sums: Atomics<u32>) {
///     let (thread, add) = (block.thread(), |a: u32, b: u32| a + b);
///     assert_eq!(block.inclusive_scan(1, add), thread + 1);
///     assert_eq!(block.exclusive_scan(1, add).unwrap_or(0), thread);
///     let sum = block.reduce(thread, add);
///     if thread == 0 {
///         sums[block.index()].store(sum);
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?;
/// let mut sums = DeviceVec::filled(2, 0)?;
/// kernels.launch(sum_threads, Shape::new(2, 100), (&mut sums,))?;
/// assert_eq!(sums.to_vec()?, [4950, 4950]);
/// # Ok::<(), Error>(())
/// ```
pub struct Block<'a> {
    /// A value for each warp.
    partials: Shared,
    barrier: u32,
    scope: InKernel<'a>,
}

// SAFETY: reaches only the shared memory and barrier that it asks for, and only with `Pod` values.
unsafe impl Param for Block<'static> {
    type Raw = ();
    type State = Self;
    type View<'a> = Block<'a>;

    const LAYOUT: Layout = Layout::named("Block");
    const NEEDS: Needs = Needs::block(WARP * VALUE_BYTES);

    #[inline(always)]
    unsafe fn enter((): &(), setup: &mut Setup) -> Self {
        Self {
            partials: setup.shared(WARP * VALUE_BYTES),
            barrier: setup.barrier(),
            scope: PhantomData,
        }
    }

    #[inline(always)]
    unsafe fn view(state: &Self) -> Block<'_> {
        Block { ..*state }
    }
}

/// A thread's results from a scan of the block.
pub(crate) struct Scan<T> {
    /// Over the earlier warps.
    warps_before: Option<T>,
    /// Over this warp, up to and including this lane.
    in_warp: T,
    pub total: T,
}

impl Block<'_> {
    /// This thread's number in the block. Any thread may ask.
    #[inline(always)]
    pub fn thread(&self) -> u32 {
        arch::thread_in_block()
    }

    /// The number of threads in the block. Any thread may ask.
    #[inline(always)]
    pub fn threads(&self) -> u32 {
        arch::block_threads()
    }

    /// The block's number in the launch. Any thread may ask.
    #[inline(always)]
    pub fn index(&self) -> usize {
        arch::block_index()
    }

    /// Combines the values of all threads. Every thread gets the result.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn reduce<T: Pod>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        self.scan(value, self.threads(), combine).total
    }

    /// Combines the values of the threads up to and including this one.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn inclusive_scan<T: Pod>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        let scan = self.scan(value, self.threads(), &combine);
        scan.warps_before.map_or(scan.in_warp, |before| combine(before, scan.in_warp))
    }

    /// Combines the values of the threads before this one. The first thread gets `None`.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn exclusive_scan<T: Pod>(&self, value: T, combine: impl Fn(T, T) -> T) -> Option<T> {
        self.scan(value, self.threads(), &combine).exclusive(combine)
    }

    /// Waits for every thread of the block, and orders their memory accesses.
    ///
    /// # Safety
    ///
    /// Every thread of the block makes this call.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub unsafe fn barrier(&self) {
        // SAFETY: the caller's.
        unsafe { arch::barrier(self.barrier) }
    }

    /// Scans the values of the first `threads` threads, of which there is at least one.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub(crate) fn scan<T: Pod>(
        &self,
        value: T,
        threads: u32,
        combine: impl Fn(T, T) -> T,
    ) -> Scan<T> {
        const {
            assert!(
                size_of::<T>() <= VALUE_BYTES as usize && align_of::<T>() <= 16,
                "a block combines values of at most 64 bytes, aligned to at most 16"
            );
        }
        let own_warp = arch::warp_in_block();
        let lanes = threads.saturating_sub(own_warp * WARP).min(WARP);
        let in_warp = whole_warp().scan(value, lanes, &combine);
        let partial = |warp: u32| self.partials.offset(warp * size_of::<T>() as u32);

        // SAFETY: there is room for a `T` from each warp. The first barrier puts the writes before
        // the reads, and the second puts the reads before the next call's writes. A thread that
        // skips them leaves stale bits, which are a valid `Pod`.
        unsafe {
            if arch::lane() + 1 == lanes {
                partial(own_warp).write(in_warp);
            }
            self.barrier();
            let (mut total, mut warps_before) = (partial(0).read(), None);
            for warp in 1..threads.div_ceil(WARP) {
                if warp == own_warp {
                    warps_before = Some(total);
                }
                total = combine(total, partial(warp).read());
            }
            self.barrier();
            Scan { warps_before, in_warp, total }
        }
    }
}

impl<T: Pod> Scan<T> {
    /// The result over the threads before this one. Every lane of the warp must ask.
    #[inline(always)]
    pub fn exclusive(&self, combine: impl Fn(T, T) -> T) -> Option<T> {
        let lane = arch::lane();
        // SAFETY: the lanes of a warp are numbered from 0 without gaps.
        let lanes_before = unsafe { whole_warp().shuffle(self.in_warp, lane.saturating_sub(1)) };
        match (lane, self.warps_before) {
            (0, before) => before,
            (_, None) => Some(lanes_before),
            (_, Some(before)) => Some(combine(before, lanes_before)),
        }
    }
}
