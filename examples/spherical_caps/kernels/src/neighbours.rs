//! The neighbours that cut a cap from each sphere, and those caps.

use core::ops::ControlFlow;

use warpvec_gpu::prelude::*;

use crate::geometry::{Cap, Sphere};
use crate::grid::{Grid, Level, smaller_than};

/// A sphere that cuts a cap from another. Larger caps sort first, so that the search for one that
/// covers a vertex ends early.
#[derive(Clone, Copy, Debug, PartialEq, Plain, SortKey)]
#[repr(C, align(8))]
pub struct Neighbour {
    /// About how far the cap's plane lies from the centre.
    pub distance: f32,
    /// Its position in the input.
    pub position: u32,
}

warpvec_gpu::row_kernels!(
    /// Sorts each sphere's neighbours.
    pub NeighbourRows: Neighbour
);

/// Lists the neighbours of each sphere from input position `first` on. One that is engulfed has none.
#[kernel(instances(<f32>, <f64>))]
pub fn list_neighbours<R: Real>(
    warp: Warp,
    levels: Items<Level>,
    buckets: Packed<u32>,
    members: Items<Sphere>,
    smaller: Packed<u32>,
    places: Items<u32>,
    first: usize,
    neighbours: RowPusher<Neighbour>,
) {
    let grid = Grid { levels: &levels, buckets: &buckets, members: &members };
    for i in warp.grid_stride(neighbours.rows()) {
        let own_place = places[first + i] as usize;
        let sphere = members[own_place];
        if sphere.radius == 0.0 || is_engulfed(&warp, &grid, &sphere) {
            continue;
        }
        let list = |place: usize, other: &Sphere| {
            let (distance, position) = (sphere.distance_to_plane(other), buckets.items()[place]);
            // Only a tiny cap can round to nothing.
            if distance < 0.999 * sphere.radius || sphere.cap_from::<R>(other).is_some() {
                let _ = neighbours.push(i, Neighbour { distance: distance as f32, position });
            }
        };
        let smaller = smaller_than(own_place, &smaller);
        warp.stride(smaller.len())
            .map(|k| smaller[k] as usize)
            .for_each(|place| list(place, &members[place]));
        let _ = grid.for_each_run(&sphere, sphere.radius, |run| {
            warp.stride(run.members.len()).for_each(|k| {
                let other = run.members[k];
                if sphere.is_cut_by(&other) & run.owns(&other) {
                    list(run.start + k, &other);
                }
            });
            warp.sync();
            ControlFlow::Continue(())
        });
    }
}

#[inline(always)]
fn is_engulfed(warp: &Warp, grid: &Grid, sphere: &Sphere) -> bool {
    let search = grid.for_each_run(sphere, -sphere.radius, |run| {
        let mut others = warp.stride(run.members.len()).map(|k| run.members[k]);
        let found = others.any(|other| sphere.is_cut_by(&other) && sphere.is_engulfed_by(&other));
        if warp.any(found) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    search.is_break()
}

/// The spheres by input position.
pub(crate) struct Spheres<'a> {
    pub members: &'a [Sphere],
    pub places: &'a [u32],
}

impl Spheres<'_> {
    #[inline(always)]
    fn get(&self, position: usize) -> Sphere {
        self.members[self.places[position] as usize]
    }

    /// What one of its listed neighbours covers of a sphere.
    #[inline(always)]
    pub fn cap<R: Real>(&self, sphere: usize, neighbour: Neighbour) -> Cap<R> {
        let cap = self.get(sphere).cap_from(&self.get(neighbour.position as usize));
        cap.expect("it was listed for its cap")
    }
}

/// Cap `j`, on the axis of the first earlier one from which only rounding parts it.
#[inline(always)]
pub(crate) fn snapped<R: Real>(j: usize, cap: impl Fn(usize) -> Cap<R>) -> Cap<R> {
    let own = cap(j);
    (0..j).find_map(|k| own.snapped_to(&cap(k))).unwrap_or(own)
}
