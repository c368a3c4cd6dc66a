//! The vertices of spheres that have more caps than the chip has room for.
//!
//! Their caps and lists stay in device memory, so there is no limit but that. The results are those
//! that [`cross_circles`](crate::vertices::cross_circles) would give.

use warpvec_gpu::prelude::*;

use crate::geometry::{Cap, Circle, Sphere};
use crate::neighbours::{Neighbour, Spheres, snapped};
use crate::vertices::{Crossing, MOST_CAPS, VertexPair};

/// Lists the caps of each crowded sphere, from input position `first` on. The others get none.
#[kernel(instances(<f32>, <f64>))]
pub fn cut_crowded<R: Real>(
    members: Items<Sphere>,
    places: Items<u32>,
    first: usize,
    neighbours: Rows<Neighbour>,
    caps: RowsMut<Cap<R>>,
) {
    let spheres = Spheres { members: &members, places: &places };
    for (i, mut caps) in caps.filter(|&(i, _)| neighbours[i].len() > MOST_CAPS) {
        for &neighbour in &neighbours[i] {
            let _ = caps.push(spheres.cap(first + i, neighbour));
        }
        for j in (0..caps.len()).rev() {
            caps[j] = snapped(j, |j| caps[j]);
        }
    }
}

/// Pushes the vertices of every two `caps` whose circles cross to `pool`, and inserts them in order
/// into both their lists. Each sphere has `lists_each` rows of `lists`.
#[kernel(instances(<f32>, <f64>))]
pub fn cross_crowded<R: Real>(
    thread: Thread,
    neighbours: Rows<Neighbour>,
    caps: Rows<Cap<R>>,
    lists_each: usize,
    pool: Pusher<VertexPair<R>>,
    lists: SortedRows<Crossing<R>>,
) {
    for (j, i) in thread.grid_stride_2d(lists_each, caps.rows()) {
        let caps = &caps[i];
        let padded = |j: usize| caps.get(j).copied().unwrap_or(Cap::EMPTY);
        for k in (j + 1..caps.len()).filter(|&k| caps[j].crosses(&caps[k], false)) {
            // A full pool is the host's to deal with: it grows it, and runs this again.
            let Ok(pair) = pool.push(VertexPair::of([j, k], &neighbours[i], padded)) else {
                continue;
            };
            for (own, other) in [(j, k), (k, j)] {
                for crossing in
                    Crossing::both(&Circle::of(caps[own]), &caps[other], other < own, pair)
                {
                    lists.insert_sorted(i * lists_each + own, crossing);
                }
            }
        }
    }
}
