//! The kernels that build each circle's vertices in order, for a batch of the input's spheres.

use core::ops::ControlFlow;

use warpvec_gpu::prelude::*;

use crate::geometry::{Cap, Circle, Sphere};
use crate::grid::{Grid, Level};
use crate::vector::Vector;

/// A cap, and the neighbour that cut it. They sort by neighbour.
#[derive(Clone, Copy, Debug, PartialEq, Plain, SortKey)]
#[repr(C)]
pub struct Cut<R: Real> {
    /// The neighbour's input position.
    pub neighbour: u32,
    /// What it covers.
    pub cap: Cap<R>,
}

/// A point where two circles of one sphere cross.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Vertex<R> {
    /// On the unit sphere.
    pub point: Vector<R>,
    /// The input positions of the neighbours whose circles they are.
    pub neighbours: [u32; 2],
    /// Whether no third cap covers it.
    pub is_exposed: bool,
}

/// A vertex in a circle's list. They sort by angle.
#[derive(Clone, Copy, Debug, PartialEq, Plain, SortKey)]
#[repr(C)]
pub struct Crossing<R> {
    /// From 0 to below 2π, in the circle's frame.
    pub theta: R,
    /// The vertex's index in the pool.
    pub vertex: u32,
}

/// Lists the caps of each sphere from input position `first` on. One that is engulfed has none.
#[kernel(instances(<f32>, <f64>))]
pub fn list_cuts<R: Real>(
    levels: Items<Level>,
    buckets: Packed<u32>,
    members: Items<Sphere>,
    places: Items<u32>,
    first: usize,
    cuts: RowsMut<Cut<R>>,
) {
    let grid = Grid { levels: &levels, buckets: &buckets, members: &members };
    for (i, mut cuts) in cuts {
        let sphere = members[places[first + i] as usize];
        if sphere.radius == 0.0 {
            continue;
        }
        let search = grid.for_each_neighbour(&sphere, |place, other| {
            if sphere.is_engulfed_by(other) {
                return ControlFlow::Break(());
            }
            if let Some(cap) = sphere.cap_from(other) {
                let _ = cuts.insert_sorted(Cut { neighbour: buckets.items()[place], cap });
            }
            ControlFlow::Continue(())
        });
        if search.is_break() {
            cuts.clear();
        }
        for j in 1..cuts.len() {
            let cap = cuts[j].cap;
            cuts[j].cap =
                cuts[..j].iter().find_map(|earlier| cap.snapped_to(&earlier.cap)).unwrap_or(cap);
        }
    }
}

/// Pushes every crossing of two circles to `pool`, and inserts it in order into both their `lists`.
/// There is a list for each item of `cuts`.
#[kernel(instances(<f32>, <f64>))]
pub fn cross_circles<R: Real>(
    thread: Thread,
    cuts: Packed<Cut<R>>,
    most_caps: usize,
    pool: Pusher<Vertex<R>>,
    lists: SortedRows<Crossing<R>>,
) {
    for (j, sphere) in thread.grid_stride_2d(most_caps, cuts.rows()) {
        let (first_list, cuts) = (cuts.range(sphere).start, &cuts[sphere]);
        for k in j + 1..cuts.len() {
            let (circle, other) = (Circle::of(cuts[j].cap), Circle::of(cuts[k].cap));
            let (own, theirs) =
                (circle.covered_by(&other.cap, false), other.covered_by(&circle.cap, true));
            if !own.crosses {
                continue;
            }
            // Where one circle enters the other's cap, the other leaves this one's.
            for (here, there) in [(own.from, theirs.to), (own.to, theirs.from)] {
                let point = circle.point(here);
                let is_exposed = (0..cuts.len())
                    .all(|third| third == j || third == k || !cuts[third].cap.covers(point));
                // A full pool is the host's to deal with: it grows it, and runs this again.
                if let Ok(vertex) = pool.push(Vertex {
                    point,
                    neighbours: [cuts[j].neighbour, cuts[k].neighbour],
                    is_exposed,
                }) {
                    lists.insert_sorted(
                        first_list + j,
                        Crossing { theta: here.theta(), vertex: vertex as u32 },
                    );
                    lists.insert_sorted(
                        first_list + k,
                        Crossing { theta: there.theta(), vertex: vertex as u32 },
                    );
                }
            }
        }
    }
}

/// Counts the exposed vertices of `pool`.
#[kernel(instances(<f32>, <f64>))]
pub fn count_exposed<R: Real>(
    thread: Thread,
    pool: Items<Vertex<R>>,
    count: LastBlock<usize, usize>,
) {
    let own = thread.grid_stride(pool.len()).filter(|&i| pool[i].is_exposed).count();
    count.finish(own, |a, b| a + b, |all, count| *count = all);
}
