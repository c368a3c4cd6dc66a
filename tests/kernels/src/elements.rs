//! Items of awkward sizes and alignments, through every container.

use warpvec_gpu::prelude::*;

/// 24 bytes, of which 11 are padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Plain, SortKey)]
#[repr(C)]
pub struct Padded {
    pub small: u8,
    pub large: u64,
    pub middle: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Plain)]
#[repr(C, align(16))]
pub struct Aligned(pub [u32; 3]);

/// 560 bytes.
pub type Huge = [[u64; 7]; 10];

#[kernel(instances(<()>, <u8>, <[u8; 3]>, <[u32; 3]>, <Aligned>, <Padded>, <Huge>))]
pub fn copy_by_pushes<T: Plain>(
    thread: Thread,
    input: Items<T>,
    skip: usize,
    direct: Pusher<T>,
    staged: Stage<T>,
    rows: RowPusher<T>,
    map: MapInserter<u32, T>,
) {
    let input = &input[skip..];
    for i in thread.grid_stride(input.len()) {
        let _ = direct.push(input[i]);
        staged.push(input[i]);
        let _ = rows.push(i % rows.rows(), input[i]);
        let _ = map.insert(i as u32, input[i]);
    }
}

#[kernel(instances(<()>, <u8>, <[u8; 3]>, <[u32; 3]>, <Aligned>, <Padded>, <Huge>))]
pub fn copy_by_tiles<T: Plain>(
    input: Items<T>,
    skip: usize,
    tiled: Tiles<T>,
    ordered: OrderedTiles<T>,
) {
    tiled.filter(&input[skip..], |_| true);
    ordered.filter(&input[skip..], |_| true);
}

#[kernel(instances(<()>, <u8>, <[u8; 3]>, <[u32; 3]>, <Aligned>, <Padded>, <Huge>))]
pub fn copy_by_value<T: Plain>(before: u8, value: T, after: u8, output: ItemsMut<(u8, T, u8)>) {
    output.for_each(|(_, slot)| *slot = (before, value, after));
}
