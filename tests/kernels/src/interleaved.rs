//! Rows whose items take turns.

use warpvec_gpu::prelude::*;

pub type Item = (u32, u16, u32);

/// Each thread keeps `kept` items of its own row, and then pushes those that the pairs have for it.
#[kernel]
pub fn fill_own(pairs: Items<(u32, Item)>, kept: usize, rows: RowsMut<Item, Interleaved>) {
    for (index, mut row) in rows {
        row.truncate(kept);
        for &(_, item) in pairs.iter().filter(|pair| pair.0 as usize == index) {
            if let Ok(place) = row.push(item) {
                assert!(row.iter().len() == place + 1 && row.iter().nth(place) == Some(item));
            }
        }
    }
}

#[kernel]
pub fn fill_any(thread: Thread, pairs: Items<(u32, Item)>, rows: RowPusher<Item, Interleaved>) {
    thread.for_each(&pairs, |_, (row, item)| _ = rows.push(row as usize, item));
}

/// Lists every item after the first `skipped` of each of the first `count` rows, in order.
#[kernel]
pub fn list_items(
    rows: Rows<Item, Interleaved>,
    count: usize,
    skipped: usize,
    pairs: OrderedTiles<(u32, Item)>,
) {
    pairs.flat_map_range(0..count, |row| {
        rows.row(row).skip(skipped).map(move |item| (row as u32, item))
    });
}
