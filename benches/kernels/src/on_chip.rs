//! The timed kernels that build each row on the chip. A row's pairs lie together, `each` to a row.

#![allow(missing_docs, reason = "each is the benchmark that its name says")]

use warpvec_gpu::prelude::*;

type Keyed = (f32, u32);

fn pairs_of(pairs: &[(u32, Keyed)], row: usize, each: usize) -> &[(u32, Keyed)] {
    &pairs[row * each..pairs.len().min((row + 1) * each)]
}

#[kernel]
pub fn warp_push_then_sort(
    warp: Warp,
    pairs: Items<(u32, Keyed)>,
    each: usize,
    mut list: WarpVec<Keyed, 64>,
    rows: RowPusher<Keyed>,
) {
    for row in warp.grid_stride(rows.rows()) {
        let pairs = pairs_of(&pairs, row, each);
        warp.stride(pairs.len()).for_each(|k| {
            let _ = list.push(pairs[k].1);
        });
        list.sort();
        let _ = list.append_to_row(&rows, row);
    }
}

#[kernel]
pub fn warp_insert_sorted(
    warp: Warp,
    pairs: Items<(u32, Keyed)>,
    each: usize,
    mut list: WarpVec<Keyed, 64>,
    rows: RowPusher<Keyed>,
) {
    for row in warp.grid_stride(rows.rows()) {
        let pairs = pairs_of(&pairs, row, each);
        warp.stride(pairs.len()).for_each(|k| {
            list.insert_sorted(pairs[k].1);
        });
        let _ = list.append_to_row(&rows, row);
    }
}

#[kernel]
pub fn block_push_then_sort(
    block: Block,
    pairs: Items<(u32, Keyed)>,
    each: usize,
    mut list: BlockVec<Keyed, 512>,
    rows: RowPusher<Keyed>,
) {
    for row in block.grid_stride(rows.rows()) {
        let pairs = pairs_of(&pairs, row, each);
        block.stride(pairs.len()).for_each(|k| {
            let _ = list.push(pairs[k].1);
        });
        list.sort();
        let _ = list.append_to_row(&rows, row);
    }
}

#[kernel]
pub fn block_insert_sorted(
    block: Block,
    pairs: Items<(u32, Keyed)>,
    each: usize,
    mut list: BlockVec<Keyed, 512>,
    rows: RowPusher<Keyed>,
) {
    for row in block.grid_stride(rows.rows()) {
        let pairs = pairs_of(&pairs, row, each);
        block.stride(pairs.len()).for_each(|k| {
            list.insert_sorted(pairs[k].1);
        });
        let _ = list.append_to_row(&rows, row);
    }
}
