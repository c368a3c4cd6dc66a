//! The kernels that measure exposed area, for a batch of the grid's members.
//!
//! A protein has about 1,500 list entries for each sphere, which is too many to send through device
//! memory at speed. So these kernels keep each circle's arcs on the chip, and store no vertex.

use core::f64::consts::PI;
use core::ops::ControlFlow;

use warpvec_gpu::prelude::*;

use crate::arcs::{Pole, for_each_exposed_arc};
use crate::geometry::{Cap, Circle, Sphere};
use crate::grid::{Grid, Level, smaller_than};
use crate::screen::is_surely_covered;

/// Areas on the unit sphere are summed in fixed point, where the order of the terms cannot matter.
const FIXED_ONE: f64 = (1_u64 << 56) as f64;

/// Lists the places of the neighbours of each member from `first` on. One that is engulfed has only
/// the neighbour that engulfs it.
#[kernel]
pub fn find_neighbours(
    levels: Items<Level>,
    buckets: Packed<u32>,
    members: Items<Sphere>,
    smaller: Packed<u32>,
    first: usize,
    neighbours: RowsMut<u32>,
) {
    let grid = Grid { levels: &levels, buckets: &buckets, members: &members };
    for (i, mut neighbours) in neighbours {
        let sphere = members[first + i];
        if sphere.radius > 0.0 {
            let search = grid.for_each_neighbour(&sphere, |place, other| {
                let is_engulfed = sphere.is_engulfed_by(other);
                if is_engulfed {
                    neighbours.clear();
                }
                let _ = neighbours.push(place as u32);
                if is_engulfed { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            if search.is_continue() {
                smaller_than(first + i, &smaller)
                    .iter()
                    .for_each(|&place| _ = neighbours.push(place));
            }
        }
    }
}

/// Makes a cap of each neighbour.
#[kernel(instances(<f32>, <f64>))]
pub fn cut_caps<R: Real>(
    thread: Thread,
    members: Items<Sphere>,
    first: usize,
    neighbours: Rows<u32>,
    most_caps: usize,
    caps: RowPusher<Cap<R>>,
) {
    for (j, i) in thread.grid_stride_2d(most_caps, neighbours.rows()) {
        if let Some(&place) = neighbours[i].get(j)
            && let Some(cap) = members[first + i].cap_from(&members[place as usize])
        {
            let _ = caps.push(i, cap);
        }
    }
}

/// How a cap stands to the others of its sphere.
struct Standing<R> {
    cap: Cap<R>,
    is_nested: bool,
    /// The caps whose axis is nearly its own, itself among them.
    aligned: u32,
}

impl<R: Real> Standing<R> {
    #[inline(always)]
    fn of(cap: Cap<R>) -> Self {
        Self { cap, is_nested: false, aligned: 0 }
    }

    #[inline(always)]
    fn compare(&mut self, other: &Cap<R>) {
        self.is_nested |= self.cap.is_inside(other);
        self.aligned += u32::from(self.cap.is_aligned_with(other));
    }

    /// The cap, snapped to any axis that it nearly shares, unless it is nested.
    #[inline(always)]
    fn outer_cap(&self, caps: &[Cap<R>]) -> Option<Cap<R>> {
        let mut cap = self.cap;
        if self.aligned > 1 && !self.is_nested {
            // Taking the first in sorted order makes the result independent of the row's.
            let choices = caps.iter().filter(|other| cap.snapped_to(other).is_some());
            cap = choices
                .min_by(|a, b| a.key_cmp(b))
                .and_then(|first| cap.snapped_to(first))
                .unwrap_or(cap);
        }
        (!self.is_nested).then_some(cap)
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
    // A thread takes two caps, so that one pass of a warp does for most spheres. With no early exit,
    // its lanes stay together and share each load.
    for (pair, i) in thread.grid_stride_2d(most_caps.div_ceil(2), caps.rows()) {
        let caps = &caps[i];
        let Some(&first) = caps.get(2 * pair) else { continue };
        let second = caps.get(2 * pair + 1);
        let (mut a, mut b) = (Standing::of(first), Standing::of(*second.unwrap_or(&first)));
        for &other in caps {
            a.compare(&other);
            b.compare(&other);
        }
        if let Some(cap) = a.outer_cap(caps) {
            let _ = kept.push(i, cap);
        }
        if let Some(cap) = second.and_then(|_| b.outer_cap(caps)) {
            let _ = kept.push(i, cap);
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

/// Lists the sphere and the place in its row of each circle that may have an exposed arc. With the
/// largest caps first, most are found to be covered after a few.
#[kernel(instances(<f32>, <f64>))]
pub fn screen_circles<R: Real>(
    thread: Thread,
    caps: Rows<Cap<R>>,
    most_caps: usize,
    open: Pusher<(u32, u32)>,
) {
    for (j, i) in thread.grid_stride_2d(most_caps, caps.rows()) {
        if caps[i].get(j).is_some_and(|&cap| !is_surely_covered(cap, &caps[i])) {
            let _ = open.push((i as u32, j as u32));
        }
    }
}

/// Adds the terms of those circles' exposed arcs to their spheres' sums.
#[kernel(instances(<f32>, <f64>))]
pub fn sum_arcs<R: Real>(
    thread: Thread,
    caps: Rows<Cap<R>>,
    open: Items<(u32, u32)>,
    sums: Atomics<i64>,
) {
    for k in thread.grid_stride(open.len()) {
        let (i, j) = (open[k].0 as usize, open[k].1 as usize);
        for_each_exposed_arc(&caps[i], j, |arc| {
            let term = Pole::among(&caps[i]).term(&Circle::of(caps[i][j]), arc);
            sums[i].fetch_add((term.to_f64() * FIXED_ONE) as i64);
        });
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
