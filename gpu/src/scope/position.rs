//! A thread's place in its launch.

use core::marker::PhantomData;

use super::InKernel;
use super::deal::axis;
use crate::arch;
use crate::launch::{FromLaunch, Needs, Param, Setup};
use crate::plain::Layout;

/// Where the thread that runs the kernel stands. The host passes no argument for it.
///
/// A kernel that takes one gets at least a thread for each item that it is launched over. There may
/// be more, as blocks are whole, so check the index against the length.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn locate(position: Position, wanted: usize, output: Stage<[u32; 3]>) {
///     if position.index() == wanted {
///         output.extend_from_slice(&[position.block(), position.in_block()]);
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let mut output = DeviceVec::with_capacity(2)?;
/// kernels.launch(locate, Shape::new(2, (4, 2)), (13, &mut output))?;
/// assert_eq!(output.to_vec()?, [[1, 0, 0], [1, 1, 0]]);
/// # Ok::<(), Error>(())
/// ```
pub struct Position<'a>(InKernel<'a>);

// SAFETY: reaches no memory.
unsafe impl Param for Position<'static> {
    type Source = FromLaunch;
    type Raw = ();
    type State = ();
    type View<'a> = Position<'a>;

    const LAYOUT: Layout = Layout::named("Position");
    const NEEDS: Needs = Needs { thread_for_each_item: true, knows_lanes: true, ..Needs::NONE };

    #[inline(always)]
    unsafe fn enter((): &(), _: &mut Setup) {}

    #[inline(always)]
    unsafe fn view((): &()) -> Position<'_> {
        Position(PhantomData)
    }
}

impl Position<'_> {
    /// The thread's number among all those of the launch, counted block by block.
    #[inline(always)]
    pub fn index(&self) -> usize {
        arch::thread_index()
    }

    /// The number of threads in the launch.
    #[inline(always)]
    pub fn threads(&self) -> usize {
        arch::thread_count()
    }

    /// The thread's coordinates in the whole grid: `blockIdx * blockDim + threadIdx`.
    #[inline(always)]
    pub fn xyz(&self) -> [usize; 3] {
        [axis(0).0, axis(1).0, axis(2).0]
    }

    /// The thread's coordinates in its block: `threadIdx`.
    #[inline(always)]
    pub fn in_block(&self) -> [u32; 3] {
        arch::thread_xyz()
    }

    /// The block's coordinates in the grid: `blockIdx`.
    #[inline(always)]
    pub fn block(&self) -> [u32; 3] {
        arch::block_xyz()
    }

    /// The threads along each axis of a block: `blockDim`.
    #[inline(always)]
    pub fn block_shape(&self) -> [u32; 3] {
        arch::block_shape()
    }

    /// The blocks along each axis of the grid: `gridDim`.
    #[inline(always)]
    pub fn grid_shape(&self) -> [u32; 3] {
        arch::grid_shape()
    }
}
