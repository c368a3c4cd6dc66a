//! Appends from lanes that do different things.

use warpvec_gpu::prelude::*;

use crate::append::{Fan, scramble};

#[kernel]
pub fn split_by_lane(
    position: Position,
    even_direct: Pusher<u32>,
    odd_direct: Pusher<u32>,
    even_staged: Stage<u32>,
    odd_staged: Stage<u32>,
    even_rows: RowPusher<u32>,
    odd_rows: RowPusher<u32>,
    even_map: MapInserter<u32, u32>,
    odd_map: MapInserter<u32, u32>,
) {
    let id = position.index() as u32;
    let (direct, staged, rows, map) = if id.is_multiple_of(2) {
        (even_direct, even_staged, even_rows, even_map)
    } else {
        (odd_direct, odd_staged, odd_rows, odd_map)
    };
    let _ = direct.push(id);
    let _ = direct.extend_from_slice(&[id, id]);
    // Enough to flush a stage on the way.
    for _ in 0..STAGED_COPIES {
        staged.push(id);
    }
    let _ = rows.push(0, id);
    let _ = map.insert(id, id);
}

pub const STAGED_COPIES: usize = 30;

/// The outputs of a thread: none if it leaves at once, and otherwise those before it leaves.
pub fn outputs_before_leaving(id: u32, fan: Fan) -> impl Iterator<Item = u32> {
    fan.outputs(id).take_while(move |&item| !id.is_multiple_of(5) && !leaves_at(item))
}

#[inline(always)]
fn leaves_at(item: u32) -> bool {
    scramble(item).is_multiple_of(23)
}

#[kernel]
pub fn push_until_leaving(
    position: Position,
    fan: Fan,
    direct: Pusher<u32>,
    staged: Stage<u32>,
    rows: RowPusher<u32>,
    counts: SharedAggregator<u32, Sum<u32>>,
) {
    let id = position.index() as u32;
    if id.is_multiple_of(5) {
        return;
    }
    for item in fan.outputs(id) {
        if leaves_at(item) {
            return;
        }
        let _ = direct.push(item);
        staged.push(item);
        let _ = rows.push(item as usize % rows.rows(), item);
        counts.aggregate(item % 7, Sum(1));
    }
}

#[inline(always)]
pub fn takes_first_arm(id: usize) -> bool {
    scramble(id as u32).is_multiple_of(3)
}

/// Each thread posts a number, and then fetches that of its mirror image in the block. A compiler
/// is tempted to join the two branches, and to copy the barrier into both arms.
#[kernel]
pub fn barrier_between_branches(
    position: Position,
    block: Block,
    posts: Atomics<u32>,
    first_arm: Pusher<(u32, u32)>,
    second_arm: Stage<(u32, u32)>,
) {
    let id = position.index();
    let mirror = id - block.thread() as usize + (block.threads() - 1 - block.thread()) as usize;
    let condition = takes_first_arm(id);
    if condition {
        posts[id].store(id as u32 + 1);
    } else {
        posts[id].fetch_add(id as u32 + 1);
    }
    // SAFETY: every thread comes here.
    unsafe { block.barrier() };
    if condition {
        let _ = first_arm.push((id as u32, posts[mirror].load()));
    } else {
        second_arm.push((id as u32, posts[mirror].fetch_add(0)));
    }
}

#[kernel]
pub fn reduce_between_branches(
    position: Position,
    block: Block,
    first_arm: Pusher<(u32, u32)>,
    second_arm: Stage<(u32, u32)>,
    before: Pusher<u32>,
) {
    let id = position.index();
    let condition = takes_first_arm(id);
    let own = if condition { u32::from(before.push(id as u32).is_ok()) } else { 0 };
    let count = block.reduce(own, |a, b| a + b);
    if condition {
        let _ = first_arm.push((id as u32, count));
    } else {
        second_arm.push((id as u32, count));
    }
}
