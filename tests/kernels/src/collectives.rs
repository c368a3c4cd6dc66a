//! Reductions and scans over a warp, a block and a launch.

use warpvec_gpu::prelude::*;

/// The map `x -> a * x + b`.
pub type Affine = [u32; 2];

/// What stands for the `None` of an exclusive scan. The tests' maps have an odd `a`.
pub const NOTHING: Affine = [0, 0];

/// Associative but not commutative, so values that are combined out of order show.
#[inline(always)]
pub fn compose([a, b]: Affine, [c, d]: Affine) -> Affine {
    [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Plain)]
#[repr(C)]
pub struct Scans {
    pub rank: u32,
    pub size: u32,
    pub total: Affine,
    pub inclusive: Affine,
    pub exclusive: Affine,
}

/// Needs an item in each container for each thread, as do the kernels below that take a `Position`.
#[kernel]
pub fn scan_warps(position: Position, warp: Warp, values: Items<Affine>, results: ItemsMut<Scans>) {
    let value = values[position.index()];
    let scans = Scans {
        rank: warp.lane(),
        size: warp.lanes(),
        total: warp.reduce(value, compose),
        inclusive: warp.inclusive_scan(value, compose),
        exclusive: warp.exclusive_scan(value, compose).unwrap_or(NOTHING),
    };
    results.for_each(|(_, result)| *result = scans);
}

#[kernel]
pub fn scan_blocks(
    position: Position,
    block: Block,
    values: Items<Affine>,
    results: ItemsMut<Scans>,
) {
    let value = values[position.index()];
    let scans = Scans {
        rank: block.thread(),
        size: block.threads(),
        total: block.reduce(value, compose),
        inclusive: block.inclusive_scan(value, compose),
        exclusive: block.exclusive_scan(value, compose).unwrap_or(NOTHING),
    };
    results.for_each(|(_, result)| *result = scans);
}

#[kernel]
pub fn reverse_warps(position: Position, warp: Warp, results: ItemsMut<(usize, u8)>) {
    let own = (position.index(), warp.lane() as u8);
    // SAFETY: every thread makes the call, and names a lane of its warp.
    let mirrored = unsafe { warp.shuffle(own, warp.lanes() - 1 - warp.lane()) };
    results.for_each(|(_, result)| *result = mirrored);
}

/// Reduces a value of the largest size that a block takes.
#[kernel]
pub fn sum_wide(position: Position, block: Block, results: ItemsMut<[u64; 8]>) {
    let own: [u64; 8] = core::array::from_fn(|k| (position.index() as u64) << k);
    let sum = block.reduce(own, |a, b| core::array::from_fn(|k| a[k] + b[k]));
    results.for_each(|(_, result)| *result = sum);
}

#[kernel]
pub fn compose_all(position: Position, values: Items<Affine>, running: LastBlock<Affine, Affine>) {
    running.finish(values[position.index()], compose, |all, value| *value = compose(*value, all));
}

/// Every thread reads the old value, which the step then replaces.
#[kernel]
pub fn sum_old_values(cell: LastBlock<u64, u64>) {
    let old = cell.get();
    cell.finish(old, |a, b| a + b, |sum, value| *value = sum);
}

#[kernel]
pub fn sum_floats(thread: Thread, values: Items<f32>, total: LastBlock<f32, f32>) {
    let own = thread.grid_stride(values.len()).map(|i| values[i]).sum();
    total.finish(own, |a, b| a + b, |sum, total| *total = sum);
}

#[kernel]
pub fn scale_by_cell(factor: Value<u64>, values: ItemsMut<u64>) {
    values.for_each(|(_, value)| *value *= *factor);
}
