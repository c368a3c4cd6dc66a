//! The threads of a warp, working together.

use core::marker::PhantomData;

use bytemuck::Pod;

use super::{Crew, Group, InKernel, Indices, Steps};
use crate::AnyBits;
use crate::arch::{self, WARP};
use crate::launch::{FromLaunch, Needs, Param, Setup};
use crate::plain::Layout;

/// The 32 threads that run together, or fewer at the end of a block. The host passes no argument
/// for it.
///
/// **Every thread of the warp must make the same call**, unless a method says that any thread may.
/// Otherwise the CPU back end fails the launch and names the calls; the GPU gives a wrong value or
/// hangs, but touches no memory.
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
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let mut sums = DeviceVec::with_capacity(2)?;
/// kernels.launch(sum_lanes, Shape::new(1, 64), (&mut sums,))?;
/// assert_eq!(sums.to_vec()?, [496, 496]);
/// # Ok::<(), Error>(())
/// ```
pub struct Warp<'a> {
    pub(super) place: WarpPlace,
    scope: InKernel<'a>,
}

/// Where a warp stands in its block. It takes six special registers to work out, so that is done once.
#[derive(Clone, Copy, Default)]
pub struct WarpPlace {
    pub(crate) index: u32,
    pub(crate) lanes: u32,
}

impl WarpPlace {
    #[inline(always)]
    pub(crate) fn find() -> Self {
        let index = arch::warp_in_block();
        Self { index, lanes: (arch::block_threads() - index * WARP).min(WARP) }
    }
}

// SAFETY: reaches no memory.
unsafe impl Param for Warp<'static> {
    type Source = FromLaunch;
    type Raw = ();
    type State = WarpPlace;
    type View<'a> = Warp<'a>;

    const LAYOUT: Layout = Layout::named("Warp");
    const NEEDS: Needs = Needs { cooperative: true, knows_lanes: true, ..Needs::NONE };

    #[inline(always)]
    unsafe fn enter((): &(), setup: &mut Setup) -> WarpPlace {
        setup.warp()
    }

    #[inline(always)]
    unsafe fn view(place: &WarpPlace) -> Warp<'_> {
        Warp { place: *place, scope: PhantomData }
    }
}

/// The whole warp, for values that are valid whatever a wrong call makes of them.
#[inline(always)]
#[track_caller]
pub(super) fn whole_warp() -> Group {
    arch::same_site();
    arch::muster_warp();
    // SAFETY: every lane must make the caller's call. If one does not, a shuffle gives arbitrary
    // bits, which the callers' types allow.
    unsafe { Group::every_lane() }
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
        self.place.lanes
    }

    /// This warp's share of `0..len`, which is the same in all its lanes. Any thread may ask.
    ///
    /// Launch `over(len).per_warp()` for a warp to each index.
    ///
    /// ```
    /// # use warpvec::*;
    /// # use warpvec_gpu::prelude::*;
    /// #[kernel]
    /// pub fn rows_with_zero(warp: Warp, rows: Packed<u32>, found: Stage<usize>) {
    ///     for r in warp.grid_stride(rows.rows()) {
    ///         let has_zero = warp.stride(rows[r].len()).any(|i| rows[r][i] == 0);
    ///         if warp.any(has_zero) && warp.lane() == 0 {
    ///             found.push(r);
    ///         }
    ///     }
    /// }
    ///
    /// # Device::cpu().set_default();
    /// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// let rows = DevicePacked::from_slices(&[vec![1; 100], vec![2, 0]])?;
    /// let mut found = DeviceVec::with_capacity(2)?;
    /// kernels.launch(rows_with_zero, over(&rows).per_warp(), (&rows, &mut found))?;
    /// assert_eq!(found.to_vec()?, [1]);
    /// # Ok::<(), Error>(())
    /// ```
    #[inline(always)]
    pub fn grid_stride(&self, len: usize) -> Indices {
        Crew::of(self).grid_stride(len)
    }

    /// This lane's share of `0..len`, dealt among the warp's lanes. Any thread may ask.
    ///
    /// # Panics
    ///
    /// If `len` is 2^31 or more.
    #[inline(always)]
    #[track_caller]
    pub fn stride(&self, len: usize) -> Steps {
        Crew::of(self).stride(Steps::checked(len))
    }

    /// Waits for every lane. What any of them wrote to a [`SharedArray`](crate::SharedArray) before,
    /// all can read after.
    #[inline(always)]
    #[track_caller]
    pub fn sync(&self) {
        Crew::of(self).muster();
    }

    /// A mask whose bit `k` is the `condition` of lane `k`.
    ///
    /// ```
    /// # use warpvec::*;
    /// # use warpvec_gpu::prelude::*;
    /// #[kernel]
    /// pub fn vote(warp: Warp) {
    ///     let is_odd = warp.lane() % 2 == 1;
    ///     assert_eq!(warp.ballot(is_odd), 0b1010);
    ///     assert!(warp.any(is_odd) && !warp.all(is_odd));
    ///     assert_eq!(warp.shuffle_from((warp.lane(), 0.5), 3), (3, 0.5));
    /// }
    ///
    /// # Device::cpu().set_default();
    /// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// kernels.launch(vote, Shape::new(1, 4), ())?;
    /// # Ok::<(), Error>(())
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn ballot(&self, condition: bool) -> u32 {
        whole_warp().ballot(condition)
    }

    /// Whether `condition` holds in some lane.
    #[inline(always)]
    #[track_caller]
    pub fn any(&self, condition: bool) -> bool {
        self.ballot(condition) != 0
    }

    /// Whether `condition` holds in every lane.
    #[inline(always)]
    #[track_caller]
    pub fn all(&self, condition: bool) -> bool {
        self.ballot(!condition) == 0
    }

    /// The `value` that lane `from` passes. Each lane may name another.
    ///
    /// # Panics
    ///
    /// If `from` is not below [`lanes`](Self::lanes).
    #[inline(always)]
    #[track_caller]
    pub fn shuffle_from<T: AnyBits>(&self, value: T, from: u32) -> T {
        if from >= self.lanes() {
            arch::fail!("there is no lane {}: the warp has {}", from, self.lanes());
        }
        // SAFETY: the lane is in the warp.
        unsafe { whole_warp().shuffle(value, from) }
    }

    /// Combines the values of all lanes. Every lane gets the result.
    #[inline(always)]
    #[track_caller]
    pub fn reduce<T: Pod>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        whole_warp().reduce(value, self.lanes(), combine)
    }

    /// As [`reduce`](Self::reduce), for values that are not `Pod`: tuples, and structs with padding.
    #[inline(always)]
    #[track_caller]
    pub fn reduce_tuple<T: AnyBits>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        whole_warp().reduce(value, self.lanes(), combine)
    }

    /// Combines the values of the lanes up to and including this one.
    #[inline(always)]
    #[track_caller]
    pub fn inclusive_scan<T: Pod>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        whole_warp().scan(value, self.lanes(), combine)
    }

    /// Combines the values of the lanes before this one. The first lane gets `None`.
    #[inline(always)]
    #[track_caller]
    pub fn exclusive_scan<T: Pod>(&self, value: T, combine: impl Fn(T, T) -> T) -> Option<T> {
        let (warp, lane) = (whole_warp(), self.lane());
        // SAFETY: the lanes of a warp are numbered from 0 without gaps.
        let before = unsafe {
            warp.shuffle(warp.scan(value, self.lanes(), combine), lane.saturating_sub(1))
        };
        (lane > 0).then_some(before)
    }

    /// As [`shuffle_from`](Self::shuffle_from), for a value of any type.
    ///
    /// # Safety
    ///
    /// Every thread of the warp makes this call, and `from` is below [`lanes`](Self::lanes).
    #[inline(always)]
    #[track_caller]
    pub unsafe fn shuffle<T: Copy>(&self, value: T, from: u32) -> T {
        // SAFETY: every lane of the warp arrives, and lane `from` is among them.
        unsafe { whole_warp().shuffle(value, from) }
    }
}
