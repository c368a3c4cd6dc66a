//! The threads of a block, working together.

use core::marker::PhantomData;

use bytemuck::Pod;

use super::{BlockScan, Crew, InKernel, Indices, Scanned, Steps};
use crate::AnyBits;
use crate::arch::{self, Shared};
use crate::launch::{COMMON_BARRIER, FromLaunch, Needs, Param, Setup};
use crate::plain::Layout;

/// The threads of a block. The host passes no argument for it.
///
/// **Every thread of the block must make the same call**, unless a method says that any thread may.
/// Otherwise the CPU back end fails the launch and names the calls; the GPU gives a wrong value or
/// hangs, but stays inside the block's own memory.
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
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let mut sums = DeviceVec::filled(2, 0)?;
/// kernels.launch(sum_threads, Shape::new(2, 100), (&mut sums,))?;
/// assert_eq!(sums.to_vec()?, [4950, 4950]);
/// # Ok::<(), Error>(())
/// ```
pub struct Block<'a> {
    /// A value for each warp.
    pub(super) partials: Shared,
    warp: u32,
    scope: InKernel<'a>,
}

// SAFETY: reaches only the shared memory that it asks for, with values for which any bits are valid.
unsafe impl Param for Block<'static> {
    type Source = FromLaunch;
    type Raw = ();
    type State = Self;
    type View<'a> = Block<'a>;

    const LAYOUT: Layout = Layout::named("Block");
    const NEEDS: Needs = Needs::common(BlockScan::BYTES);

    #[inline(always)]
    unsafe fn enter((): &(), setup: &mut Setup) -> Self {
        Self {
            partials: setup.shared(BlockScan::BYTES),
            warp: setup.warp().index,
            scope: PhantomData,
        }
    }

    #[inline(always)]
    unsafe fn view(block: &Self) -> Block<'_> {
        Block { ..*block }
    }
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

    /// This block's share of `0..len`, which is the same in all its threads. Any thread may ask.
    ///
    /// Launch `over(len).per_block()` for a block to each index.
    ///
    /// ```
    /// # use warpvec::*;
    /// # use warpvec_gpu::prelude::*;
    /// #[kernel]
    /// pub fn sum_rows(block: Block, rows: Packed<u32>, sums: Atomics<u32>) {
    ///     for r in block.grid_stride(rows.rows()) {
    ///         let own = block.stride(rows[r].len()).map(|i| rows[r][i]).sum();
    ///         sums[r].store(block.reduce(own, |a: u32, b| a + b));
    ///     }
    /// }
    ///
    /// # Device::cpu().set_default();
    /// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// let rows = DevicePacked::from_slices(&[vec![1; 1000], vec![2, 3]])?;
    /// let mut sums = DeviceVec::filled(2, 0)?;
    /// kernels.launch(sum_rows, over(&rows).per_block(), (&rows, &mut sums))?;
    /// assert_eq!(sums.to_vec()?, [1000, 5]);
    /// # Ok::<(), Error>(())
    /// ```
    #[inline(always)]
    pub fn grid_stride(&self, len: usize) -> Indices {
        Crew::of(self).grid_stride(len)
    }

    /// This thread's share of `0..len`, dealt among the block's threads. Any thread may ask.
    ///
    /// # Panics
    ///
    /// If `len` is 2^31 or more.
    #[inline(always)]
    #[track_caller]
    pub fn stride(&self, len: usize) -> Steps {
        Crew::of(self).stride(Steps::checked(len))
    }

    /// This warp's share of `0..len`, dealt among the block's warps. Any thread may ask.
    ///
    /// # Panics
    ///
    /// If `len` is 2^31 or more.
    #[inline(always)]
    #[track_caller]
    pub fn warp_stride(&self, len: usize) -> Steps {
        Steps::new(Steps::checked(len), self.warp, arch::block_warps())
    }

    /// Waits for every thread of the block. What any of them wrote to a
    /// [`SharedArray`](crate::SharedArray) before, all can read after.
    #[inline(always)]
    #[track_caller]
    pub fn sync(&self) {
        Crew::of(self).muster();
    }

    /// Combines the values of all threads. Every thread gets the result.
    #[inline(always)]
    #[track_caller]
    pub fn reduce<T: Pod>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        self.scan(value, self.threads(), combine).total
    }

    /// As [`reduce`](Self::reduce), for values that are not `Pod`: tuples, and structs with padding.
    ///
    /// ```
    /// # use warpvec::*;
    /// # use warpvec_gpu::prelude::*;
    /// #[kernel]
    /// pub fn nearest(block: Block, distances: Items<f32>, winner: Atomics<u32>) {
    ///     let own = (distances[block.thread() as usize], block.thread());
    ///     let (_, thread) = block.reduce_tuple(own, |a, b| if b.precedes(&a) { b } else { a });
    ///     winner[0].store(thread);
    /// }
    ///
    /// # Device::cpu().set_default();
    /// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// let (distances, mut winner) = (DeviceVec::from_slice(&[2.0, 0.5, 1.0])?, DeviceCell::new(0)?);
    /// kernels.launch(nearest, Shape::new(1, 3), (&distances, &mut winner))?;
    /// assert_eq!(winner.get()?, 1);
    /// # Ok::<(), Error>(())
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn reduce_tuple<T: AnyBits>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        // SAFETY: any bits are a `T`.
        unsafe { self.scanner().scan(value, self.threads(), combine) }.total
    }

    /// Combines the values of the threads up to and including this one.
    #[inline(always)]
    #[track_caller]
    pub fn inclusive_scan<T: Pod>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        self.scan(value, self.threads(), &combine).inclusive(combine)
    }

    /// Combines the values of the threads before this one. The first thread gets `None`.
    #[inline(always)]
    #[track_caller]
    pub fn exclusive_scan<T: Pod>(&self, value: T, combine: impl Fn(T, T) -> T) -> Option<T> {
        self.scan(value, self.threads(), &combine).exclusive(combine)
    }

    /// As [`sync`](Self::sync), for unsafe code that relies on it to order accesses through pointers.
    ///
    /// # Safety
    ///
    /// Every thread of the block makes this call.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn barrier(&self) {
        // SAFETY: every thread of the block arrives at this barrier.
        unsafe { self.scanner().barrier() }
    }

    /// Scans the values of the first `threads` threads, of which there is at least one.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn scan<T: Pod>(
        &self,
        value: T,
        threads: u32,
        combine: impl Fn(T, T) -> T,
    ) -> Scanned<T> {
        // SAFETY: any bits are a `Pod`.
        unsafe { self.scanner().scan(value, threads, combine) }
    }

    #[inline(always)]
    fn scanner(&self) -> BlockScan {
        BlockScan { partials: self.partials, barrier: COMMON_BARRIER }
    }
}
