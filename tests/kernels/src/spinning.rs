//! Threads that wait for others in loops of their own.

use warpvec_gpu::prelude::*;

/// Each block's first warp waits for its last thread.
#[kernel]
pub fn await_the_last_thread(position: Position, flags: Atomics<u32>, seen: Pusher<u32>) {
    let (flag, thread) = (&flags[position.block()[0] as usize], position.in_block()[0]);
    if thread + 1 == position.block_shape()[0] {
        flag.store(7);
    } else if thread < 32 {
        while flag.load() == 0 {}
        let _ = seen.push(flag.load());
    }
}

/// Every thread waits for all the others, several times over, and there is no `Block`.
#[kernel]
pub fn meet_by_threads(position: Position, rounds: u32, arrived: Atomics<u32>) {
    for round in 1..=rounds {
        arrived[0].fetch_add(1);
        while arrived[0].load() < round * position.threads() as u32 {}
    }
}

/// The usual barrier for a grid.
#[kernel]
pub fn meet_by_blocks(position: Position, block: Block, rounds: u32, arrived: Atomics<u32>) {
    for round in 1..=rounds {
        block.sync();
        if block.thread() == 0 {
            arrived[0].fetch_add(1);
            while arrived[0].fetch_add(0) < round * position.grid_shape()[0] {}
        }
        block.sync();
    }
}

/// The first thread goes round and round the flags of all the others.
#[kernel]
pub fn await_all_flags(position: Position, flags: Atomics<u32>) {
    flags[position.index()].store(1);
    while position.index() == 0
        && flags.iter().map(|flag| flag.load()).sum::<u32>() < flags.len() as u32
    {}
}

/// Looks like a wait, and is none.
#[kernel]
pub fn look_often(looks: u32, bound: Atomics<u32>) {
    if (0..looks).all(|_| bound[0].load() == 0) {
        bound[1].fetch_add(1);
    }
}
