//! Measuring the exposed area of each sphere.

use caps_kernels::areas::{
    cut_caps, drop_nested_caps, find_neighbours, screen_circles, store_areas, sum_arcs,
};
use caps_kernels::geometry::Cap;
use warpvec::{
    Device, DeviceRows, DeviceVec, KernelSet, Kernels, PendingCheck, Result, Shape, over,
};
use warpvec_gpu::Compiled;

use super::batches::{Attempt, Room, in_batches, shortfall};
use super::{Float, Grid, Limits};

/// For kernels whose warps take very different times, since a block holds its place until its last.
const SMALL_BLOCK: u32 = 64;

/// Warps that share the spheres, and whose lanes share a sphere's circles. If there are very many of
/// those, each warp has others beside it.
pub(super) fn over_circles(most_caps: usize, warps: usize) -> Shape {
    over(((most_caps / 8).max(32), warps))
}

fn await_verdict(pending: &PendingCheck) -> Result<()> {
    loop {
        match pending.poll() {
            Some(verdict) => return verdict,
            None => std::thread::yield_now(),
        }
    }
}

/// The areas of the spheres. Its memory is kept from one `measure` to the next.
pub struct Areas<R: Float> {
    /// In input order.
    pub areas: DeviceVec<f64>,
    neighbours: DeviceRows<u32>,
    all_caps: DeviceRows<Cap<R>>,
    outer_caps: DeviceRows<Cap<R>>,
    open_circles: DeviceVec<(u32, u32)>,
    /// Zero between batches.
    sums: DeviceVec<i64>,
}

impl<R: Float> Areas<R>
where
    cut_caps<R>: Compiled,
    drop_nested_caps<R>: Compiled,
    screen_circles<R>: Compiled,
    sum_arcs<R>: Compiled,
    store_areas<R>: Compiled,
{
    pub fn for_spheres(count: usize, device: &Device) -> Result<Self> {
        Ok(Self {
            areas: DeviceVec::filled_in(count, 0.0, device)?.named("areas"),
            neighbours: DeviceRows::with_capacity_in(0, 0, device)?.named("neighbours"),
            all_caps: DeviceRows::with_capacity_in(0, 0, device)?.named("caps"),
            outer_caps: DeviceRows::with_capacity_in(0, 0, device)?.named("outer caps"),
            open_circles: DeviceVec::with_capacity_in(0, device)?.named("open circles"),
            sums: DeviceVec::with_capacity_in(0, device)?,
        })
    }

    /// The kernels that it and its grid launch.
    pub fn kernels() -> KernelSet {
        let caps = Grid::kernels()
            .with(find_neighbours)
            .with(cut_caps::<R>())
            .with(drop_nested_caps::<R>());
        let circles = caps.with_rows(R::CAP_ROWS).with(screen_circles::<R>());
        circles.with(sum_arcs::<R>()).with(store_areas::<R>())
    }

    pub fn resize(&mut self, count: usize) -> Result<()> {
        self.areas.resize(count, 0.0)
    }

    /// Fills `areas`, and tells `progress` of each batch's size as it is queued.
    pub fn measure(
        &mut self,
        kernels: &Kernels,
        grid: &Grid,
        limits: Limits,
        mut progress: impl FnMut(usize),
    ) -> Result<()> {
        let Self { areas, neighbours, all_caps, outer_caps, open_circles, sums } = self;
        let Grid { levels, buckets, members, smaller, .. } = grid;
        // Blocks of few warps fill a GPU best. The CPU does better to keep a sphere on one thread.
        let is_cpu = kernels.device() == Device::cpu();
        let in_warps =
            |shape: Shape, warps| if is_cpu { shape } else { shape.with_block((32, warps)) };
        let bytes_per_sphere =
            |room: Room| room.caps_per_sphere * (12 + 2 * size_of::<Cap<R>>()) + 32;
        in_batches(0..grid.spheres(), limits, bytes_per_sphere, |batch, room| {
            let (first, spheres, most_caps) = (batch.start, batch.len(), room.caps_per_sphere);
            neighbours.reset(spheres, most_caps)?;
            kernels.launch(
                find_neighbours,
                over(spheres).with_block(SMALL_BLOCK),
                (levels, buckets, members, smaller, first, &mut *neighbours),
            )?;
            let pending = neighbours.check_later()?;

            all_caps.reset(spheres, most_caps)?;
            outer_caps.reset(spheres, most_caps)?;
            open_circles.clear()?;
            open_circles.reserve(spheres * most_caps)?;
            // Four spheres to a warp spread its start-up. The screening takes one, because lanes
            // with nothing to do on it would run ahead to the next, and no longer end together.
            let (circles, circles_of_one) =
                (over_circles(most_caps, spheres.div_ceil(4)), over_circles(most_caps, spheres));
            kernels.launch(
                cut_caps::<R>(),
                circles,
                (members, first, &*neighbours, most_caps, &mut *all_caps),
            )?;
            kernels.launch(
                drop_nested_caps::<R>(),
                in_warps(circles, 2),
                (&*all_caps, most_caps, &mut *outer_caps),
            )?;
            kernels.sort_rows(R::CAP_ROWS, outer_caps)?;
            kernels.launch(
                screen_circles::<R>(),
                in_warps(circles_of_one, 4),
                (&*outer_caps, most_caps, &mut *open_circles),
            )?;

            // The device has the launches above to get on with. An overflow has only marked their outputs.
            if let Some(caps_per_sphere) = shortfall(await_verdict(&pending))? {
                return Ok(Attempt::Needs(Room { caps_per_sphere, ..room }));
            }

            if sums.capacity() < spheres {
                *sums = DeviceVec::filled_in(spheres, 0, &kernels.device())?;
            }
            kernels.launch(
                sum_arcs::<R>(),
                over(8 * spheres).with_block(SMALL_BLOCK),
                (&*outer_caps, &*open_circles, &mut *sums),
            )?;
            kernels.launch(
                store_areas::<R>(),
                over(spheres),
                (buckets, members, first, &*outer_caps, &mut *sums, &mut *areas),
            )?;
            progress(spheres);
            Ok(Attempt::Done)
        })
    }
}
