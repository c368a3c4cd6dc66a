//! Dealing to warps and blocks, votes, and reductions of values that are not `Pod`.

use warpvec_gpu::prelude::*;

/// Counts the visits to each index, in a stretch of `len` for each way to deal them.
#[kernel]
pub fn visit_by_teams(warp: Warp, block: Block, len: usize, visits: Atomics<u32>) {
    let visit = |way: usize, i: usize| _ = visits[way * len + i].fetch_add(1);
    for i in warp.grid_stride(len) {
        assert_eq!(warp.shuffle_from(i, 0), i);
        warp.stride(1).for_each(|_| visit(0, i));
    }
    for i in block.grid_stride(len) {
        block.stride(1).for_each(|_| visit(1, i));
    }
    for _ in block.grid_stride(1) {
        block.stride(len).for_each(|i| visit(2, i));
        block.warp_stride(len).for_each(|i| warp.stride(1).for_each(|_| visit(3, i)));
    }
    for _ in warp.grid_stride(1) {
        warp.stride(len).for_each(|i| visit(4, i));
    }
}

#[kernel]
pub fn sum_rows_by_warps(warp: Warp, rows: Rows<u32>, sums: Stage<(usize, u32)>) {
    for (index, row) in rows.dealt_to(&warp) {
        let sum = warp.reduce(warp.stride(row.len()).map(|k| row[k]).sum(), |a: u32, b| a + b);
        warp.stride(1).for_each(|_| sums.push((index, sum)));
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Plain)]
#[repr(C)]
pub struct Verdicts {
    pub ballot: u32,
    pub any: bool,
    pub all: bool,
    pub mirrored: (f64, u8),
    pub least_in_warp: (f32, u32),
    pub least_in_block: (f64, u32),
}

/// It takes one block, with a key for each thread.
#[kernel]
pub fn confer(warp: Warp, block: Block, keys: Items<f32>, verdicts: Pusher<(u32, Verdicts)>) {
    fn lesser<T: SortKey>(a: T, b: T) -> T {
        if b.precedes(&a) { b } else { a }
    }
    let (thread, key) = (block.thread(), keys[block.thread() as usize]);
    let own = Verdicts {
        ballot: warp.ballot(key < 0.5),
        any: warp.any(key < 0.5),
        all: warp.all(key < 0.5),
        mirrored: warp.shuffle_from((key.into(), thread as u8), warp.lanes() - 1 - warp.lane()),
        least_in_warp: warp.reduce_tuple((key, thread), lesser),
        least_in_block: block.reduce_tuple((key.into(), thread), lesser),
    };
    let _ = verdicts.push((thread, own));
}

#[kernel]
pub fn shuffle_from(warp: Warp, lane: u32) {
    warp.shuffle_from(0_u32, lane);
}

#[kernel(instances(<u32>, <i64>))]
pub fn combine_bits<T: warpvec_gpu::Integer>(thread: Thread, input: Items<T>, words: Atomics<T>) {
    thread.for_each(&input, |_, bits| {
        words[0].fetch_or(bits);
        words[1].fetch_and(bits);
        words[2].fetch_xor(bits);
    });
}

/// Odd lanes name the other vector.
#[kernel]
pub fn extend_at_odds(warp: Warp, even: Pusher<u32>, odd: Pusher<u32>) {
    let vec = if warp.lane().is_multiple_of(2) { even } else { odd };
    let _ = vec.extend_together(&warp, 4, |k| k as u32);
}
