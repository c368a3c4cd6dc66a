//! The items of a vector on the chip cannot be read once it has been cleared.

use warpvec_gpu::prelude::*;

#[kernel]
pub fn read_late(mut list: WarpVec<u32, 8>) {
    let items = list.items();
    list.clear();
    items.get(0);
}

fn main() {}
