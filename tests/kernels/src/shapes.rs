//! Where threads stand, and which items they are dealt.

use warpvec_gpu::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Plain)]
#[repr(C)]
pub struct Place {
    pub index: usize,
    pub threads: usize,
    pub xyz: [usize; 3],
    pub in_block: [u32; 3],
    pub block: [u32; 3],
    pub block_shape: [u32; 3],
    pub grid_shape: [u32; 3],
}

#[kernel]
pub fn report_place(position: Position, places: Pusher<Place>) {
    let _ = places.push(Place {
        index: position.index(),
        threads: position.threads(),
        xyz: position.xyz(),
        in_block: position.in_block(),
        block: position.block(),
        block_shape: position.block_shape(),
        grid_shape: position.grid_shape(),
    });
}

#[kernel]
pub fn visit_by_position(position: Position, extent: [usize; 3], visits: Atomics<u32>) {
    let ([x, y, z], [width, height, depth]) = (position.xyz(), extent);
    if x < width && y < height && z < depth {
        visits[x + width * (y + height * z)].fetch_add(1);
    }
}

#[kernel]
pub fn visit_by_stride(thread: Thread, visits: Atomics<u32>) {
    thread.grid_stride(visits.len()).for_each(|i| _ = visits[i].fetch_add(1));
}

#[kernel]
pub fn visit_by_stride_2d(thread: Thread, width: usize, height: usize, visits: Atomics<u32>) {
    for (x, y) in thread.grid_stride_2d(width, height) {
        visits[x + width * y].fetch_add(1);
    }
}

#[kernel]
pub fn add_by_for_each(thread: Thread, input: Items<u32>, sums: Atomics<u32>) {
    thread.for_each(&input, |i, item| _ = sums[i].fetch_add(item));
}

#[kernel]
pub fn add_indices(items: ItemsMut<u32>) {
    items.for_each(|(i, item)| *item += i as u32);
}

#[kernel]
pub fn swap_zipped(left: ItemsMut<u32>, right: ItemsMut<u32>) {
    left.zip(right).for_each(|((_, a), (_, b))| core::mem::swap(a, b));
}
