//! Kernels whose results show how indices were dealt.

use warpvec_gpu::prelude::*;

#[kernel]
pub fn sum_rows_of_32(thread: Thread, warp: Warp, input: Items<u32>, sums: Atomics<u32>) {
    for i in thread.grid_stride(input.len()) {
        let sum = warp.reduce(input[i], |a, b| a + b);
        if warp.lane() == 0 {
            sums[i / 32].store(sum);
        }
    }
}

#[kernel]
pub fn zip_indices(short: ItemsMut<u32>, long: ItemsMut<u32>) {
    for ((i, in_short), (j, in_long)) in short.zip(long) {
        (*in_short, *in_long) = (j as u32, i as u32);
    }
}

/// The first three lanes of a warp each add to its row's sum.
#[kernel]
pub fn add_by_three_lanes(warp: Warp, sums: Atomics<u32>) {
    for row in warp.grid_stride(sums.len()).filter(|_| warp.lane() < 3) {
        sums[row].fetch_add(1 + warp.lane());
    }
}

/// Each thread numbers its own indices, with nothing to tell it which thread it is.
#[kernel]
pub fn number_own_indices(turns: ItemsMut<u32>) {
    for (turn, (_, item)) in turns.enumerate() {
        *item = turn as u32;
    }
}

/// A way to be dealt indices.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(u32)]
pub enum Source {
    GridStride,
    GridStride2d,
    ForEach,
    ItemsMut,
    RowsMut,
    PackedMut,
    WarpGridStride,
    WarpStride,
    BlockGridStride,
    BlockStride,
}

/// What threads then make of what they were dealt.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(u32)]
pub enum Collective {
    WarpReduce,
    WarpScan,
    Ballot,
    Mirror,
    BlockReduce,
    BlockScan,
}

/// The width of [`Source::GridStride2d`].
const WIDTH: usize = 7;

/// Changes with each index, and with their order.
fn digest(before: u32, index: usize) -> u32 {
    (before.rotate_left(5) ^ index as u32).wrapping_mul(0x9E37_79B9).wrapping_add(1)
}

/// Each thread digests the indices from two sources, and then takes part in two collectives.
#[kernel]
#[expect(clippy::too_many_arguments, reason = "it mixes every view that deals")]
pub fn digest_dealing(
    (sources, collectives): ([Source; 2], [Collective; 2]),
    position: Position,
    thread: Thread,
    warp: Warp,
    block: Block,
    input: Items<u32>,
    mut items: ItemsMut<u32>,
    mut rows: RowsMut<u32>,
    mut packed: PackedMut<u32>,
    digests: Atomics<u32>,
) {
    let (mut own, len, add) = (0, input.len(), u32::wrapping_add);
    for source in sources {
        let mut take = |index| own = digest(own, index);
        match source {
            Source::GridStride => thread.grid_stride(len).for_each(take),
            Source::GridStride2d => {
                thread.grid_stride_2d(WIDTH, len / WIDTH).for_each(|(x, y)| take(y * WIDTH + x))
            }
            Source::ForEach => thread.for_each(&input, |i, _| take(i)),
            Source::ItemsMut => items.by_ref().for_each(|(i, _)| take(i)),
            Source::RowsMut => rows.by_ref().for_each(|(i, _)| take(i)),
            Source::PackedMut => packed.by_ref().for_each(|(i, _)| take(i)),
            Source::WarpGridStride => warp.grid_stride(len).for_each(take),
            Source::WarpStride => warp.stride(len).for_each(take),
            Source::BlockGridStride => block.grid_stride(len).for_each(take),
            Source::BlockStride => block.stride(len).for_each(take),
        }
    }
    for collective in collectives {
        let result = match collective {
            Collective::WarpReduce => warp.reduce(own, add),
            Collective::WarpScan => warp.inclusive_scan(own, add),
            Collective::Ballot => warp.ballot(own % 2 == 1),
            Collective::Mirror => warp.shuffle_from(own, warp.lanes() - 1 - warp.lane()),
            Collective::BlockReduce => block.reduce(own, add),
            Collective::BlockScan => block.inclusive_scan(own, add),
        };
        own = digest(own, result as usize);
    }
    digests[position.index()].store(own);
}

/// Each item goes out with the number of the thread that took it from its tile.
#[kernel]
pub fn name_takers(position: Position, input: Items<u32>, takers: Tiles<(u32, u32)>) {
    takers.filter_map(&input, |n| Some((n, position.index() as u32)));
}

#[kernel]
pub fn keep_odd_parts(input: Items<[u32; 16]>, output: OrderedTiles<u32>) {
    output.filter(input.as_flattened(), |n| n % 2 == 1);
}

#[kernel]
pub fn keep_odd_of_value(input: Value<[u32; 1000]>, output: OrderedTiles<u32>) {
    output.filter(&*input, |n| n % 2 == 1);
}
