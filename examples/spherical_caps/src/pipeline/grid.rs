//! Building the cell grid.

use caps_kernels::copies::mark_copies;
use caps_kernels::geometry::Sphere;
use caps_kernels::grid::{
    EXPONENTS, IndexRows, Level, bin_spheres, gather_members, is_far_below, pair_with_smaller,
    survey_radii,
};
use warpvec::{Device, DeviceBitSet, DevicePacked, DeviceVec, KernelSet, Kernels, Result, over};

/// A grid for a fixed number of spheres, which is below 2^31. Its memory is kept from one `fill` to the next.
pub struct Grid {
    pub levels: DeviceVec<Level>,
    /// The input positions of each bucket's spheres.
    pub buckets: DevicePacked<u32>,
    /// The spheres in the order of their buckets, so that neighbours lie together in memory.
    pub members: DeviceVec<Sphere>,
    /// For each input position, its place among the members.
    pub places: DeviceVec<u32>,
    /// For each member, the places of those far below it in size that cut it.
    pub smaller: DevicePacked<u32>,
    copies: DeviceBitSet,
    firsts: DeviceVec<u32>,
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
            smaller: DevicePacked::with_rows_in(0, device)?,
            copies: DeviceBitSet::with_bits_in(count, device)?,
            firsts: DeviceVec::with_capacity_in(2 * count.next_power_of_two(), device)?,
            largest_radii: DeviceVec::with_capacity_in(EXPONENTS, device)?,
            pairs: DeviceVec::with_capacity_in(count, device)?,
        })
    }

    /// The kernels that every `fill` launches.
    pub fn kernels() -> KernelSet {
        let surveys = KernelSet::new().with(survey_radii).with(mark_copies);
        surveys.with(bin_spheres).with_rows(IndexRows).with(gather_members)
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
        let (mut radii, mut new) = ([0.0; EXPONENTS], [Level::new(1.0); EXPONENTS]);
        self.largest_radii.read_into(0, &mut radii)?;
        // The largest first, so that a sphere which is engulfed finds that out early.
        let radii = radii.iter().rev().filter(|&&radius| radius > 0.0);
        let count = new
            .iter_mut()
            .zip(radii.clone())
            .map(|(level, &radius)| *level = Level::new(radius))
            .count();
        self.levels.clear()?;
        self.levels.extend_from_slice(&new[..count])?;

        let Self { levels, buckets, members, places, smaller, copies, firsts, pairs, .. } = self;
        firsts.clear()?;
        firsts.resize(2 * buckets.rows(), 0)?;
        copies.clear()?;
        kernels.launch(mark_copies, over(spheres), (spheres, firsts, &mut *copies))?;
        pairs.clear()?;
        kernels.launch(
            bin_spheres,
            over(spheres),
            (spheres, &*copies, &*levels, buckets.rows() as u32, &mut *pairs),
        )?;
        kernels.group_sorted(IndexRows, pairs, buckets)?;
        kernels.launch(
            gather_members,
            over(spheres),
            (spheres, &*copies, &*buckets, &mut *members, places),
        )?;

        let extremes = radii.clone().next_back().zip(radii.clone().next());
        if !extremes.is_some_and(|(&least, &greatest)| is_far_below(least, greatest)) {
            return if smaller.rows() > 0 { smaller.clear() } else { Ok(()) };
        }
        if smaller.rows() == 0 {
            *smaller = DevicePacked::with_rows_in(members.capacity(), &kernels.device())?;
        }
        pairs.clear()?;
        kernels.launch_growing(
            pair_with_smaller,
            over(spheres),
            (&*levels, &*buckets, &*members, &mut *pairs),
        )?;
        kernels.group_sorted(IndexRows, pairs, smaller)
    }
}
