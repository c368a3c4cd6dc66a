//! Building the vertices of each circle, in order.

use std::ops::{ControlFlow, Range};

use caps_kernels::vertices::{Crossing, Cut, Vertex, count_exposed, cross_circles, list_cuts};
use warpvec::{
    DeviceCell, DevicePacked, DeviceRows, DeviceVec, Error, Kernels, Result, SortKey, over,
};
use warpvec_gpu::{Compiled, Real};

use super::areas::over_circles;
use super::batches::{Attempt, Room, in_batches, shortfall};
use super::{Grid, Limits};

/// What the device holds for a batch of spheres.
pub struct Batch<'a, R: Real> {
    /// Their input positions.
    pub spheres: Range<usize>,
    /// A row for each sphere.
    pub cuts: &'a DevicePacked<Cut<R>>,
    pub pool: &'a DeviceVec<Vertex<R>>,
    /// A row for each item of `cuts`.
    pub lists: &'a DeviceRows<Crossing<R>>,
    pub exposed: usize,
}

/// A vertex, as one of its two circles lists it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry<R> {
    pub sphere: usize,
    /// The neighbour whose circle this is.
    pub cap: u32,
    pub theta: R,
    /// The neighbour whose circle it crosses.
    pub other: u32,
    pub vertex: Vertex<R>,
}

impl<R: Real> Batch<'_, R> {
    /// Copies the lists to the host, and yields their entries by sphere, cap, theta and other.
    pub fn entries(&self) -> Result<impl Iterator<Item = Entry<R>> + use<R>> {
        let (pool, lists) = (self.pool.to_vec()?, self.lists.to_vecs()?);
        let spheres = self.spheres.clone().zip(self.cuts.to_vecs()?);
        let circles = spheres
            .flat_map(|(sphere, cuts)| cuts.into_iter().map(move |cut| (sphere, cut.neighbour)));
        Ok(circles.zip(lists).flat_map(move |((sphere, cap), list)| {
            let entry = |Crossing { theta, vertex }| {
                let vertex @ Vertex { neighbours: [a, b], .. } = pool[vertex as usize];
                Entry { sphere, cap, theta, other: if a == cap { b } else { a }, vertex }
            };
            let mut entries = list.into_iter().map(entry).collect::<Vec<_>>();
            // The device breaks ties by place in the pool, which differs from run to run.
            for ties in entries.chunk_by_mut(|a, b| a.theta == b.theta) {
                ties.sort_by(|a, b| (a.other, a.vertex.point).key_cmp(&(b.other, b.vertex.point)));
            }
            entries
        }))
    }
}

/// Builds the vertices of `spheres`, and shows `visit` each batch until it says to stop.
pub fn for_each_batch<R: Real, E: From<Error>>(
    kernels: &Kernels,
    grid: &Grid,
    spheres: Range<usize>,
    limits: Limits,
    mut visit: impl FnMut(Batch<R>) -> Result<ControlFlow<()>, E>,
) -> Result<(), E>
where
    list_cuts<R>: Compiled,
    cross_circles<R>: Compiled,
    count_exposed<R>: Compiled,
{
    let device = &kernels.device();
    let mut rows = DeviceRows::with_capacity_in(0, 0, device)?.named("caps");
    let mut pool = DeviceVec::with_capacity_in(0, device)?.named("vertex pool");
    let mut lists = DeviceRows::with_capacity_in(0, 0, device)?.named("vertex lists");
    let mut exposed = DeviceCell::new_in(0, device)?;

    let bytes_per_sphere = |room: Room| {
        let circle =
            2 * size_of::<Cut<R>>() + 16 + room.vertices_per_circle * size_of::<Crossing<R>>();
        room.caps_per_sphere * circle + room.vertices_per_sphere * size_of::<Vertex<R>>() + 16
    };
    in_batches(spheres, limits, bytes_per_sphere, |spheres, room| {
        let (count, most_caps) = (spheres.len(), room.caps_per_sphere);
        rows.reset(count, most_caps)?;
        let Grid { levels, buckets, members, places, .. } = grid;
        kernels.launch(
            list_cuts::<R>(),
            over(count),
            (levels, buckets, members, places, spheres.start, &mut rows),
        )?;
        if let Some(caps_per_sphere) = shortfall(rows.check())? {
            return Ok(Attempt::Needs(Room { caps_per_sphere, ..room }));
        }
        let cuts = DevicePacked::from_rows(kernels, &rows)?;

        pool.clear()?;
        pool.reserve(count * room.vertices_per_sphere)?;
        lists.reset(cuts.total_len()?, room.vertices_per_circle)?;
        kernels.launch(
            cross_circles::<R>(),
            over_circles(most_caps, count),
            (&cuts, most_caps, &mut pool, &mut lists),
        )?;
        if let Some(vertices) = shortfall(pool.check())? {
            return Ok(Attempt::Needs(Room {
                vertices_per_sphere: vertices.div_ceil(count),
                ..room
            }));
        }
        if let Some(vertices_per_circle) = shortfall(lists.check())? {
            return Ok(Attempt::Needs(Room { vertices_per_circle, ..room }));
        }

        kernels.launch(count_exposed::<R>(), over(&pool), (&pool, &mut exposed))?;
        let batch =
            Batch { spheres, cuts: &cuts, pool: &pool, lists: &lists, exposed: exposed.get()? };
        Ok(if visit(batch)?.is_break() { Attempt::Stop } else { Attempt::Done })
    })
}
