//! One job, done by each way to add to rows.

use warpvec_gpu::prelude::*;

use crate::append::Outcome;
use crate::elements::Padded;

warpvec_gpu::row_kernels!(pub NumberRows: u32);
warpvec_gpu::row_kernels!(pub CrossingRows: (f32, u32));
warpvec_gpu::row_kernels!(pub PaddedRows: Padded);

#[kernel(instances(<u32>, <(f32, u32)>, <Padded>))]
pub fn push_pairs<T: Plain>(thread: Thread, pairs: Items<(u32, T)>, rows: RowPusher<T>) {
    for i in thread.grid_stride(pairs.len()) {
        let _ = rows.push(pairs[i].0 as usize, pairs[i].1);
    }
}

#[kernel(instances(<u8>, <u32>, <f32>, <(f32, u32)>, <Padded>, <[u32; 9]>, <()>))]
pub fn insert_pairs<T: SortKey>(thread: Thread, pairs: Items<(u32, T)>, rows: SortedRows<T>) {
    for i in thread.grid_stride(pairs.len()) {
        rows.insert_sorted(pairs[i].0 as usize, pairs[i].1);
    }
}

/// Two arguments need settling, and a scope and a value stand among them.
#[kernel]
pub fn insert_into_both(
    wide: SortedRows<(f32, u32)>,
    thread: Thread,
    count: usize,
    narrow: SortedRows<u32>,
) {
    for n in thread.grid_stride(count).map(|i| (count - i) as u32) {
        wide.insert_sorted(0, (n as f32, n));
        narrow.insert_sorted(0, n);
    }
}

/// Each row's owner picks out its own items.
#[kernel(instances(<u32>, <(f32, u32)>, <Padded>))]
pub fn gather_pairs<T: SortKey>(pairs: Items<(u32, T)>, in_order: bool, rows: RowsMut<T>) {
    for (index, mut row) in rows {
        for &(_, item) in pairs.iter().filter(|pair| pair.0 as usize == index) {
            if in_order {
                let _ = row.insert_sorted(item);
            } else {
                let _ = row.push(item);
            }
        }
    }
}

#[kernel]
pub fn push_to_row_and_report(outcomes: ItemsMut<Outcome>, rows: RowPusher<u32>) {
    for (i, outcome) in outcomes {
        *outcome = Outcome::of(rows.push(i % rows.rows(), i as u32));
    }
}

#[kernel]
pub fn offer_to_own_row(
    item: u32,
    in_order: bool,
    rows: RowsMut<u32>,
    outcomes: ItemsMut<Outcome>,
) {
    for ((_, mut row), (_, outcome)) in rows.zip(outcomes) {
        *outcome = Outcome::of(if in_order {
            row.insert_sorted(item).map(|()| row.partition_point(|&held| held < item))
        } else {
            row.push(item)
        });
    }
}

#[kernel]
pub fn reverse_and_truncate(len: usize, rows: RowsMut<u32>) {
    for (_, mut row) in rows {
        row.reverse();
        if len == 0 { row.clear() } else { row.truncate(len) }
    }
}

#[kernel]
pub fn list_rows(thread: Thread, rows: Rows<u32>, pairs: Stage<(u32, u32)>) {
    for row in thread.grid_stride(rows.rows()) {
        rows[row].iter().for_each(|&item| pairs.push((row as u32, item)));
    }
}
