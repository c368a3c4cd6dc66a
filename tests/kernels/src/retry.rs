//! Kernels that would show a retry which was not exact.

use warpvec_gpu::prelude::*;

/// A second run that saw the first one's flags would push nothing.
#[kernel]
pub fn visit_once(
    flags: ItemsMut<bool>,
    all: Stage<u32>,
    few: Pusher<u32>,
    visits: Atomics<u32>,
    launches: LastBlock<u32, u32>,
    owned: RowsMut<u32>,
    packed: PackedMut<u32>,
    counts: Aggregator<u32, Sum<u32>>,
) {
    for (i, flag) in flags {
        if !core::mem::replace(flag, true) {
            all.push(i as u32);
            if i.is_multiple_of(100) {
                let _ = few.push(i as u32);
            }
            visits[0].fetch_add(1);
            let _ = counts.aggregate(0, Sum(1));
        }
    }
    owned.for_each(|(_, mut row)| row.iter_mut().for_each(|item| *item += 1));
    packed.for_each(|(_, row)| row.iter_mut().for_each(|item| *item += 1));
    launches.finish(1, u32::max, |one, launches| *launches += one);
}

/// Each container is offered only what the one before it took, so each retry uncovers a new need.
#[kernel]
pub fn chain_of_needs(
    thread: Thread,
    count: usize,
    vec: Pusher<u32>,
    rows: RowPusher<u32>,
    map: MapInserter<u32, u32>,
    arena: Allocator<u32>,
    last: Stage<u32>,
) {
    for i in thread.grid_stride(count) {
        let item = i as u32;
        if vec.push(item).is_ok()
            && rows.push(i % rows.rows(), item).is_ok()
            && map.insert(item, item + 1).is_ok()
            && arena.alloc_slice(&[item; 3]).is_ok()
        {
            last.push(item);
        }
    }
}

/// Stops at the first refusal, so each retry learns of only a little more need.
#[kernel]
pub fn push_until_refused(thread: Thread, count: usize, output: Pusher<u32>) {
    for i in thread.grid_stride(count) {
        if output.push(i as u32).is_err() {
            return;
        }
    }
}
