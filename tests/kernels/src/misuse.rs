//! Kernels that fail.

use warpvec_gpu::prelude::*;

#[kernel]
pub fn push_item_at(input: Items<u32>, index: usize, output: Pusher<u32>) {
    let _ = output.push(input[index]);
}

#[kernel]
pub fn panic_in_one_thread(position: Position, culprit: usize, output: Stage<u32>) {
    output.push(1);
    assert!(position.index() != culprit, "this thread gives up");
}

#[kernel]
pub fn push_through_handle(handle: Handle<u32>, arena: Arena<u32>, output: Pusher<u32>) {
    let _ = output.extend_from_slice(&arena[handle]);
}

/// Gives one item, and claims two.
struct Boastful(Option<u32>);

impl Iterator for Boastful {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.0.take()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (2, Some(2))
    }
}

impl ExactSizeIterator for Boastful {}

#[kernel]
pub fn expand_short_runs(input: Items<u32>, output: Tiles<u32>) {
    output.flat_map(&input, |item| Boastful(Some(item)));
}

#[kernel]
pub fn skip_tiles(position: Position, input: Items<[u64; 8]>, output: Tiles<[u64; 8]>) {
    if position.index() != 5 {
        output.filter(&input, |_| true);
    }
}

#[kernel]
pub fn skip_ordered(position: Position, input: Items<[u64; 8]>, output: OrderedTiles<[u64; 8]>) {
    if position.index() != 5 {
        output.filter(&input, |_| true);
    }
}

#[kernel]
pub fn disagree_on_input(
    position: Position,
    input: Items<[u64; 8]>,
    output: OrderedTiles<[u64; 8]>,
) {
    output.filter(&input[position.block()[0] as usize..], |_| true);
}

/// Each lane fills both vectors, but neighbours fill them in opposite orders.
#[kernel]
pub fn swap_tiles(
    position: Position,
    input: Items<[u64; 8]>,
    first: Tiles<[u64; 8]>,
    second: Tiles<[u64; 8]>,
) {
    let mut turns = [first, second];
    turns.swap(0, position.index() % 2);
    for output in turns {
        output.filter(&input, |_| true);
    }
}

#[kernel]
pub fn skip_last_block(position: Position, cell: LastBlock<u32, u32>) {
    if position.index() != 5 {
        cell.finish(1, |a, b| a + b, |sum, value| *value = sum);
    }
}

/// All but the first would hang a GPU, or give it wrong values.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(u32)]
pub enum Mistake {
    LaneSkipsWarp,
    WarpSkipsBlock,
    LanesCallInTwoPlaces,
    WarpsCallInTwoPlaces,
    WarpCallMeetsBlockCall,
}

#[kernel]
pub fn misuse_collective(warp: Warp, block: Block, mistake: Mistake, output: Pusher<u32>) {
    let (add, odd_lane, first_warp) = (|a, b| a + b, warp.lane() % 2 == 1, block.thread() < 32);
    let _ = output.push(match mistake {
        Mistake::LaneSkipsWarp if odd_lane => 0,
        Mistake::WarpSkipsBlock if first_warp => 0,
        Mistake::LanesCallInTwoPlaces | Mistake::WarpCallMeetsBlockCall if odd_lane => {
            warp.reduce(2, add)
        }
        Mistake::WarpsCallInTwoPlaces if first_warp => block.reduce(2, add),
        Mistake::LaneSkipsWarp | Mistake::LanesCallInTwoPlaces => warp.reduce(1, add),
        _ => block.reduce(1, add),
    });
}
