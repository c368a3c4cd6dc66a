//! Reading and changing packed rows.

use warpvec_gpu::prelude::*;

use crate::append::Fan;

#[kernel]
pub fn count_outputs(fan: Fan, lens: ItemsMut<u32>) {
    lens.for_each(|(i, len)| *len = fan.outputs(i as u32).len() as u32);
}

#[kernel]
pub fn add_outputs(fan: Fan, rows: PackedMut<u32>) {
    for (i, row) in rows {
        row.iter_mut().zip(fan.outputs(i as u32)).for_each(|(slot, item)| *slot += item);
    }
}

/// Adding shows an item that is dealt twice, which assigning would hide.
#[kernel]
pub fn add_places(items: PackedItemsMut<u32>) {
    items.for_each(|(row, index, item)| *item += (row * 1000 + index + 1) as u32);
}

#[kernel]
pub fn list_packed(
    thread: Thread,
    packed: Packed<u32>,
    by_row: Pusher<(u32, u32)>,
    by_range: Pusher<(u32, u32)>,
) {
    for row in thread.grid_stride(packed.rows()) {
        for (&item, index) in packed[row].iter().zip(packed.range(row)) {
            let _ = by_row.push((row as u32, item));
            let _ = by_range.push((row as u32, packed.items()[index]));
        }
    }
}

#[kernel]
pub fn add_rotated_columns(input: Packed<u32>, output: ColumnsMut<u32, 3>) {
    for (column, [a, b, c]) in output {
        let [x, y, z] = input.column(column);
        (*a, *b, *c) = (*a + y, *b + z, *c + x);
    }
}

#[kernel(instances(<u8>, <u32>, <crate::elements::Padded>))]
pub fn push_to_packed<T: Plain>(thread: Thread, pairs: Items<(u32, T)>, rows: PackedPusher<T>) {
    for i in thread.grid_stride(pairs.len()) {
        let _ = rows.push(pairs[i].0 as usize, pairs[i].1);
    }
}

/// Copies what is stored, whether or not the rows have overflowed.
#[kernel]
pub fn copy_stored(thread: Thread, rows: Packed<u32>, output: Pusher<(u32, u32)>) {
    for row in thread.grid_stride(rows.rows()) {
        assert!(rows.range(row).end <= rows.items().len());
        rows[row].iter().for_each(|&item| _ = output.push((row as u32, item)));
    }
}
