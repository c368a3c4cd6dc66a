//! The kernels that lay a batch's lists end to end, for the host to read.

use warpvec_gpu::prelude::*;

use crate::neighbours::Neighbour;
use crate::vertices::Crossing;

/// Stands for the neighbour of a slot that has none.
pub const NOBODY: u32 = u32::MAX;

/// Gives the neighbour in each slot of `neighbours`, and the length of that slot's list.
#[kernel(instances(<f32>, <f64>))]
pub fn list_circles<R: Real>(
    neighbours: Rows<Neighbour>,
    slots_each: usize,
    lists: Rows<Crossing<R>>,
    circles: ItemsMut<(u32, u32)>,
) {
    for (slot, circle) in circles {
        let neighbour = neighbours[slot / slots_each].get(slot % slots_each);
        *circle =
            (neighbour.map_or(NOBODY, |neighbour| neighbour.position), lists[slot].len() as u32);
    }
}

/// Appends the lists, in their order.
#[kernel(instances(<f32>, <f64>))]
pub fn join_lists<R: Real>(lists: Rows<Crossing<R>>, crossings: OrderedTiles<Crossing<R>>) {
    crossings.flat_map_range(0..lists.rows(), |slot| lists[slot].iter().copied());
}
