//! Measuring the exposed area of each sphere.

use caps_kernels::areas::{cut_caps, drop_nested_caps, store_areas, sum_arcs};
use caps_kernels::geometry::Cap;
use warpvec::{Device, DeviceRows, DeviceVec, Kernels, Result, Shape, over};
use warpvec_gpu::Compiled;

use super::batches::{Attempt, Room, in_batches, shortfall};
use super::{Grid, Limits, Precision};

/// A warp for each sphere, whose lanes take its circles. A sphere with very many gets more warps.
pub(super) fn over_circles(most_caps: usize, spheres: usize) -> Shape {
    over(((most_caps / 8).max(32), spheres))
}

/// The areas of a fixed number of spheres. Its memory is kept from one `measure` to the next.
pub struct Areas<R> {
    /// In input order.
    pub areas: DeviceVec<f64>,
    all_caps: DeviceRows<Cap<R>>,
    outer_caps: DeviceRows<Cap<R>>,
    /// Zero between batches.
    sums: DeviceVec<i64>,
}

impl<R: Precision> Areas<R>
where
    cut_caps<R>: Compiled,
    drop_nested_caps<R>: Compiled,
    sum_arcs<R>: Compiled,
    store_areas<R>: Compiled,
{
    pub fn for_spheres(count: usize, device: &Device) -> Result<Self> {
        Ok(Self {
            areas: DeviceVec::filled_in(count, 0.0, device)?.named("areas"),
            all_caps: DeviceRows::with_capacity_in(0, 0, device)?.named("caps"),
            outer_caps: DeviceRows::with_capacity_in(0, 0, device)?.named("outer caps"),
            sums: DeviceVec::with_capacity_in(0, device)?,
        })
    }

    /// Fills `areas`, and tells `progress` of each batch's size as it is queued.
    pub fn measure(
        &mut self,
        kernels: &Kernels,
        grid: &Grid,
        limits: Limits,
        mut progress: impl FnMut(usize),
    ) -> Result<()> {
        let Self { areas, all_caps, outer_caps, sums } = self;
        let bytes_per_sphere = |room: Room| 2 * room.caps_per_sphere * size_of::<Cap<R>>() + 24;
        in_batches(0..grid.spheres(), limits, bytes_per_sphere, |batch, room| {
            let (first, spheres, most_caps) = (batch.start, batch.len(), room.caps_per_sphere);
            all_caps.reset(spheres, most_caps)?;
            kernels.launch(
                cut_caps::<R>(),
                over(spheres),
                (&grid.levels, &grid.buckets, &grid.members, first, &mut *all_caps),
            )?;
            if let Some(caps_per_sphere) = shortfall(all_caps.check())? {
                return Ok(Attempt::Needs(Room { caps_per_sphere, ..room }));
            }

            outer_caps.reset(spheres, most_caps)?;
            if sums.capacity() < spheres {
                *sums = DeviceVec::filled_in(spheres, 0, &kernels.device())?;
            }
            let circles = over_circles(most_caps, spheres);
            kernels.launch(
                drop_nested_caps::<R>(),
                circles,
                (&*all_caps, most_caps, &mut *outer_caps),
            )?;
            kernels.sort_rows(R::CAP_ROWS, outer_caps)?;
            kernels.launch(sum_arcs::<R>(), circles, (&*outer_caps, most_caps, &mut *sums))?;
            kernels.launch(
                store_areas::<R>(),
                over(spheres),
                (&grid.buckets, &grid.members, first, &*outer_caps, &mut *sums, &mut *areas),
            )?;
            progress(spheres);
            Ok(Attempt::Done)
        })
    }
}
