//! The scan behind every reduction over a block.

use super::Group;
use crate::arch::{self, Shared, WARP};

/// The room for each warp's partial result.
const VALUE_BYTES: u32 = 64;

/// Shared memory for a value from each warp, and the barrier that guards it.
#[derive(Clone, Copy)]
pub(crate) struct BlockScan {
    /// [`BYTES`](Self::BYTES) of it, aligned to 16.
    pub partials: Shared,
    pub barrier: u32,
}

/// A thread's results from a scan of the block.
pub(crate) struct Scanned<T> {
    /// Over the earlier warps.
    warps_before: Option<T>,
    /// Over this warp, up to and including this lane.
    in_warp: T,
    pub total: T,
}

/// The whole warp, with no count of its lanes: the block's barrier finds any that is missing.
#[inline(always)]
#[track_caller]
fn own_lanes() -> Group {
    arch::same_site();
    // SAFETY: every lane must make the caller's call. If one does not, a shuffle gives arbitrary bits,
    // which the callers' types allow.
    unsafe { Group::every_lane() }
}

impl BlockScan {
    pub const BYTES: u32 = WARP * VALUE_BYTES;

    /// Needs every thread of the block to call it.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn barrier(&self) {
        // SAFETY: every thread of the block arrives at this barrier.
        unsafe { arch::muster_block(self.barrier) }
    }

    /// Scans the values of the first `threads` threads, of which there is at least one.
    ///
    /// Needs any bits to be a valid `T`.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn scan<T: Copy>(
        &self,
        value: T,
        threads: u32,
        combine: impl Fn(T, T) -> T,
    ) -> Scanned<T> {
        const {
            assert!(
                size_of::<T>() <= VALUE_BYTES as usize && align_of::<T>() <= 16,
                "a block combines values of at most 64 bytes, aligned to at most 16"
            );
        }
        let own_warp = arch::warp_in_block();
        let lanes = threads.saturating_sub(own_warp * WARP).min(WARP);
        let in_warp = own_lanes().scan(value, lanes, &combine);
        let partial = |warp: u32| self.partials.offset(warp * size_of::<T>() as u32);

        // SAFETY: there is room for a `T` from each warp. The first barrier puts the writes before
        // the reads, and the second puts the reads before the next call's writes. A thread that
        // skips them leaves stale bits, which are a valid `T`.
        unsafe {
            if arch::lane() + 1 == lanes {
                partial(own_warp).store(in_warp);
            }
            self.barrier();
            let (mut total, mut warps_before) = (partial(0).load(), None);
            for warp in 1..threads.div_ceil(WARP) {
                if warp == own_warp {
                    warps_before = Some(total);
                }
                total = combine(total, partial(warp).load());
            }
            arch::barrier(self.barrier);
            Scanned { warps_before, in_warp, total }
        }
    }
}

impl<T: Copy> Scanned<T> {
    /// The result over the threads up to and including this one.
    #[inline(always)]
    pub fn inclusive(&self, combine: impl Fn(T, T) -> T) -> T {
        self.warps_before.map_or(self.in_warp, |before| combine(before, self.in_warp))
    }

    /// The result over the threads before this one. Every lane of the warp must ask.
    #[inline(always)]
    pub fn exclusive(&self, combine: impl Fn(T, T) -> T) -> Option<T> {
        let lane = arch::lane();
        // SAFETY: the lanes of a warp are numbered from 0 without gaps.
        let lanes_before = unsafe { own_lanes().shuffle(self.in_warp, lane.saturating_sub(1)) };
        match (lane, self.warps_before) {
            (0, before) => before,
            (_, None) => Some(lanes_before),
            (_, Some(before)) => Some(combine(before, lanes_before)),
        }
    }
}
