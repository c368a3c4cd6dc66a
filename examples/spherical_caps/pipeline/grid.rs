//! Building the cell grid.

use caps_kernels::geometry::Sphere;
use caps_kernels::grid::{EXPONENTS, IndexRows, Level, bin_spheres, gather_members, survey_radii};
use warpvec::{Device, DevicePacked, DeviceVec, Kernels, Result, over};

/// A grid for a fixed number of spheres. Its memory is kept from one `fill` to the next.
pub struct Grid {
    pub levels: DeviceVec<Level>,
    /// The input positions of each bucket's spheres.
    pub buckets: DevicePacked<u32>,
    /// The spheres in the order of their buckets, so that neighbours lie together in memory.
    pub members: DeviceVec<Sphere>,
    /// For each input position, its place among the members.
    pub places: DeviceVec<u32>,
    largest_radii: DeviceVec<f64>,
    pairs: DeviceVec<(u32, u32)>,
}

impl Grid {
    pub fn for_spheres(count: usize, device: &Device) -> Result<Self> {
        Ok(Self {
            levels: DeviceVec::with_capacity_in(EXPONENTS, device)?,
            buckets: DevicePacked::with_rows_in(count.next_power_of_two(), device)?,
            members: DeviceVec::filled_in(count, Sphere::default(), device)?,
            places: DeviceVec::filled_in(count, 0, device)?,
            largest_radii: DeviceVec::with_capacity_in(EXPONENTS, device)?,
            pairs: DeviceVec::with_capacity_in(count, device)?,
        })
    }

    pub fn spheres(&self) -> usize {
        self.members.capacity()
    }

    pub fn fill(&mut self, kernels: &Kernels, spheres: &DeviceVec<Sphere>) -> Result<()> {
        self.largest_radii.clear()?;
        self.largest_radii.resize(EXPONENTS, 0.0)?;
        kernels.launch(
            survey_radii,
            over(self.spheres().div_ceil(64)),
            (spheres, &mut self.largest_radii),
        )?;
        let radii = self.largest_radii.to_vec()?.into_iter().filter(|&radius| radius > 0.0);
        // The largest first, so that a sphere which is engulfed finds that out early.
        self.levels.clear()?;
        self.levels.extend_from_slice(&radii.rev().map(Level::new).collect::<Vec<_>>())?;

        let Self { levels, buckets, members, places, pairs, .. } = self;
        pairs.clear()?;
        kernels.launch(
            bin_spheres,
            over(spheres),
            (spheres, &*levels, buckets.rows(), &mut *pairs),
        )?;
        kernels.group_sorted(IndexRows, pairs, buckets)?;
        kernels.launch(
            gather_members,
            over(spheres),
            (spheres, &*levels, &*buckets, members, places),
        )
    }
}
