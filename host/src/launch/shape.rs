//! How many threads a launch has, and how they are arranged.

use std::ptr;

use warpvec_gpu::__private::cpu::Dealing;
use warpvec_gpu::__private::{Input, Needs, Plan, Step, WARP, Watched};

use crate::backend::{Function, Geometry, Traits};
use crate::{Error, Result};

const MOST_BLOCKS: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
const MOST_THREADS: [u32; 3] = [1024, 1024, 64];

/// The threads of a launch. [`over`] leaves them to the library, and [`Shape::new`] spells them out.
///
/// ```
/// use warpvec::{Shape, over};
///
/// let fitted = over(1_000_000);
/// let picture = over((1920, 1080)).with_block((32, 4));
/// let exact = Shape::new((4, 2), (8, 8, 2));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    grid: Grid,
    block: Option<[u32; 3]>,
    worker: Worker,
    is_alone_on_cpu: bool,
    /// The size of the largest table that the kernel reaches at random.
    probed_bytes: usize,
}

/// What takes one item of the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Worker {
    Thread,
    Warp,
    Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Grid {
    Over([usize; 3]),
    Blocks([u32; 3]),
}

/// A count of blocks or threads along one to three axes: a `u32`, or a tuple of two or three.
pub trait Dimensions: sealed::Dimensions {}

/// What a launch can be [`over`]: a `usize`, a tuple of two or three, or a reference to a
/// `DeviceVec` for its items, to a `DeviceRows` or `DevicePacked` for its rows, to a map for its entries,
/// or to a `DeviceBitSet` for its bits.
pub trait Work: Extent {}

pub(crate) use sealed::Extent;

mod sealed {
    pub trait Dimensions {
        fn xyz(self) -> [u32; 3];
    }

    pub trait Extent {
        /// At least the items along each axis, without a wait for the device.
        fn extent(self) -> [usize; 3];
    }
}

macro_rules! axes {
    ($public:ident: $sealed:path, $method:ident, $number:ty) => {
        axes!(@one $public: $sealed, $method, $number, $number, |x| [x, 1, 1]);
        axes!(@one $public: $sealed, $method, $number, ($number, $number), |(x, y)| [x, y, 1]);
        axes!(@one $public: $sealed, $method, $number, ($number, $number, $number), |(x, y, z)| [x, y, z]);
    };
    (@one $public:ident: $sealed:path, $method:ident, $number:ty, $type:ty, |$parts:pat_param| $all:expr) => {
        impl $public for $type {}

        impl $sealed for $type {
            fn $method(self) -> [$number; 3] {
                let $parts = self;
                $all
            }
        }
    };
}

axes!(Dimensions: sealed::Dimensions, xyz, u32);
axes!(Work: Extent, extent, usize);

/// A shape that suits the kernel and the device, for work on that many items or rows.
///
/// A kernel that takes a `Position` gets at least a thread for each. Any other gets as many as
/// make it fastest, and its `Thread` and views deal the work among them.
///
/// It never waits. For a vector whose length only the device knows, it goes by the capacity.
pub fn over(work: impl Work) -> Shape {
    Shape {
        grid: Grid::Over(work.extent()),
        block: None,
        worker: Worker::Thread,
        is_alone_on_cpu: false,
        probed_bytes: 0,
    }
}

impl Shape {
    /// Exactly `grid` blocks of `block` threads, which may be up to 1,024.
    ///
    /// If the kernel uses too many registers for such a block, the first launch has the driver compile
    /// it again with fewer. That takes a moment, and the result may be slower.
    pub fn new(grid: impl Dimensions, block: impl Dimensions) -> Self {
        Self { grid: Grid::Blocks(grid.xyz()), ..over(0).with_block(block) }
    }

    /// The same shape, with blocks of `block` threads.
    #[must_use]
    pub fn with_block(self, block: impl Dimensions) -> Self {
        Self { block: Some(block.xyz()), ..self }
    }

    /// The same work, with a warp to each item: for a kernel that deals it by `Warp::grid_stride`. A
    /// grid that is spelled out stays as it is.
    #[must_use]
    pub fn per_warp(self) -> Self {
        Self { worker: Worker::Warp, ..self }
    }

    /// As [`per_warp`](Self::per_warp), with a block to each item.
    #[must_use]
    pub fn per_block(self) -> Self {
        Self { worker: Worker::Block, ..self }
    }

    /// The same [`per_warp`](Self::per_warp) or [`per_block`](Self::per_block) shape, but that on the
    /// device `cpu` each team is one thread, which is many times faster there.
    ///
    /// The kernel must be right for a team of any size, as one that shares out its work by `stride` is.
    #[must_use]
    pub fn alone_on_cpu(self) -> Self {
        Self { is_alone_on_cpu: true, ..self }
    }

    /// The same shape, for a kernel that searches a hash table of that size.
    pub(crate) fn probing(self, bytes: usize) -> Self {
        Self { probed_bytes: self.probed_bytes.max(bytes), ..self }
    }

    /// The items of a launch that is [`over`] a line of them.
    pub(super) fn items(&self) -> Option<usize> {
        match self.grid {
            Grid::Over([items, 1, 1]) if self.worker == Worker::Thread => Some(items),
            _ => None,
        }
    }

    /// Whether the block is one that a device can run, but not with more than `most_threads`' share
    /// of registers for each thread.
    pub(super) fn needs_fewer_registers(&self, most_threads: u32) -> bool {
        let threads = self.block.map(|block| block.into_iter().fold(1, u32::saturating_mul));
        threads.is_some_and(|threads| (most_threads + 1..=MOST_THREADS[0]).contains(&threads))
    }

    pub(super) fn fit(
        self,
        kernel: &str,
        needs: &Needs,
        device: &Traits,
        function: &dyn Function,
    ) -> Result<(Geometry, Plan)> {
        let invalid = |reason| Error::InvalidShape { kernel: kernel.to_owned(), reason };
        let most_threads = function.most_block_threads();
        let block = match (self.block, self.grid) {
            (Some(block), _) => block,
            (None, Grid::Over(extent)) if self.worker == Worker::Thread => {
                default_block(extent, needs, device, most_threads)
            }
            (None, Grid::Over(_)) => {
                let is_alone = self.is_alone_on_cpu && device.dealing == Dealing::Stretches;
                let threads = if is_alone { 1 } else { most_threads.min(device.team_threads) };
                default_block([usize::MAX, 1, 1], needs, device, threads)
            }
            (None, Grid::Blocks(_)) => unreachable!("a grid comes with its block"),
        };
        let threads: u128 = block.iter().map(|&threads| u128::from(threads)).product();
        if threads > most_threads.into() || passes(block, MOST_THREADS) {
            return Err(invalid(format!(
                "a block of {block:?} threads is too large; on {} this kernel can have {most_threads} in all, and 64 along z",
                device.name,
            )));
        }
        let has_threads =
            threads > 0 && !matches!(self.grid, Grid::Blocks(grid) if grid.contains(&0));
        let block = if has_threads { block } else { [1; 3] };
        let threads = block.iter().product::<u32>();

        let fixed_bytes = fixed_bytes(needs, threads);
        let spare = device.shared_bytes.saturating_sub(fixed_bytes);
        let stage_bytes =
            (function.stage_bytes().min(spare / threads) / needs.stages.max(1)).max(16) & !15;
        let shared_bytes = fixed_bytes.saturating_add(needs.stages * stage_bytes * threads);
        if shared_bytes > device.shared_bytes {
            return Err(invalid(format!(
                "its parameters need at least {shared_bytes} bytes of shared memory in a block of {threads}, and {} has {}",
                device.name, device.shared_bytes,
            )));
        }

        let grid = match self.grid {
            _ if !has_threads => [1; 3],
            Grid::Blocks(grid) => grid.map(|blocks| blocks as usize),
            Grid::Over(_) if needs.fills_device && !needs.thread_for_each_item => {
                let resident = function.resident_blocks(threads, shared_bytes)?;
                [device.most_blocks.unwrap_or(resident) as usize, 1, 1]
            }
            Grid::Over(extent) if self.worker != Worker::Thread => {
                let each = if self.worker == Worker::Warp { threads.div_ceil(WARP) } else { 1 };
                let grid = covering(extent, [each, 1, 1]);
                if needs.thread_for_each_item { grid } else { limited(grid, device.most_blocks) }
            }
            Grid::Over(extent) if needs.thread_for_each_item => covering(extent, block),
            Grid::Over(extent) => {
                let resident = needs
                    .resident
                    .then(|| function.resident_blocks(threads, shared_bytes))
                    .transpose()?;
                // Past some number of misses in flight, memory serves fewer and not more: a full H100 takes
                // up to 1.5 times as long as this part of it.
                let probing = device
                    .cache_bytes
                    .filter(|&cache| self.probed_bytes > cache)
                    .map(|_| (device.busy_threads * 3 / 8) as u32 / threads);
                sharing(extent, block, needs, device, device.most_blocks.or(resident).or(probing))
            }
        };
        let narrowed = grid.map(|blocks| u32::try_from(blocks).unwrap_or(u32::MAX));
        // The second limit keeps the index of a thread, and a stride past it, within a `usize`.
        if passes(narrowed, MOST_BLOCKS) || grid.iter().product::<usize>() > 1 << 48 {
            return Err(invalid(format!(
                "a grid of {grid:?} blocks is too large; the most is {MOST_BLOCKS:?}, and 2^48 in all"
            )));
        }
        let dealing = device.dealing.min(self.unseen_dealing(needs, threads));
        let plan = Plan {
            stage_bytes,
            step: if has_threads { Step::Body } else { Step::Nothing },
            // What is asked for must still be there when its turn comes, beside all that is written meanwhile.
            ahead_bytes: device.cache_bytes.map_or(0, |cache| cache / 16),
            lead_block: 0,
            gate: ptr::null(),
            label: 0,
            watched: Watched { watch: ptr::null_mut(), launch: 0 },
            log: ptr::null_mut(),
            input: Input::default(),
        };
        Ok((Geometry { grid: narrowed, block, shared_bytes, dealing }, plan))
    }

    /// How far the dealing of items can depart from the GPU's before the kernel could tell.
    fn unseen_dealing(&self, needs: &Needs, threads: u32) -> Dealing {
        match (self.grid, needs.knows_lanes) {
            (Grid::Over(_), true) if self.is_alone_on_cpu && threads == 1 => Dealing::Stretches,
            (_, true) => Dealing::AsTheGpu,
            // It knows how many threads there are, and so which indices each must have.
            (Grid::Blocks(_), false) => Dealing::StretchesInTiles,
            (Grid::Over(_), false) => Dealing::Stretches,
        }
    }
}

fn passes(dimensions: [u32; 3], limits: [u32; 3]) -> bool {
    dimensions.iter().zip(limits).any(|(&size, limit)| size > limit)
}

/// The shared memory of a block of `threads`, but for its stages.
fn fixed_bytes(needs: &Needs, threads: u32) -> u32 {
    needs.warp_bytes.saturating_mul(threads.div_ceil(WARP)).saturating_add(needs.shared_bytes)
}

fn default_block(
    extent: [usize; 3],
    needs: &Needs,
    device: &Traits,
    most_threads: u32,
) -> [u32; 3] {
    let is_small =
        extent[1..] == [1, 1] && extent[0] <= device.busy_threads / 16 && !needs.fills_device;
    let preferred = match needs.block_threads {
        threads if threads > 0 && device.most_blocks.is_none() => threads,
        // A small launch ends sooner on more multiprocessors, and such a kernel cannot tell.
        0 if is_small && !needs.knows_lanes && !needs.cooperative && needs.shared_bytes <= 1024 => {
            device.block_threads.min(2 * WARP)
        }
        _ => device.block_threads,
    };
    let mut threads = 1 << preferred.min(most_threads).ilog2();
    while threads > WARP && fixed_bytes(needs, threads) > device.shared_bytes {
        threads /= 2;
    }
    if extent[1..] == [1, 1] {
        return [threads, 1, 1];
    }
    let along = |items: usize, most: u32| items.min(most as usize).next_power_of_two() as u32;
    let line_threads = if needs.knows_lanes { WARP } else { device.line_threads };
    let x = along(extent[0], line_threads.min(threads));
    let y = along(extent[1], threads / x);
    let z = along(extent[2], MOST_THREADS[2].min(threads / x / y));
    [threads / y / z, y, z]
}

/// A thread for each item, and at least one block, since a kernel may have work that is not in them.
fn covering(extent: [usize; 3], block: [u32; 3]) -> [usize; 3] {
    std::array::from_fn(|axis| extent[axis].div_ceil(block[axis] as usize).max(1))
}

/// As many blocks as are worth having, for threads that share the items.
fn sharing(
    [x, y, z]: [usize; 3],
    block: [u32; 3],
    needs: &Needs,
    device: &Traits,
    most: Option<u32>,
) -> [usize; 3] {
    let items_each = (x / device.busy_threads).clamp(1, needs.items_per_thread as usize);
    limited(covering([x.div_ceil(items_each), y, z], block), most)
}

/// Cuts a grid down to what a device can run, and to `most` blocks in all.
fn limited(mut grid: [usize; 3], most: Option<u32>) -> [usize; 3] {
    let mut left = most.map_or(MOST_BLOCKS[0], |most| most.max(1)) as usize;
    for axis in (0..3).rev() {
        grid[axis] = grid[axis].min(MOST_BLOCKS[axis] as usize).min(left);
        left /= grid[axis];
    }
    grid
}
