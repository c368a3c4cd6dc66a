//! Finding the spheres that cut a sphere.
//!
//! Spheres whose radii share a binary exponent form a level, with cells twice its largest radius,
//! so one huge sphere does not coarsen the grid for the rest. Cells are hashed into buckets, so a far
//! outlier does not enlarge it. Cells that follow each other along x have buckets that do too.
//!
//! A sphere would span very many cells of a level far below its own, and so does not search there. The small spheres
//! find it instead, once, and it is given a list of them.

use core::ops::{ControlFlow, RangeInclusive};

use warpvec_gpu::prelude::*;

use crate::copies::unless_copy;
use crate::geometry::Sphere;

/// The binary exponents that a radius can have.
pub const EXPONENTS: usize = 2048;

/// Cells are numbered while an `f64` can count them. The last in each direction has no far side.
const LAST_CELL: f64 = (1_u64 << 52) as f64;

#[inline(always)]
fn exponent(radius: f64) -> usize {
    (radius.to_bits() >> 52) as usize % EXPONENTS
}

/// Whether a sphere of the `larger` radius leaves those of the `smaller` to find it.
#[inline(always)]
pub fn is_far_below(smaller: f64, larger: f64) -> bool {
    exponent(smaller) + 1 < exponent(larger)
}

/// The spheres of one size.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Level {
    /// Above zero.
    largest_radius: f64,
    cells_per_unit: f64,
}

impl Level {
    /// The level whose largest sphere has this radius.
    pub fn new(largest_radius: f64) -> Self {
        Self { largest_radius, cells_per_unit: 0.5 / largest_radius.max(f64::MIN_POSITIVE) }
    }

    #[inline(always)]
    fn cell(&self, coordinate: f64) -> i64 {
        (coordinate * self.cells_per_unit).floor().clamp(-LAST_CELL, LAST_CELL) as i64
    }

    /// The scaled coordinates, rounded down, that are in `cell`. To test for them takes fewer
    /// instructions than to find a coordinate's own cell.
    #[inline(always)]
    fn bounds(cell: i64) -> RangeInclusive<f64> {
        let cell = cell as f64;
        let low = if cell > -LAST_CELL { cell } else { f64::NEG_INFINITY };
        low..=if cell < LAST_CELL { cell } else { f64::INFINITY }
    }

    #[inline(always)]
    fn holds(&self, sphere: &Sphere) -> bool {
        exponent(sphere.radius) == exponent(self.largest_radius)
    }

    /// The bucket of a cell, among a power of two of them.
    #[inline(always)]
    fn bucket(&self, [x, y, z]: [i64; 3], buckets: u32) -> u32 {
        let mix = |seed: u64, value: u64| {
            (seed.rotate_left(29) ^ value).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        };
        let line = mix(mix(mix(0, self.largest_radius.to_bits()), y as u64), z as u64);
        ((mix(line, 0) >> 32) as u32).wrapping_add(x as u32) & (buckets - 1)
    }

    #[inline(always)]
    fn bucket_of(&self, sphere: &Sphere, buckets: u32) -> u32 {
        let [x, y, z] = sphere.centre.0;
        self.bucket([self.cell(x), self.cell(y), self.cell(z)], buckets)
    }
}

fn level_of<'a>(sphere: &Sphere, levels: &'a [Level]) -> Option<&'a Level> {
    levels.iter().find(|level| sphere.radius > 0.0 && level.holds(sphere))
}

/// Finds the largest radius of each exponent.
#[kernel]
pub fn survey_radii(thread: Thread, spheres: Items<Sphere>, largest: Atomics<f64>) {
    let mut known = 0.0;
    for radius in thread.grid_stride(spheres.len()).map(|i| spheres[i].radius) {
        // Most radii are of one exponent, and threads would queue for its one address.
        if radius > known || exponent(radius) != exponent(known) {
            known = largest[exponent(radius)].fetch_max(radius).max(radius);
        }
    }
}

/// Pairs each sphere's index with its bucket. Those that have no surface are spread over them all.
#[kernel]
pub fn bin_spheres(
    thread: Thread,
    spheres: Items<Sphere>,
    copies: BitSet,
    levels: Items<Level>,
    buckets: u32,
    pairs: Stage<(u32, u32)>,
) {
    for i in thread.grid_stride(spheres.len()) {
        let sphere = unless_copy(i, &spheres, &copies);
        let bucket = level_of(&sphere, &levels)
            .map_or(i as u32 % buckets, |level| level.bucket_of(&sphere, buckets));
        pairs.push((bucket, i as u32));
    }
}

warpvec_gpu::row_kernels!(
    /// Groups the indices of spheres by bucket.
    pub IndexRows: u32
);

/// Copies the spheres in the order of their buckets, and notes where each went. Of identical
/// spheres, all but the first get radius 0.
#[kernel]
pub fn gather_members(
    spheres: Items<Sphere>,
    copies: BitSet,
    buckets: Packed<u32>,
    members: ItemsMut<Sphere>,
    places: Atomics<u32>,
) {
    for (place, member) in members {
        let i = buckets.items()[place];
        *member = unless_copy(i as usize, &spheres, &copies);
        places[i as usize].store(place as u32);
    }
}

/// Pairs the place of each member with that of each one, far below it in size, that cuts it.
#[kernel]
pub fn pair_with_smaller(
    thread: Thread,
    levels: Items<Level>,
    buckets: Packed<u32>,
    members: Items<Sphere>,
    pairs: Stage<(u32, u32)>,
) {
    for place in thread.grid_stride(members.len()).filter(|&place| members[place].radius > 0.0) {
        let small = members[place];
        let far_above =
            levels.iter().take_while(|level| is_far_below(small.radius, level.largest_radius));
        let grid =
            Grid { levels: &levels[..far_above.count()], buckets: &buckets, members: &members };
        let _ = grid.for_each_run(&small, small.radius, |run| {
            for (k, large) in run.members.iter().enumerate() {
                if large.is_cut_by(&small) && run.owns(large) {
                    pairs.push(((run.start + k) as u32, place as u32));
                }
            }
            ControlFlow::Continue(())
        });
    }
}

/// The places of the members that cut the one at `place`, and that its own search leaves out. `smaller` has no rows
/// if no sphere is far below another.
#[inline(always)]
pub(crate) fn smaller_than<'a>(place: usize, smaller: &'a Packed<u32>) -> &'a [u32] {
    if place < smaller.rows() { &smaller[place] } else { &[] }
}

/// The grid, as the kernels that search it see it.
pub struct Grid<'a> {
    /// Each level that has a sphere, from the largest down.
    pub levels: &'a [Level],
    /// The input positions of each bucket's spheres, in order.
    pub buckets: &'a Packed<'a, u32>,
    /// The spheres, in the same order as those.
    pub members: &'a [Sphere],
}

/// Members that lie together, in cells of one level that follow each other along x.
pub struct Run<'a> {
    /// The place of the first among all the members.
    pub start: usize,
    /// Those of other cells that share the buckets are among them.
    pub members: &'a [Sphere],
    level: &'a Level,
    /// The cells' bounds along y and z.
    bounds: [RangeInclusive<f64>; 2],
}

impl Run<'_> {
    /// Whether one of the members is of these cells, so that no other run has it as its own.
    #[inline(always)]
    pub fn owns(&self, member: &Sphere) -> bool {
        let within = |axis: usize| {
            let cell = (member.centre.0[axis + 1] * self.level.cells_per_unit).floor();
            self.bounds[axis].contains(&cell)
        };
        self.level.holds(member) & within(0) & within(1)
    }
}

impl Grid<'_> {
    /// Calls `visit` with the place among the members of each sphere that cuts `sphere` and is not far
    /// below it, in the same order on every run, until it says to stop.
    #[inline(always)]
    pub fn for_each_neighbour(
        &self,
        sphere: &Sphere,
        mut visit: impl FnMut(usize, &Sphere) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.for_each_run(sphere, sphere.radius, |run| {
            for (k, &other) in run.members.iter().enumerate() {
                if sphere.is_cut_by(&other) && run.owns(&other) {
                    visit(run.start + k, &other)?;
                }
            }
            ControlFlow::Continue(())
        })
    }

    /// Calls `visit` with runs that hold every member whose surface comes within `margin` of the centre
    /// of `sphere`, or lies beyond it, until it says to stop. A margin below zero asks for the members
    /// that have the centre at least so deep inside them. The margin is at most the sphere's radius, and levels far
    /// below the sphere are left out.
    #[inline(always)]
    pub fn for_each_run(
        &self,
        sphere: &Sphere,
        margin: f64,
        mut visit: impl FnMut(Run) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let buckets = self.buckets.rows() as u32;
        for level in self.levels {
            if is_far_below(level.largest_radius, sphere.radius) {
                break;
            }
            // The factor covers the rounding in `is_cut_by` and `is_engulfed_by`.
            let reach = (margin + level.largest_radius) * (1.0 + 8.0 * f64::EPSILON);
            if reach < 0.0 {
                continue;
            }
            // The level is not far below the sphere, so these are a few cells.
            let span = |axis: usize| {
                let low = level.cell(sphere.centre.0[axis] - reach);
                (low, (level.cell(sphere.centre.0[axis] + reach) - low + 1) as u32)
            };
            let ((x, width), (y, height), (z, depth)) = (span(0), span(1), span(2));
            for z in (0..depth).map(|step| z + i64::from(step)) {
                for y in (0..height).map(|step| y + i64::from(step)) {
                    // Of very few buckets, none may come twice.
                    let (mut first, mut left) =
                        (level.bucket([x, y, z], buckets), width.min(buckets));
                    while left > 0 {
                        let run = left.min(buckets - first);
                        let start = self.buckets.range(first as usize).start;
                        let end = self.buckets.range((first + run - 1) as usize).end;
                        let (members, bounds) =
                            (&self.members[start..end], [Level::bounds(y), Level::bounds(z)]);
                        visit(Run { start, members, level, bounds })?;
                        (first, left) = (0, left - run);
                    }
                }
            }
        }
        ControlFlow::Continue(())
    }
}
