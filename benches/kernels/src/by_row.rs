//! Kernels that go through whole rows.

#![allow(missing_docs, reason = "each is the benchmark that its name says")]

use warpvec_gpu::prelude::*;
use warpvec_gpu::{Contiguous, RowLayout};

#[kernel]
pub fn visit_balanced(rows: Balanced<u32>, chosen: Items<u32>, total: LastBlock<u64, u64>) {
    let mut sum = 0;
    rows.for_each(&chosen, |_, item| sum += u64::from(item));
    total.finish(sum, u64::wrapping_add, |sum, total| *total = sum);
}

#[kernel(instances(<Contiguous>, <Interleaved>))]
pub fn fill_own_row<L: RowLayout>(len: u32, rows: RowsMut<u32, L>) {
    for (_, mut row) in rows {
        (0..len).for_each(|item| _ = row.push(item));
    }
}

#[kernel(instances(<Contiguous>, <Interleaved>))]
pub fn sum_own_row<L: RowLayout>(rows: Rows<u32, L>, sums: ItemsMut<u32>) {
    for (row, sum) in sums {
        *sum = rows.row(row).sum();
    }
}
