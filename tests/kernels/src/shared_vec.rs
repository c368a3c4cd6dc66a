//! Building rows on the chip, by each team and in each way, and passing them on.

use warpvec_gpu::prelude::*;
use warpvec_gpu::{SharedVec, Team};

/// More than a warp sorts in its registers, and no power of two.
pub const CAPACITY: usize = 150;

#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(u32)]
pub enum Way {
    Push,
    PushThenSort,
    InsertSorted,
}

#[inline(always)]
fn fill<T: AnyBits + SortKey>(
    list: &mut SharedVec<impl Team, T, CAPACITY>,
    own: impl Iterator<Item = T>,
    way: Way,
) {
    for item in own {
        if way == Way::InsertSorted {
            list.insert_sorted(item);
        } else {
            let _ = list.push(item);
        }
    }
    if way == Way::PushThenSort {
        list.sort();
    }
}

#[kernel(instances(<u8>, <(f32, u32)>, <(f64, u32)>, <[u32; 9]>))]
pub fn copy_by_warps<T: AnyBits + SortKey>(
    warp: Warp,
    input: Packed<T>,
    way: Way,
    mut list: WarpVec<T, CAPACITY>,
    output: PackedPusher<T>,
) {
    for (index, row) in input.dealt_to(&warp) {
        fill(&mut list, warp.stride(row.len()).map(|k| row[k]), way);
        let _ = list.append_to_packed(&output, index);
    }
}

#[kernel(instances(<u8>, <(f32, u32)>, <(f64, u32)>, <[u32; 9]>))]
pub fn copy_by_blocks<T: AnyBits + SortKey>(
    block: Block,
    input: Packed<T>,
    way: Way,
    mut list: BlockVec<T, CAPACITY>,
    output: PackedPusher<T>,
) {
    for (index, row) in input.dealt_to(&block) {
        fill(&mut list, block.stride(row.len()).map(|k| row[k]), way);
        let _ = list.append_to_packed(&output, index);
    }
}

/// What became of a row's three copies. An index is `usize::MAX` if its run was refused.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Receipt {
    pub row: usize,
    pub in_vec: usize,
    pub in_row: usize,
    pub in_arena: Handle<u32>,
}

/// Appends each row of the input, sorted, to `vec`, to `arena`, and to the first of `rows`.
#[kernel]
pub fn append_everywhere(
    block: Block,
    input: Packed<u32>,
    mut list: BlockVec<u32, CAPACITY>,
    vec: Pusher<u32>,
    arena: Allocator<u32>,
    rows: RowPusher<u32>,
    receipts: Pusher<Receipt>,
) {
    for (index, row) in input.dealt_to(&block) {
        let own = || block.stride(row.len()).map(|k| row[k]);
        fill(&mut list, own(), Way::PushThenSort);
        let in_vec = list.append_to(&vec).unwrap_or(usize::MAX);
        fill(&mut list, own(), Way::PushThenSort);
        let in_arena = list.append_to_arena(&arena).unwrap_or_default();
        fill(&mut list, own(), Way::PushThenSort);
        let in_row = list.append_to_row(&rows, 0).unwrap_or(usize::MAX);
        if block.thread() == block.threads() - 1 {
            let _ = receipts.push(Receipt { row: index, in_vec, in_row, in_arena });
        }
    }
}

/// Offers `count` numbers to a vector of 4, from the greatest down, and fails unless it keeps the
/// least. Then it clears the vector, and appends one item.
#[kernel]
pub fn keep_least_then_clear(
    warp: Warp,
    count: usize,
    mut least: WarpVec<usize, 4>,
    output: Pusher<usize>,
) {
    warp.stride(count).for_each(|k| least.insert_sorted(count - 1 - k));
    let items = least.items();
    assert!(items.len() == count.min(4) && (0..items.len()).all(|k| items.get(k) == k));
    least.clear();
    if warp.lane() == 0 {
        assert_eq!(least.push(7), Ok(0));
    }
    let _ = least.append_to(&output);
}

#[kernel]
pub fn hold_much(warp: Warp, mut list: WarpVec<u64, 6000>, output: Pusher<u64>) {
    for _ in warp.grid_stride(1) {
        warp.stride(6000).for_each(|k| _ = list.push(5999 - k as u64));
        list.sort();
        let _ = list.append_to(&output);
    }
}
