//! Arrays in shared memory.

use warpvec_gpu::prelude::*;

/// Each block reverses the whole input through an array that others stand around, and checks that
/// they all begin as zero and stay apart.
#[kernel(instances(<u8>, <[u8; 3]>, <u16>, <f32>, <(f64, u32)>, <[u32; 3]>, <[u64; 40]>))]
pub fn reverse<T: AnyBits + SortKey>(
    block: Block,
    before: SharedArray<u8, 5>,
    input: Items<T>,
    tile: SharedSlice<T>,
    after: SharedArray<u32, 3>,
    output: Pusher<T>,
) {
    assert!((0..5).all(|i| before.get(i) == 0) && (0..3).all(|i| after.get(i) == 0));
    block.sync();
    for i in block.stride(tile.len()) {
        tile.set(i, input[i]);
    }
    block.stride(5).for_each(|i| before.set(i, !0));
    block.stride(3).for_each(|i| after.set(i, !0));
    block.sync();
    let _ = output.extend_together(&block, tile.len(), |i| tile.get(tile.len() - 1 - i));
}

/// One block applies each atomic operation to a word of its own, with every item of the input.
#[kernel(instances(<u32>, <i64>))]
pub fn combine<T: warpvec_gpu::Integer>(
    block: Block,
    input: Items<T>,
    words: SharedArray<T, 8>,
    results: Atomics<T>,
) {
    block.stride(8).for_each(|k| words.set(k, results[k].load()));
    block.sync();
    for item in block.stride(input.len()).map(|i| input[i]) {
        words.fetch_add(0, item);
        words.fetch_min(1, item);
        words.fetch_max(2, item);
        words.fetch_or(3, item);
        words.fetch_and(4, item);
        words.fetch_xor(5, item);
        // Each item comes out again, but for the one that stays.
        results[8].fetch_add(words.swap(6, item));
        let mut seen = item;
        while let Err(now) =
            words.compare_exchange(7, seen, if item.precedes(&seen) { item } else { seen })
        {
            seen = now;
        }
    }
    block.sync();
    block.stride(8).for_each(|k| results[k].store(words.get(k)));
}

#[kernel(instances(<f32>, <f64>))]
pub fn sum_and_bound<R: Real + warpvec_gpu::Number>(
    block: Block,
    input: Items<R>,
    words: SharedArray<R, 3>,
    results: Atomics<R>,
) {
    for item in block.stride(input.len()).map(|i| input[i]) {
        words.fetch_add(0, item);
        words.fetch_min(1, item);
        words.fetch_max(2, item);
    }
    block.sync();
    block.stride(3).for_each(|k| results[k].store(words.get(k)));
}

#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(u32)]
pub enum Touch {
    Read,
    Write,
    Add,
}

#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(u32)]
pub enum Between {
    Nothing,
    WarpSync,
    BlockSync,
}

/// The line of the first arm below. The others follow it.
pub const LINE_OF_TOUCHES: u32 = line!() + 4;

fn touch(array: &SharedSlice<u32>, how: Touch) {
    match how {
        Touch::Read => _ = array.get(2),
        Touch::Write => array.set(2, 1),
        Touch::Add => _ = array.fetch_add(2, 1),
    }
}

/// Thread 0 and then thread `second` touch one item.
#[kernel]
pub fn touch_in_turn(
    warp: Warp,
    block: Block,
    array: SharedArray<u32, 4>,
    touches: [Touch; 2],
    between: Between,
    second: u32,
) {
    if block.thread() == 0 {
        touch(&array, touches[0]);
    }
    match between {
        Between::Nothing => {}
        Between::WarpSync => warp.sync(),
        Between::BlockSync => block.sync(),
    }
    if block.thread() == second {
        touch(&array, touches[1]);
    }
}

#[kernel]
pub fn read_at(array: SharedSlice<u32>, index: usize) {
    array.get(index);
}
