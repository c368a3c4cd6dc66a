//! Visiting the items of chosen rows.

use warpvec_gpu::prelude::*;

/// Lists each visit, with the thread that made it. The item `culprit` panics.
#[kernel]
pub fn list_visits(
    position: Position,
    packed: Balanced<u32>,
    rows: Items<u32>,
    culprit: u32,
    visits: Stage<(u32, u32, u32)>,
) {
    packed.for_each(&rows, |row, item| {
        assert!(item != culprit, "this one is wrong");
        visits.push((row as u32, item, position.index() as u32));
    });
}

/// The same for a launch that the library shapes, and items of an odd size.
#[kernel]
pub fn sum_visits(packed: Balanced<[u8; 3]>, rows: Items<u32>, sums: Atomics<u32>) {
    packed.for_each(&rows, |row, item| _ = sums[row].fetch_add(item[2].into()));
}

/// The thread `absent` makes no call, and the block `short` leaves out a row.
#[kernel]
pub fn visit_wrongly(
    position: Position,
    packed: Balanced<u32>,
    rows: Items<u32>,
    absent: usize,
    short: usize,
) {
    if position.index() != absent {
        packed.for_each(&rows[usize::from(position.index() / 32 == short)..], |_, _| {});
    }
}
