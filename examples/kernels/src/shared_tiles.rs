//! A transpose and a histogram, each through an array that the threads of a block share.

use core::array;

use warpvec_gpu::prelude::*;

/// The side of a tile.
pub const TILE: usize = 32;
/// The rows of a tile that a block's threads span.
pub const ROWS_AT_ONCE: usize = 4;
const STEPS: usize = TILE / ROWS_AT_ONCE;
/// The spare column puts the items of a tile's column in different banks.
const PITCH: usize = TILE + 1;

/// Transposes a matrix of `height` rows of `width`. It takes a block of `(TILE, ROWS_AT_ONCE)`
/// threads for each tile.
///
/// A warp reads along a row and writes along a row, so both coalesce.
#[kernel]
pub fn transpose(
    position: Position,
    block: Block,
    input: Items<f32>,
    width: u32,
    height: u32,
    tile: SharedArray<f32, { TILE * PITCH }>,
    output: Atomics<f32>,
) {
    let (width, height) = (width as usize, height as usize);
    let [x, y, _] = position.in_block().map(|thread| thread as usize);
    let [left, top, _] = position.block().map(|block| block as usize * TILE);
    let row = |step: usize| y + step * ROWS_AT_ONCE;

    // All the loads come before the first store, so that they wait for memory together.
    let items: [f32; STEPS] = array::from_fn(|step| {
        let is_inside = left + x < width && top + row(step) < height;
        if is_inside { input[(top + row(step)) * width + left + x] } else { 0.0 }
    });
    (0..STEPS).for_each(|step| tile.set(row(step) * PITCH + x, items[step]));
    block.sync();
    for row in (0..STEPS).map(row) {
        if top + x < height && left + row < width {
            output[(left + row) * height + top + x].store(tile.get(x * PITCH + row));
        }
    }
}

/// Counts items by their low byte. A block counts on the chip, and adds its bins to `bins` once.
#[kernel]
pub fn histogram(
    thread: Thread,
    block: Block,
    input: Items<u32>,
    own: SharedArray<u32, 256>,
    bins: Atomics<u32>,
) {
    thread.for_each(&input, |_, item| _ = own.fetch_add(item as usize % 256, 1));
    block.sync();
    for bin in block.stride(256) {
        bins[bin].fetch_add(own.get(bin));
    }
}
