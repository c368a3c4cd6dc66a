//! Building the vertices of each circle, in order.

use std::ops::{ControlFlow, Range};

use caps_kernels::crowded::{cross_crowded, cut_crowded};
use caps_kernels::geometry::Cap;
use caps_kernels::neighbours::{Neighbour, NeighbourRows, list_neighbours};
use caps_kernels::vertices::{Crossing, MOST_CAPS, VertexPair, count_exposed, cross_circles};
use warpvec::{Device, DeviceCell, DeviceRows, DeviceVec, Error, KernelSet, Kernels, Result, over};
use warpvec_gpu::{Compiled, Real};

use super::areas::over_circles;
use super::batches::{Attempt, Room, in_batches, shortfall};
use super::{Grid, Limits};

/// The containers of a batch. Their memory is kept from one batch, and one run, to the next.
pub struct Vertices<R: Real> {
    /// For each sphere, those that cut it, from the largest cap down.
    pub neighbours: DeviceRows<Neighbour>,
    pub pool: DeviceVec<VertexPair<R>>,
    /// A row for each slot of `neighbours`.
    pub lists: DeviceRows<Crossing<R>>,
    crowded_caps: DeviceRows<Cap<R>>,
}

/// What the device holds for a batch of spheres.
pub struct Batch<'a, R: Real> {
    /// Their input positions.
    pub spheres: Range<usize>,
    pub vertices: &'a Vertices<R>,
    pub kernels: &'a Kernels,
}

impl<R: Real> Batch<'_, R> {
    /// The number of vertices that no third cap covers.
    pub fn exposed(&self) -> Result<usize>
    where
        count_exposed<R>: Compiled,
    {
        let (pool, mut count) =
            (&self.vertices.pool, DeviceCell::new_in(0, &self.kernels.device())?);
        self.kernels.launch(count_exposed::<R>(), over(pool), (pool, &mut count))?;
        count.get()
    }
}

impl<R: Real> Vertices<R>
where
    list_neighbours<R>: Compiled,
    cross_circles<R>: Compiled,
    cut_crowded<R>: Compiled,
    cross_crowded<R>: Compiled,
{
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            neighbours: DeviceRows::with_capacity_in(0, 0, device)?.named("neighbours"),
            pool: DeviceVec::with_capacity_in(0, device)?.named("vertex pool"),
            lists: DeviceRows::with_capacity_in(0, 0, device)?.named("vertex lists"),
            crowded_caps: DeviceRows::with_capacity_in(0, 0, device)?.named("caps"),
        })
    }

    /// The kernels that it and its grid launch, where no sphere is crowded.
    pub fn kernels() -> KernelSet {
        Grid::kernels()
            .with(list_neighbours::<R>())
            .with_rows(NeighbourRows)
            .with(cross_circles::<R>())
    }

    /// Builds the vertices of `spheres`, and shows `visit` each batch until it says to stop.
    pub fn for_each_batch<E: From<Error>>(
        &mut self,
        kernels: &Kernels,
        grid: &Grid,
        spheres: Range<usize>,
        limits: Limits,
        mut visit: impl FnMut(Batch<R>) -> Result<ControlFlow<()>, E>,
    ) -> Result<(), E> {
        let bytes_per_sphere = |room: Room| {
            let circle =
                size_of::<Cap<R>>() + 24 + room.vertices_per_circle * size_of::<Crossing<R>>();
            let pool = room.vertices_per_sphere.div_ceil(2) * size_of::<VertexPair<R>>();
            room.caps_per_sphere * circle + pool + 16
        };
        in_batches(spheres, limits, bytes_per_sphere, |spheres, room| {
            if let Some(more) = self.build(kernels, grid, &spheres, room)? {
                return Ok(Attempt::Needs(more));
            }
            let batch = Batch { spheres, vertices: self, kernels };
            Ok(if visit(batch)?.is_break() { Attempt::Stop } else { Attempt::Done })
        })
    }

    /// Fills the containers. If one overflows, it gives the room that this would have needed.
    fn build(
        &mut self,
        kernels: &Kernels,
        grid: &Grid,
        spheres: &Range<usize>,
        room: Room,
    ) -> Result<Option<Room>> {
        let Self { neighbours, pool, lists, crowded_caps } = self;
        let Grid { levels, buckets, members, smaller, places, .. } = grid;
        let (first, count, most_caps) = (spheres.start, spheres.len(), room.caps_per_sphere);
        neighbours.reset(count, most_caps)?;
        kernels.launch(
            list_neighbours::<R>(),
            over(count).per_warp().alone_on_cpu(),
            (levels, buckets, members, smaller, places, first, &mut *neighbours),
        )?;
        kernels.sort_rows(NeighbourRows, neighbours)?;
        pool.clear()?;
        pool.reserve((count * room.vertices_per_sphere).div_ceil(2))?;
        lists.reset(count * most_caps, room.vertices_per_circle)?;
        if let Some(caps_per_sphere) = shortfall(neighbours.check())? {
            return Ok(Some(Room { caps_per_sphere, ..room }));
        }

        let neighbours = &*neighbours;
        kernels.launch(
            cross_circles::<R>(),
            over(count).per_block().alone_on_cpu(),
            (members, places, first, neighbours, most_caps, &mut *pool, &mut *lists),
        )?;
        if most_caps > MOST_CAPS {
            crowded_caps.reset(count, most_caps)?;
            kernels.launch(
                cut_crowded::<R>(),
                over(count),
                (members, places, first, neighbours, &mut *crowded_caps),
            )?;
            kernels.launch(
                cross_crowded::<R>(),
                over_circles(most_caps, count),
                (neighbours, &*crowded_caps, most_caps, &mut *pool, &mut *lists),
            )?;
        }
        // If only one of the two has overflowed, the other has its mark.
        match (shortfall(pool.check()), shortfall(lists.check())) {
            (Ok(Some(pairs)), _) => {
                Ok(Some(Room { vertices_per_sphere: (2 * pairs).div_ceil(count), ..room }))
            }
            (_, Ok(Some(vertices_per_circle))) => Ok(Some(Room { vertices_per_circle, ..room })),
            (pool, lists) => pool.and(lists).map(|_| None),
        }
    }
}
