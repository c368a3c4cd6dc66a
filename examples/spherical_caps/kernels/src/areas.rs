//! The kernels that measure exposed area, for a batch of the grid's members.
//!
//! A protein has about 1,500 list entries for each sphere, which is too many to send through device
//! memory at speed. So these kernels keep each circle's arcs on the chip, and store no vertex.

use core::f64::consts::PI;
use core::ops::ControlFlow;

use warpvec_gpu::prelude::*;

use crate::arcs::{Pole, for_each_exposed_arc};
use crate::geometry::{Cap, Sphere};
use crate::grid::{Grid, Level};

/// Areas on the unit sphere are summed in fixed point, where the order of the terms cannot matter.
const FIXED_ONE: f64 = (1_u64 << 56) as f64;

/// Lists the caps of each member from `first` on.
#[kernel(instances(<f32>, <f64>))]
pub fn cut_caps<R: Real>(
    levels: Items<Level>,
    buckets: Packed<u32>,
    members: Items<Sphere>,
    first: usize,
    caps: RowsMut<Cap<R>>,
) {
    let grid = Grid { levels: &levels, buckets: &buckets, members: &members };
    for (i, mut caps) in caps {
        let sphere = members[first + i];
        let is_hidden = sphere.radius == 0.0
            || grid
                .for_each_neighbour(&sphere, |_, other| {
                    match sphere.cap_from(other) {
                        Some(cap) if cap.is_everything() => return ControlFlow::Break(()),
                        Some(cap) => _ = caps.push(cap),
                        None => {}
                    }
                    ControlFlow::Continue(())
                })
                .is_break();
        if is_hidden {
            caps.clear();
            let _ = caps.push(Cap::everything());
        }
    }
}

/// Keeps the caps that lie inside no other, which in a protein is about half of them.
#[kernel(instances(<f32>, <f64>))]
pub fn drop_nested_caps<R: Real>(
    thread: Thread,
    caps: Rows<Cap<R>>,
    most_caps: usize,
    kept: RowPusher<Cap<R>>,
) {
    for (j, i) in thread.grid_stride_2d(most_caps, caps.rows()) {
        let caps = &caps[i];
        if let Some(cap) = caps.get(j)
            && !caps.iter().any(|other| cap.is_inside(other))
        {
            let _ = kept.push(
                i,
                caps[..j].iter().find_map(|earlier| cap.snapped_to(earlier)).unwrap_or(*cap),
            );
        }
    }
}

warpvec_gpu::row_kernels!(
    /// Sorts caps in single precision.
    pub SingleCapRows: Cap<f32>
);
warpvec_gpu::row_kernels!(
    /// Sorts caps in double precision.
    pub DoubleCapRows: Cap<f64>
);

/// Adds the terms of each circle's exposed arcs to its sphere's sum. With the largest caps first,
/// most circles are wholly covered after a few.
#[kernel(instances(<f32>, <f64>))]
pub fn sum_arcs<R: Real>(thread: Thread, caps: Rows<Cap<R>>, most_caps: usize, sums: Atomics<i64>) {
    for (j, i) in thread.grid_stride_2d(most_caps, caps.rows()) {
        let caps = &caps[i];
        if j < caps.len() {
            let pole = Pole::among(caps);
            for_each_exposed_arc(caps, j, |circle, from, to| {
                sums[i].fetch_add((pole.term(circle, from, to).to_f64() * FIXED_ONE) as i64);
            });
        }
    }
}

/// Turns each sum into an area, stores that by input position, and zeroes the sum for the next batch.
#[kernel(instances(<f32>, <f64>))]
pub fn store_areas<R: Real>(
    buckets: Packed<u32>,
    members: Items<Sphere>,
    first: usize,
    caps: Rows<Cap<R>>,
    sums: ItemsMut<i64>,
    areas: Atomics<f64>,
) {
    for (i, sum) in sums.filter(|&(i, _)| i < caps.rows()) {
        let whole = if Pole::among(&caps[i]).is_exposed { 4.0 * PI } else { 0.0 };
        let (area, radius) =
            (whole + core::mem::take(sum) as f64 / FIXED_ONE, members[first + i].radius);
        areas[buckets.items()[first + i] as usize]
            .store(area.clamp(0.0, 4.0 * PI) * radius * radius);
    }
}
