//! Finding the spheres that cut a sphere.
//!
//! Spheres whose radii share a binary exponent form a level, with cells twice its largest radius,
//! so one huge sphere does not coarsen the grid for the rest. Cells are hashed into buckets, so a far
//! outlier does not enlarge it. Cells that follow each other along x have buckets that do too.

use core::ops::ControlFlow;

use warpvec_gpu::prelude::*;

use crate::geometry::Sphere;

/// The binary exponents that a radius can have.
pub const EXPONENTS: usize = 2048;

/// Cells are numbered while an `f64` can count them. The last in each direction has no far side.
const LAST_CELL: f64 = (1_u64 << 52) as f64;

#[inline(always)]
fn exponent(radius: f64) -> usize {
    (radius.to_bits() >> 52) as usize % EXPONENTS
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

    /// Whether `coordinate` is in `cell`, in fewer instructions than finding its own.
    #[inline(always)]
    fn test_for(&self, cell: i64) -> impl Fn(f64) -> bool {
        let (cell, scale) = (cell as f64, self.cells_per_unit);
        let low = if cell > -LAST_CELL { cell } else { f64::NEG_INFINITY };
        let high = if cell < LAST_CELL { cell } else { f64::INFINITY };
        move |coordinate| (low..=high).contains(&(coordinate * scale).floor())
    }

    #[inline(always)]
    fn holds(&self, sphere: &Sphere) -> bool {
        exponent(sphere.radius) == exponent(self.largest_radius)
    }

    /// The bucket of a cell, among a power of two of them.
    #[inline(always)]
    fn bucket(&self, [x, y, z]: [i64; 3], buckets: usize) -> usize {
        let mix = |seed: u64, value: u64| {
            (seed.rotate_left(29) ^ value).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        };
        let line = mix(mix(mix(0, self.largest_radius.to_bits()), y as u64), z as u64);
        (mix(line, 0) >> 32).wrapping_add(x as u64) as usize & (buckets - 1)
    }

    #[inline(always)]
    fn bucket_of(&self, sphere: &Sphere, buckets: usize) -> usize {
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

/// Pairs each sphere's index with its bucket.
#[kernel]
pub fn bin_spheres(
    thread: Thread,
    spheres: Items<Sphere>,
    levels: Items<Level>,
    buckets: usize,
    pairs: Stage<(u32, u32)>,
) {
    for i in thread.grid_stride(spheres.len()) {
        let bucket = level_of(&spheres[i], &levels)
            .map_or(i % buckets, |level| level.bucket_of(&spheres[i], buckets));
        pairs.push((bucket as u32, i as u32));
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
    levels: Items<Level>,
    buckets: Packed<u32>,
    members: ItemsMut<Sphere>,
    places: Atomics<u32>,
) {
    for (place, member) in members {
        let i = buckets.items()[place];
        *member = spheres[i as usize];
        places[i as usize].store(place as u32);
        if let Some(level) = level_of(member, &levels) {
            let mut earlier =
                buckets[level.bucket_of(member, buckets.rows())].iter().take_while(|&&j| j < i);
            if earlier.any(|&j| spheres[j as usize] == *member) {
                member.radius = 0.0;
            }
        }
    }
}

/// The grid, as the kernels that search it see it.
pub struct Grid<'a> {
    /// Each level that has a sphere.
    pub levels: &'a [Level],
    /// The input positions of each bucket's spheres, in order.
    pub buckets: &'a Packed<'a, u32>,
    /// The spheres, in the same order as those.
    pub members: &'a [Sphere],
}

impl Grid<'_> {
    /// Calls `visit` with the place among the members of each sphere that cuts `sphere`, in the same
    /// order on every run, until it says to stop.
    #[inline(always)]
    pub fn for_each_neighbour(
        &self,
        sphere: &Sphere,
        mut visit: impl FnMut(usize, &Sphere) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let buckets = self.buckets.rows();
        for level in self.levels {
            // The margin covers the rounding in `is_cut_by`.
            let reach = (sphere.radius + level.largest_radius) * (1.0 + 8.0 * f64::EPSILON);
            let span = |axis: usize| {
                let low = level.cell(sphere.centre.0[axis] - reach);
                (low, (level.cell(sphere.centre.0[axis] + reach) - low + 1) as usize)
            };
            let ((x, mut width), (y, mut height), (z, mut depth)) = (span(0), span(1), span(2));
            // A sphere that spans more cells than there are buckets goes once through them all.
            let takes_all = width as f64 * height as f64 * depth as f64 > buckets as f64;
            if takes_all {
                (width, height, depth) = (buckets, 1, 1);
            }
            for z in z..z + depth as i64 {
                for y in y..y + height as i64 {
                    // Other cells share these buckets, and must not give a neighbour twice.
                    let (has_y, has_z) = (level.test_for(y), level.test_for(z));
                    let is_here = |other: &Sphere| {
                        level.holds(other)
                            & (takes_all | (has_y(other.centre.0[1]) & has_z(other.centre.0[2])))
                    };
                    let (mut first, mut left) = (level.bucket([x, y, z], buckets), width);
                    while left > 0 {
                        let run = left.min(buckets - first);
                        let start = self.buckets.range(first).start;
                        let members = &self.members[start..self.buckets.range(first + run - 1).end];
                        for (k, &other) in members.iter().enumerate() {
                            if sphere.is_cut_by(&other) && is_here(&other) {
                                visit(start + k, &other)?;
                            }
                        }
                        (first, left) = (0, left - run);
                    }
                }
            }
        }
        ControlFlow::Continue(())
    }
}
